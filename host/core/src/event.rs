//! What happens during a run, as it happens.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{Context, Outcome, Spent};

/// Hears the events of a run.
pub trait Observer: Send + Sync {
    /// Called on the thread that does the work, so it must not block for long.
    fn observe(&self, cx: &Context, event: Event<'_>);
}

impl<F: Fn(&Context, Event<'_>) + Send + Sync> Observer for F {
    fn observe(&self, cx: &Context, event: Event<'_>) {
        self(cx, event);
    }
}

/// One thing that happened. Its context names the run and the step.
///
/// Events borrow their contents, so one that nobody hears costs nothing. Their text may come from
/// a skill or a model: escape it before it reaches a terminal.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Event<'a> {
    /// A tool was called with this input.
    CallStarted { tool: &'a str, input: &'a Value },
    /// A call ended.
    CallFinished { tool: &'a str, outcome: &'a Outcome },
    /// A skill logged a line.
    Log { level: Level, message: &'a str },
    /// A skill has done so many units of its work.
    Progress { done: u64, total: Option<u64>, message: &'a str },
    /// A flow's step ended without calling its tool, as with a bad template or a failed dependency.
    StepSkipped { reason: &'a str },
    /// A model wrote the next piece of its reply.
    ModelText { text: &'a str },
    /// A model finished a reply, which cost this.
    ModelReplied { model: &'a str, cost: Spent },
    /// A request failed. It is sent again after `wait`, or to another model; its text so far is void.
    ModelRetrying { model: &'a str, reason: &'a str, wait: Duration },
    /// An agent's history was shortened, from and to about so many tokens.
    Compacted { before: u64, after: u64 },
}

/// How much a log line matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the usual levels")]
pub enum Level {
    Debug,
    Info,
    Warn,
    Error,
}
