//! A column, and how its cells are read as numbers, dates and keys to order by.

use serde_json::json;
use skillcell_sdk::{Failure, Result};

use crate::date::Moment;
use crate::number::{Mark, Number};
use crate::row::{Cell, Row, Syntax, excerpt};

/// What most of a column's values are.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Kind {
    Number,
    Date,
    #[default]
    Text,
}

impl Kind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Number => "number",
            Self::Date => "date",
            Self::Text => "text",
        }
    }
}

#[derive(Clone, Default)]
pub struct Column {
    pub name: String,
    /// The position of its cell in a row.
    pub index: usize,
    pub kind: Kind,
    /// The caller named it in `parse.text`.
    pub is_declared_text: bool,
    /// Every value is a number that loses nothing by being written plainly.
    pub is_plain: bool,
    /// `None` when the table does not show which mark is meant.
    pub mark: Option<Mark>,
    /// The unit of its first number to have one. Dollars are never added to euros.
    pub unit: Option<char>,
    pub date_format: Option<String>,
}

impl Column {
    pub fn named(name: impl Into<String>) -> Self {
        Self { name: name.into(), ..Self::default() }
    }

    pub fn cell<'a>(&self, row: &Row<'a>) -> Cell<'a> {
        row.cells.get(self.index).copied().unwrap_or(Cell::ABSENT)
    }

    /// The row's cell as a number.
    pub fn number<'a>(&self, row: &Row<'a>) -> Result<Number<'a>> {
        let Cell { text, syntax } = self.cell(row);
        let text = text.trim_ascii();
        let mark = match (syntax, self.mark) {
            (Syntax::Json, _) => Mark::Point,
            (_, Some(mark)) => mark,
            _ if text.contains(['.', ',']) && crate::number::is_number(text) => {
                return Err(row.place.invalid(self.unclear_mark(text)));
            }
            _ => Mark::Point,
        };
        match Number::parse(text, mark) {
            Some(number) if number.unit.is_none() || number.unit == self.unit => Ok(number),
            Some(_) => {
                Err(self.misread(row, "in the same unit as the values above it", "Convert it"))
            }
            None => Err(self.misread(row, "a number", "Correct it")),
        }
    }

    /// Appends a key that orders the row's cell among others read as `kind`.
    /// Returns false, having appended nothing, if the cell is empty.
    pub fn write_key(&self, kind: Kind, row: &Row, key: &mut Vec<u8>) -> Result<bool> {
        let text = self.cell(row).text;
        match kind {
            _ if text.is_empty() => return Ok(false),
            Kind::Text => write_text_key(text, key),
            Kind::Number => self.number(row)?.write_key(key),
            Kind::Date => match Moment::parse(text.trim_ascii(), self.date_format.as_deref()) {
                Some(moment) => moment.write_key(key),
                None => {
                    let fix = "Set `parse.date_format` to its spelling (\"%d/%m/%Y\" reads \
                               31/01/2024)";
                    return Err(self.misread(row, "a date that can be read for certain", fix));
                }
            },
        }
        Ok(true)
    }

    /// Gives a field the type of its column: a number spelled as in JSON, or a string.
    pub fn typed<'a>(&self, cell: Cell<'a>, scratch: &'a mut String) -> Cell<'a> {
        if cell.syntax != Syntax::Field {
            return cell;
        }
        if !self.is_plain {
            return Cell { syntax: Syntax::String, ..cell };
        }
        // In a plain column, only an empty cell is not a number.
        let Some(number) = Number::parse(cell.text, self.mark.unwrap_or(Mark::Point)) else {
            return Cell::NULL;
        };
        scratch.clear();
        number.write_plain(scratch);
        Cell { text: scratch, syntax: Syntax::Json }
    }

    pub fn unclear_mark(&self, text: &str) -> String {
        format!(
            "{} in column \"{}\" can be read in more than one way. Set `parse.decimal` to \".\" \
             or \",\", whichever comes before a fraction, or {}.",
            excerpt(text),
            self.name,
            self.text_advice()
        )
    }

    /// How the caller can have this column read as text.
    pub fn text_advice(&self) -> String {
        format!("set `parse.text` to include the column, as in {}", json!([self.name]))
    }

    fn misread(&self, row: &Row, expected: &str, fix: &str) -> Failure {
        let text = self.cell(row).text;
        // A value too long to quote whole is no marker of a gap, so a common one is the example.
        let gap = if excerpt(text).contains(text) { text } else { "n/a" };
        row.place.invalid(format_args!(
            "{} in column \"{}\" is not {expected}. {fix}, or count it as empty: set \
             `parse.missing` to include it, as in {}. To compare text, {}.",
            excerpt(text),
            self.name,
            json!([gap]),
            self.text_advice()
        ))
    }
}

/// Appends bytes that order text by code point, whatever its letter case.
pub fn write_text_key(text: &str, key: &mut Vec<u8>) {
    let start = key.len();
    write_lowercase(text, key);
    // Zero is kept for the end, so that a key is never the beginning of another.
    key[start..].iter_mut().for_each(|byte| *byte += 1);
    key.push(0);
}

pub fn write_lowercase(text: &str, bytes: &mut Vec<u8>) {
    if text.is_ascii() {
        return bytes.extend(text.bytes().map(|byte| byte.to_ascii_lowercase()));
    }
    for lower in text.chars().flat_map(char::to_lowercase) {
        bytes.extend_from_slice(lower.encode_utf8(&mut [0; 4]).as_bytes());
    }
}
