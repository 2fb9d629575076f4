//! What the rest of skillcell asks of the journal.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rusqlite::Connection;
use serde_json::Value;
use skillcell_core::{Context, Digest, Id, Outcome, Status};

use crate::queue::Queue;
use crate::store::{self, Row};

/// One workspace's journal. Several processes can have it open. Dropping it stores what is queued.
pub struct Journal {
    queue: Arc<Queue>,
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

/// Why the journal cannot be read or written.
#[derive(Debug, thiserror::Error)]
pub enum JournalError {
    /// A later release wrote it. It is left as it is.
    #[error("the journal {} has format {format}, from a newer skillcell; upgrade to use it", path.display())]
    Newer {
        /// The database.
        path: PathBuf,
        /// Its format.
        format: u32,
    },
    /// It cannot be opened.
    #[error("cannot open the journal {}: {cause}", path.display())]
    Open {
        /// The database.
        path: PathBuf,
        /// Why.
        cause: rusqlite::Error,
    },
    /// SQLite refused.
    #[error("cannot use the journal: {0}")]
    Sqlite(#[from] rusqlite::Error),
}

impl Journal {
    /// Opens or creates the database at `path`.
    pub fn open(path: &Path) -> Result<Self, JournalError> {
        Ok(Self { queue: Arc::new(Queue::new(store::open(path)?)) })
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
