//! Spells rows as CSV, TSV, JSON, JSON Lines or Markdown.

use crate::column::{Column, Kind};
use crate::format::is_formula;
use crate::row::{Cell, Syntax};

#[derive(Clone, Copy, PartialEq)]
pub enum Style {
    /// With `keep_spelling`, 1.234,5 stays as it is and does not become 1234.5.
    Delimited {
        delimiter: u8,
        keep_spelling: bool,
    },
    JsonList,
    JsonLines,
    Markdown,
}

pub struct Encoder {
    style: Style,
    /// Each column's name as a JSON key, escaped once for all rows.
    keys: Vec<Vec<u8>>,
    is_empty: bool,
    scratch: String,
}

impl Encoder {
    /// Appends whatever comes before the first row.
    pub fn begin(style: Style, columns: &[Column], out: &mut Vec<u8>) -> Self {
        let key = |column: &Column| {
            let mut key = Vec::new();
            json_string(&column.name, &mut key);
            key.push(b':');
            key
        };
        let keys = columns.iter().map(key).collect();
        let mut encoder = Self { style, keys, is_empty: true, scratch: String::new() };
        match style {
            Style::JsonList => out.push(b'['),
            Style::JsonLines => {}
            _ if columns.is_empty() => {}
            Style::Delimited { .. } | Style::Markdown => {
                let mut names =
                    columns.iter().map(|it| Cell { text: &it.name, syntax: Syntax::String });
                encoder.row(columns, &mut names, out);
                if style == Style::Markdown {
                    let rule =
                        |it: &Column| if it.kind == Kind::Number { "| --: " } else { "| --- " };
                    out.extend(columns.iter().map(rule).chain(["|\n"]).flat_map(str::bytes));
                }
            }
        }
        encoder
    }

    pub fn row(
        &mut self,
        columns: &[Column],
        cells: &mut dyn Iterator<Item = Cell>,
        out: &mut Vec<u8>,
    ) {
        let cells = columns.iter().zip(cells);
        match self.style {
            Style::Delimited { delimiter, keep_spelling } => {
                let start = out.len();
                for (column, cell) in cells {
                    let cell =
                        if keep_spelling { cell } else { column.typed(cell, &mut self.scratch) };
                    field(cell.text, delimiter, out);
                    out.push(delimiter);
                }
                out.truncate(start.max(out.len().saturating_sub(1)));
                // Readers skip an empty line, but not an empty field.
                if out.len() == start {
                    out.extend_from_slice(b"\"\"");
                }
                out.push(b'\n');
            }
            Style::JsonList => {
                out.extend_from_slice(if self.is_empty { b"\n" } else { b",\n" });
                self.object(cells, out);
            }
            Style::JsonLines => {
                self.object(cells, out);
                out.push(b'\n');
            }
            Style::Markdown => {
                for (column, cell) in cells {
                    out.extend_from_slice(b"| ");
                    markdown(column.typed(cell, &mut self.scratch).text, out);
                    out.push(b' ');
                }
                out.extend_from_slice(b"|\n");
            }
        }
        self.is_empty = false;
    }

    /// Appends whatever comes after the last row.
    pub fn end(&self, out: &mut Vec<u8>) {
        if self.style == Style::JsonList {
            out.extend_from_slice(if self.is_empty { b"]\n" } else { b"\n]\n" });
        }
    }

    fn object<'c, 'a>(
        &mut self,
        cells: impl Iterator<Item = (&'c Column, Cell<'a>)>,
        out: &mut Vec<u8>,
    ) {
        out.push(b'{');
        for (key, (column, cell)) in self.keys.iter().zip(cells) {
            if cell.syntax == Syntax::Absent {
                continue;
            }
            out.extend_from_slice(key);
            match column.typed(cell, &mut self.scratch) {
                Cell { text, syntax: Syntax::Json } => out.extend_from_slice(text.as_bytes()),
                Cell { syntax: Syntax::Null, .. } => out.extend_from_slice(b"null"),
                Cell { text, .. } => json_string(text, out),
            }
            out.push(b',');
        }
        out.pop_if(|last| *last == b',');
        out.push(b'}');
    }
}

fn json_string(text: &str, out: &mut Vec<u8>) {
    serde_json::to_writer(out, text).expect("a vector takes any bytes");
}

fn field(text: &str, delimiter: u8, out: &mut Vec<u8>) {
    // A reader that guesses the delimiter must not find another one outside quotes.
    let is_special =
        |byte| matches!(byte, b'"' | b'\r' | b'\n' | b'\t' | b';' | b'|') || byte == delimiter;
    let is_quoted = text.bytes().any(is_special);
    if is_quoted {
        out.push(b'"');
    }
    if is_formula(text) {
        out.push(b'\'');
    }
    if is_quoted {
        for byte in text.bytes() {
            out.extend(std::iter::repeat_n(byte, if byte == b'"' { 2 } else { 1 }));
        }
        out.push(b'"');
    } else {
        out.extend_from_slice(text.as_bytes());
    }
}

fn markdown(text: &str, out: &mut Vec<u8>) {
    let bytes = text.as_bytes();
    let is_alphanumeric = |at: usize| bytes.get(at).is_some_and(u8::is_ascii_alphanumeric);
    for (at, &byte) in bytes.iter().enumerate() {
        match byte {
            b'\r' if bytes.get(at + 1) == Some(&b'\n') => {}
            b'\r' | b'\n' => out.extend_from_slice(b"<br>"),
            // Inside a word it means nothing, and column names are full of them.
            b'_' if is_alphanumeric(at.wrapping_sub(1)) && is_alphanumeric(at + 1) => {
                out.push(byte)
            }
            b'\\' | b'|' | b'`' | b'*' | b'_' | b'~' | b'[' | b']' | b'<' | b'>' | b'&' => {
                out.extend([b'\\', byte]);
            }
            _ => out.push(byte),
        }
    }
}
