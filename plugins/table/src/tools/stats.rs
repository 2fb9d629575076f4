//! Describes each column.

use skillcell_sdk::{Outcome, Result, tool};

use super::sample::{Sample, Scratch};
use super::tally::{Aggregate, Tally};
use crate::column::{Column, Kind};
use crate::read::Input;
use crate::row::{Cell, Row, Syntax};
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

/// In order of need: counts suit any column, extremes need readable values, the rest numbers.
const FIGURES: [Aggregate; 8] = {
    use Aggregate::{Count, Distinct, Max, Mean, Median, Min, Stddev, Sum};
    [Count, Distinct, Min, Max, Sum, Mean, Median, Stddev]
};
const COUNTS: usize = 2;
const COUNTS_AND_EXTREMES: usize = 4;

/// Distinct counts and medians remember every cell, so a large table is taken a few columns at a time.
const CELLS_PER_SCAN: usize = 5_000_000;

/// Describe each column of a table: type, counts of filled, distinct and empty values, min, max,
/// and for numbers sum, mean, median and standard deviation. A good first look.
#[tool]
pub fn stats(
    #[flatten] input: Input,
    /// Default: all.
    #[default]
    columns: Vec<String>,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    let mut table = Table::open(input)?;
    let columns = table.columns_or_all(&columns)?;
    let labels = ["column", "type"].map(Column::named);
    let names = ["empty".to_owned()].into_iter().chain(FIGURES.map(Aggregate::name));
    let figures = names.map(|name| Column { kind: Kind::Number, ..Column::named(name) });
    let mut sink = Sink::new(output, &table, labels.into_iter().chain(figures).collect())?;

    let mut scratch = Scratch::default();
    for batch in columns.chunks((CELLS_PER_SCAN / table.rows.max(1)).max(1)) {
        let mut profiles: Vec<_> = batch.iter().map(Profile::new).collect();
        table.scan(&mut |row| {
            profiles.iter_mut().for_each(|profile| profile.add(row, &mut scratch));
            Ok(())
        })?;
        profiles.into_iter().try_for_each(|profile| profile.finish(&mut sink))?;
    }
    sink.finish()
}

struct Profile<'c> {
    column: &'c Column,
    empty: usize,
    /// The first few of `FIGURES`.
    tallies: Vec<Tally>,
    /// Why only the counts are left. One bad cell should not hide the other columns.
    problem: Option<String>,
}

impl<'c> Profile<'c> {
    fn new(column: &'c Column) -> Self {
        let figures =
            if column.kind == Kind::Number { &FIGURES } else { &FIGURES[..COUNTS_AND_EXTREMES] };
        Self {
            column,
            empty: 0,
            tallies: figures.iter().map(|it| it.start()).collect(),
            problem: None,
        }
    }

    fn add(&mut self, row: &Row, scratch: &mut Scratch) {
        let mut sample = Sample::new(self.column, row, scratch);
        self.empty += usize::from(sample.cell.text.is_empty());
        let added = self.tallies.iter_mut().try_for_each(|it| it.add(&mut sample));
        if let Err(failure) = added {
            self.tallies.truncate(COUNTS);
            self.problem = Some(failure.to_string());
        }
    }

    fn finish(self, sink: &mut Sink) -> Result<()> {
        let mut figures = Vec::new();
        Tally::Count(self.empty).finish(&mut figures);
        self.tallies.into_iter().for_each(|tally| tally.finish(&mut figures));

        let mut packed = Vec::new();
        for text in [&self.column.name, self.column.kind.name()] {
            Cell { text, syntax: Syntax::String }.pack(&mut packed);
        }
        // The extremes are the column's own cells, and only it knows how to read them.
        Cell::unpack(&figures)
            .for_each(|it| self.column.typed(it, &mut String::new()).pack(&mut packed));
        if let Some(problem) = self.problem {
            sink.fall_short(problem);
        }
        sink.push(Cell::unpack(&packed).chain(std::iter::repeat(Cell::NULL)))
    }
}
