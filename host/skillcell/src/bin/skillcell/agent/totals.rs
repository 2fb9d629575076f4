//! What a run or a chat has cost and changed.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use skillcell::{Id, Outcome, Spent, Tokens};

use crate::terminal;

#[derive(Default)]
pub(super) struct Totals {
    spent: Spent,
    changed: BTreeSet<String>,
}

impl Totals {
    pub(super) fn include(&mut self, turn: &Outcome) {
        turn.spent.iter().for_each(|spent| self.spent.include(**spent));
        self.changed.extend(turn.changes.iter().map(|change| change.path.clone()));
    }

    pub(super) fn print(&self, conversation: Id) {
        terminal::status(&self.in_words());
        terminal::status(&format!("conversation {conversation}"));
    }

    pub(super) fn json(&self, conversation: Option<Id>) -> Value {
        json!({ "conversation": conversation, "spent": spent_json(self.spent), "changed": self.changed })
    }

    fn in_words(&self) -> String {
        let Spent { steps, tokens, .. } = self.spent;
        let count = |count, what| format!("{count} {what}{}", if count == 1 { "" } else { "s" });
        format!(
            "{}, {} tokens in ({:.0}% from the cache) and {} out, cost {}, {} changed",
            count(steps, "step"),
            tokens.input,
            (cache_hits(tokens) * 100.0).floor(),
            tokens.output,
            cost(self.spent),
            count(self.changed.len() as u64, "file"),
        )
    }
}

pub(super) fn outcome_json(outcome: &Outcome, conversation: Id) -> Value {
    let mut json = json!(outcome);
    json["spent"] = spent_json(outcome.spent.as_deref().copied().unwrap_or_default());
    json["conversation"] = json!(conversation);
    json
}

fn spent_json(spent: Spent) -> Value {
    let mut json = json!(spent);
    json["cache_hits"] = cache_hits(spent.tokens).into();
    if let Some(fields) = json.as_object_mut().filter(|_| is_unknown(spent)) {
        fields.remove("dollars");
    }
    json
}

fn cache_hits(tokens: Tokens) -> f64 {
    tokens.cached as f64 / tokens.input.max(1) as f64
}

fn is_unknown(spent: Spent) -> bool {
    spent.unpriced && spent.dollars == 0.0
}

fn cost(spent: Spent) -> String {
    // Enough digits that a cost never looks like none.
    let digits = (4..12).find(|&digits| spent.dollars * 10_f64.powi(digits) >= 1.0).unwrap_or(2);
    let dollars = format!("${:.*}", digits as usize, spent.dollars);
    match spent.unpriced {
        true if is_unknown(spent) => "unknown".into(),
        true => format!("at least {dollars}"),
        false => dollars,
    }
}
