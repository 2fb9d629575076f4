//! Which activation starts next.

use std::collections::BTreeSet;

use crate::plan::StepId;

/// One call of a step's tool.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Activation {
    pub(crate) step: StepId,
    /// How many times the step was opened before.
    pub(crate) iteration: u32,
    /// The position in the `for_each` list. A step without one has the single item 0.
    pub(crate) item: usize,
}

/// Shares a flow's concurrency fairly among the steps that are ready.
///
/// The next turn goes to the step with the fewest calls under way. A step becomes ready when a call
/// ends, so it gets the slot just freed, however many items a fan-out has waiting.
pub(crate) struct Schedule {
    steps: Vec<Progress>,
    queue: BTreeSet<Rank>,
}

/// Calls under way, then calls started, then the order of the file. The least goes first.
type Rank = (usize, usize, StepId);

#[derive(Clone, Copy, Default)]
struct Progress {
    opened: u32,
    items: usize,
    started: usize,
    under_way: usize,
}

impl Schedule {
    pub(crate) fn new(steps: usize) -> Self {
        Self { steps: vec![Progress::default(); steps], queue: BTreeSet::new() }
    }

    /// Queues an activation of `step` for each of so many items.
    pub(crate) fn open(&mut self, step: StepId, items: usize) {
        self.update(step, |progress| {
            *progress = Progress { opened: progress.opened + 1, items, ..Progress::default() };
        });
    }

    /// Forgets the activations of `step` that have not started, and says how many they were.
    pub(crate) fn abandon(&mut self, step: StepId) -> usize {
        let Progress { items, started, .. } = self.steps[step];
        self.update(step, |progress| progress.items = started);
        items - started
    }

    pub(crate) fn has_waiting(&self) -> bool {
        !self.queue.is_empty()
    }

    /// Takes the activation whose turn it is. It is under way until passed to [`Self::end`].
    pub(crate) fn take(&mut self) -> Option<Activation> {
        let &(_, item, step) = self.queue.first()?;
        self.update(step, |progress| {
            progress.started += 1;
            progress.under_way += 1;
        });
        Some(Activation { step, iteration: self.steps[step].opened - 1, item })
    }

    pub(crate) fn end(&mut self, activation: Activation) {
        self.update(activation.step, |progress| progress.under_way -= 1);
    }

    /// Whether `step` has nothing waiting and nothing under way.
    pub(crate) fn is_idle(&self, step: StepId) -> bool {
        let Progress { items, started, under_way, .. } = self.steps[step];
        started == items && under_way == 0
    }

    /// Every change goes through here, which keeps the step's rank in the queue true.
    fn update(&mut self, step: StepId, change: impl FnOnce(&mut Progress)) {
        let progress = &mut self.steps[step];
        self.queue.remove(&(progress.under_way, progress.started, step));
        change(progress);
        if progress.started < progress.items {
            self.queue.insert((progress.under_way, progress.started, step));
        }
    }
}
