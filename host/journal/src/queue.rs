//! Calls on their way to the database. They are stored in batches, off the caller's thread.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::{Condvar, Mutex, MutexGuard};
use rusqlite::Connection;
use tokio::sync::oneshot;

use crate::store::{self, Row};

/// A batch is stored when it is this large or this old.
const BATCH_ROWS: usize = 2048;
const BATCH_AGE: Duration = Duration::from_millis(100);
/// Past this, callers wait for the disk, which bounds the queue.
const MAX_ROWS: usize = 4 * BATCH_ROWS;

pub(crate) struct Queue {
    db: Mutex<Connection>,
    pending: Mutex<Pending>,
    changed: Condvar,
}

#[derive(Default)]
struct Pending {
    rows: Vec<Row>,
    /// Each is dropped once the rows are stored.
    waiting: Vec<oneshot::Sender<()>>,
    has_writer: bool,
    closed: bool,
}

impl Pending {
    fn is_due(&self) -> bool {
        self.closed || !self.waiting.is_empty() || self.rows.len() >= BATCH_ROWS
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
        if !pending.has_writer {
            let queue = self.clone();
            std::thread::spawn(move || queue.write_batches());
            pending.has_writer = true;
        } else if pending.rows.len() == 1 || pending.is_due() {
            self.changed.notify_one();
        }
        stored
    }

    /// Stores all rows so far, and gives the database.
    pub(crate) fn flush(&self) -> MutexGuard<'_, Connection> {
        let mut db = self.db.lock();
        let (rows, _waiting) = {
            let mut pending = self.pending.lock();
            (std::mem::take(&mut pending.rows), std::mem::take(&mut pending.waiting))
        };
        if !rows.is_empty()
            && let Err(error) = store::insert(&mut db, &rows)
        {
            tracing::error!("{} calls are missing from the journal: {error}", rows.len());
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
            self.changed
                .wait_while(&mut pending, |pending| pending.rows.is_empty() && !pending.closed);
            self.changed.wait_while_for(&mut pending, |pending| !pending.is_due(), BATCH_AGE);
            if pending.closed {
                return;
            }
            drop(pending);
            drop(self.flush());
        }
    }
}
