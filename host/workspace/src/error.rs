//! What can go wrong. No error that reaches a guest holds a host path.

use std::io;
use std::path::PathBuf;

use skillcell_core::{Context, ErrorKind, Id};

use crate::Reservation;

/// Why an operation of a transaction failed.
#[derive(Debug, thiserror::Error)]
pub enum FsError {
    /// As `ENOENT`.
    #[error("no such file or folder")]
    NotFound,
    /// As `EEXIST`.
    #[error("it exists already")]
    Exists,
    /// As `ENOTDIR`.
    #[error("not a folder")]
    NotAFolder,
    /// As `EISDIR`.
    #[error("it is a folder")]
    IsAFolder,
    /// As `ENOTEMPTY`.
    #[error("the folder is not empty")]
    NotEmpty,
    /// No grant reaches the path, or its permission bits forbid it.
    #[error("access denied")]
    Denied,
    /// No skill may do this, whatever its grants: opening a pipe, say, or moving a link.
    #[error("not permitted")]
    NotPermitted,
    /// As `EINVAL`.
    #[error("invalid argument")]
    Invalid,
    /// As `ENAMETOOLONG`.
    #[error("the path is too long")]
    NameTooLong,
    /// As `ELOOP`.
    #[error("too many links")]
    Loop,
    /// The file was not opened for this.
    #[error("the file is not open for this")]
    BadHandle,
    /// Reading from the store failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The call passed its quota. This must end it, or a guest that ignores errors would land half
    /// of its work.
    #[error("{0}")]
    OverQuota(String),
    /// A person has removed a file that the call had already found. It must run again.
    #[error("someone else removed `{0}`")]
    Overtaken(String),
    /// A write could not be kept. This must end the call too.
    #[error("cannot keep the call's writes: {0}")]
    Staging(io::Error),
}

/// Why a commit did not land. The workspace is as it was.
#[derive(Debug, thiserror::Error)]
pub enum CommitError {
    /// Something that the call read or wrote has changed. It can run again under this reservation.
    #[error("someone else changed {0}")]
    Conflict(Reservation),
    /// Its caller stopped waiting before the workspace was free.
    #[error("it was stopped, or ran out of time, before its turn to commit")]
    Busy,
    /// The disk refused.
    #[error("cannot write to the workspace: {0}")]
    Io(#[from] io::Error),
}

impl CommitError {
    /// The kind of failure that it is for the call of `cx`.
    pub fn kind(&self, cx: &Context) -> ErrorKind {
        match self {
            Self::Conflict(_) => ErrorKind::Conflict,
            Self::Busy if cx.cancel.is_cancelled() => ErrorKind::Cancelled,
            Self::Busy => ErrorKind::Timeout,
            Self::Io(_) => ErrorKind::Failed,
        }
    }
}

/// Why nothing was undone.
#[derive(Debug, thiserror::Error)]
pub enum UndoError {
    /// The history has no commit of this call or run, or none at all.
    #[error("the history has no changes to undo{}", .0.map(|id| format!(" for {id}")).unwrap_or_default())]
    Nothing(Option<Id>),
    /// All of its commits were taken back before.
    #[error("{0} has been undone already")]
    UndoneAlready(Id),
    /// These files are no longer as the commits left them.
    #[error("nothing was undone, because these were changed since: {}", .0.join(", "))]
    Edited(Vec<String>),
    /// Part of what would come back is no longer kept.
    #[error("nothing was undone, because the history no longer has {0}")]
    Pruned(String),
    /// The commit did not land.
    #[error("nothing was undone: {0}")]
    Commit(#[from] CommitError),
    /// The history or the files cannot be read.
    #[error("nothing was undone: {0}")]
    Io(#[from] io::Error),
}

/// Why a workspace cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum WorkspaceError {
    /// The folder cannot be opened.
    #[error("cannot open the workspace {}: {cause}", path.display())]
    Folder {
        /// The workspace.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
    /// The folder for its history cannot be used.
    #[error("cannot use the workspace's state in {}: {cause}", path.display())]
    State {
        /// The state folder.
        path: PathBuf,
        /// Why.
        cause: io::Error,
    },
}
