//! Extraction: before any turn goes, a model files what it holds under the user's schema.

use std::fmt;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::Value;
use skillcell_core::{Schema, SchemaError};

use super::draft::Draft;
use super::scribe::Desk;
use super::text::{bytes_of, quoted};
use super::transcript;
use crate::answer::find_json;

/// The weight of the facts, however large the window. The scribe writes all of them each time.
const MOST: u64 = 3000;
/// What is set aside for telling the scribe what was wrong, and for the words around the facts.
const FRAME_BYTES: usize = 400;
/// With less room than this for the facts, no request is worth its cost.
const LEAST_BYTES: usize = 64;

#[derive(Clone, Deserialize)]
#[serde(try_from = "Options")]
pub(super) struct Extract {
    schema: Arc<Schema>,
    task: String,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Options {
    schema: Value,
}

impl TryFrom<Options> for Extract {
    type Error = SchemaError;

    fn try_from(Options { schema }: Options) -> Result<Self, SchemaError> {
        let task = format!(
            "Bring the facts up to date with the record, and keep those that still hold. Answer \
             with all of them, as one JSON value that fits this schema: {schema}."
        );
        Ok(Self { schema: Schema::compile(&schema)?.into(), task })
    }
}

impl fmt::Debug for Extract {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extract").field("task", &self.task).finish_non_exhaustive()
    }
}

impl Extract {
    /// Whatever goes wrong, the facts that were found before stay.
    pub(super) async fn apply(&self, draft: &mut Draft<'_>, desk: &mut Desk<'_>) {
        // Facts are part of the floor, which has to fit with them and their title.
        let free = (draft.room.most - draft.floor()) / 2;
        let room = desk.room(&self.task).saturating_sub(FRAME_BYTES);
        let bytes = bytes_of((draft.room.target / 4).min(MOST)).min(room / 3);
        let before = draft.notes.facts.to_string().len();
        let bytes = bytes.min((before + bytes_of(free)).saturating_sub(FRAME_BYTES));
        if bytes < LEAST_BYTES {
            return desk.warn("its window has no room for facts beside their schema");
        }

        let turns = draft.turns.iter().map(|turn| transcript::of(turn, usize::MAX, None));
        for page in transcript::pages(turns, room - bytes) {
            let mut text = format!(
                "The facts so far, which may take {bytes} bytes: {}\nThe record:\n{page}",
                draft.notes.facts
            );
            for is_last_try in [false, true] {
                let answer = desk.ask(&self.task, &text, usize::MAX, draft.conversation).await;
                let Some(answer) = answer else { break };
                let wrong = match find_json(&answer, &self.schema) {
                    Ok(facts) if quoted(&facts.to_string()).len() <= bytes => {
                        draft.notes.facts = facts;
                        break;
                    }
                    Ok(_) => "the facts were too long".into(),
                    Err(wrong) => wrong,
                };
                match is_last_try {
                    true => desk.warn(&wrong),
                    false => text += &format!("\nYour last answer was refused: {wrong:.200}"),
                }
            }
        }
    }
}
