//! One call of a skill, from its input to its commit.

use std::path::Path;
use std::pin::pin;
use std::sync::Arc;

use serde_json::Value;
use skillcell_core::{Context, Digest, ErrorKind, Failure, Outcome, SkillName};
use skillcell_workspace::{
    Access, ChangeSet, Commit, CommitError, Mount, Quota, Reservation, Workspace,
};
use tracing::Instrument;

use crate::guest::{Files, Remains, Setup};
use crate::kind::{Linked, Request, Writes};
use crate::spares::Spares;
use crate::{Invocation, Limits, Network, Program};

/// All that the user lets a skill do, whichever program does it: its own, or an interpreter.
pub struct Cell {
    /// The skill's name, which also names its `/data`.
    pub name: SkillName,
    /// The digest of the whole skill, of which its code may be only a part.
    pub digest: Digest,
    /// What it finds at `/workspace`.
    pub workspace: Arc<Workspace>,
    /// The part of the workspace that it may use.
    pub access: Arc<Access>,
    /// The hosts and secrets that it may use.
    pub network: Arc<Network>,
    /// What it finds at `/skill`, if it is a folder.
    pub folder: Option<Arc<Path>>,
    /// Its environment variables.
    pub env: Arc<[(String, String)]>,
    /// The limits of each call.
    pub limits: Limits,
}

impl Cell {
    /// Calls `tool` in a fresh instance. Its writes land together if it succeeds, and otherwise do
    /// not. If someone else has changed what it read, it runs again, unless it has had an
    /// effect outside the workspace. In a dry run its writes are held, to be applied later.
    pub async fn call(&self, program: &Program, tool: &str, input: Value, cx: &Context) -> Outcome {
        let request = |linked| Request::new(linked, &program.manifest().tools, tool, input, self);
        self.transact(program, request, cx).await.unwrap_or_else(Outcome::from)
    }

    /// As [`Self::call`], for a program that is a command.
    pub async fn run(&self, program: &Program, invocation: Invocation, cx: &Context) -> Outcome {
        let request = |linked| Request::command(linked, invocation, self);
        self.transact(program, request, cx).await.unwrap_or_else(Outcome::from)
    }

    async fn transact<'a>(
        &self,
        program: &'a Program,
        request: impl FnOnce(&'a Linked) -> Result<Request<'a>, Failure>,
        cx: &Context,
    ) -> Result<Outcome, Failure> {
        let (sandbox, linked) = (&program.sandbox, program.linked().await?);
        let request = request(linked)?;
        let _entered = sandbox.0.admission.enter(cx).await?;
        let mut admitted = sandbox.0.admission.admit(linked.slots, cx).await?;
        let cx = &cx.clone().within(self.limits.timeout);
        let (mut reservation, mut spent) = (None, Default::default());
        loop {
            let attempt = pin!(self.attempt(&request, &sandbox.0.spares, cx));
            let (mut outcome, changes) = attempt.instrument(tracing::debug_span!("guest")).await;
            drop(admitted);
            outcome.usage.include(spent);
            spent = outcome.usage;
            outcome = match request.writes(&outcome) {
                _ if changes.is_empty() => outcome,
                Writes::Land => {
                    Box::pin(self.land(&request, outcome, changes, &mut reservation, cx)).await
                }
                Writes::SetAside => Box::pin(self.set_aside(outcome, changes)).await,
                Writes::Vanish => outcome,
            };
            if outcome.error() != Some(ErrorKind::Conflict) {
                return Ok(outcome);
            } else if !outcome.effects.is_empty() {
                outcome.message += ", and running again would repeat a request";
                return Ok(outcome);
            } else if cx.inherit_stdin || cx.console.is_some() {
                outcome.message += "; run it again";
                return Ok(outcome);
            }

            tracing::debug!("running again: {}", outcome.message);
            let turn = async {
                match &reservation {
                    Some(reservation) => reservation.wait_for_turn().await,
                    None => tokio::task::yield_now().await,
                }
                sandbox.0.admission.admit(linked.slots, cx).await.ok()
            };
            admitted = tokio::select! {
                biased;
                reason = cx.stopped() => return Ok(match reason.kind {
                    ErrorKind::Cancelled => request.fail(outcome, reason),
                    _ => Outcome { message: outcome.message + ", and no time was left to run again", ..outcome },
                }),
                Some(admitted) = turn => admitted,
            };
        }
    }

    /// Commits the changes of an attempt or, in a dry run, holds them. After a
    /// conflict, `reservation` is the call's place in line.
    async fn land(
        &self,
        request: &Request<'_>,
        mut outcome: Outcome,
        changes: ChangeSet,
        reservation: &mut Option<Reservation>,
        cx: &Context,
    ) -> Outcome {
        outcome.changes = changes.changes();
        let (kind, why) = if cx.dry_run {
            match self.workspace.hold(outcome.id, self.digest, self.access.clone(), changes).await {
                Ok(Some(diff)) => return Outcome { diff, ..outcome },
                Ok(None) => (ErrorKind::Conflict, "someone else changed what it read".into()),
                Err(error) => (ErrorKind::Failed, format!("cannot keep the dry run: {error}")),
            }
        } else {
            let commit = Commit { id: outcome.id, changes, reservation: reservation.take() };
            let Err(error) = self.workspace.commit(commit, cx).await else {
                return Outcome { committed: true, ..outcome };
            };
            let refusal = (error.kind(cx), error.to_string());
            if let CommitError::Conflict(lost) = error {
                *reservation = Some(lost);
            }
            refusal
        };
        request.fail(outcome, Failure::new(kind, format!("nothing was written: {why}")))
    }

    async fn set_aside(&self, outcome: Outcome, changes: ChangeSet) -> Outcome {
        let discarded = changes.changes();
        if !discarded.is_empty()
            && let Err(error) = self
                .workspace
                .set_aside(outcome.id, self.digest, self.access.clone(), changes)
                .await
        {
            tracing::warn!("the writes of {} cannot be applied later: {error}", outcome.id);
        }
        Outcome { discarded, ..outcome }
    }

    /// Runs the guest once, in a transaction of its own.
    async fn attempt(
        &self,
        request: &Request<'_>,
        spares: &Spares,
        cx: &Context,
    ) -> (Outcome, ChangeSet) {
        let setup = Setup {
            limits: self.limits,
            files: Some(self.files(request)),
            network: Some(self.network.clone()),
            env: Some(self.env.clone()),
        };
        let (ended, remains) = request.run(spares, setup, cx).await;

        let Remains { files, mut output, traffic, usage } = remains;
        let mut files = files.expect("it was set up with files");
        let outcome = request.outcome(ended, &mut output, &mut files.transaction, self, cx);
        let mut outcome = outcome.unwrap_or_else(Outcome::from);
        if let (None, Some(note)) = (outcome.error(), files.private_writes()) {
            outcome.message = note;
        }
        let (changes, mut denied) = files.transaction.finish();
        denied.extend(traffic.denied);
        let (effects, reads) = (traffic.effects, changes.reads());
        (Outcome { effects, denied, output, usage, reads, ..outcome }, changes)
    }

    fn files(&self, request: &Request<'_>) -> Files {
        let quota = Quota { bytes: self.limits.write_bytes, files: self.limits.write_files };
        let begin = || self.workspace.begin(self.access.clone(), quota, self.folder.clone());
        let mut files = Files::new(begin(), Mount::Data(self.name.clone()), self.folder.is_some());
        if !request.enters_workspace() {
            files.share_root(begin(), &self.access, |test| request.has_argument(test));
        }
        files
    }
}
