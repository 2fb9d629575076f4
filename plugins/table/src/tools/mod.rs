//! The tools. Each opens a table, scans it and hands rows to a sink.

pub mod dedupe;
pub mod filter;
pub mod group;
mod sample;
pub mod select;
pub mod sort;
pub mod stats;
mod tally;
