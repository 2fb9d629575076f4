//! Keeps the journal within an age and a size.

use std::collections::HashSet;
use std::time::{Duration, SystemTime};

use skillcell_core::Id;

use crate::{Journal, JournalError, query};

const SPARED: &str = "SELECT id FROM saved UNION SELECT id FROM runs WHERE status IS NULL";
/// Calls are deleted this many at a time, so that writers are never held up for long.
const STEP: u32 = 5000;
const MIN_AGE: Duration = Duration::from_hours(1);

/// An id as it is stored.
type Key = [u8; 16];

impl Journal {
    /// The calls and runs that are saved or unfinished.
    pub fn spared(&self) -> Result<HashSet<Id>, JournalError> {
        self.with(|db| db.prepare(SPARED)?.query_map([], |row| query::id(row, 0))?.collect())
    }

    /// Deletes what is older than `max_age`, and then the oldest calls and conversations until
    /// `max_size` bytes are left, but nothing that is spared or of the last hour. A conversation goes
    /// whole, and is as old as its last entry.
    pub fn prune(&self, max_age: Duration, max_size: u64) -> Result<(), JournalError> {
        let since_1970 = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
        let before =
            |age| Id::from_parts(since_1970.saturating_sub(age).as_millis() as u64, 0).to_bytes();
        let cutoff = before(max_age.max(MIN_AGE));
        let sql = format!(
            "DELETE FROM calls WHERE id IN (
                SELECT id FROM calls WHERE id < ? AND id NOT IN ({SPARED}) AND run NOT IN ({SPARED})
                ORDER BY id LIMIT ?)"
        );
        let delete = |cutoff: Key, most: u32| self.with(|db| db.execute(&sql, (cutoff, most)));
        while delete(cutoff, STEP)? > 0 {}
        let mut conversations =
            self.unspared_conversations(before(MIN_AGE))?.into_iter().peekable();
        // One that has gone on since it was listed stays.
        let delete_conversation = |listed: (Key, Key)| {
            self.with(|db| {
                db.execute("DELETE FROM conversations WHERE used = ? AND id = ?", listed)
            })
        };
        while let Some(old) = conversations.next_if(|(used, _)| *used < cutoff) {
            delete_conversation(old)?;
        }
        while let excess @ 1.. = self.size()?.saturating_sub(max_size) {
            let until = conversations.peek().map_or(before(MIN_AGE), |(used, _)| *used);
            // Calls differ a thousandfold in size, so the steps shrink with what is left to free.
            if delete(until, (excess >> 14).clamp(1, STEP.into()) as u32)? == 0 {
                let Some(oldest) = conversations.next() else { break };
                delete_conversation(oldest)?;
            }
        }

        let delete_runs = format!(
            "DELETE FROM runs WHERE id < ? AND id NOT IN ({SPARED}) AND NOT EXISTS (
                SELECT 1 FROM calls WHERE run = runs.id AND (step != '' OR details IS NOT NULL))"
        );
        self.with(|db| {
            db.execute(&delete_runs, [cutoff])?;
            // It hands back one page for each row that is read.
            db.pragma_query(None, "incremental_vacuum", |_| Ok(()))
        })
    }

    /// When each was last used, and its id, oldest first.
    fn unspared_conversations(&self, before: Key) -> Result<Vec<(Key, Key)>, JournalError> {
        let sql = format!(
            "SELECT used, id FROM conversations
             WHERE used < ? AND id NOT IN (SELECT conversation FROM turns WHERE run IN ({SPARED}))
             ORDER BY used"
        );
        self.with(|db| db.prepare(&sql)?.query_map([before], |row| row.try_into())?.collect())
    }

    fn size(&self) -> Result<u64, JournalError> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        self.with(|db| db.query_one(sql, [], |row| row.get(0))).map(i64::cast_unsigned)
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use skillcell_core::{Context, Outcome, Status};

    use super::*;
    use crate::Provenance;

    const DAY: Duration = Duration::from_secs(24 * 3600);

    fn days_ago(days: u32) -> Id {
        Id::from_datetime(SystemTime::now() - days * DAY)
    }

    async fn keep(journal: &Journal, id: Id, run: Id) -> Id {
        let provenance = Arc::new(Provenance { tool: "t".into(), digest: None, grants: ().into() });
        let mut cx = Context::new().child("step");
        cx.run = run;
        journal.keep(&provenance, &Outcome { id, ..Outcome::default() }, &cx).await;
        id
    }

    #[tokio::test]
    async fn old_calls_go_unless_they_are_saved_or_their_run_is_unfinished() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(&folder.path().join("journal")).unwrap();
        let [finished, unfinished, saved] = [41, 42, 43].map(days_ago);
        for run in [finished, unfinished, saved] {
            journal.begin_run(run, "flow").unwrap();
            keep(&journal, days_ago(40), run).await;
        }
        for run in [finished, saved] {
            journal.finish_run(run, Status::Success).unwrap();
        }
        journal.set_saved(saved, true).unwrap();
        let recent = keep(&journal, days_ago(29), days_ago(29)).await;

        journal.prune(30 * DAY, u64::MAX).unwrap();
        let calls =
            [finished, unfinished, saved, recent].map(|id| journal.calls(id).unwrap().len());
        assert_eq!(calls, [0, 1, 1, 1]);
        assert_eq!(
            Vec::from_iter(journal.runs(9).unwrap().iter().map(|run| run.id)),
            [unfinished, saved]
        );
    }

    #[tokio::test]
    async fn the_oldest_calls_go_until_it_fits() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(&folder.path().join("journal")).unwrap();
        let oldest = keep(&journal, days_ago(3), Id::nil()).await;
        for _ in 0..20_000 {
            keep(&journal, days_ago(2), Id::nil()).await;
        }
        let newest = keep(&journal, days_ago(1), Id::nil()).await;

        let half = journal.size().unwrap() / 2;
        journal.prune(30 * DAY, half).unwrap();
        assert!(journal.size().unwrap() <= half);
        assert_eq!([oldest, newest].map(|id| journal.knows(id).unwrap()), [false, true]);

        let recent = keep(&journal, days_ago(0), Id::nil()).await;
        journal.prune(Duration::ZERO, 0).unwrap();
        assert_eq!([newest, recent].map(|id| journal.knows(id).unwrap()), [false, true]);
    }

    /// A conversation of 100 kB, by a run of its own, that was last used so many days ago.
    fn converse(journal: &Journal, days: u32) -> (Id, Id) {
        let (id, cx) = (Id::generate(), Context::new());
        let claim = journal.claim(id, 0, &cx).unwrap();
        journal.append(id, " ".repeat(100_000) + "1", Some("task"), false);
        drop(claim);
        let sql = "UPDATE conversations SET used = ? WHERE id = ?";
        journal.with(|db| db.execute(sql, (days_ago(days).to_bytes(), id.to_bytes()))).unwrap();
        (id, cx.run)
    }

    fn entries(journal: &Journal, id: Id) -> u32 {
        let sql = "SELECT count(*) FROM entries WHERE conversation = ?";
        journal.with(|db| db.query_one(sql, [id.to_bytes()], |row| row.get(0))).unwrap()
    }

    #[test]
    fn conversations_go_by_age_and_then_by_size_but_not_a_fork_or_a_saved_runs() {
        let folder = tempfile::tempdir().unwrap();
        let journal = Journal::open(&folder.path().join("journal")).unwrap();
        let [(old, _), (saved, run), (older, _), (newer, _)] =
            [40, 40, 3, 2].map(|days| converse(&journal, days));
        journal.set_saved(run, true).unwrap();
        let fork = journal.fork(old).unwrap().unwrap();
        let left = || [old, saved, older, newer, fork].map(|id| entries(&journal, id));

        journal.prune(30 * DAY, u64::MAX).unwrap();
        assert_eq!(left(), [0, 1, 1, 1, 1]);
        journal.prune(30 * DAY, journal.size().unwrap() - 1).unwrap();
        assert_eq!(left(), [0, 1, 0, 1, 1]);
        journal.prune(Duration::ZERO, 0).unwrap();
        assert_eq!(left(), [0, 1, 0, 0, 1]);
    }
}
