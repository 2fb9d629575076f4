//! Where a tool's rows go: to a file, or back to the caller.

mod encode;
mod file;

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use skillcell_sdk::{Failure, Outcome, Result};

use self::file::TableFile;
use crate::column::Column;
use crate::number::{Mark, Number};
use crate::row::{Cell, Syntax};
use crate::table::Table;

const DEFAULT_LIMIT: usize = 100;

/// The most that returned rows may weigh. JSON can escape a byte into six, and a cell costs memory
/// beyond its text, so this keeps them within the limits on both a result and the guest.
const RETURNED_BYTES: usize = 15 << 20;

#[derive(Deserialize, JsonSchema)]
pub struct Output {
    /// A .csv, .tsv, .json, .jsonl or .md file to write instead of returning rows.
    output: Option<String>,
    /// Most rows to keep. Default: 100 returned, or all written.
    limit: Option<usize>,
}

/// The table that a tool made.
#[derive(JsonSchema, Serialize)]
pub struct Rows {
    /// The names of the columns, in order.
    columns: Vec<String>,
    /// The rows, unless they were written to `output`.
    #[serde(skip_serializing_if = "Option::is_none")]
    rows: Option<Vec<Map<String, Value>>>,
    /// The file that was written.
    #[serde(skip_serializing_if = "Option::is_none")]
    output: Option<String>,
    /// The number of rows in the whole result, before any cut.
    total: usize,
    /// Whether rows were left out.
    truncated: bool,
}

pub struct Sink {
    columns: Vec<Column>,
    target: Target,
    /// The caller's own limit. Stopping at it is a success, stopping short of it is not.
    asked: Option<usize>,
    limit: usize,
    total: usize,
    note: Option<String>,
    shortfalls: Vec<String>,
}

enum Target {
    Caller { rows: Vec<Map<String, Value>>, bytes: usize },
    File(TableFile),
}

impl Sink {
    /// Starts a result with these columns, made from `table`.
    pub fn new(output: Output, table: &Table, columns: Vec<Column>) -> Result<Self> {
        let mut names = HashSet::default();
        if let Some(Column { name, .. }) = columns.iter().find(|it| !names.insert(it.name.clone()))
        {
            return Err(Failure::invalid_input(format!(
                "The result would have two columns named \"{name}\". Give one another name."
            )));
        }
        let (target, limit) = match output.output {
            Some(path) => {
                (Target::File(TableFile::create(path, &table.source, &columns)?), usize::MAX)
            }
            None => (Target::Caller { rows: Vec::new(), bytes: 0 }, DEFAULT_LIMIT),
        };
        let (asked, limit) = (output.limit, output.limit.unwrap_or(limit));
        Ok(Self {
            columns,
            target,
            asked,
            limit,
            total: 0,
            note: table.source.note(),
            shortfalls: Vec::new(),
        })
    }

    /// The most rows that will be kept.
    pub fn limit(&self) -> usize {
        self.limit
    }

    /// Adds a row of one cell for each column.
    pub fn push<'a>(&mut self, cells: impl IntoIterator<Item = Cell<'a>>) -> Result<()> {
        self.total += 1;
        if self.total > self.limit {
            return Ok(());
        }
        match &mut self.target {
            Target::File(file) => file.write_row(&self.columns, &mut cells.into_iter())?,
            Target::Caller { rows, bytes } => {
                let mut row = Map::new();
                for (column, cell) in self.columns.iter().zip(cells) {
                    *bytes +=
                        size_of::<(String, Value)>() + 6 * (column.name.len() + cell.text.len());
                    if cell.syntax != Syntax::Absent {
                        row.insert(column.name.clone(), to_value(column, cell));
                    }
                }
                if *bytes > RETURNED_BYTES {
                    self.limit = rows.len();
                } else {
                    rows.push(row);
                }
            }
        }
        Ok(())
    }

    /// Counts rows that belong to the result but lie beyond the limit.
    pub fn skip(&mut self, rows: usize) {
        self.total += rows;
    }

    /// Makes the outcome partial, for this reason.
    pub fn fall_short(&mut self, reason: String) {
        self.shortfalls.push(reason);
    }

    pub fn finish(self) -> Result<Outcome<Rows>> {
        let Self { total, .. } = self;
        let kept = total.min(self.limit);
        let (rows, output) = match self.target {
            Target::Caller { rows, .. } => (Some(rows), None),
            Target::File(file) => (None, Some(file.finish()?)),
        };
        let is_cut_short = kept < total && self.asked != Some(kept);
        let share = if kept < total { format!("the first {kept} of ") } else { String::new() };
        let noun = if total == 1 { "row" } else { "rows" };
        let mut message = match &output {
            Some(path) => format!("Wrote {share}{total} {noun} to {path}."),
            None => format!("Returned {share}{total} {noun}."),
        };
        if is_cut_short && self.asked.is_none() {
            message += " Raise `limit`, or set `output` to write them all to a file.";
        } else if is_cut_short {
            message += " More would be too large; set `output` to write them to a file.";
        }
        message.extend(self.note.iter().chain(&self.shortfalls).flat_map(|note| [" ", note]));

        let columns = self.columns.into_iter().map(|column| column.name).collect();
        let data = Rows { columns, rows, output, total, truncated: kept < total };
        Ok(if is_cut_short || !self.shortfalls.is_empty() {
            Outcome::partial(data, message)
        } else {
            Outcome::success(data).message(message)
        })
    }
}

/// A cell as a value to return. A number that the caller's JSON parser would round is a string.
fn to_value(column: &Column, cell: Cell) -> Value {
    let mut scratch = String::new();
    let cell = column.typed(cell, &mut scratch);
    match cell.syntax {
        Syntax::Null | Syntax::Absent => Value::Null,
        Syntax::Field | Syntax::String => cell.text.into(),
        Syntax::Json => match serde_json::from_str(cell.text) {
            Ok(Value::Number(parsed)) if exact(&parsed.to_string()) != exact(cell.text) => {
                cell.text.into()
            }
            Ok(value) => value,
            Err(_) => cell.text.into(),
        },
    }
}

/// Bytes that are equal only for equal numbers.
fn exact(number: &str) -> Option<Vec<u8>> {
    let mut key = Vec::new();
    Number::parse(number, Mark::Point)?.write_key(&mut key);
    Some(key)
}
