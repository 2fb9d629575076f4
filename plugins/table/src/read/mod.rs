//! Where a table comes from, and the readers that turn its bytes into rows.

mod delimited;
mod json;
mod layout;
mod parse;
mod records;

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value};
use skillcell_sdk::{Context, Failure, Result};

use self::delimited::Delimited;
use self::json::Objects;
pub use self::parse::Parse;
use crate::format::{BUFFER_BYTES, Format};
use crate::row::{Place, Visit};

pub const BYTE_ORDER_MARK: &[u8] = "\u{FEFF}".as_bytes();

const NOT_UTF8: &str = "this is not UTF-8 text. Save the file as UTF-8 (in Excel, \"CSV UTF-8\").";

#[derive(Deserialize, JsonSchema)]
pub struct Input {
    /// A .csv, .tsv, .json or .jsonl file.
    path: Option<String>,
    /// Instead of `path`.
    rows: Option<Vec<Map<String, Value>>>,
    /// Only when a message asks: format, delimiter, header_line, footer_rows, decimal,
    /// date_format, missing, text.
    #[serde(default, deserialize_with = "parse::deserialize")]
    #[schemars(schema_with = "parse::schema")]
    pub parse: Parse,
}

/// A table's bytes and the way to read them, from the start each time.
pub struct Source {
    /// `None` for inline rows.
    pub path: Option<String>,
    /// Inline rows as JSON Lines, so that they need no reader of their own.
    inline: Vec<u8>,
    pub has_byte_order_mark: bool,
    reader: Reader,
}

enum Reader {
    Delimited(Delimited),
    Json(Objects),
}

impl Source {
    pub fn open(input: &mut Input) -> Result<Self> {
        match (input.path.clone(), input.rows.take()) {
            (Some(path), None) => Self::file(path, &input.parse),
            (None, Some(rows)) => {
                let lines = rows.into_iter().map(|row| format!("{}\n", Value::Object(row)));
                let inline = lines.collect::<String>().into_bytes();
                let reader = Reader::Json(Objects::new(Format::Jsonl));
                Ok(Self { path: None, inline, has_byte_order_mark: false, reader })
            }
            _ => Err(Failure::invalid_input("Give the table as either `path` or `rows`.")),
        }
    }

    fn file(path: String, parse: &Parse) -> Result<Self> {
        let (mut bytes, has_byte_order_mark) = open_file(&path)?;
        let reader = match parse.format.or(Format::of(&path)) {
            Some(format @ (Format::Json | Format::Jsonl)) => Reader::Json(Objects::new(format)),
            Some(format) => {
                let sample = bytes.fill_buf().context(&path)?;
                let mut reader = Delimited::new(&path, sample, format, parse)?;
                if let Some(footer_rows @ 1..) = parse.footer_rows {
                    reader.find_footer(&path, bytes, footer_rows)?;
                }
                Reader::Delimited(reader)
            }
            None => {
                return Err(Failure::invalid_input(format!(
                    "The name of {path} does not tell its format. Set `parse.format` to \"csv\", \
                     \"tsv\", \"json\" or \"jsonl\"; export a workbook as CSV first."
                )));
            }
        };
        Ok(Self { path: Some(path), inline: Vec::new(), has_byte_order_mark, reader })
    }

    /// Visits every row. On the first scan of JSON, rows grow longer as new keys turn up.
    pub fn scan(&mut self, visit: Visit) -> Result<()> {
        let path = self.path.as_deref();
        let bytes: Box<dyn BufRead> = match path {
            Some(path) => Box::new(open_file(path)?.0),
            None => Box::new(Cursor::new(&self.inline)),
        };
        match &mut self.reader {
            Reader::Delimited(reader) => reader.scan(path.unwrap_or_default(), bytes, visit),
            Reader::Json(reader) => reader.scan(path, bytes, visit),
        }
    }

    /// The names of the columns, all different. For JSON they are known after the first scan.
    pub fn names(&self) -> &[String] {
        match &self.reader {
            Reader::Delimited(reader) => &reader.names,
            Reader::Json(reader) => &reader.names,
        }
    }

    /// Whether the name at `index` was made up, because the header had none.
    pub fn is_unnamed(&self, index: usize) -> bool {
        self.delimited().is_some_and(|reader| index >= reader.named)
    }

    pub fn delimiter(&self) -> Option<u8> {
        self.delimited().map(|reader| reader.delimiter)
    }

    /// Whether the format itself suggests decimal points, as JSON and comma-separated text do.
    pub fn favours_point(&self) -> bool {
        self.delimiter().is_none_or(|delimiter| delimiter == b',')
    }

    /// What the caller should know about how the file was read.
    pub fn note(&self) -> Option<String> {
        self.delimited()?.note.clone()
    }

    pub fn place(&self, line: u64) -> Place<'_> {
        Place { path: self.path.as_deref(), line }
    }

    fn delimited(&self) -> Option<&Delimited> {
        match &self.reader {
            Reader::Delimited(reader) => Some(reader),
            Reader::Json(_) => None,
        }
    }
}

/// Opens a file just past its byte-order mark, and says whether it had one.
fn open_file(path: &str) -> Result<(BufReader<File>, bool)> {
    let mut bytes = BufReader::with_capacity(BUFFER_BYTES, File::open(path).context(path)?);
    let has_mark = bytes.fill_buf().context(path)?.starts_with(BYTE_ORDER_MARK);
    if has_mark {
        bytes.consume(BYTE_ORDER_MARK.len());
    }
    Ok((bytes, has_mark))
}

fn count_lines(bytes: &[u8]) -> u64 {
    bytes.iter().filter(|&&byte| byte == b'\n').count() as u64
}
