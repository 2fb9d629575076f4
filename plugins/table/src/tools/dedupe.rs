//! Drops repeated rows.

use foldhash::HashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_sdk::{Outcome, Result, tool};

use crate::column::{Column, write_text_key};
use crate::read::Input;
use crate::row::Row;
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

#[derive(Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    #[default]
    First,
    Last,
}

/// Remove duplicate rows from a table. The rows that remain keep their order.
#[tool]
pub fn dedupe(
    #[flatten] input: Input,
    /// Rows are duplicates if they are equal in these columns. By default all.
    #[default]
    by: Vec<String>,
    /// Which one of the duplicates remains.
    #[default]
    keep: Keep,
    /// Match text in any letter case.
    #[default]
    ignore_case: bool,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    let mut table = Table::open(input)?;
    let columns = table.columns_or_all(&by)?;
    let mut sink = Sink::new(output, &table, table.columns.clone())?;

    // How many rows with each identity are still to come, for `Last`, or have gone by, for `First`.
    let mut seen = Counts { columns, ignore_case, counts: HashMap::default(), key: Vec::new() };
    if keep == Keep::Last {
        table.scan(&mut |row| {
            seen.add(row, 1);
            Ok(())
        })?;
    }
    table.scan(&mut |row| {
        let is_kept = match keep {
            Keep::First => seen.add(row, 1) == 1,
            Keep::Last => seen.add(row, -1) == 0,
        };
        if is_kept { sink.push(row.cells.iter().copied()) } else { Ok(()) }
    })?;
    sink.finish()
}

struct Counts {
    columns: Vec<Column>,
    ignore_case: bool,
    counts: HashMap<Box<[u8]>, i32>,
    key: Vec<u8>,
}

impl Counts {
    /// Changes the count of rows like this one, and returns the new count.
    fn add(&mut self, row: &Row, change: i32) -> i32 {
        self.key.clear();
        for column in &self.columns {
            let cell = column.cell(row);
            if self.ignore_case {
                write_text_key(cell.text, &mut self.key);
            } else {
                cell.pack_identity(&mut self.key);
            }
        }
        if let Some(count) = self.counts.get_mut(&self.key[..]) {
            *count += change;
            return *count;
        }
        self.counts.insert(self.key[..].into(), change);
        change
    }
}
