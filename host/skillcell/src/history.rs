//! Looking at, applying and taking back what has run.

use std::sync::Arc;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use skillcell_core::{
    Context, Effects, ErrorKind, Failure, Id, Outcome, Stamp, Status, async_trait,
};
use skillcell_journal::{Call, Provenance, Run};
use skillcell_workspace::{Commit, UndoError, UndoTarget, WorkspacePath};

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
        let started = Instant::now();
        let (target, mut outcome) =
            match self.revert(id.map_or(UndoTarget::Latest, UndoTarget::Whole), cx).await {
                Ok((target, outcome)) => (Some(target), outcome),
                Err(failure) => (id, failure.into()),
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

    /// Gives the call or run that was taken back, and the outcome of doing so.
    async fn revert(&self, target: UndoTarget, cx: &Context) -> Result<(Id, Outcome), Failure> {
        let (cx, own) = (&cx.clone().within(UNDO_TIMEOUT), Outcome::success(Value::Null));
        let is_step = matches!(target, UndoTarget::Step(..));
        let error = match self.0.archive.workspace.undo(target, own.id, cx).await {
            Ok((target, changes)) => {
                let data = json!({ "undone": target });
                return Ok((target, Outcome { data, changes, committed: true, ..own }));
            }
            Err(error) => error,
        };
        let kind = match &error {
            // Its own parts have taken back all that it did.
            UndoError::UndoneAlready(run) if is_step => return Ok((*run, own)),
            UndoError::Nothing(_) | UndoError::UndoneAlready(_) | UndoError::Pruned(_) => {
                ErrorKind::NotFound
            }
            UndoError::Edited(_) => ErrorKind::Conflict,
            UndoError::Commit(error) => error.kind(cx),
            UndoError::Io(_) => ErrorKind::Failed,
        };
        Err(Failure::new(kind, error.to_string()))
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

#[async_trait]
impl Effects for Host {
    fn stamp(&self, path: &str) -> Option<Stamp> {
        let path = WorkspacePath::try_from(path.to_owned()).ok()?;
        let file = self.0.archive.workspace.path().join(path.as_str()).symlink_metadata().ok()?;
        // A folder changes with whatever is made in it.
        (!file.is_dir()).then(|| file.into())
    }

    async fn take_back(&self, cx: &Context) -> Outcome {
        let started = Instant::now();
        let reverted = self.revert(UndoTarget::Step(cx.run, cx.step.clone()), cx).await;
        let outcome = reverted.map_or_else(Outcome::from, |(_, outcome)| outcome);
        let provenance = Provenance { tool: "take back".into(), digest: None, grants: Value::Null };
        self.record(provenance, started, outcome, cx).await
    }
}
