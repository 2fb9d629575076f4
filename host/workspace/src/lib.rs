//! Path grants and transactions on a folder that people use at the same time.
//!
//! A call works through a [`Transaction`]: a private view that checks [`Access`], reads lazily from
//! a [`Store`] and keeps its writes to itself. They come out as a [`ChangeSet`], which the
//! [`Workspace`] lands whole or not at all.
//!
//! To audit what a skill can reach, read `access/` and `transaction/resolve.rs`. To audit what can
//! happen to a user's files, read `local/`.

mod access;
mod changes;
mod error;
mod local;
mod path;
mod store;
mod transaction;

pub use access::{Access, Glob, InvalidGlob, Protected};
pub use changes::ChangeSet;
pub use error::{CommitError, FsError, UndoError, WorkspaceError};
pub use local::{Commit, Held, Reservation, UndoTarget, Workspace};
pub use path::{Location, Mount, WorkspacePath};
pub use store::{Entry, Kind, LinkTarget, Node, Store};
pub use transaction::{FileHandle, Metadata, OpenOptions, Opened, Quota, Transaction};
