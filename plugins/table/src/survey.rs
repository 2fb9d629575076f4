//! The first pass over a table, which learns what each column holds.

use skillcell_sdk::Result;

use crate::column::{Column, Kind};
use crate::date::looks_like_date;
use crate::number::{Mark, Number};
use crate::read::{Parse, Source};
use crate::row::{Cell, Row, Syntax};

pub struct Survey<'i> {
    parse: &'i Parse,
    columns: Vec<Evidence>,
    pub rows: usize,
}

/// What the cells of one column have shown so far.
#[derive(Default)]
struct Evidence {
    values: usize,
    numbers: usize,
    dates: usize,
    needs_spelling: bool,
    unit: Option<char>,
    marks: Marks,
    /// The line and text of the first value that reads differently with each mark, as 1.234 does.
    ambiguous: Option<(u64, String)>,
}

/// The decimal marks seen in values that can be read only one way.
#[derive(Clone, Copy, Default)]
struct Marks {
    point: bool,
    comma: bool,
}

impl<'i> Survey<'i> {
    pub fn new(parse: &'i Parse) -> Self {
        Self { parse, columns: Vec::new(), rows: 0 }
    }

    pub fn add(&mut self, row: &Row) {
        self.rows += 1;
        if self.columns.len() < row.cells.len() {
            self.columns.resize_with(row.cells.len(), Evidence::default);
        }
        for (evidence, &cell) in self.columns.iter_mut().zip(row.cells) {
            if !cell.text.is_empty() && !self.parse.missing.iter().any(|it| it == cell.text) {
                evidence.add(cell, row.place.line, self.parse.decimal);
            }
        }
    }

    /// Describes the columns, of which those at `text` are not to be read as anything else.
    pub fn columns(mut self, source: &Source, text: &[usize]) -> Result<Vec<Column>> {
        self.columns.resize_with(source.names().len(), Evidence::default);
        let in_table = self.columns.iter().filter(|it| it.numbers == it.values).fold(
            Marks::default(),
            |all, it| Marks {
                point: all.point | it.marks.point,
                comma: all.comma | it.marks.comma,
            },
        );

        let mut columns = Vec::new();
        for (index, (name, evidence)) in source.names().iter().zip(&self.columns).enumerate() {
            let is_declared_text = text.contains(&index);
            let kind = if is_declared_text { Kind::Text } else { evidence.kind() };
            let mark = self.parse.decimal.or(evidence.mark(in_table, source.favours_point()));
            let all_numbers = kind == Kind::Number && evidence.numbers == evidence.values;
            let column = Column {
                name: name.clone(),
                index,
                kind,
                is_declared_text,
                is_plain: all_numbers && mark.is_some() && !evidence.needs_spelling,
                mark,
                unit: evidence.unit,
                date_format: self.parse.date_format.clone(),
            };
            // Other doubts can wait until a tool needs the number. This one cannot: copied into
            // comma-separated output, 1.234 would pass for a fraction from then on.
            if let Some((line, value)) = &evidence.ambiguous
                && all_numbers
                && mark.is_none()
                && value.contains('.')
            {
                return Err(source.place(*line).invalid(column.unclear_mark(value)));
            }
            columns.push(column);
        }

        // A separator at the end of every line makes a last column with no name and no values.
        let is_artefact =
            |it: &mut Column| source.is_unnamed(it.index) && self.columns[it.index].values == 0;
        while columns.pop_if(is_artefact).is_some() {}
        Ok(columns)
    }
}

impl Evidence {
    fn add(&mut self, cell: Cell, line: u64, declared: Option<Mark>) {
        self.values += 1;
        let text = cell.text.trim_ascii();
        let number = match (cell.syntax, declared) {
            (Syntax::Json, _) => Number::parse(text, Mark::Point),
            (_, Some(mark)) => Number::parse(text, mark),
            (_, None) => self.try_both_marks(text, line),
        };
        match number {
            Some(number) => {
                self.numbers += 1;
                self.needs_spelling |= number.needs_its_spelling();
                self.unit = self.unit.or(number.unit);
            }
            None => self.dates += usize::from(looks_like_date(text)),
        }
    }

    fn try_both_marks<'a>(&mut self, text: &'a str, line: u64) -> Option<Number<'a>> {
        let with_point = Number::parse(text, Mark::Point);
        if with_point.is_some() && !text.bytes().any(|byte| matches!(byte, b'.' | b',')) {
            return with_point;
        }
        let with_comma = Number::parse(text, Mark::Comma);
        match (with_point, with_comma) {
            (Some(_), Some(_)) => _ = self.ambiguous.get_or_insert_with(|| (line, text.to_owned())),
            (Some(_), None) => self.marks.point = true,
            (None, Some(_)) => self.marks.comma = true,
            (None, None) => {}
        }
        with_point.or(with_comma)
    }

    /// Half is enough: a stray `n/a` should be reported, not turn a column of numbers into text.
    fn kind(&self) -> Kind {
        match self.values {
            0 => Kind::Text,
            values if self.numbers * 2 >= values => Kind::Number,
            values if self.dates * 2 >= values => Kind::Date,
            _ => Kind::Text,
        }
    }

    /// The decimal mark that the column's own values show, or else those of the whole table.
    fn mark(&self, in_table: Marks, favours_point: bool) -> Option<Mark> {
        let marks = match (self.marks, &self.ambiguous) {
            (Marks { point: false, comma: false }, None) => return Some(Mark::Point),
            (Marks { point: false, comma: false }, Some((_, value))) => {
                if favours_point && value.contains('.') && !in_table.comma {
                    return Some(Mark::Point);
                }
                in_table
            }
            (own, _) => own,
        };
        match marks {
            Marks { point: true, comma: false } => Some(Mark::Point),
            // Where points are the custom, "1,2" is as likely a list as a fraction.
            Marks { point: false, comma: true } if !favours_point => Some(Mark::Comma),
            _ => None,
        }
    }
}
