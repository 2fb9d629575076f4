//! Sorts rows by keys that compare as plain bytes.

use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_sdk::{Failure, Outcome, Result, tool};

use crate::number::reverse_order;
use crate::read::Input;
use crate::row::Cell;
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct SortKey {
    column: String,
    /// Largest or latest first.
    #[serde(default)]
    descending: bool,
}

/// Sort a table. Numbers and dates sort by value, empty cells come last, and ties keep their
/// order. With `limit`, gives the top rows.
#[tool]
pub fn sort(
    #[flatten] input: Input,
    /// For example [{"column": "amount", "descending": true}]. Later columns break ties.
    by: Vec<SortKey>,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    const FILLED: u8 = 0;
    const EMPTY: u8 = 1;

    if by.is_empty() {
        return Err(Failure::invalid_input("`by` is empty. Give at least one column to sort by."));
    }
    let mut table = Table::open(input)?;
    let keys = by.iter().map(|key| Ok((table.column(&key.column)?, key.descending)));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let mut sink = Sink::new(output, &table, table.columns.clone())?;

    // Only the first `limit` rows are wanted, so the rest are thrown out whenever this fills up.
    let limit = sink.limit();
    let capacity = table.rows.min(limit.saturating_mul(2)) + 1;
    let mut entries = Vec::with_capacity(capacity);
    let mut bytes = Vec::new();
    let mut position: u32 = 0;
    table.scan(&mut |row| {
        bytes.clear();
        for (column, descending) in &keys {
            let start = bytes.len();
            bytes.push(FILLED);
            if !column.write_key(column.kind, row, &mut bytes)? {
                bytes[start] = EMPTY;
            } else if *descending {
                reverse_order(&mut bytes[start + 1..]);
            }
        }
        // With no two keys equal, an unstable sort is stable, and it needs no second buffer.
        bytes.extend(position.to_be_bytes());
        position += 1;
        let key_length = bytes.len();
        row.cells.iter().for_each(|cell| cell.pack(&mut bytes));
        entries.push(Entry::new(&bytes, key_length));

        if entries.len() == capacity && limit < capacity {
            entries.select_nth_unstable(limit);
            entries.truncate(limit);
        }
        Ok(())
    })?;

    entries.sort_unstable();
    for entry in &entries {
        sink.push(Cell::unpack(&entry.bytes[entry.key_length as usize..]))?;
    }
    sink.skip(position as usize - entries.len());
    sink.finish()
}

/// A row in one allocation: its key, then its packed cells.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct Entry {
    /// The key's first bytes, which settle most comparisons without a visit to the heap.
    prefix: [u32; 3],
    bytes: Box<[u8]>,
    key_length: u32,
}

impl Entry {
    /// Takes `bytes` that start with a key. No key starts another, so cells never decide an order.
    fn new(bytes: &[u8], key_length: usize) -> Self {
        let mut prefix = [[0; 4]; 3];
        let moved = key_length.min(size_of_val(&prefix));
        prefix.as_flattened_mut()[..moved].copy_from_slice(&bytes[..moved]);
        Self {
            prefix: prefix.map(u32::from_be_bytes),
            bytes: bytes[moved..].into(),
            key_length: (key_length - moved) as u32,
        }
    }
}
