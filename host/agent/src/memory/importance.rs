//! Filtering by importance: steps that do not matter go before older ones that do.

use std::collections::HashSet;

use serde::Deserialize;
use serde_json::json;
use skillcell_core::{Schema, split_tool_name};

use super::draft::Draft;
use super::scribe::Desk;
use super::text::one_line;
use super::turn::{Step, Turn, tool_of};
use super::{By, transcript};
use crate::answer::{OUTPUT, find_json};
use crate::conversation::Kept;
use crate::history::text_of;

/// How much of each text the scribe is shown, and how much of a result the rules read.
const SHOWN_BYTES: usize = 300;
const READ_BYTES: usize = 32 << 10;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Importance {
    by: By,
    /// So many of the latest steps are not judged.
    keep: usize,
    /// A call of one of these matters. Each is `SKILL` or `SKILL__TOOL`.
    tools: Vec<String>,
    /// So does a step with one of these in it, in any letter case.
    words: Vec<String>,
}

impl Default for Importance {
    fn default() -> Self {
        Self { by: By::Rules, keep: 3, tools: Vec::new(), words: Vec::new() }
    }
}

impl Importance {
    pub(super) async fn apply(&self, draft: &mut Draft<'_>, desk: &mut Desk<'_>) {
        let weight = draft.recap_weight() + draft.turns_weight();
        let mut excess = weight.saturating_sub(draft.room.target);
        if excess == 0 {
            return;
        }
        let kept = draft.conversation.kept();
        let is_idle = |turn: &Turn| turn.as_step().is_some_and(|step| !self.matters(step, kept));
        let mut idle: Vec<_> =
            (0..draft.old(self.keep)).filter(|&place| is_idle(&draft.turns[place])).collect();
        if self.by == By::Model {
            let chosen = choose(&idle, draft, desk).await;
            idle.retain(|place| !chosen.contains(place));
        }
        let needed = idle.into_iter().take_while(|&place| {
            let is_needed = excess > 0;
            excess = excess.saturating_sub(draft.turns[place].weight());
            is_needed
        });
        let places = needed.collect();
        draft.remove(&places);
    }

    fn matters(&self, step: &Step, kept: &Kept) -> bool {
        let has_word = |text: &str| {
            let text = text[..text.floor_char_boundary(READ_BYTES)].to_lowercase();
            self.words.iter().any(|word| text.contains(&word.to_lowercase()))
        };
        let is_listed = |tool: String| {
            let skill = split_tool_name(&tool).map(|(skill, _)| skill);
            self.tools.iter().any(|name| *name == tool || Some(name.as_str()) == skill)
        };
        is_notable(step, kept)
            || has_word(&text_of(&step.blocks))
            || step.calls().any(|(call, result)| {
                is_listed(tool_of(call))
                    || has_word(&call.arguments)
                    || has_word(&transcript::whole(result, kept))
            })
    }
}

/// Whether it spoke to the user, changed a file or was denied something.
pub(super) fn is_notable(step: &Step, kept: &Kept) -> bool {
    step.results.is_empty()
        || step.calls().any(|(call, result)| {
            let whole = transcript::whole(result, kept);
            // These fields come before the data, which may hold anything.
            let start = &whole[..whole.floor_char_boundary(READ_BYTES)];
            let head = start.split_once(r#""data":"#).map_or(start, |(head, _)| head);
            call.name == OUTPUT || head.contains(r#""changes":["#) || head.contains(r#""denied":["#)
        })
}

/// Those of the steps at `places` that the scribe would keep.
async fn choose(places: &[usize], draft: &mut Draft<'_>, desk: &mut Desk<'_>) -> HashSet<usize> {
    let task = format!(
        "Which of these numbered steps hold something that the agent still needs for its task? \
         Answer with a JSON array of their numbers, and choose few. The task: {}.",
        one_line(&draft.notes.goal, SHOWN_BYTES)
    );
    let numbers = json!({ "type": "array", "items": { "type": "integer", "minimum": 0 } });
    let numbers = Schema::compile(&numbers).expect("it is a schema");
    let kept = draft.conversation.kept();
    let numbered = |&place: &usize| {
        format!("Step {place}\n{}", transcript::of(&draft.turns[place], SHOWN_BYTES, Some(kept)))
    };
    let mut chosen = HashSet::new();
    for page in transcript::pages(places.iter().map(numbered), desk.room(&task)) {
        let answer = desk.ask(&task, &page, READ_BYTES, draft.conversation).await;
        match answer.map(|answer| find_json(&answer, &numbers)) {
            Some(Ok(list)) => chosen.extend(Vec::<usize>::deserialize(list).unwrap_or_default()),
            Some(Err(wrong)) => desk.warn(&wrong),
            None => {}
        }
    }
    chosen
}
