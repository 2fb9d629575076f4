//! A workspace's past: calls go into the journal, and what is old is pruned.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use skillcell_core::{Context, Id, Outcome, Record, async_trait};
use skillcell_journal::{Journal, Provenance};
use skillcell_workspace::Workspace;

use crate::config::Retention;

const PRUNE_INTERVAL: Duration = Duration::from_mins(10);

pub(crate) struct Archive {
    pub journal: Journal,
    pub workspace: Arc<Workspace>,
    retention: Retention,
    /// Its time is that of the last pruning, by any process.
    stamp: PathBuf,
    /// When a host that stays open next looks at the stamp, in milliseconds since 1970.
    next_look: AtomicU64,
}

impl Archive {
    pub(crate) fn new(
        journal: Journal,
        workspace: Arc<Workspace>,
        retention: Retention,
        stamp: PathBuf,
    ) -> Self {
        let next_look = AtomicU64::new(after_interval(Id::generate()));
        Self { journal, workspace, retention, stamp, next_look }
    }

    pub(crate) fn prune_if_due(&self) {
        let pruned = self.stamp.metadata().and_then(|stamp| stamp.modified());
        if pruned.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < PRUNE_INTERVAL)) {
            return;
        }
        let (max_age, max_size) = (self.retention.max_age.0, self.retention.max_size.0);
        let prune = || -> Result<(), Box<dyn std::error::Error>> {
            std::fs::write(&self.stamp, Id::generate().to_string())?;
            self.workspace.prune(max_age, max_size, &self.journal.spared()?)?;
            Ok(self.journal.prune(max_age, max_size)?)
        };
        if let Err(error) = tracing::debug_span!("prune").in_scope(prune) {
            tracing::warn!("cannot prune the history: {error}");
        }
    }
}

fn after_interval(id: Id) -> u64 {
    id.timestamp_ms() + PRUNE_INTERVAL.as_millis() as u64
}

/// The record of one tool's calls.
pub(crate) struct Recorder {
    pub archive: Arc<Archive>,
    pub provenance: Arc<Provenance>,
}

#[async_trait]
impl Record for Recorder {
    async fn keep(&self, outcome: &Outcome, cx: &Context) {
        self.archive.journal.keep(&self.provenance, outcome, cx).await;
        let postpone = |due| (due <= outcome.id.timestamp_ms()).then(|| after_interval(outcome.id));
        if self.archive.next_look.fetch_update(Relaxed, Relaxed, postpone).is_ok() {
            let archive = self.archive.clone();
            std::thread::spawn(move || archive.prune_if_due());
        }
    }
}
