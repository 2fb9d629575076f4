//! Removing failed attempts, which take room and which models tend to imitate.

use std::collections::HashSet;

use serde::Deserialize;

use super::draft::Draft;
use super::turn::tool_of;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Failures {
    /// Also those of a tool that has not worked since, and which may thus be tried again.
    all: bool,
}

impl Failures {
    /// A step goes only if all its calls failed: some providers sign a reply's calls together.
    pub(super) fn apply(&self, draft: &mut Draft) {
        let (old, mut worked, mut failed) = (draft.old(0), HashSet::new(), HashSet::new());
        for (place, turn) in draft.turns.iter().enumerate().rev() {
            let Some(step) = turn.as_step().filter(|step| !step.results.is_empty()) else {
                continue;
            };
            let is_past = |call| self.all || worked.contains(&tool_of(call));
            if place < old && step.calls().all(|(call, result)| result.failed && is_past(call)) {
                failed.insert(place);
            }
            let successes = step.calls().filter(|(_, result)| !result.failed);
            worked.extend(successes.map(|(call, _)| tool_of(call)));
        }
        draft.remove(&failed);
    }
}
