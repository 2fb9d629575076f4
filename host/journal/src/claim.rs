//! Adding to a conversation, which one run at a time may do, across processes too.

use std::collections::HashMap;
use std::fs::{self, File, TryLockError};
use std::os::unix::fs::MetadataExt;
use std::path::PathBuf;
use std::sync::Arc;

use parking_lot::Mutex;
use rusqlite::{Connection, params};
use skillcell_core::{Context, Id, StepKey};

use crate::queue::Queue;
use crate::{Journal, JournalError};

const TITLE_CHARS: usize = 200;

/// The conversations that this process is adding to.
pub(crate) struct Claims {
    folder: PathBuf,
    held: Mutex<HashMap<Id, Writer>>,
}

struct Writer {
    run: Id,
    step: StepKey,
    next: u32,
}

/// The right to add to a conversation. Dropping it stores what was added.
pub struct Claim {
    conversation: Id,
    claims: Arc<Claims>,
    queue: Arc<Queue>,
    _lock: Lock,
}

impl Journal {
    /// Lets the run of `cx` add to a conversation of which it has `length` entries. It fails if
    /// another run is doing so, or if those are not all that is stored.
    pub fn claim(&self, id: Id, length: u32, cx: &Context) -> Result<Claim, JournalError> {
        let (lock, parent) = (self.claims.lock(id)?, self.claims.around(cx));
        let is_current = self.with(|db| {
            let db = db.unchecked_transaction()?;
            db.prepare_cached(
                "INSERT OR IGNORE INTO conversations VALUES (?1, ?2, ?3, NULL, 0, ?1)",
            )?
            .execute((
                id.to_bytes(),
                parent.map(|id| id.to_bytes()),
                cx.step.as_str(),
            ))?;
            db.prepare_cached("INSERT OR IGNORE INTO turns VALUES (?, ?)")?
                .execute((id.to_bytes(), cx.run.to_bytes()))?;
            let is_current = db
                .prepare_cached("SELECT 1 FROM conversations WHERE id = ? AND length = ?")?
                .exists((id.to_bytes(), length))?;
            if is_current { db.commit() } else { db.rollback() }.map(|()| is_current)
        })?;
        if !is_current {
            return Err(JournalError::Overtaken(id));
        }
        let (claims, queue) = (self.claims.clone(), self.queue.clone());
        claims.held.lock().insert(id, Writer { run: cx.run, step: cx.step.clone(), next: length });
        Ok(Claim { conversation: id, claims, queue, _lock: lock })
    }

    /// Adds an entry to a conversation that has been claimed. The first `task` is its title. An
    /// `urgent` entry is stored before this returns, and any other within a tenth of a second.
    pub fn append(&self, conversation: Id, json: String, task: Option<&str>, urgent: bool) {
        let mut held = self.claims.held.lock();
        let Some(Writer { run, step, next }) = held.get_mut(&conversation) else {
            return tracing::error!("the conversation {conversation} has not been claimed");
        };
        let title = task.map(|task| task.chars().take(TITLE_CHARS).collect());
        let entry =
            NewEntry { conversation, number: *next, run: *run, step: step.clone(), title, json };
        *next += 1;
        drop(held);
        self.queue.push_entry(entry, urgent);
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        self.claims.held.lock().remove(&self.conversation);
        drop(self.queue.flush());
    }
}

impl Claims {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, held: Mutex::default() }
    }

    /// The system holds it, so that it ends with its process.
    pub(crate) fn lock(&self, conversation: Id) -> Result<Lock, JournalError> {
        let path = self.folder.join(conversation.to_string());
        fs::create_dir_all(&self.folder).map_err(JournalError::Lock)?;
        loop {
            let file = File::create(&path).map_err(JournalError::Lock)?;
            file.try_lock().map_err(|error| match error {
                TryLockError::WouldBlock => JournalError::Claimed(conversation),
                TryLockError::Error(error) => JournalError::Lock(error),
            })?;
            // Its last holder may have removed it since we opened it.
            if file.metadata().map_err(JournalError::Lock)?.nlink() > 0 {
                return Ok(Lock { path, _file: file });
            }
        }
    }

    /// The innermost conversation that the step of `cx` is a part of.
    fn around(&self, cx: &Context) -> Option<Id> {
        let held = self.held.lock();
        let around = held.iter().filter(|(_, Writer { run, step, .. })| {
            *run == cx.run && *step != cx.step && cx.step.is_within(step)
        });
        around.max_by_key(|(_, writer)| writer.step.as_str().len()).map(|(id, _)| *id)
    }
}

pub(crate) struct Lock {
    path: PathBuf,
    _file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        // One that stays is taken over by the next run.
        let _ = fs::remove_file(&self.path);
    }
}

/// An entry on its way to the database.
pub(crate) struct NewEntry {
    conversation: Id,
    number: u32,
    run: Id,
    step: StepKey,
    title: Option<String>,
    pub json: String,
}

impl NewEntry {
    /// It is left out if the one before it was lost, so that what is stored can always be continued.
    pub(crate) fn insert(&self, db: &Connection) -> rusqlite::Result<()> {
        let Self { conversation, number, run, step, title, json } = self;
        let (conversation, now) = (conversation.to_bytes(), Id::generate().to_bytes());
        let lengthen =
            "UPDATE conversations SET length = length + 1, title = coalesce(title, ?), used = ?
                        WHERE id = ? AND length = ?";
        if db.prepare_cached(lengthen)?.execute((title, now, conversation, number))? > 0 {
            db.prepare_cached("INSERT INTO entries VALUES (?, ?, ?, ?, ?)")?.execute(params![
                conversation,
                number,
                run.to_bytes(),
                step.as_str(),
                json
            ])?;
        }
        Ok(())
    }
}
