//! What a workspace keeps in SQLite: the record of its runs, calls and conversations, and its
//! long-term memory.
//!
//! Start with [`Journal`]. Calls and entries reach it through a `queue`, which stores them in batches
//! and makes a call that had an effect wait until it is stored. The [`Notebook`] is a database of its
//! own, since it is never pruned. The tables are in the `.sql` files.

mod claim;
mod conversations;
mod database;
mod journal;
mod notebook;
mod prune;
mod query;
mod queue;
mod store;

pub use claim::Claim;
pub use conversations::{Logged, Thread};
pub use journal::{Journal, JournalError, Provenance};
pub use notebook::{Note, Notebook, Probe};
pub use query::{Call, Run};
