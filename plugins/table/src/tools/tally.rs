//! Aggregates: one figure about a column, gathered a row at a time.

use std::cmp::Ordering;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use foldhash::HashSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use skillcell_sdk::Result;

use super::sample::Sample;
use crate::row::{Cell, Syntax};
use crate::sum::{Sum, float};

#[derive(Clone, Copy, Deserialize, JsonSchema, PartialEq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Aggregate {
    Count,
    Distinct,
    Sum,
    Mean,
    Median,
    Stddev,
    Min,
    Max,
    First,
    Last,
}

/// The state of an aggregate. There is one for each group, so the bulky ones are boxed.
pub enum Tally {
    Count(usize),
    /// Hashes stand in for values. At 64 bits, two million values collide once in ten million runs.
    Distinct(Box<HashSet<u64>>),
    Sum(Sum),
    Mean(Sum),
    Median(Vec<f64>),
    Stddev(Spread),
    Min(Choice),
    Max(Choice),
    First(Choice),
    Last(Choice),
}

impl Aggregate {
    pub fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// Whether the result is one of the column's own cells.
    pub fn picks_a_cell(self) -> bool {
        matches!(self, Self::Min | Self::Max | Self::First | Self::Last)
    }

    pub fn start(self) -> Tally {
        match self {
            Self::Count => Tally::Count(0),
            Self::Distinct => Tally::Distinct(Box::default()),
            Self::Sum => Tally::Sum(Sum::default()),
            Self::Mean => Tally::Mean(Sum::default()),
            Self::Median => Tally::Median(Vec::new()),
            Self::Stddev => Tally::Stddev(Spread::default()),
            Self::Min => Tally::Min(Choice::default()),
            Self::Max => Tally::Max(Choice::default()),
            Self::First => Tally::First(Choice::default()),
            Self::Last => Tally::Last(Choice::default()),
        }
    }
}

impl Tally {
    /// Adds a row for an aggregate that has no column.
    pub fn count_row(&mut self) {
        if let Self::Count(count) = self {
            *count += 1;
        }
    }

    /// Adds a cell, unless it is empty.
    pub fn add(&mut self, sample: &mut Sample) -> Result<()> {
        let cell = sample.cell;
        match self {
            _ if cell.text.is_empty() => {}
            Self::Count(count) => *count += 1,
            Self::Distinct(seen) => {
                seen.insert(BuildHasherDefault::<DefaultHasher>::new().hash_one(cell.text));
            }
            Self::Sum(sum) | Self::Mean(sum) => sum.add(sample.number()?),
            Self::Median(values) => values.push(sample.float()?),
            Self::Stddev(spread) => spread.add(sample.float()?),
            Self::Min(least) => least.set_if(Ordering::Less, sample.key()?, cell),
            Self::Max(most) => most.set_if(Ordering::Greater, sample.key()?, cell),
            Self::First(first) if !first.bytes.is_empty() => {}
            Self::First(choice) | Self::Last(choice) => choice.set(&[], cell),
        }
        Ok(())
    }

    /// Appends the result as a packed cell, which is null if there were too few values.
    pub fn finish(self, packed: &mut Vec<u8>) {
        let number = match self {
            Self::Count(count) => Some(count.to_string()),
            Self::Distinct(seen) => Some(seen.len().to_string()),
            Self::Sum(sum) => sum.total(),
            Self::Mean(sum) => sum.mean(),
            Self::Median(values) => median(values).map(float),
            Self::Stddev(spread) => spread.deviation().map(float),
            Self::Min(choice) | Self::Max(choice) | Self::First(choice) | Self::Last(choice) => {
                return choice.cell().pack(packed);
            }
        };
        number
            .as_deref()
            .map_or(Cell::NULL, |text| Cell { text, syntax: Syntax::Json })
            .pack(packed);
    }
}

/// The cell chosen so far: its key, then the cell packed.
#[derive(Default)]
pub struct Choice {
    bytes: Vec<u8>,
    key_length: usize,
}

impl Choice {
    fn set(&mut self, key: &[u8], cell: Cell) {
        self.bytes.clear();
        self.bytes.extend_from_slice(key);
        self.key_length = key.len();
        cell.pack(&mut self.bytes);
    }

    fn set_if(&mut self, wanted: Ordering, key: &[u8], cell: Cell) {
        if self.bytes.is_empty() || key.cmp(&self.bytes[..self.key_length]) == wanted {
            self.set(key, cell);
        }
    }

    fn cell(&self) -> Cell<'_> {
        Cell::unpack(&self.bytes[self.key_length..]).next().unwrap_or(Cell::NULL)
    }
}

/// Welford's running variance, which stays accurate when values are large and close together.
#[derive(Default)]
pub struct Spread {
    count: f64,
    mean: f64,
    squares: f64,
}

impl Spread {
    fn add(&mut self, value: f64) {
        self.count += 1.0;
        let offset = value - self.mean;
        self.mean += offset / self.count;
        self.squares += offset * (value - self.mean);
    }

    /// The standard deviation of a sample.
    fn deviation(&self) -> Option<f64> {
        (self.count > 1.0).then(|| (self.squares / (self.count - 1.0)).sqrt())
    }
}

fn median(mut values: Vec<f64>) -> Option<f64> {
    let middles = [values.len().checked_sub(1)? / 2, values.len() / 2];
    let [low, high] = middles.map(|at| *values.select_nth_unstable_by(at, f64::total_cmp).1);
    Some(low.midpoint(high))
}
