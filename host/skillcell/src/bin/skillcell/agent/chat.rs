//! Many tasks in one conversation, on one budget.

use std::time::Duration;

use skillcell::agent::Agent;
use skillcell::{Allowance, Context, ErrorKind};

use super::Talk;
use super::keyboard::Keyboard;
use crate::report::Exit;
use crate::signals::{self, cancellable};
use crate::{Mistake, consent, terminal};

const HOW_TO: &str = "Ctrl-C cancels a turn. Ctrl-D or /exit ends the chat.";

pub(super) async fn run(
    mut talk: Talk<'_>,
    agent: Agent,
    keyboard: Keyboard,
) -> Result<Exit, Mistake> {
    let (whole, is_watched) = (agent.allowance(), consent::can_ask());
    // The clock stands still between turns, so each of those is given the time that is left.
    let budget = Context::new().allowing(Allowance { time: None, ..whole }).budget;
    let (mut agent, mut time, mut exit) = (agent.reminders(0), whole.time, Exit::Success);
    if is_watched {
        terminal::status(HOW_TO);
    }
    let ended = loop {
        let task = match next_task(&keyboard, is_watched).await {
            Ok(Some(task)) => task,
            ended => break ended,
        };
        agent = agent.budget(Allowance { time, ..Allowance::default() });
        let outcome = talk.turn(&agent, task, budget.clone()).await;
        time = time.map(|time| time.saturating_sub(Duration::from_micros(outcome.usage.micros)));
        let is_spent = outcome.error() == Some(ErrorKind::OverBudget);
        // A person has seen the turn fail, and gone on. A script has only the exit status.
        if (is_spent || !is_watched) && !matches!(exit, Exit::Error | Exit::Partial) {
            exit = Exit::of(&outcome);
        }
        if is_spent || signals::is_terminated() {
            break Ok(None);
        }
    };
    // A conversation is stored from its first turn.
    let id = Some(talk.conversation.id()).filter(|_| !talk.conversation.history().is_empty());
    match talk.session.common.json {
        true => terminal::json(&talk.totals.json(id)),
        false => id.into_iter().for_each(|id| talk.totals.print(id)),
    }
    ended.map(|_| exit)
}

/// The next line that has any words, or `None` once the chat is over.
async fn next_task(keyboard: &Keyboard, is_watched: bool) -> Result<Option<String>, Mistake> {
    let mut keys = keyboard.lock().await;
    loop {
        let read = cancellable(async |cancel| {
            if is_watched {
                terminal::stream("> ");
            }
            cancel.run_until_cancelled(keys.line()).await
        });
        let line = match read.await {
            None if is_watched && !signals::is_terminated() => {
                terminal::stream(&format!("\n{HOW_TO}\n"));
                continue;
            }
            line => line.unwrap_or(Ok(None)),
        };
        let line =
            line.map_err(|why| Mistake::new(format!("cannot read standard input: {why}")))?;
        match line.as_deref().map(|line| line.trim_start_matches('\u{feff}').trim()) {
            Some("") => {}
            Some("/exit") => return Ok(None),
            Some(task) => return Ok(Some(task.into())),
            None => {
                terminal::stream(if is_watched { "\n" } else { "" });
                return Ok(None);
            }
        }
    }
}
