//! The sliding window: the oldest turns go until the rest fit. Every compaction has one.

use std::num::NonZeroUsize;

use serde::Deserialize;

use super::draft::Draft;
use super::text::{bytes_of, take};
use super::turn::Turn;
use super::{mask, transcript};
use crate::builtin::RECALL;
use crate::history::Message;
use crate::weight;

/// The weight of a result that has been cut to nothing.
const STUB: u64 = 48;

#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Window {
    /// The most steps that stay, even if more would fit.
    steps: Option<NonZeroUsize>,
}

impl Window {
    /// Gives the turns that it removed.
    pub(super) fn apply(self, draft: &mut Draft) -> Vec<Turn> {
        // The goal's images and the latest step may take all the room. The rest keep to the target.
        let mut free = draft.room.most - draft.floor();
        let latest = draft.turns.last().filter(|turn| turn.as_step().is_some()).map(Turn::weight);
        let mut for_images = free - latest.unwrap_or(0).min(free / 2);
        free -= for_images;
        fit_images(draft, &mut for_images);
        free += for_images;
        let too_large = latest.and_then(|_| fit_latest(draft, &mut free));

        let goal = draft.goal();
        let last = draft.turns.len().checked_sub(1).filter(|_| too_large.is_none());
        let is_fixed = |place| [goal, last].contains(&Some(place));
        let (mut fixed, mut earlier) = (draft.recap_weight(), 0);
        for (place, turn) in draft.turns.iter().enumerate() {
            match turn {
                _ if is_fixed(place) => fixed += turn.weight(),
                Turn::User(..) => earlier += turn.weight(),
                Turn::Step(_) => {}
            }
        }
        // What the user said earlier outlasts the steps that answered it.
        let mut for_user = earlier.min(draft.room.target / 4).min(free / 2);
        let mut left = draft.room.target.saturating_sub(fixed + for_user);

        let first = self.steps.map_or(0, |steps| draft.old(steps.get()));
        let (mut is_cut, mut gone) = (too_large.is_some(), Vec::from_iter(too_large));
        for (place, mut turn) in std::mem::take(&mut draft.turns).into_iter().enumerate().rev() {
            is_cut |= place < first;
            let weight = turn.weight();
            let stays = is_fixed(place)
                || (turn.as_step().is_none() && take(&mut for_user, weight))
                || (!is_cut && take(&mut left, weight))
                || (drop_images(&mut turn) && take(&mut for_user, turn.weight()));
            is_cut |= !stays;
            if stays { &mut draft.turns } else { &mut gone }.push(turn);
        }
        draft.turns.reverse();
        gone.reverse();
        gone
    }
}

/// Whether it is a turn of the user's that had any.
fn drop_images(turn: &mut Turn) -> bool {
    let Turn::User(_, said) = turn else { return false };
    !std::mem::take(&mut said.images).is_empty()
}

/// Keeps as many of the goal's images as fit `room`, and takes their weight from it.
fn fit_images(draft: &mut Draft, room: &mut u64) {
    let Some(Turn::User(_, said)) = draft.goal().map(|goal| &mut draft.turns[goal]) else { return };
    let count = said.images.len();
    said.images.retain(|_| take(room, weight::IMAGE));
    if let lost @ 1.. = count - said.images.len() {
        draft.remarks.push(format!("There was no room for the last {lost} of the task's images."));
    }
}

/// Cuts the results of the latest step to fit `room`, and takes its weight from that. If it still
/// does not fit, it is removed and given back.
fn fit_latest(draft: &mut Draft, room: &mut u64) -> Option<Turn> {
    let turn = draft.turns.last_mut()?;
    if take(room, turn.weight()) {
        return None;
    }
    let Turn::Step(step) = turn else { return None };
    let reply = weight::of_message(&Message::Assistant(step.blocks.clone()));
    let share = room.saturating_sub(reply) / 2 / step.results.len().max(1) as u64;
    for result in &mut step.results {
        mask::cut(result, bytes_of(share.saturating_sub(STUB)), draft.conversation);
    }
    if take(room, turn.weight()) {
        return None;
    }
    // A model that was told nothing would take the same step again.
    let id = draft.conversation.keep(transcript::of(turn, usize::MAX, None));
    draft.remarks.push(format!(
        "Your latest step was carried out, but is too large to show; `{RECALL}` with id {id} gives it."
    ));
    draft.turns.pop()
}
