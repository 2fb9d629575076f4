//! Summarises the rows that share values.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::Deserialize;
use skillcell_sdk::{Failure, Outcome, Result, tool};

use super::sample::{Sample, Scratch};
use super::tally::{Aggregate, Tally};
use crate::column::{Column, Kind};
use crate::read::Input;
use crate::row::Cell;
use crate::table::Table;
use crate::write::{Output, Rows, Sink};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Measure {
    op: Aggregate,
    /// Leave it out to count rows.
    column: Option<String>,
    /// Of the result. Default: like "sum_amount".
    name: Option<String>,
}

/// Group the rows of a table and count, sum or average each group. Empty cells are left out.
#[tool]
pub fn group(
    #[flatten] input: Input,
    /// Columns to group by. Default: one group of all rows.
    #[default]
    by: Vec<String>,
    /// Like [{"op": "sum", "column": "amount"}]. Default: a count of rows.
    aggregates: Option<Vec<Measure>>,
    #[flatten] output: Output,
) -> Result<Outcome<Rows>> {
    let mut table = Table::open(input)?;
    let keys = by.iter().map(|name| table.column(name)).collect::<Result<Vec<_>>>()?;
    let measures = aggregates.filter(|measures| !measures.is_empty());
    let measures =
        measures.unwrap_or(vec![Measure { op: Aggregate::Count, column: None, name: None }]);
    let plans = measures.into_iter().map(|it| Plan::new(it, &table)).collect::<Result<Vec<_>>>()?;
    let columns = keys.iter().chain(plans.iter().map(|plan| &plan.result)).cloned().collect();
    let mut sink = Sink::new(output, &table, columns)?;

    let start = || plans.iter().map(|plan| plan.op.start()).collect();
    let mut groups = IndexMap::<Box<[u8]>, Box<[Tally]>, foldhash::fast::RandomState>::default();
    if keys.is_empty() {
        // The count of an empty table is a row that says 0.
        groups.insert(Box::default(), start());
    }
    let (mut key, mut scratch) = (Vec::new(), Scratch::default());
    table.scan(&mut |row| {
        key.clear();
        keys.iter().for_each(|column| column.cell(row).pack_identity(&mut key));
        let known = groups.get_index_of(&key[..]);
        let index = known.unwrap_or_else(|| groups.insert_full(key[..].into(), start()).0);
        for (tally, plan) in groups[index].iter_mut().zip(&plans) {
            match &plan.source {
                Some(column) => tally.add(&mut Sample::new(column, row, &mut scratch))?,
                None => tally.count_row(),
            }
        }
        Ok(())
    })?;

    for (key, tallies) in groups {
        let mut packed = key.into_vec();
        tallies.into_iter().for_each(|tally| tally.finish(&mut packed));
        sink.push(Cell::unpack(&packed))?;
    }
    sink.finish()
}

/// A measure with its columns looked up.
struct Plan {
    op: Aggregate,
    source: Option<Column>,
    result: Column,
}

impl Plan {
    fn new(Measure { op, column, name }: Measure, table: &Table) -> Result<Self> {
        let source = column.map(|name| table.column(&name)).transpose()?;
        let usual_name = match &source {
            Some(column) => format!("{}_{}", op.name(), column.name),
            None if op == Aggregate::Count => op.name(),
            None => {
                let op = op.name();
                return Err(Failure::invalid_input(format!(
                    "The aggregate `{op}` needs a `column`."
                )));
            }
        };
        let like = match &source {
            Some(column) if op.picks_a_cell() => column.clone(),
            _ => Column { kind: Kind::Number, ..Column::default() },
        };
        Ok(Self { op, source, result: Column { name: name.unwrap_or(usual_name), ..like } })
    }
}
