//! Looking at, applying and taking back what has run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skillcell_core::{Context, ErrorKind, Failure, Id, Outcome, Status};
use skillcell_journal::{Call, Provenance, Run};
use skillcell_workspace::{Commit, UndoError};

use crate::{Error, Host};

/// It must check each file that it takes back, and may then have to wait for the workspace.
const UNDO_TIMEOUT: Duration = Duration::from_mins(2);

impl Host {
    /// Does a flow's or an agent's `work` as the run of `cx`. The outcome gets the run's id, by
    /// which it can be undone, and nothing of the run is pruned until it has finished.
    pub async fn record_run(
        &self,
        title: &str,
        cx: &Context,
        work: impl Future<Output = Outcome>,
    ) -> Outcome {
        let journal = &self.0.archive.journal;
        if let Err(error) = journal.begin_run(cx.run, title) {
            return Failure::new(ErrorKind::Unavailable, error.to_string()).into();
        }
        let outcome = work.await;
        if let Err(error) = journal.finish_run(cx.run, outcome.status) {
            tracing::error!("{error}");
        }
        Outcome { id: cx.run, ..outcome }
    }

    /// The latest runs and lone calls, newest first.
    pub fn runs(&self, most: u32) -> Result<Vec<Run>, Error> {
        Ok(self.0.archive.journal.runs(most)?)
    }

    /// The call with this id, or the calls of the run with it.
    pub fn calls(&self, id: Id) -> Result<Vec<Call>, Error> {
        self.check_known(id)?;
        Ok(self.0.archive.journal.calls(id)?)
    }

    /// Keeps a call or a run from being pruned. With `false` it lets it go, even if it never finished.
    pub fn set_saved(&self, id: Id, saved: bool) -> Result<(), Error> {
        self.check_known(id)?;
        let journal = &self.0.archive.journal;
        if !saved {
            journal.finish_run(id, Status::Error { kind: ErrorKind::Cancelled })?;
        }
        Ok(journal.set_saved(id, saved)?)
    }

    /// Lands the changes of the dry run or failed command `id`, if all that it read is unchanged and
    /// still granted.
    pub async fn apply(&self, id: Id, cx: &Context) -> Outcome {
        let (started, workspace) = (Instant::now(), &self.0.archive.workspace);
        let held = match workspace.held(id).await {
            Ok(Some(held)) => held,
            Ok(None) => {
                return Failure::not_found(format!(
                    "no dry run or failed command {id} is waiting to be applied"
                ))
                .into();
            }
            Err(error) => {
                return Failure::failed(format!("cannot read the changes of {id}: {error}")).into();
            }
        };
        let permit = self.0.catalog.permit_of(&held.skill, held.digest);
        let provenance =
            Provenance { tool: "apply".into(), digest: Some(held.digest), grants: permit.grants() };
        let cx = &cx.clone().within(permit.limits.timeout);
        let denied = held.denied_by(&permit.access(&held.skill, self.0.catalog.protected()));
        let applied = Outcome {
            changes: held.changes.changes(),
            committed: true,
            ..Outcome::success(json!({ "applied": id }))
        };

        let outcome = if denied.is_empty() {
            match workspace
                .commit(Commit { id: applied.id, changes: held.changes, reservation: None }, cx)
                .await
            {
                Ok(()) => {
                    // If it stays, applying it again is a conflict, and pruning removes it.
                    let _ = workspace.release(id).await;
                    applied
                }
                Err(error) => {
                    Failure::new(error.kind(cx), format!("nothing was applied: {error}")).into()
                }
            }
        } else {
            let message = format!(
                "nothing was applied: `{}` is no longer granted all that it used",
                held.skill
            );
            Outcome { denied, ..Failure::new(ErrorKind::Denied, message).into() }
        };
        self.record(provenance, started, outcome, cx).await
    }

    /// Takes back the changes of the call or run `id`, or else of the latest run that made any. If
    /// any of its files has been changed since, it takes back nothing.
    pub async fn undo(&self, id: Option<Id>, cx: &Context) -> Outcome {
        let cx = &cx.clone().within(UNDO_TIMEOUT);
        let (started, own) = (Instant::now(), Outcome::success(Value::Null));
        let (target, mut outcome) = match self.0.archive.workspace.undo(id, own.id, cx).await {
            Ok((target, changes)) => (
                Some(target),
                Outcome { data: json!({ "undone": target }), changes, committed: true, ..own },
            ),
            Err(error) => {
                let kind = match &error {
                    UndoError::Nothing(_) | UndoError::UndoneAlready(_) | UndoError::Pruned(_) => {
                        ErrorKind::NotFound
                    }
                    UndoError::Edited(_) => ErrorKind::Conflict,
                    UndoError::Commit(error) => error.kind(cx),
                    UndoError::Io(_) => ErrorKind::Failed,
                };
                (id, Failure::new(kind, error.to_string()).into())
            }
        };
        let calls = target.and_then(|id| self.0.archive.journal.calls(id).ok()).unwrap_or_default();
        let effects: Vec<_> = calls.into_iter().flat_map(|call| call.outcome.effects).collect();
        if !effects.is_empty() {
            let separator = if outcome.message.is_empty() { "" } else { "; " };
            outcome.message +=
                &format!("{separator}beyond the reach of undo: {}", effects.join(", "));
        }
        self.record(
            Provenance { tool: "undo".into(), digest: None, grants: Value::Null },
            started,
            outcome,
            cx,
        )
        .await
    }

    /// Stores what the journal has queued, and prunes old history if that is due. A host that stays
    /// open does both by itself; a short-lived program calls this before it exits.
    pub fn tidy(&self) {
        self.0.archive.journal.flush();
        self.0.archive.prune_if_due();
    }

    async fn record(
        &self,
        provenance: Provenance,
        started: Instant,
        mut outcome: Outcome,
        cx: &Context,
    ) -> Outcome {
        outcome.usage.micros = started.elapsed().as_micros() as u64;
        self.0.archive.journal.keep(&Arc::new(provenance), &outcome, cx).await;
        outcome
    }

    fn check_known(&self, id: Id) -> Result<(), Error> {
        if self.0.archive.journal.knows(id)? { Ok(()) } else { Err(Error::UnknownRun(id)) }
    }
}
