//! Prints an outcome: its data on standard output, and the rest on standard error.

use std::io::{IsTerminal, stderr, stdout};

use skillcell::{Content, ErrorKind, Outcome, Size, Status};

use crate::terminal;

/// How many changes are listed. `--json` has them all.
const CHANGES_SHOWN: usize = 50;

/// The command's exit status.
#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Success = 0,
    Error = 1,
    Usage = 2,
    Partial = 3,
    Waiting = 4,
}

pub(crate) fn outcome(outcome: &Outcome, json: bool) -> Exit {
    report(outcome, json, "", print_data)
}

pub(crate) fn dry_run(outcome: &Outcome, json: bool) -> Exit {
    report(outcome, json, "would be ", print_data)
}

/// An agent's answer is text, which the user may just have watched being `streamed`.
pub(crate) fn answer(outcome: &Outcome, streamed: &str, json: bool) -> Exit {
    let watched = stdout().is_terminal() && stderr().is_terminal();
    report(outcome, json, "", |outcome| match outcome.data.as_str() {
        Some(text) if watched && text.trim() == streamed.trim() => {}
        Some(text) => terminal::result(text),
        None => print_data(outcome),
    })
}

fn report(outcome: &Outcome, json: bool, tense: &str, print_data: impl Fn(&Outcome)) -> Exit {
    if json {
        terminal::json(outcome);
    } else {
        print_output(outcome);
        print_data(outcome);
        print_effects(outcome, tense);
        print_message(outcome);
    }
    match outcome.status {
        Status::Success => Exit::Success,
        Status::Error { .. } => Exit::Error,
        Status::Partial => Exit::Partial,
        Status::Waiting => Exit::Waiting,
    }
}

fn print_data(outcome: &Outcome) {
    if !outcome.data.is_null() {
        terminal::json(&outcome.data);
    }
}

fn print_output(outcome: &Outcome) {
    let output = &outcome.output;
    // A crash's message ends with the guest's standard error already.
    let stderr = if outcome.error() == Some(ErrorKind::Trap) { "" } else { &output.stderr };
    for (label, text) in [("stdout: ", output.stdout.as_str()), ("stderr: ", stderr)] {
        if !text.is_empty() {
            terminal::message(label, text);
        }
    }
    if output.dropped_bytes > 0 {
        let size = Size(output.dropped_bytes);
        terminal::status(&format!("{size} of the skill's output was dropped; raise `output`"));
    }
}

fn print_effects(outcome: &Outcome, tense: &str) {
    for attachment in &outcome.attachments {
        let content = match &attachment.content {
            Content::Bytes(bytes) => format!("{}, which --json includes", Size(bytes.len() as u64)),
            Content::Path(path) => path.clone(),
        };
        terminal::status(&format!("attached {}: {content}", attachment.media_type));
    }
    for change in outcome.changes.iter().take(CHANGES_SHOWN) {
        terminal::status(&format!("{tense}{} {}", change.kind, change.path));
    }
    if outcome.changes.len() > CHANGES_SHOWN {
        terminal::status(&format!("and {} more changes", outcome.changes.len() - CHANGES_SHOWN));
    }
    for denial in &outcome.denied {
        terminal::status(&format!("denied: {} {}", denial.capability, denial.target));
    }
}

fn print_message(outcome: &Outcome) {
    let label = match outcome.status {
        Status::Success if outcome.message.is_empty() => return,
        Status::Success => "note: ".into(),
        Status::Partial => "partial: ".into(),
        Status::Waiting => "waiting: ".into(),
        Status::Error { kind } => format!("error ({kind}): "),
    };
    terminal::message(&label, &outcome.message);
}
