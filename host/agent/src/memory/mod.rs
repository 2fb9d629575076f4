//! Shortening a history that has outgrown its window.

use skillcell_core::{Context, Failure};

use crate::history::Message;
use crate::{Conversation, Entry, weight};

/// How a history is shortened.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[non_exhaustive]
pub struct Memory {}

/// Weights of a whole history.
#[derive(Clone, Copy)]
pub(crate) struct Room {
    /// What a compaction aims for.
    pub target: u64,
    /// What it must not pass.
    pub most: u64,
}

/// A model that writes summaries and the like, within the run's budget.
#[async_trait::async_trait]
pub(crate) trait Scribe: Send + Sync {
    /// The most that one text may weigh.
    fn room(&self) -> u64;

    async fn write(
        &self,
        system: &str,
        text: String,
        conversation: &mut Conversation,
        cx: &Context,
    ) -> Result<String, Failure>;
}

impl Memory {
    pub(crate) async fn compact(
        &self,
        conversation: &mut Conversation,
        room: Room,
        _: &dyn Scribe,
        _: &Context,
    ) -> Result<(), Failure> {
        let (history, notes) = (conversation.history(), conversation.notes());
        let recap = Message::Notice(serde_json::to_string(notes).expect("every key is a string"));
        let fits = |start: &usize| {
            matches!(history[*start], Message::Assistant(_))
                && weight::of_history(&history[*start..]) + weight::of_message(&recap)
                    <= room.target.min(room.most)
        };
        let start = (0..history.len()).find(fits).unwrap_or(history.len());
        let shorter = [recap].into_iter().chain(history[start..].iter().cloned()).collect();
        conversation.add(Entry::Compacted(shorter));
        Ok(())
    }
}
