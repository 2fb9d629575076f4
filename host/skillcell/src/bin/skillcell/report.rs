//! Prints an outcome: its data on standard output, and the rest on standard error.

use std::io::{IsTerminal, stderr, stdout};

use skillcell::{Attachment, Change, Content, ErrorKind, Outcome, Size, Status};

use crate::terminal;

/// How many changes are listed. `--json` has them all.
const CHANGES_SHOWN: usize = 50;

/// The command's exit status.
#[derive(Clone, Copy)]
pub(crate) enum Exit {
    Success,
    Error,
    Usage,
    Partial,
    Waiting,
    /// That of the script which `exec` ran.
    Script(i32),
}

impl Exit {
    pub(crate) fn of(outcome: &Outcome) -> Self {
        match outcome.status {
            Status::Success => Self::Success,
            Status::Error { .. } => Self::Error,
            Status::Partial => Self::Partial,
            Status::Waiting => Self::Waiting,
        }
    }

    pub(crate) fn code(self) -> i32 {
        match self {
            Self::Success => 0,
            Self::Error => 1,
            Self::Usage => 2,
            Self::Partial => 3,
            Self::Waiting => 4,
            Self::Script(code) => code,
        }
    }
}

pub(crate) fn outcome(outcome: &Outcome, json: bool) -> Exit {
    report(outcome, json, false, print_data)
}

pub(crate) fn dry_run(outcome: &Outcome, json: bool) -> Exit {
    report(outcome, json, true, |outcome| {
        print_data(outcome);
        outcome.diff.strip_suffix('\n').inspect(|diff| terminal::result(diff));
    })
}

/// An agent's answer is text, which the user may just have watched being `streamed`.
pub(crate) fn answer(outcome: &Outcome, streamed: &str) {
    let watched = stdout().is_terminal() && stderr().is_terminal();
    report(outcome, false, false, |outcome| match outcome.data.as_str() {
        Some(text) if watched && text.trim() == streamed.trim() => {}
        Some(text) => terminal::result(text),
        None => print_data(outcome),
    });
}

fn report(outcome: &Outcome, json: bool, dry_run: bool, print_data: impl Fn(&Outcome)) -> Exit {
    if json {
        terminal::json(outcome);
    } else {
        print_output(outcome);
        print_data(outcome);
        effects(outcome, dry_run).iter().for_each(|line| terminal::status(line));
        print_message(outcome);
    }
    Exit::of(outcome)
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

/// What a call attached, changed, sent and was denied, a line each.
pub(crate) fn effects(outcome: &Outcome, dry_run: bool) -> Vec<String> {
    let attached =
        outcome.attachments.iter().map(|Attachment { media_type, content }| match content {
            Content::Bytes(bytes) => format!(
                "attached {media_type}: {}, which --json includes",
                Size(bytes.len() as u64)
            ),
            Content::Path(path) => format!("attached {media_type}: {path}"),
        });
    let tense = if dry_run { "would be " } else { "" };
    let changed = listed(&outcome.changes, tense).chain(listed(&outcome.discarded, "discarded: "));
    let sent = outcome.effects.iter().map(|effect| format!("sent {effect}"));
    let denied =
        outcome.denied.iter().map(|one| format!("denied: {} {}", one.capability, one.target));
    attached.chain(changed).chain(sent).chain(denied).collect()
}

fn listed(changes: &[Change], label: &str) -> impl Iterator<Item = String> {
    let (shown, rest) = changes.split_at(changes.len().min(CHANGES_SHOWN));
    let more = (!rest.is_empty()).then(|| format!("and {} more changes", rest.len()));
    shown.iter().map(move |one| format!("{label}{} {}", one.kind, one.path)).chain(more)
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
