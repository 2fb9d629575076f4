//! The record of a workspace's runs and calls, in SQLite.
//!
//! Start with [`Journal`]. Calls reach it through a `queue`, which stores them in batches and makes
//! a call that had an effect wait until it is stored. The tables are in `schema.sql`.

mod journal;
mod prune;
mod query;
mod queue;
mod store;

pub use journal::{Journal, JournalError, Provenance};
pub use query::{Call, Run};
