//! Reads CSV and TSV: the header's names, and the rows between it and any footer.

use std::io::BufRead;

use foldhash::HashSet;
use skillcell_sdk::{Failure, Result};

use super::Parse;
use super::layout::{Layout, Line};
use super::records::{Record, Records};
use crate::format::Format;
use crate::number::is_number;
use crate::row::{Cell, Place, Row, Syntax, Visit, excerpt};

pub struct Delimited {
    pub delimiter: u8,
    pub names: Vec<String>,
    /// How many columns the header names, not counting blanks at its end.
    pub named: usize,
    pub note: Option<String>,
    /// Rows start at this line.
    first_line: u64,
    /// `None` if the caller did not say, and a row of totals must be watched for.
    footer_rows: Option<usize>,
    /// The rows above the footer, once they have been counted.
    data_rows: Option<usize>,
}

impl Delimited {
    /// Works out the layout from `sample`, which is the start of the file.
    pub fn new(path: &str, sample: &[u8], format: Format, parse: &Parse) -> Result<Self> {
        let delimiter = parse.delimiter.map(ascii_delimiter).transpose()?;
        let layout = Layout::find(sample, format, delimiter, parse.header_line);
        let at = if parse.header_line.is_some() { 0 } else { layout.header() };
        let mut reader = Self {
            delimiter: layout.delimiter,
            names: Vec::new(),
            named: 0,
            note: None,
            first_line: 1,
            footer_rows: parse.footer_rows,
            data_rows: None,
        };
        match (layout.lines.get(at), parse.header_line) {
            (None, None | Some(0)) => {}
            (Some(first), Some(0)) => {
                let width = layout.lines.iter().map(|line| line.extent).max().unwrap_or(0);
                reader.names = distinct_names(&vec![String::new(); width]);
                reader.first_line = first.number;
            }
            (Some(header), wanted) if wanted.is_none_or(|line| line == header.number) => {
                if wanted.is_none() {
                    check_is_header(path, header)?;
                }
                reader.names = distinct_names(&header.fields);
                reader.named = header.extent;
                reader.first_line = header.number + 1;
                reader.note = (at > 0).then(|| {
                    format!(
                        "Took line {} of {path} as the header and left out the lines above it; \
                         to use another line, set `parse.header_line` to its number.",
                        header.number
                    )
                });
            }
            (_, wanted) => {
                let place = Place { path: Some(path), line: wanted.unwrap_or(1) };
                return Err(place.invalid(
                    "no readable header starts here. Set `parse.header_line` to the number of the \
                     line with the column names, or to 0 if there is none.",
                ));
            }
        }
        Ok(reader)
    }

    pub fn scan(&mut self, path: &str, bytes: impl BufRead, visit: Visit) -> Result<()> {
        let width = self.names.len();
        let mut remaining = self.data_rows.unwrap_or(usize::MAX);
        let mut totals = None;
        self.each_record(path, bytes, |mut record| {
            if remaining == 0 {
                return Ok(());
            }
            remaining -= 1;
            if record.extent() > width {
                return Err(too_wide(&record, width));
            }
            totals = is_totals(&record).then_some(record.place.line);
            record.cells.resize(width, Cell { text: "", syntax: Syntax::Field });
            visit(&Row { cells: &record.cells, place: record.place })
        })?;
        match totals {
            Some(line) if self.footer_rows.is_none() => Err(Place { path: Some(path), line }.invalid(
                "the last row looks like totals, not data. Set `parse.footer_rows` to 1 to leave \
                 it out, or to 0 to keep it.",
            )),
            _ => Ok(()),
        }
    }

    /// Counts the rows, so that scans can stop short of the last `footer_rows`.
    pub fn find_footer(
        &mut self,
        path: &str,
        bytes: impl BufRead,
        footer_rows: usize,
    ) -> Result<()> {
        let mut rows: usize = 0;
        self.each_record(path, bytes, |_| {
            rows += 1;
            Ok(())
        })?;
        self.data_rows = Some(rows.saturating_sub(footer_rows));
        Ok(())
    }

    /// Visits the records below the header that are not blank.
    fn each_record(
        &self,
        path: &str,
        bytes: impl BufRead,
        mut visit: impl FnMut(Record) -> Result<()>,
    ) -> Result<()> {
        let mut records = Records::new(path, bytes, self.delimiter);
        while let Some(record) = records.next()? {
            if record.place.line >= self.first_line && !record.is_blank() {
                visit(record)?;
            }
        }
        Ok(())
    }
}

fn ascii_delimiter(delimiter: char) -> Result<u8> {
    match u8::try_from(delimiter) {
        Ok(byte) if byte.is_ascii() && !matches!(byte, b'"' | b'\r' | b'\n') => Ok(byte),
        _ => Err(Failure::invalid_input(format!(
            "{delimiter:?} cannot separate fields. Set `parse.delimiter` to an ASCII character \
             such as \";\"."
        ))),
    }
}

/// Refuses to turn a row of data into names. Years are common names, other numbers are not.
fn check_is_header(path: &str, header: &Line) -> Result<()> {
    let is_year = |field: &str| matches!(field.parse(), Ok(1900..=2100));
    match header.fields.iter().find(|field| is_number(field) && !is_year(field)) {
        None => Ok(()),
        Some(field) => Err(Place { path: Some(path), line: header.number }.invalid(format_args!(
            "this should be the header, but {} looks like data. Set `parse.header_line` to the \
             number of the line with the column names, or to 0 if there is none.",
            excerpt(field)
        ))),
    }
}

/// Names a blank column by its position, and numbers the repeats of a name.
fn distinct_names(fields: &[String]) -> Vec<String> {
    let mut taken: HashSet<String> = fields.iter().cloned().collect();
    let mut seen = HashSet::default();
    let name = |(index, field): (usize, &'_ String)| {
        if !field.is_empty() && seen.insert(field.clone()) {
            return field.clone();
        }
        let (stem, first) = if field.is_empty() { ("column", index + 1) } else { (&**field, 2) };
        let mut names = (first..).map(|number| format!("{stem}_{number}"));
        names.find(|name| taken.insert(name.clone())).expect("the numbers do not run out")
    };
    fields.iter().enumerate().map(name).collect()
}

/// Whether the record is a label such as "Total" with nothing beside it but numbers.
fn is_totals(record: &Record) -> bool {
    const LABELS: [&str; 9] =
        ["total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "Итого", "合计"];
    let mut values = record.cells.iter().map(|cell| cell.text).filter(|text| !text.is_empty());
    let label = values.next().unwrap_or_default().trim_end_matches(':');
    LABELS.iter().any(|it| it.eq_ignore_ascii_case(label))
        && values.next().is_some_and(is_number)
        && values.all(is_number)
}

fn too_wide(record: &Record, width: usize) -> Failure {
    let fields = record.extent();
    record.place.invalid(format_args!(
        "this row has {fields} fields, the last being {}, but the header has {width}. Put quotes \
         around a value that holds the delimiter, set `parse.delimiter` to the character between \
         fields, such as \";\", or set `parse.header_line` to the number of the line with the \
         column names.",
        excerpt(record.cells[fields - 1].text)
    ))
}
