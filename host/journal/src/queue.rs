//! Calls and entries on their way to the database. They are stored in batches, off the caller's thread.

use std::mem::take;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::claim::NewEntry;
use crate::store::{self, Row};

/// A batch is stored when it is this large or this old.
const BATCH_ROWS: usize = 2048;
const BATCH_AGE: Duration = Duration::from_millis(100);
/// Past this, callers wait for the disk, which bounds the queue.
const MAX_ROWS: usize = 4 * BATCH_ROWS;
const MAX_ENTRY_BYTES: usize = 8 << 20;

pub(crate) struct Queue {
    db: Mutex<Connection>,
    pending: Mutex<Pending>,
    changed: Condvar,
}

#[derive(Default)]
struct Pending {
    rows: Vec<Row>,
    entries: Vec<NewEntry>,
    entry_bytes: usize,
    /// Those of a batch that failed. Each later entry of their conversations depends on them.
    unstored: Vec<NewEntry>,
    /// Each is dropped once the rows are stored.
    waiting: Vec<oneshot::Sender<()>>,
    has_writer: bool,
    /// Whether the writer is waiting for a batch to begin, and not for one to fill.
    is_idle: bool,
    closed: bool,
}

impl Pending {
    fn len(&self) -> usize {
        self.rows.len() + self.entries.len()
    }

    fn is_due(&self) -> bool {
        self.closed || !self.waiting.is_empty() || self.len() >= BATCH_ROWS
    }
}

impl Queue {
    pub(crate) fn new(db: Connection) -> Self {
        Self { db: Mutex::new(db), pending: Mutex::default(), changed: Condvar::new() }
    }

    /// Adds a row, and gives what the caller must wait for, if anything.
    pub(crate) fn push(self: &Arc<Self>, row: Row, urgent: bool) -> Option<oneshot::Receiver<()>> {
        let mut pending = self.pending.lock();
        pending.rows.push(row);
        let stored = (urgent || pending.rows.len() > MAX_ROWS).then(|| {
            let (sender, stored) = oneshot::channel();
            pending.waiting.push(sender);
            stored
        });
        self.wake_writer(&mut pending);
        stored
    }

    /// Adds an entry. The caller cannot await, so if it must wait it does the storing itself.
    pub(crate) fn push_entry(self: &Arc<Self>, entry: NewEntry, urgent: bool) {
        let mut pending = self.pending.lock();
        pending.entry_bytes += entry.json.len();
        pending.entries.push(entry);
        if urgent || pending.entry_bytes > MAX_ENTRY_BYTES {
            drop(pending);
            drop(self.flush());
        } else {
            self.wake_writer(&mut pending);
        }
    }

    fn wake_writer(self: &Arc<Self>, pending: &mut Pending) {
        if !pending.has_writer {
            let queue = self.clone();
            std::thread::spawn(move || queue.write_batches());
            pending.has_writer = true;
        } else if (pending.is_idle && pending.len() == 1) || pending.is_due() {
            self.changed.notify_one();
        }
    }

    /// Stores all rows so far, and gives the database.
    pub(crate) fn flush(&self) -> MutexGuard<'_, Connection> {
        let mut db = self.db.lock();
        let (rows, entries, _waiting) = {
            let mut pending = self.pending.lock();
            pending.entry_bytes = 0;
            let mut entries = take(&mut pending.unstored);
            entries.append(&mut pending.entries);
            (take(&mut pending.rows), entries, take(&mut pending.waiting))
        };
        let count = rows.len() + entries.len();
        if count > 0
            && let Err(error) = store::insert(&mut db, &rows, &entries)
        {
            tracing::error!("{count} calls and entries are missing from the journal: {error}");
            if entries.iter().map(|entry| entry.json.len()).sum::<usize>() <= MAX_ENTRY_BYTES {
                self.pending.lock().unstored = entries;
            }
        }
        db
    }

    pub(crate) fn close(&self) {
        self.pending.lock().closed = true;
        self.changed.notify_one();
        drop(self.flush());
    }

    fn write_batches(&self) {
        loop {
            let mut pending = self.pending.lock();
            pending.is_idle = true;
            self.changed.wait_while(&mut pending, |pending| pending.len() == 0 && !pending.closed);
            pending.is_idle = false;
            self.changed.wait_while_for(&mut pending, |pending| !pending.is_due(), BATCH_AGE);
            if pending.closed {
                return;
            }
            drop(pending);
            drop(self.flush());
        }
    }
}
