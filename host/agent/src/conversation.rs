//! What an agent knows of its work, as a sequence of entries that can be stored and played again.

use std::collections::{BTreeMap, HashMap, VecDeque};
use std::sync::Arc;

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillcell_core::{Context, Digest, Failure, Id, Spent};

use crate::history::{Block, Image, Message, ToolResult, calls_of};

/// How much of the results that were cut or masked stays at hand. The oldest go first.
const KEPT_BYTES: usize = 128 << 20;

/// Stores conversations as they go.
pub trait Log: Send + Sync {
    /// Lets the run of `cx` add to a conversation that has `length` entries, for as long as it holds
    /// what this gives. A log that several can write to refuses all but one of them.
    fn claim(
        &self,
        _conversation: Id,
        _length: u32,
        _cx: &Context,
    ) -> Result<Box<dyn Send + Sync>, Failure> {
        Ok(Box::new(()))
    }

    /// Stores the next entry of a conversation, which the run and step of `cx` has made.
    fn append(&self, conversation: Id, entry: &Entry, cx: &Context);
}

/// One change to a conversation. This is a stored format.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "each variant describes its fields")]
pub enum Entry {
    /// What follows is for this model, with the system prompt and tools that have this digest.
    Setting { model: String, prefix: Digest },
    /// The next message.
    Message(Message),
    /// A request to a model, and its cost.
    Request { model: String, cost: Spent },
    /// A text that the model can page through, under the next number.
    Kept(Arc<str>),
    /// The notes, in place of the last.
    Notes(Notes),
    /// A shorter history, in place of all the messages so far.
    Compacted(Vec<Message>),
}

/// What outlasts every compaction.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Notes {
    /// The user's latest task.
    pub goal: String,
    /// The model's plan.
    pub todo: Vec<Item>,
    /// Facts that the model has asked to keep.
    pub pinned: Vec<String>,
    /// The skills whose instructions it has read, with the numbers under which their pages are kept.
    pub guides: BTreeMap<String, Vec<usize>>,
    /// Of the turns that are gone, oldest first.
    pub summaries: Vec<String>,
    /// What has been extracted into the user's schema.
    pub facts: Value,
}

/// One line of a plan.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Item {
    pub text: String,
    #[serde(default)]
    pub done: bool,
}

/// A history with its notes. Pass the same one to [`Agent::converse`](crate::Agent::converse) again
/// to go on with it.
pub struct Conversation {
    id: Id,
    length: u32,
    history: Vec<Message>,
    notes: Notes,
    kept: Kept,
    steps: u64,
    setting: Option<(String, Digest)>,
    log: Option<(Arc<dyn Log>, Context)>,
    /// Short forms of results, by their calls, that wait for the next compaction. They are not stored.
    pub(crate) digests: HashMap<String, String>,
}

impl Conversation {
    /// One with nothing in it.
    pub fn new() -> Self {
        Self::replay(Id::generate(), [])
    }

    /// The conversation that these entries make. Under a new `id`, it is a fork.
    pub fn replay(id: Id, entries: impl IntoIterator<Item = Entry>) -> Self {
        let (history, notes, kept, digests) = Default::default();
        let mut conversation = Self {
            id,
            length: 0,
            history,
            notes,
            kept,
            steps: 0,
            setting: None,
            log: None,
            digests,
        };
        entries.into_iter().for_each(|entry| conversation.add(entry));
        conversation
    }

    /// Its name in a [`Log`].
    pub fn id(&self) -> Id {
        self.id
    }

    /// The messages that the model is shown.
    pub fn history(&self) -> &[Message] {
        &self.history
    }

    /// Its goal, plan and facts.
    pub fn notes(&self) -> &Notes {
        &self.notes
    }

    /// How many steps all its runs have taken.
    pub(crate) fn steps(&self) -> u64 {
        self.steps
    }

    /// How many entries it has had.
    pub(crate) fn length(&self) -> u32 {
        self.length
    }

    pub(crate) fn kept(&self) -> &Kept {
        &self.kept
    }

    pub(crate) fn log_to(&mut self, log: Option<(Arc<dyn Log>, Context)>) {
        self.log = log;
    }

    /// Every change comes through here, so that the log has it.
    pub(crate) fn add(&mut self, entry: Entry) {
        self.log.iter().for_each(|(log, cx)| log.append(self.id, &entry, cx));
        self.length += 1;
        match entry {
            Entry::Setting { model, prefix } => {
                let is_same_model = self.setting.as_ref().is_some_and(|(own, _)| *own == model);
                self.forget_reasoning(is_same_model);
                self.setting = Some((model, prefix));
            }
            Entry::Message(message) => self.history.push(message),
            Entry::Request { cost, .. } => self.steps += cost.steps,
            Entry::Kept(text) => self.kept.push(text),
            Entry::Notes(notes) => self.notes = notes,
            Entry::Compacted(history) => {
                self.history = history;
                self.forget_reasoning(true);
            }
        }
    }

    pub(crate) fn say(&mut self, message: Message) {
        self.add(Entry::Message(message));
    }

    pub(crate) fn change_notes(&mut self, change: impl FnOnce(&mut Notes)) {
        let mut notes = self.notes.clone();
        change(&mut notes);
        self.add(Entry::Notes(notes));
    }

    /// Keeps `text` for the tool `recall`, and gives its number.
    pub(crate) fn keep(&mut self, text: impl Into<Arc<str>>) -> usize {
        self.add(Entry::Kept(text.into()));
        self.kept.last_number()
    }

    pub(crate) fn set(&mut self, model: &str, prefix: Digest) {
        if self.setting.as_ref().is_none_or(|own| (own.0.as_str(), own.1) != (model, prefix)) {
            self.add(Entry::Setting { model: model.into(), prefix });
        }
    }

    /// Answers the calls of a run that ended before they did, as every provider requires.
    pub(crate) fn close_calls(&mut self) {
        let Some(Message::Assistant(blocks)) = self.history.last() else { return };
        let text =
            "The run was stopped during this call, which may or may not have had its effect.";
        let results: Vec<_> = calls_of(blocks)
            .map(|call| ToolResult {
                call: call.id.clone(),
                text: text.into(),
                failed: true,
                ..ToolResult::default()
            })
            .collect();
        if !results.is_empty() {
            self.say(Message::Results(results));
        }
    }

    /// Takes out the images, one of which a provider may have refused. Says whether there were any.
    pub(crate) fn drop_images(&mut self) -> bool {
        let (mut history, mut had_any) = (self.history.clone(), false);
        let mut strip = |text: &mut String, images: &mut Vec<Image>| {
            if !std::mem::take(images).is_empty() {
                text.push_str("\n[its images were taken out, since the request was refused]");
                had_any = true;
            }
        };
        for message in &mut history {
            match message {
                Message::Results(all) => {
                    all.iter_mut().for_each(|one| strip(&mut one.text, &mut one.images))
                }
                // The user must hear that their own image was refused. That of an earlier task can go.
                Message::User(said) if said.text != self.notes.goal => {
                    strip(&mut said.text, &mut said.images)
                }
                _ => {}
            }
        }
        if had_any {
            self.add(Entry::Compacted(history));
        }
        had_any
    }

    /// Reasoning is signed together with all that came before it. What is attached to a call is good
    /// for as long as the model is the same.
    fn forget_reasoning(&mut self, is_same_model: bool) {
        self.history.retain_mut(|message| {
            let Message::Assistant(blocks) = message else { return true };
            blocks.retain_mut(|block| {
                if let (Block::Call(call), false) = (&mut *block, is_same_model) {
                    call.opaque.clear();
                }
                !matches!(block, Block::Opaque(_))
            });
            !blocks.is_empty()
        });
    }
}

impl Default for Conversation {
    fn default() -> Self {
        Self::new()
    }
}

/// Texts by their numbers, from 1. Clones share them.
#[derive(Clone, Default)]
pub(crate) struct Kept(Arc<Mutex<Shelf>>);

#[derive(Default)]
struct Shelf {
    texts: VecDeque<Arc<str>>,
    bytes: usize,
    dropped: usize,
}

impl Kept {
    pub(crate) fn get(&self, number: usize) -> Option<Arc<str>> {
        let shelf = self.0.lock();
        shelf.texts.get(number.checked_sub(shelf.dropped + 1)?).cloned()
    }

    fn last_number(&self) -> usize {
        let shelf = self.0.lock();
        shelf.dropped + shelf.texts.len()
    }

    fn push(&self, text: Arc<str>) {
        let mut shelf = self.0.lock();
        shelf.bytes += text.len();
        while shelf.bytes > KEPT_BYTES
            && let Some(oldest) = shelf.texts.pop_front()
        {
            shelf.bytes -= oldest.len();
            shelf.dropped += 1;
        }
        shelf.texts.push_back(text);
    }
}
