//! Sorts rows by keys that compare as plain bytes.
//!
//! A table that does not fit in memory is sorted in several scans, each of which gathers the least
//! rows that are still to come. Temporary files would count against the limit on bytes written.

use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_sdk::{Failure, Outcome, Result, tool};

use crate::column::Column;
use crate::number::reverse_order;
use crate::read::Input;
use crate::row::{Cell, Row};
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
    /// Like [{"column": "amount", "descending": true}]. Later columns break ties.
    by: Vec<SortKey>,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    if by.is_empty() {
        return Err(Failure::invalid_input("`by` is empty. Give at least one column to sort by."));
    }
    let mut table = Table::open(input)?;
    let keys = by.iter().map(|key| Ok((table.column(&key.column)?, key.descending)));
    let keys = keys.collect::<Result<Vec<_>>>()?;
    let mut sink = Sink::new(output, &table, table.columns.clone())?;

    let mut last_written = None;
    let mut wanted = table.rows.min(sink.limit());
    let beyond_limit = table.rows - wanted;
    while wanted > 0 {
        let mut batch = Batch::new(wanted, table.rows);
        let (mut position, mut scratch) = (0, Vec::new());
        table.scan(&mut |row| {
            let entry = Entry::new(&keys, row, position, &mut scratch)?;
            position += 1;
            if last_written.as_ref().is_none_or(|last| entry > *last) {
                batch.offer(entry);
            }
            Ok(())
        })?;

        let mut entries = batch.into_sorted();
        entries.iter().try_for_each(|entry| sink.push(entry.cells()))?;
        wanted -= entries.len();
        let changed = || Failure::failed("The table changed while it was being sorted. Try again.");
        last_written = Some(entries.pop().ok_or_else(changed)?);
    }
    sink.skip(beyond_limit);
    sink.finish()
}

/// The least of the entries offered: as many as are wanted, or as fit in memory.
struct Batch {
    entries: Vec<Entry>,
    wanted: usize,
    /// The length at which entries are shed.
    room: usize,
    weight: usize,
    /// The least entry that was shed. Taking one above it would leave a gap in the order.
    ceiling: Option<Entry>,
}

impl Batch {
    // Together they come to about 200 MiB of the sandbox's 256. Tests shed and rescan far sooner.
    const MOST_ENTRIES: usize = if cfg!(test) { 16 } else { 2_500_000 };
    const MOST_WEIGHT: usize = if cfg!(test) { 2_000 } else { 145 << 20 };

    fn new(wanted: usize, rows: usize) -> Self {
        let room = Self::MOST_ENTRIES.min(rows.min(wanted.saturating_mul(2)) + 1);
        Self { entries: Vec::with_capacity(room), wanted, room, weight: 0, ceiling: None }
    }

    fn offer(&mut self, entry: Entry) {
        if self.ceiling.as_ref().is_some_and(|ceiling| entry > *ceiling) {
            return;
        }
        self.weight += entry.weight();
        self.entries.push(entry);
        let length = self.entries.len();
        if length > 1 && (length == self.room || self.weight > Self::MOST_WEIGHT) {
            let kept = self.wanted.min(length * 3 / 4);
            self.entries.select_nth_unstable(kept);
            self.weight -= self.entries[kept..].iter().map(Entry::weight).sum::<usize>();
            self.ceiling = self.entries.drain(kept..).next();
        }
    }

    fn into_sorted(mut self) -> Vec<Entry> {
        self.entries.sort_unstable();
        self.entries.truncate(self.wanted);
        self.entries
    }
}

/// A row and its key. No key is the beginning of another, so cells never decide an order.
#[derive(Eq, Ord, PartialEq, PartialOrd)]
struct Entry {
    /// The key's first bytes, which settle most comparisons without a visit to the heap.
    prefix: [u32; 3],
    /// The rest of the key, then the packed cells.
    bytes: Box<[u8]>,
    cells_start: u32,
}

impl Entry {
    /// Each of `keys` is a column and whether it descends.
    fn new(keys: &[(Column, bool)], row: &Row, position: u32, bytes: &mut Vec<u8>) -> Result<Self> {
        const FILLED: u8 = 0;
        const EMPTY: u8 = 1;

        bytes.clear();
        for (column, descending) in keys {
            let start = bytes.len();
            bytes.push(FILLED);
            if !column.write_key(column.kind, row, bytes)? {
                bytes[start] = EMPTY;
            } else if *descending {
                reverse_order(&mut bytes[start + 1..]);
            }
        }
        // With no two keys equal, an unstable sort is stable, and it needs no second buffer.
        bytes.extend(position.to_be_bytes());
        let key_length = bytes.len();
        row.cells.iter().for_each(|cell| cell.pack(bytes));

        let mut prefix = [[0; 4]; 3];
        let moved = key_length.min(size_of_val(&prefix));
        prefix.as_flattened_mut()[..moved].copy_from_slice(&bytes[..moved]);
        Ok(Self {
            prefix: prefix.map(u32::from_be_bytes),
            bytes: bytes[moved..].into(),
            cells_start: (key_length - moved) as u32,
        })
    }

    fn cells(&self) -> impl Iterator<Item = Cell<'_>> {
        Cell::unpack(&self.bytes[self.cells_start as usize..])
    }

    /// Its share of the heap, with what the allocator adds.
    fn weight(&self) -> usize {
        self.bytes.len() + 16
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    #[test]
    fn a_table_too_large_for_one_batch_comes_out_whole_and_stable() {
        for padding in [0, 300, 3000] {
            let row = |id: u64| json!({"id": id, "n": id * 37 % 11, "text": "x".repeat(padding)});
            let mut rows: Vec<_> = (0..100).map(row).collect();
            let input = json!({"rows": rows, "by": [{"column": "n"}], "limit": 90});
            let data = crate::SKILL.call("sort", input).unwrap().data;

            rows.sort_by_key(|row| row["n"].as_u64());
            assert!(data["rows"] == Value::from(&rows[..90]), "with {padding} bytes of padding");
            assert_eq!(data["total"], 100);
        }
    }
}
