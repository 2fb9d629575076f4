//! Summaries in tiers. Each compaction adds one of the turns that left the window, and the two oldest
//! merge into one of the same size. So the older a turn, the fewer words it has.

use std::num::NonZeroU8;

use serde::Deserialize;

use super::draft::Draft;
use super::importance::is_notable;
use super::scribe::{Desk, words};
use super::text::{bytes_of, ends, one_line};
use super::turn::Turn;
use super::{By, Room, transcript};
use crate::builtin::RECALL;

/// The weight of one summary, however large the window.
const MOST: u64 = 1500;
/// Of that, what its title and the line on `recall` take.
const FRAME: u64 = 40;
/// The bytes of each text that the scribe is shown: the first at which one request will do.
const DETAIL: [usize; 3] = [4000, 1000, 250];
/// The same for a summary by rules.
const OUTLINE: usize = 80;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Summarize {
    by: By,
    /// How many summaries there are at most.
    tiers: NonZeroU8,
}

impl Default for Summarize {
    fn default() -> Self {
        Self { by: By::Model, tiers: NonZeroU8::new(3).expect("it is not zero") }
    }
}

impl Summarize {
    /// Of one summary.
    pub(super) fn weight(&self, room: Room) -> u64 {
        (room.target / 4 / u64::from(self.tiers.get())).clamp(2 * FRAME, MOST)
    }

    pub(super) async fn apply(&self, gone: &[Turn], draft: &mut Draft<'_>, desk: &mut Desk<'_>) {
        if gone.is_empty() {
            return;
        }
        let bytes = bytes_of(self.weight(draft.room) - FRAME);
        let task = format!(
            "Summarize this for the agent, which goes on without it, in at most {} words: what was \
             asked, done, found and decided, and what failed. Keep names, paths and numbers exact. \
             Write nothing else.",
            words(bytes)
        );
        let kept = draft.conversation.kept().clone();
        // Later pages come with the summary so far.
        let page =
            desk.room(&task).saturating_sub(bytes + as_record("").len()).max(desk.room(&task) / 2);
        let mut pages = Vec::new();
        for detail in DETAIL {
            let turns = gone.iter().map(|turn| transcript::of(turn, detail, Some(&kept)));
            pages = transcript::pages(turns, page);
            if pages.len() == 1 {
                break;
            }
        }
        let summary = self.write(&task, &pages, bytes, draft, desk).await.unwrap_or_else(|| {
            let line = |turn: &Turn| transcript::of(turn, OUTLINE, Some(&kept));
            let matters = |turn: &&Turn| turn.as_step().is_none_or(|step| is_notable(step, &kept));
            let all: String = gone.iter().map(line).collect();
            let notable: String = gone.iter().filter(matters).map(line).collect();
            ends(if all.len() <= bytes || notable.is_empty() { &all } else { &notable }, bytes)
        });
        let source = gone.iter().map(|turn| transcript::of(turn, usize::MAX, None)).collect();
        let summary = with_source(&summary, source, draft);
        draft.notes.summaries.push(summary);

        if let extra @ 1.. = draft.notes.summaries.len().saturating_sub(self.tiers.get().into()) {
            let oldest = &draft.notes.summaries[..=extra];
            let (page, oldest) = (oldest.iter().map(as_record).collect(), oldest.join("\n"));
            let merged = self.write(&task, &[page], bytes, draft, desk).await;
            let merged =
                with_source(&merged.unwrap_or_else(|| ends(&oldest, bytes)), oldest, draft);
            draft.notes.summaries.splice(..=extra, [merged]);
        }
    }

    async fn write(
        &self,
        task: &str,
        pages: &[String],
        bytes: usize,
        draft: &mut Draft<'_>,
        desk: &mut Desk<'_>,
    ) -> Option<String> {
        (self.by == By::Model).then_some(())?;
        let mut summary = None;
        for page in pages {
            let text = summary.as_ref().map(as_record).unwrap_or_default() + page;
            summary = Some(desk.ask(task, &text, bytes, draft.conversation).await?);
        }
        summary
    }
}

/// As a line of a transcript.
fn as_record(summary: impl AsRef<str>) -> String {
    format!("Earlier: {}\n", one_line(summary.as_ref(), usize::MAX))
}

/// Keeps what a summary was made from, so that every turn can be reached from the recap.
fn with_source(summary: &str, source: String, draft: &mut Draft) -> String {
    let id = draft.conversation.keep(source);
    format!("{}\n[`{RECALL}` with id {id} gives more]", summary.trim_end())
}
