//! The `table` skill: select, filter, sort, de-duplicate, group, describe and convert tables.
//!
//! Every tool reads its input at least twice. [`table::Table::open`] surveys it, to learn what the
//! columns are and how their values are spelled; the tool then streams the rows to a
//! [`write::Sink`]. A cell stays text throughout, and its [`column::Column`] reads it as a number
//! or a date only when a tool asks. Start at `table.rs`, then any file in `tools/`.

mod column;
mod date;
mod format;
mod number;
mod read;
mod row;
mod sum;
mod survey;
mod table;
mod tools;
mod write;

skillcell_sdk::skill!(
    tools::select::select,
    tools::filter::filter,
    tools::sort::sort,
    tools::dedupe::dedupe,
    tools::group::group,
    tools::stats::stats,
    tools::select::convert,
);
