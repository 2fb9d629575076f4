//! Compressing a large result once it is used: the model's next reply shows what mattered in it.
//! The digest is written then, and takes the result's place at the next compaction.

use serde::Deserialize;

use super::draft::Draft;
use super::scribe::{Desk, words};
use super::text::{ends, one_line};
use super::turn::Turn;
use super::{By, mask, transcript};
use crate::Conversation;
use crate::builtin::RECALL;
use crate::history::{Message, ToolResult};

const OPENING: &str = "[in short; ";
/// Below this, a digest and its opening would save nothing.
const LEAST: usize = 200;
/// Of the task, the call and the reply, which tell the scribe what to look for.
const HINT_BYTES: usize = 400;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Compress {
    by: By,
    /// A result of more bytes than this is compressed to a quarter of this.
    over: usize,
}

impl Default for Compress {
    fn default() -> Self {
        Self { by: By::Model, over: 2000 }
    }
}

impl Compress {
    /// Has a digest written of each large result that the model's latest reply has answered.
    pub(super) async fn prepare(&self, conversation: &mut Conversation, desk: &mut Desk<'_>) {
        let history = conversation.history();
        let is_reply = |(_, message): &(usize, &Message)| matches!(message, Message::Assistant(_));
        let start = history.iter().enumerate().rev().filter(is_reply).nth(1);
        let Some((start, _)) = start.filter(|_| self.by == By::Model) else { return };
        let turns = Turn::all_of(&history[start..]);
        let mut steps = turns.iter().filter(|turn| turn.as_step().is_some());
        let (Some(Turn::Step(used)), Some(reply)) = (steps.next(), steps.next()) else { return };

        let task = format!(
            "Shorten the result at the end to at most {} words. Keep, exactly, the names, numbers \
             and errors that the task may still need. Write nothing else.",
            words(self.bytes())
        );
        for (call, result) in used.calls().filter(|(_, result)| self.is_large(result)) {
            let is_guide = |id| conversation.notes().guides.values().any(|ids| ids.contains(&id));
            if conversation.digests.contains_key(&call.id) || result.kept.is_some_and(is_guide) {
                continue;
            }
            let text = format!(
                "Task: {}\nWhat the agent did once it had read the result:\n{}\nThe result of {} {}: {}",
                one_line(&conversation.notes().goal, HINT_BYTES),
                ends(&transcript::of(reply, HINT_BYTES, None), 2 * HINT_BYTES),
                call.name,
                one_line(&call.arguments, HINT_BYTES),
                one_line(&result.text, usize::MAX),
            );
            let digest = desk.ask(&task, &text, self.bytes(), conversation).await;
            let digest = digest.unwrap_or_else(|| ends(&result.text, self.bytes()));
            conversation.digests.insert(call.id.clone(), digest);
        }
    }

    pub(super) fn apply(&self, draft: &mut Draft) {
        let mut digests = std::mem::take(&mut draft.conversation.digests);
        draft.change_old_results(1, |result, conversation| {
            if self.is_large(result) {
                let id = mask::put_away(result, conversation);
                let digest = digests.remove(&result.call).unwrap_or_else(|| {
                    ends(&transcript::whole(result, conversation.kept()), self.bytes())
                });
                result.text = format!("{OPENING}`{RECALL}` with id {id} gives it whole] {digest}");
            }
        });
    }

    fn is_large(&self, result: &ToolResult) -> bool {
        result.text.len() > self.over.max(LEAST)
    }

    fn bytes(&self) -> usize {
        self.over.max(LEAST) / 4
    }
}

pub(super) fn is_digest(result: &ToolResult) -> bool {
    result.kept.is_some() && result.text.starts_with(OPENING)
}
