//! Finds the delimiter and the header in the first lines of delimited text.

use super::records::Records;
use crate::format::Format;

const SAMPLE_RECORDS: usize = 200;

/// The first lines, split at one delimiter.
pub struct Layout {
    pub delimiter: u8,
    /// The records that are not blank, less any `sep=` line.
    pub lines: Vec<Line>,
}

pub struct Line {
    pub number: u64,
    pub fields: Vec<String>,
    /// The number of fields up to the last one with a value.
    pub extent: usize,
}

impl Layout {
    /// Splits the sample at the delimiter that is `given`, that a `sep=` line names, or that fits best.
    pub fn find(
        sample: &[u8],
        format: Format,
        given: Option<u8>,
        header_line: Option<u64>,
    ) -> Self {
        let declared = match sample {
            [b's' | b'S', b'e' | b'E', b'p' | b'P', b'=', delimiter, b'\r' | b'\n', ..] => {
                Some(*delimiter)
            }
            _ => None,
        };
        let first_line = if declared.is_some() { 2 } else { 1 };
        let split =
            |delimiter| Self::split(sample, delimiter, first_line.max(header_line.unwrap_or(0)));
        if let Some(delimiter) = given.or(declared) {
            return split(delimiter);
        }
        let usual = if format == Format::Tsv { b'\t' } else { b',' };
        // The last wins a tie: commas are the likeliest to be inside values, and tabs the least.
        let best = [b'|', b',', b';', b'\t'].map(split).into_iter().max_by_key(Self::fit);
        best.filter(|layout| layout.fit().0 > 0).unwrap_or_else(|| split(usual))
    }

    fn split(sample: &[u8], delimiter: u8, first_line: u64) -> Self {
        let mut records = Records::new("", sample, delimiter);
        let mut lines = Vec::new();
        // An error may be the wrong delimiter or the sample's end. A real one recurs in the scan.
        while lines.len() < SAMPLE_RECORDS
            && let Ok(Some(record)) = records.next()
        {
            let (number, extent) = (record.place.line, record.extent());
            if !record.is_blank() && number >= first_line {
                let fields = record.cells.iter().map(|cell| cell.text.to_owned()).collect();
                lines.push(Line { number, fields, extent });
            }
        }
        Self { delimiter, lines }
    }

    /// The position in `lines` of the first one that is not a title, a comment or the like.
    pub fn header(&self) -> usize {
        let count = |extent| self.lines.iter().filter(|line| line.extent == extent).count();
        let usual = self.lines.iter().map(|line| line.extent).max_by_key(|&it| (count(it), it));
        let usual = usual.unwrap_or(0);
        let is_preamble = |line: &Line| {
            let filled = line.fields.iter().filter(|field| !field.is_empty()).count();
            line.fields[0].starts_with("# ") && line.extent != usual
                || line.extent < usual && filled * 2 <= usual
        };
        self.lines.iter().position(|line| !is_preamble(line)).unwrap_or(0)
    }

    /// How well the lines make a table, and then how wide it is.
    fn fit(&self) -> (isize, usize) {
        let table = &self.lines[self.header()..];
        let width = table.first().map_or(0, |header| header.fields.len());
        let fits = |line: &Line| line.fields.len() > 1 && line.extent <= width;
        let score = table.iter().map(|line| if fits(line) { 2 } else { -3 }).sum();
        (score, width)
    }
}
