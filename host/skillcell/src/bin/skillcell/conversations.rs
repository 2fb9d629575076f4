//! `conversations`, and its `of`, `show` and `delete`.

use clap::Subcommand;
use skillcell::agent::Entry;
use skillcell::agent::history::{Block, Message};
use skillcell::{Id, Logged, Thread};

use crate::session::Session;
use crate::terminal::{self, line};
use crate::{Mistake, runs};

#[derive(Subcommand)]
pub(crate) enum Action {
    /// List those of one run, with its sub-agents'
    #[command(after_help = "Example:\n  skillcell conversations of 01JH8Y3N0ZQ4T6V8X0B2D4F6H8")]
    Of {
        /// The run
        run: Id,
    },
    /// Print all that was said in one
    #[command(after_help = "Example:\n  skillcell conversations show 01JH8Y3N0ZQ4T6V8X0B2D4F6H8")]
    Show {
        /// The conversation
        id: Id,
    },
    /// Delete one, with those of its sub-agents
    #[command(after_help = "Example:\n  skillcell conversations delete 01JH8Y3N0ZQ4T6V8X0B2D4F6H8")]
    Delete {
        /// The conversation
        id: Id,
    },
}

pub(crate) fn run(session: &mut Session, action: Option<Action>) -> Result<(), Mistake> {
    let (host, json) = (session.host()?, session.common.json);
    match action {
        None => list(&host.conversations(runs::LISTED)?, json),
        Some(Action::Of { run }) => list(&host.conversations_of(run)?, json),
        Some(Action::Show { id }) if json => terminal::json(&host.transcript(id)?),
        Some(Action::Show { id }) => show(&host.transcript(id)?),
        Some(Action::Delete { id }) => host.delete_conversation(id)?,
    }
    Ok(())
}

fn list(conversations: &[Thread], json: bool) {
    if json {
        return terminal::json(&conversations);
    }
    for Thread { id, parent, step, title, .. } in conversations {
        let time = humantime::format_rfc3339_seconds(id.datetime());
        let place = parent.map(|_| format!("sub-agent at {step}: ")).unwrap_or_default();
        line(format!("{id}  {time}  {place}{title}"));
    }
}

fn show(entries: &[Logged<Entry>]) {
    let mut kept = 0;
    for turn in entries.chunk_by(|one, next| one.run == next.run) {
        line(format!("run {} {}", turn[0].run, turn[0].step).trim_end().into());
        for Logged { entry, .. } in turn {
            match entry {
                Entry::Setting { model, .. } => say("model", model),
                Entry::Message(message) => show_message(message),
                Entry::Kept(text) => {
                    kept += 1;
                    say(&format!("kept as {kept}"), text);
                }
                Entry::Compacted(history) => {
                    say("compacted", &format!("to {} messages", history.len()));
                }
                // Costs and notes are for `--json`.
                _ => {}
            }
        }
    }
}

fn show_message(message: &Message) {
    match message {
        Message::User(said) => say("user", &said.text),
        Message::Notice(text) => say("notice", text),
        Message::Assistant(blocks) => {
            for block in blocks {
                match block {
                    Block::Text(text) => say("assistant", text),
                    Block::Call(call) => say("call", &format!("{} {}", call.name, call.arguments)),
                    Block::Opaque(_) => {}
                }
            }
        }
        Message::Results(results) => {
            for result in results {
                say(if result.failed { "failure" } else { "result" }, &result.text);
            }
        }
    }
}

/// Later lines are indented, so that none can pass for another speaker's.
fn say(speaker: &str, text: &str) {
    terminal::result(&format!("{speaker}: {}", text.trim_end().replace('\n', "\n  ")));
}
