//! The thread that lands this process's commits. Those that arrive together share one record, and
//! so share its syncs.

use std::collections::BTreeSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::mpsc::{Receiver, Sender, channel};

use parking_lot::Mutex;
use skillcell_core::{Context, Id, StepKey};
use tokio::sync::oneshot;

use super::apply::{self, Refusal};
use super::intent::{Intent, Op, Record, plan};
use super::lock::Lock;
use super::reservation::Line;
use super::{Commit, Shared, validate};
use crate::{CommitError, Location};

type Verdict = Result<(), CommitError>;

pub(super) struct Committer {
    shared: Arc<Shared>,
    /// The thread starts with the first commit, and ends when this is dropped.
    queue: Mutex<Option<Sender<Job>>>,
}

struct Job {
    commit: Commit,
    run: Id,
    step: StepKey,
    ops: Vec<Op>,
    /// Set by whoever comes first: the committer, to land it, or its caller, to give it up.
    claimed: Arc<AtomicBool>,
    /// It was in a record that failed, and gets one to itself so that the fault can be placed.
    alone: bool,
    reply: oneshot::Sender<Verdict>,
}

impl Committer {
    pub(super) fn new(shared: Arc<Shared>) -> Self {
        Self { shared, queue: Mutex::new(None) }
    }

    pub(super) async fn submit(&self, commit: Commit, cx: &Context) -> Verdict {
        let ((reply, mut verdict), claimed) =
            (oneshot::channel(), Arc::new(AtomicBool::new(false)));
        let (run, step) = (cx.run, cx.step.clone());
        self.enqueue(Job {
            commit,
            run,
            step,
            ops: Vec::new(),
            claimed: claimed.clone(),
            alone: false,
            reply,
        })?;
        let verdict = tokio::select! {
            biased;
            _ = cx.stopped() => match claimed.swap(true, SeqCst) {
                true => verdict.await,
                false => return Err(CommitError::Busy),
            },
            verdict = &mut verdict => verdict,
        };
        verdict.map_err(|_| io::Error::other("the commit panicked"))?
    }

    fn enqueue(&self, job: Job) -> io::Result<()> {
        let mut queue = self.queue.lock();
        let queue = match &mut *queue {
            Some(queue) => queue,
            None => {
                let (sender, jobs) = channel();
                let shared = self.shared.clone();
                let thread = std::thread::Builder::new().name("committer".into());
                thread.spawn(move || serve(&shared, &jobs))?;
                queue.insert(sender)
            }
        };
        queue.send(job).map_err(|_| io::Error::other("the committer has stopped"))
    }
}

fn serve(shared: &Shared, jobs: &Receiver<Job>) {
    while let Ok(first) = jobs.recv() {
        // A panic fails the commits in hand. The next turn rolls back what they left.
        let _ = catch_unwind(AssertUnwindSafe(|| {
            let mut waiting = Vec::from_iter(first.planned(shared));
            while !waiting.is_empty() {
                if let Err(error) = take_turn(shared, jobs, &mut waiting) {
                    let copy = || io::Error::new(error.kind(), error.to_string());
                    waiting.drain(..).for_each(|job| job.answer(Err(copy().into())));
                }
            }
        }));
    }
}

/// Lands as many of the waiting commits as can share a record.
fn take_turn(shared: &Shared, jobs: &Receiver<Job>, waiting: &mut Vec<Job>) -> io::Result<()> {
    let still_wanted = || {
        waiting.extend(jobs.try_iter().filter_map(|job| job.planned(shared)));
        waiting.retain(|job| !job.reply.is_closed());
        !waiting.is_empty()
    };
    let Some(lock) = Lock::take(shared, still_wanted)? else { return Ok(()) };
    apply::recover(shared, &lock)?;
    let mut line = Line::read(&shared.reservations, &lock)?;

    let (mut record, mut batch) = (Record::default(), Vec::<Job>::new());
    let mut losers = Vec::new();
    for job in std::mem::take(waiting) {
        let reads = &job.commit.changes.reads;
        let needs_own_record = batch.first().is_some_and(|first| first.alone || job.alone);
        if needs_own_record || validate::depends_on(reads, &record) {
            waiting.push(job);
            continue;
        }
        let mut ops = job.ops.clone();
        match validate::overtaken(shared, reads, &mut ops) {
            Err(error) => job.answer(Err(error.into())),
            Ok(mut lost) => {
                lost.extend(line.in_the_way(&ops, job.commit.reservation.as_ref()));
                if !lost.is_empty() {
                    losers.push((job, lost));
                } else if job.alone || !job.claimed.swap(true, SeqCst) {
                    let (id, run, step) = (job.commit.id, job.run, job.step.clone());
                    let undoes = job.commit.changes.undoes.clone();
                    record.intents.push(Intent { id, run, step, undoes, ops });
                    batch.push(job);
                }
            }
        }
    }

    if !batch.is_empty() {
        let _span = tracing::debug_span!("commit", calls = batch.len()).entered();
        let changes: Vec<_> = batch.iter().map(|job| &job.commit.changes).collect();
        match apply::land(shared, &lock, &record, &changes) {
            Ok(()) => batch.into_iter().for_each(|job| job.answer(Ok(()))),
            Err(_) if batch.len() > 1 => {
                waiting.extend(
                    batch.into_iter().filter_map(|job| Job { alone: true, ..job }.planned(shared)),
                );
            }
            Err(Refusal::Edited(at)) => losers.push((batch.remove(0), BTreeSet::from([at]))),
            Err(Refusal::Io(error)) => batch.remove(0).answer(Err(error.into())),
        }
    }
    // They hear only now, so that they run again on what has just landed.
    losers.into_iter().for_each(|(job, lost)| job.lose(lost, &mut line));
    Ok(())
}

impl Job {
    /// Works out the job's operations, or answers it with the reason why that failed.
    fn planned(self, shared: &Shared) -> Option<Self> {
        match plan(&self.commit.changes, &mut shared.disk()) {
            Ok(ops) => Some(Self { ops, ..self }),
            Err(error) => {
                self.answer(Err(error.into()));
                None
            }
        }
    }

    fn lose(mut self, paths: BTreeSet<Location>, line: &mut Line<'_>) {
        let reservation = line.join(paths, self.commit.reservation.take());
        self.answer(Err(reservation.map_or_else(CommitError::Io, CommitError::Conflict)));
    }

    fn answer(self, verdict: Verdict) {
        // Its scratch files and its reservation are gone before the caller goes on.
        drop(self.commit);
        let _ = self.reply.send(verdict);
    }
}
