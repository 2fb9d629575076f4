//! Splits delimited text into records.
//!
//! This drives `csv_core` directly because the `csv` crate takes an unclosed quote for a field
//! that runs to the end of the file, and miscounts lines after an empty one or a CRLF.

use std::io::BufRead;

use csv_core::{ReadRecordResult, Reader, ReaderBuilder};
use skillcell_sdk::{Context, Result};

use super::NOT_UTF8;
use crate::format::is_formula;
use crate::row::{Cell, Place, Syntax};

pub struct Records<'p, R> {
    path: &'p str,
    bytes: R,
    parser: Reader,
    /// Where the latest record began.
    line: u64,
    text: Vec<u8>,
    ends: Vec<usize>,
}

pub struct Record<'a> {
    pub cells: Vec<Cell<'a>>,
    pub place: Place<'a>,
}

impl<'p, R: BufRead> Records<'p, R> {
    pub fn new(path: &'p str, bytes: R, delimiter: u8) -> Self {
        let parser = ReaderBuilder::new().delimiter(delimiter).build();
        Self { path, bytes, parser, line: 0, text: vec![0; 1024], ends: vec![0; 64] }
    }

    pub fn next(&mut self) -> Result<Option<Record<'_>>> {
        if !self.skip_line_ends()? {
            return Ok(None);
        }
        // The parser counts line feeds, and old Macs end lines without them.
        self.line = self.parser.line().max(self.line + 1);
        let place = Place { path: Some(self.path), line: self.line };
        let (length, fields) = self.parse(place)?;

        let text = str::from_utf8(&self.text[..length]).map_err(|_| place.invalid(NOT_UTF8))?;
        let mut cells = Vec::with_capacity(fields);
        let mut start = 0;
        for &end in &self.ends[..fields] {
            let field = text.get(start..end).ok_or_else(|| place.invalid(NOT_UTF8))?;
            cells.push(Cell { text: clean(field), syntax: Syntax::Field });
            start = end;
        }
        Ok(Some(Record { cells, place }))
    }

    /// Returns whether another record follows.
    fn skip_line_ends(&mut self) -> Result<bool> {
        loop {
            match self.bytes.fill_buf().context(self.path)?.first() {
                Some(b'\n') => self.parser.set_line(self.parser.line() + 1),
                Some(b'\r') => {}
                next => return Ok(next.is_some()),
            }
            self.bytes.consume(1);
        }
    }

    /// Fills `text` and `ends` with one record, and returns how much of each it took.
    fn parse(&mut self, place: Place) -> Result<(usize, usize)> {
        let (mut length, mut fields) = (0, 0);
        loop {
            let input = self.bytes.fill_buf().context(self.path)?;
            let at_end = input.is_empty();
            // A line end closes the last record, unless it is inside quotes.
            let input = if at_end { b"\n" } else { input };
            let (result, read, written, ended) =
                self.parser.read_record(input, &mut self.text[length..], &mut self.ends[fields..]);
            self.bytes.consume(if at_end { 0 } else { read });
            length += written;
            fields += ended;
            match result {
                ReadRecordResult::Record | ReadRecordResult::End => return Ok((length, fields)),
                ReadRecordResult::InputEmpty if at_end => {
                    return Err(place.invalid(
                        "a quote opens here and is never closed. Close it, or if it is part of the \
                         value, double it and put the value in quotes.",
                    ));
                }
                ReadRecordResult::InputEmpty => {}
                // Doubling would exhaust the memory before an unclosed quote could be reported.
                ReadRecordResult::OutputFull => self.text.resize(length + length / 4, 0),
                ReadRecordResult::OutputEndsFull => self.ends.resize(fields * 2, 0),
            }
        }
    }
}

impl Record<'_> {
    /// Whether it is empty, or the Markdown fence that a table copied from a chat comes in.
    pub fn is_blank(&self) -> bool {
        match &self.cells[..] {
            [only] if matches!(only.text, "```" | "```csv" | "```tsv") => true,
            _ => self.extent() == 0,
        }
    }

    /// The number of fields up to the last one with a value.
    pub fn extent(&self) -> usize {
        self.cells.iter().rposition(|cell| !cell.text.is_empty()).map_or(0, |last| last + 1)
    }
}

/// Removes what is around a value but no part of it.
fn clean(field: &str) -> &str {
    if let [b'('..=b'~', .., b'!'..=b'~'] = field.as_bytes() {
        return field;
    }
    let text = field.trim();
    // After a space, the parser takes quotes for part of the value.
    let quoted = text.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let text = quoted.filter(|_| field.starts_with(' ')).unwrap_or(text);
    text.strip_prefix('\'').filter(|rest| is_formula(rest)).unwrap_or(text)
}
