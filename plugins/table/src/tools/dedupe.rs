//! Drops repeated rows.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_sdk::{Outcome, Result, tool};

use crate::column::{Column, write_text_key};
use crate::read::Input;
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

/// What memory can hold of distinct rows. A longer table is split by hash, a share for each scan.
const ROWS_PER_SCAN: usize = if cfg!(test) { 10 } else { 2_500_000 };

#[derive(Clone, Copy, Default, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Keep {
    #[default]
    First,
    Last,
}

/// Remove duplicate rows from a table, keeping the order.
#[tool]
pub fn dedupe(
    #[flatten] input: Input,
    /// Columns to compare. Default: all.
    #[default]
    by: Vec<String>,
    /// Which duplicate remains.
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

    let mut is_kept = survivors(&mut table, &columns, keep, ignore_case)?.into_iter();
    table.scan(&mut |row| match is_kept.next() {
        Some(true) => sink.push(row.cells.iter().copied()),
        _ => Ok(()),
    })?;
    sink.finish()
}

/// Tells for each row whether it remains.
fn survivors(
    table: &mut Table,
    columns: &[Column],
    keep: Keep,
    ignore_case: bool,
) -> Result<Vec<bool>> {
    let mut is_kept = Vec::new();
    let shares = table.rows.div_ceil(ROWS_PER_SCAN) as u64;
    for share in 0..shares {
        let mut chosen = HashMap::<Box<[u8]>, usize>::default();
        let (mut position, mut key) = (0, Vec::new());
        table.scan(&mut |row| {
            key.clear();
            for cell in columns.iter().map(|column| column.cell(row)) {
                if ignore_case {
                    write_text_key(cell.text, &mut key);
                } else {
                    cell.pack_identity(&mut key);
                }
            }
            if shares == 1 || FixedState::default().hash_one(&key) % shares == share {
                match chosen.get_mut(&key[..]) {
                    Some(earlier) if keep == Keep::Last => *earlier = position,
                    Some(_) => {}
                    None => _ = chosen.insert(key[..].into(), position),
                }
            }
            position += 1;
            Ok(())
        })?;
        is_kept.resize(position, false);
        chosen.into_values().for_each(|position| is_kept[position] = true);
    }
    Ok(is_kept)
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn a_table_split_over_several_scans_keeps_one_of_each_in_order() {
        let rows: Vec<_> = (0..90).map(|id| json!({"id": id, "key": id % 30})).collect();
        for (keep, expected) in [("first", &rows[..30]), ("last", &rows[60..])] {
            let input = json!({"rows": rows, "by": ["key"], "keep": keep});
            assert_eq!(
                crate::SKILL.call("dedupe", input).unwrap().data["rows"],
                Value::from(expected)
            );
        }
    }
}
