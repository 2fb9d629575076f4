//! Shows a run's events on standard error, as they happen.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use skillcell::{Context, Event, Level, Observer, Outcome, Status};

use crate::terminal;

/// How many lines wait while the user is asked something. Any more are dropped.
const MOST_WAITING: usize = 1000;

#[derive(Default)]
pub(crate) struct Progress {
    shows_calls: bool,
    shows_inputs: bool,
    reply: Mutex<Reply>,
    /// The lines that wait for a pause to end, if there is one.
    waiting: Mutex<Option<Vec<String>>>,
}

/// While it lasts, nothing is shown that could hide a question or pass for one.
pub(crate) struct Pause<'a>(&'a Progress);

impl Drop for Pause<'_> {
    fn drop(&mut self) {
        self.0.waiting.lock().take().into_iter().flatten().for_each(|line| terminal::status(&line));
    }
}

/// The model's latest text.
#[derive(Default)]
struct Reply {
    text: String,
    finished: bool,
}

impl Progress {
    pub(crate) fn of_one_call() -> Arc<Self> {
        Arc::default()
    }

    pub(crate) fn of_steps() -> Arc<Self> {
        Arc::new(Self { shows_calls: true, ..Self::default() })
    }

    /// The user did not write an agent's inputs, so they are worth seeing.
    pub(crate) fn of_agent() -> Arc<Self> {
        Arc::new(Self { shows_calls: true, shows_inputs: true, ..Self::default() })
    }

    pub(crate) fn take_reply(&self) -> String {
        self.end_reply();
        std::mem::take(&mut self.reply.lock().text)
    }

    pub(crate) fn pause(&self) -> Pause<'_> {
        *self.waiting.lock() = Some(Vec::new());
        Pause(self)
    }

    fn show(&self, line: String) {
        match &mut *self.waiting.lock() {
            Some(lines) => lines.extend((lines.len() < MOST_WAITING).then_some(line)),
            None => terminal::status(&line),
        }
    }

    fn end_reply(&self) {
        let mut reply = self.reply.lock();
        if !std::mem::replace(&mut reply.finished, true) && !reply.text.is_empty() {
            terminal::stream("\n");
        }
    }
}

impl Observer for Progress {
    fn observe(&self, cx: &Context, event: Event<'_>) {
        let step = cx.step.as_str();
        let is_step = self.shows_calls && !step.is_empty();
        // Sub-agents and summaries are parts of a step, and several of them may write at once.
        let is_main = !step.contains('/');
        let line = |mark: &str, text: &str| {
            let parts = [mark, step, text].into_iter().filter(|part| !part.is_empty());
            self.show(parts.collect::<Vec<_>>().join(" "));
        };
        match event {
            Event::CallStarted { tool, input } if is_step && self.shows_inputs => {
                line("start", &format!("{tool} {:.300}", input.to_string()));
            }
            Event::CallStarted { tool, .. } if is_step => line("start", tool),
            Event::CallFinished { outcome, .. } if is_step => {
                let (mark, text) = ending(outcome);
                line(mark, &text);
            }
            Event::StepSkipped { reason } => line("skip ", &format!("({reason})")),
            Event::Log { level, message } if level > Level::Debug => {
                line("log  ", &format!("{level}: {message}"));
            }
            Event::Progress { done, total, message } => {
                let total = total.map(|total| format!("/{total}")).unwrap_or_default();
                line("...  ", &format!("{done}{total} {message}"));
            }
            Event::ModelText { text } if is_main => {
                let mut reply = self.reply.lock();
                if reply.finished {
                    *reply = Reply::default();
                }
                reply.text.push_str(text);
                terminal::stream(text);
            }
            Event::ModelReplied { .. } if is_main => self.end_reply(),
            Event::ModelRetrying { model, reason, wait } => {
                if is_main {
                    self.take_reply();
                }
                let when = if wait.is_zero() { String::new() } else { format!(" in {wait:.1?}") };
                line("retry", &format!("with {model}{when}: {reason:.300}"));
            }
            Event::Compacted { before, after } => {
                line("trim ", &format!("compacted the history from {before} to {after} tokens"));
            }
            _ => {}
        }
    }
}

fn ending(outcome: &Outcome) -> (&'static str, String) {
    let time = format!("in {:.1?}", Duration::from_micros(outcome.usage.micros));
    match outcome.status {
        Status::Success => ("done ", time),
        Status::Partial => ("done ", format!("{time}, in part: {:.200}", outcome.message)),
        Status::Waiting => ("wait ", format!("{:.200}", outcome.message)),
        // Each call's writes are held under its own id, so the run's outcome cannot list them.
        Status::Error { kind } if !outcome.discarded.is_empty() => {
            ("fail ", format!("{time}: {kind}; `skillcell apply {}` lands its writes", outcome.id))
        }
        Status::Error { kind } => ("fail ", format!("{time}: {kind}")),
    }
}
