//! What the rest of skillcell asks of the journal.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use serde_json::Value;
use skillcell_core::{Context, Digest, Id, Outcome, Status};

use crate::claim::Claims;
use crate::database;
use crate::queue::Queue;
use crate::store::{self, Row};

const FORMATS: &[&str] = &[include_str!("schema.sql"), include_str!("conversations.sql")];

/// One workspace's journal. Several processes can have it open. Dropping it stores what is queued.
pub struct Journal {
    pub(crate) queue: Arc<Queue>,
    pub(crate) claims: Arc<Claims>,
}

/// A tool, with the code and the grants that its calls run under.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
pub struct Provenance {
    /// The tool's full name.
    pub tool: String,
    /// The digest of its skill.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub digest: Option<Digest>,
    /// Its grants. A secret appears by its name alone.
    pub grants: Value,
}

/// Why the journal or the long-term memory cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// A later release wrote it. It is left as it is.
    #[error("{} has format {format}, from a newer skillcell; upgrade to use it", path.display())]
    Newer {
        /// The database.
        path: PathBuf,
        /// Its format.
        format: u32,
    },
    /// It cannot be opened.
    #[error("cannot open {}: {cause}", path.display())]
    Open {
        /// The database.
        path: PathBuf,
        /// Why.
        cause: rusqlite::Error,
    },
    /// SQLite refused.
    #[error("cannot use the journal: {0}")]
    Sqlite(#[from] rusqlite::Error),
    /// SQLite refused.
    #[error("cannot use the long-term memory: {0}")]
    Notebook(rusqlite::Error),
    /// The long-term memory has as many notes as it may.
    #[error("the long-term memory is full, with {0} notes; `skillcell memory forget` deletes some")]
    Full(u32),
    /// A run is adding to this conversation.
    #[error("another run is working on the conversation {0}; wait until it ends, or fork it")]
    Claimed(Id),
    /// What is stored is not what the caller has.
    #[error(
        "the conversation {0} has gone on elsewhere or been deleted since it was loaded; continue it again, or start another"
    )]
    Overtaken(Id),
    /// A conversation's lock cannot be made.
    #[error("cannot lock a conversation: {0}")]
    Lock(std::io::Error),
}

impl Journal {
    /// Opens or creates the database at `path`.
    pub fn open(path: &Path) -> Result<Self, JournalError> {
        let queue = Arc::new(Queue::new(database::open(path, FORMATS)?));
        Ok(Self { queue, claims: Arc::new(Claims::new(path.with_extension("claims"))) })
    }

    /// Records a call. One that changed or sent anything is stored before this returns, and any
    /// other within a tenth of a second.
    pub async fn keep(&self, provenance: &Arc<Provenance>, outcome: &Outcome, cx: &Context) {
        let row = Row::new(provenance.clone(), outcome, cx);
        if let Some(stored) = self.queue.push(row, outcome.committed || !outcome.effects.is_empty())
        {
            // It ends the same way if storing fails, which has been logged: the effect has happened.
            let _ = stored.await;
        }
    }

    /// Notes that a flow or an agent has started. Until it finishes, nothing of it is pruned.
    pub fn begin_run(&self, id: Id, title: &str) -> Result<(), JournalError> {
        let sql = "INSERT OR REPLACE INTO runs (id, title) VALUES (?, ?)";
        self.with(|db| db.execute(sql, (id.to_bytes(), title)).map(drop))
    }

    /// Notes how a run ended.
    pub fn finish_run(&self, id: Id, status: Status) -> Result<(), JournalError> {
        let sql = "UPDATE runs SET status = ? WHERE id = ? AND status IS NULL";
        self.with(|db| db.execute(sql, (store::json(&status), id.to_bytes())).map(drop))
    }

    /// Keeps a call or a run from being pruned, or stops doing so.
    pub fn set_saved(&self, id: Id, saved: bool) -> Result<(), JournalError> {
        let sql = if saved {
            "INSERT OR IGNORE INTO saved VALUES (?)"
        } else {
            "DELETE FROM saved WHERE id = ?"
        };
        self.with(|db| db.execute(sql, [id.to_bytes()]).map(drop))
    }

    /// Stores what is queued.
    pub fn flush(&self) {
        drop(self.queue.flush());
    }

    /// Uses the database, with all calls so far in it.
    pub(crate) fn with<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, JournalError> {
        Ok(work(&self.queue.flush())?)
    }
}

impl Drop for Journal {
    fn drop(&mut self) {
        self.queue.close();
    }
}
