//! Copies columns: some of them under new names, or all of them into another format.

use foldhash::HashMap;
use skillcell_sdk::{Failure, Outcome, Result, tool};

use crate::read::Input;
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

/// Pick, reorder, drop or rename the columns of a table. With only `path`, shows its first rows.
#[tool]
pub fn select(
    #[flatten] input: Input,
    /// Columns to keep, in order. Default: all.
    #[default]
    columns: Vec<String>,
    /// Columns to leave out.
    #[default]
    drop: Vec<String>,
    /// New names, as {"old": "new"}.
    #[default]
    rename: HashMap<String, String>,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    let mut table = Table::open(input)?;
    let mut columns = table.columns_or_all(&columns)?;
    for name in &drop {
        let dropped = table.column(name)?;
        columns.retain(|column| column.name != dropped.name);
    }
    if columns.is_empty() && !table.columns.is_empty() {
        return Err(Failure::invalid_input("`drop` leaves no columns. Keep at least one."));
    }

    let mut renamed = columns.clone();
    for (old, new) in rename {
        let old = table.column(&old)?.name;
        match columns.iter().position(|column| column.name == old) {
            Some(position) => renamed[position].name = new,
            None if table.columns.is_empty() => {}
            None => {
                return Err(Failure::invalid_input(format!(
                    "`rename` names \"{old}\", which is not kept. Add it to `columns`."
                )));
            }
        }
    }

    let mut sink = Sink::new(output, &table, renamed)?;
    table.scan(&mut |row| sink.push(columns.iter().map(|column| column.cell(row))))?;
    sink.finish()
}

/// Convert a table to the format of `output`: CSV, TSV, JSON, JSON Lines or Markdown.
#[tool]
pub fn convert(#[flatten] input: Input, #[flatten] output: Output) -> Result<Outcome<Rows>> {
    select(input, Vec::new(), Vec::new(), HashMap::default(), output)
}
