//! A history while it is being shortened.

use std::collections::HashSet;

use super::turn::Turn;
use super::{Room, mask, recap};
use crate::history::{Message, ToolResult};
use crate::{Conversation, Entry, Notes, weight};

/// What is set aside for [`Draft::remarks`].
const REMARKS: u64 = 100;

/// The conversation's history and notes change only at [`Self::commit`], so a run that is stopped
/// halfway through a compaction has lost nothing.
pub(super) struct Draft<'a> {
    pub conversation: &'a mut Conversation,
    pub room: Room,
    pub turns: Vec<Turn>,
    pub notes: Notes,
    /// What the recap says of this compaction alone.
    pub remarks: Vec<String>,
    /// The weight of a summary that is yet to be written.
    reserve: u64,
}

impl<'a> Draft<'a> {
    /// `None` if what must stay does not fit.
    pub(super) fn of(conversation: &'a mut Conversation, room: Room, reserve: u64) -> Option<Self> {
        let (turns, notes) = (Turn::all_of(conversation.history()), conversation.notes().clone());
        let mut draft = Self { conversation, room, turns, notes, remarks: Vec::new(), reserve };
        let pages: HashSet<_> = draft.notes.guides.values().flatten().copied().collect();
        recap::forget_rereadings(&mut draft.notes, draft.conversation.kept());
        (draft.floor() <= room.most).then_some(())?;
        // The recap takes these over.
        draft.change_old_results(1, |result, conversation| {
            if result.kept.is_some_and(|id| pages.contains(&id)) {
                mask::hide(result, conversation);
            }
        });
        Some(draft)
    }

    /// The place of the user's latest turn.
    pub(super) fn goal(&self) -> Option<usize> {
        self.turns.iter().rposition(|turn| matches!(turn, Turn::User(..)))
    }

    /// How many turns come before the latest `keep` steps. The last turn is never one of them.
    pub(super) fn old(&self, keep: usize) -> usize {
        let steps = self.turns.iter().enumerate().filter(|(_, turn)| turn.as_step().is_some());
        match keep.checked_sub(1) {
            Some(skipped) => steps.rev().nth(skipped).map_or(0, |(index, _)| index),
            None => self.turns.len().saturating_sub(1),
        }
    }

    pub(super) fn change_old_results(
        &mut self,
        keep: usize,
        mut change: impl FnMut(&mut ToolResult, &mut Conversation),
    ) {
        let old = self.old(keep);
        for turn in &mut self.turns[..old] {
            if let Turn::Step(step) = turn {
                step.results.iter_mut().for_each(|result| change(result, self.conversation));
            }
        }
    }

    pub(super) fn remove(&mut self, places: &HashSet<usize>) {
        let mut counter = 0..;
        self.turns.retain(|_| counter.next().is_some_and(|place| !places.contains(&place)));
    }

    /// The weight of what must stay: the least recap, and the words of the goal.
    pub(super) fn floor(&self) -> u64 {
        let goal = self.goal().map(|goal| match &self.turns[goal] {
            Turn::User(preface, said) => {
                preface.iter().chain([&said.text]).map(|text| weight::of_text(text)).sum()
            }
            Turn::Step(_) => 0,
        });
        weight::of_text(&self.recap(0)) + REMARKS + goal.unwrap_or(0)
    }

    /// The weight that the recap will have if there is room.
    pub(super) fn recap_weight(&self) -> u64 {
        weight::of_text(&self.recap(u64::MAX)) + REMARKS + self.reserve
    }

    pub(super) fn turns_weight(&self) -> u64 {
        self.turns.iter().map(Turn::weight).sum()
    }

    fn recap(&self, spare: u64) -> String {
        let latest = self.turns.last().and_then(Turn::as_step);
        let results = latest.into_iter().flat_map(|step| &step.results);
        let in_view: Vec<_> = results.filter_map(|result| result.kept).collect();
        recap::write(&self.notes, self.conversation.kept(), &in_view, self.room, spare)
    }

    pub(super) fn commit(self) {
        let taken = weight::of_text(&self.recap(0)) + REMARKS + self.turns_weight();
        // Half of what is free stays so, or the next step would bring the next compaction.
        let spare = self.room.most.saturating_sub(taken) / 2;
        let recap = [vec![self.recap(spare)], self.remarks].concat().join("\n\n");
        let turns = self.turns.iter().flat_map(Turn::messages);
        let history = [Message::Notice(recap)].into_iter().chain(turns).collect();
        if self.notes != *self.conversation.notes() {
            self.conversation.add(Entry::Notes(self.notes));
        }
        self.conversation.add(Entry::Compacted(history));
    }
}
