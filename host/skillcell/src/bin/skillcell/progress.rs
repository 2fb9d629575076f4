//! Shows a run's events on standard error, as they happen.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use skillcell::{Context, Event, Level, Observer, Outcome, Status};

use crate::terminal;

#[derive(Default)]
pub(crate) struct Progress {
    shows_calls: bool,
    shows_inputs: bool,
    reply: Mutex<Reply>,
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

    pub(crate) fn last_reply(&self) -> String {
        self.end_reply();
        self.reply().text.clone()
    }

    fn reply(&self) -> std::sync::MutexGuard<'_, Reply> {
        self.reply.lock().unwrap_or_else(std::sync::PoisonError::into_inner)
    }

    fn end_reply(&self) {
        let mut reply = self.reply();
        if !std::mem::replace(&mut reply.finished, true) && !reply.text.is_empty() {
            terminal::stream("\n");
        }
    }
}

impl Observer for Progress {
    fn observe(&self, cx: &Context, event: Event<'_>) {
        let step = cx.step.as_str();
        let is_step = self.shows_calls && !step.is_empty();
        let line = |mark: &str, text: &str| {
            let parts = [mark, step, text].into_iter().filter(|part| !part.is_empty());
            terminal::status(&parts.collect::<Vec<_>>().join(" "));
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
            Event::ModelText { text } => {
                let mut reply = self.reply();
                if reply.finished {
                    *reply = Reply::default();
                }
                reply.text.push_str(text);
                terminal::stream(text);
            }
            Event::ModelReplied { .. } => self.end_reply(),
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
