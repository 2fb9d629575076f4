//! What a model is told after its results to keep it on course. At most steps that is nothing.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use skillcell_core::{Context, Digest, Effects, ErrorKind, Failure, Outcome, Stamp};

use crate::answer::OUTPUT;
use crate::builtin::{self, TODO};
use crate::conversation::Notes;
use crate::menu::Order;

/// The steps between reminders of the goal, of a plan that has not been touched, and of one hint.
const INTERVAL: u64 = 8;
/// A call that has failed this often is not run again until something has changed.
const FAILURES_RUN: u32 = 3;
/// The run ends when a model has made it at this many steps.
const FAILURES_BORNE: u32 = 6;
/// How many of the files that it last read or wrote are watched.
const WATCHED: usize = 64;
/// How many of those one notice names.
const NAMED: usize = 8;
/// The share of a budget at which a model is told to finish.
const SCARCE: f64 = 0.2;

pub(crate) struct Coach {
    effects: Option<Arc<dyn Effects>>,
    step: u64,
    planned_at: u64,
    hinted_at: HashMap<&'static str, u64>,
    failures: HashMap<Digest, u32>,
    files: VecDeque<(String, Option<Stamp>)>,
    /// The share of the budget at which it is next mentioned.
    warn_at: f64,
}

impl Coach {
    pub(crate) fn new(effects: Option<Arc<dyn Effects>>) -> Self {
        let (hinted_at, failures, files) = Default::default();
        Self { effects, step: 0, planned_at: 0, hinted_at, failures, files, warn_at: SCARCE }
    }

    /// Breaks off a call that keeps failing.
    pub(crate) fn screen(&self, order: &mut Order) {
        if self.failures.get(&order.digest).is_some_and(|&count| count >= FAILURES_RUN) {
            let message = format!(
                "not run: this same call has failed {FAILURES_RUN} times; do something else"
            );
            order.tool = builtin::refusal(order.name(), Failure::failed(message));
        }
    }

    /// The lines to tell the model, or a failure if it is stuck.
    pub(crate) fn review(
        &mut self,
        orders: &[Order],
        outcomes: &[Outcome],
        notes: &Notes,
        cx: &Context,
    ) -> Result<Vec<String>, Failure> {
        self.step += 1;
        let changed = self.changed_by_others(outcomes);
        if changed.is_some() || outcomes.iter().any(|outcome| outcome.committed) {
            self.failures.clear();
        }
        let mut lines = Vec::from_iter(self.repeats(orders, outcomes)?);
        for hint in outcomes.iter().filter_map(|outcome| hint(outcome.error()?)) {
            if self.hinted_at.get(hint).is_none_or(|at| self.step - at >= INTERVAL) {
                self.hinted_at.insert(hint, self.step);
                lines.push(hint.into());
            }
        }
        lines.extend(changed);
        if self.step.is_multiple_of(INTERVAL) {
            lines.push(format!("The task: {}", abridged(&notes.goal, 300)));
        }
        lines.extend(self.progress(orders, notes));
        if let Some((share, left)) = cx.budget.as_ref().and_then(|budget| budget.scarcest())
            && share <= self.warn_at
        {
            self.warn_at = share / 2.0;
            lines.push(format!(
                "Budget left: {left}. Finish, and call `output` even if some is undone."
            ));
        }
        Ok(lines)
    }

    fn repeats(
        &mut self,
        orders: &[Order],
        outcomes: &[Outcome],
    ) -> Result<Option<String>, Failure> {
        let calls: HashMap<_, _> =
            orders.iter().zip(outcomes).map(|call| (call.0.digest, call)).collect();
        let mut repeated = None;
        let others_failed = calls
            .values()
            .any(|(order, outcome)| order.name() != OUTPUT && outcome.error().is_some());
        for (digest, (order, outcome)) in calls {
            // An answer that was sent back for their sake is not at fault.
            if outcome.error().is_none() || (others_failed && order.name() == OUTPUT) {
                self.failures.remove(&digest);
                continue;
            }
            let count = self.failures.entry(digest).or_default();
            *count += 1;
            repeated = repeated.max((*count > 1).then(|| (*count, order.name())));
        }
        match repeated {
            Some((FAILURES_BORNE.., tool)) => Err(Failure::failed(format!(
                "the model made the same failing call of `{tool}` {FAILURES_BORNE} times"
            ))),
            repeated => Ok(repeated.map(|(count, tool)| {
                format!(
                    "That call of `{tool}` has failed {count} times. Change it, or try another way."
                )
            })),
        }
    }

    fn progress(&mut self, orders: &[Order], notes: &Notes) -> Option<String> {
        if orders.iter().any(|order| order.name() == TODO) {
            self.planned_at = self.step;
        }
        let is_due = self.step - self.planned_at >= INTERVAL;
        let next = notes.todo.iter().find(|item| !item.done).filter(|_| is_due)?;
        let (done, all) = (notes.todo.iter().filter(|item| item.done).count(), notes.todo.len());
        self.planned_at = self.step;
        Some(format!(
            "Plan: {done} of {all} done. Your own note of what is next: {:?}",
            abridged(&next.text, 200)
        ))
    }

    /// Notes the files that these calls used, and names those of earlier calls that have changed.
    fn changed_by_others(&mut self, outcomes: &[Outcome]) -> Option<String> {
        let effects = self.effects.as_ref()?;
        for outcome in outcomes {
            let read = outcome.reads.iter().flat_map(|reads| reads.paths());
            let written = outcome.changes.iter().map(|change| change.path.clone());
            let mut used: Vec<_> =
                read.chain(written.clone()).filter(|path| !path.ends_with('/')).collect();
            // A search reads many files, and the model knows none of them.
            if used.len() > WATCHED / 4 {
                let written: HashSet<_> = written.collect();
                self.files.retain(|(path, _)| !written.contains(path));
                continue;
            }
            used.sort_unstable();
            used.dedup();
            self.files.retain(|(path, _)| !used.contains(path));
            self.files.extend(used.iter().map(|path| (path.clone(), effects.stamp(path))));
        }
        self.files.drain(..self.files.len().saturating_sub(WATCHED));
        let mut changed = Vec::new();
        self.files.retain(|(path, stamp)| {
            let is_same = effects.stamp(path) == *stamp;
            changed.extend((!is_same).then(|| format!("{:?}", abridged(path, 200))));
            is_same
        });
        let more = changed.drain(changed.len().min(NAMED)..).count();
        changed.extend((more > 0).then(|| format!("and {more} more")));
        (!changed.is_empty())
            .then(|| format!("Changed by others since you used them: {}.", changed.join(", ")))
    }
}

fn hint(kind: ErrorKind) -> Option<&'static str> {
    use ErrorKind::*;
    Some(match kind {
        Denied => {
            "Only the user can grant access. Do without it, or say in your answer what is needed."
        }
        NotFound => "List or search for the right name, and do not guess.",
        OutOfFuel | Timeout | OutOfMemory => {
            "That call passed a limit. Split its work into smaller calls."
        }
        Conflict => "Someone else changed its files. Read them again before you write.",
        Unavailable => "That tool cannot be reached now. Do other work first, or use another.",
        // Their own messages say what to do.
        InvalidInput | Failed | Trap | TooLarge | Cancelled | OverBudget => return None,
    })
}

pub(crate) fn abridged(text: &str, bytes: usize) -> String {
    let mark = if text.len() > bytes { "…" } else { "" };
    [&text[..text.floor_char_boundary(bytes)], mark].concat()
}
