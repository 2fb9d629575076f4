//! Agents' conversations, which the journal keeps so that they can be read, continued and forked.

use skillcell_agent::history::Message;
use skillcell_agent::{Conversation, Entry, Log};
use skillcell_core::{Context, ErrorKind, Failure, Id};
use skillcell_journal::{JournalError, Logged, Thread};

use crate::{Error, Host};

impl Host {
    /// The conversations that were last added to, latest first, less those of sub-agents.
    pub fn conversations(&self, most: u32) -> Result<Vec<Thread>, Error> {
        Ok(self.0.archive.journal.conversations(most)?)
    }

    /// The conversations that a run has worked on, with those of its sub-agents.
    pub fn conversations_of(&self, run: Id) -> Result<Vec<Thread>, Error> {
        Ok(self.0.archive.journal.conversations_of(run)?)
    }

    /// All that has happened in a conversation, with what its compactions have since dropped.
    pub fn transcript(&self, id: Id) -> Result<Vec<Logged<Entry>>, Error> {
        let entries = self.0.archive.journal.entries(id)?;
        if entries.is_empty() { Err(Error::UnknownConversation(id)) } else { Ok(entries) }
    }

    /// The conversation with this id, or else the latest that is no sub-agent's, to go on with.
    /// Going on is a `conflict` if another run is doing so, or has done so since.
    pub fn conversation(&self, id: Option<Id>) -> Result<Conversation, Error> {
        let id = self.or_latest(id)?;
        let entries = self.transcript(id)?;
        Ok(Conversation::replay(id, entries.into_iter().map(|logged| logged.entry)))
    }

    /// As [`Self::conversation`], but a copy under a new id, which outlives the original.
    pub fn fork(&self, id: Option<Id>) -> Result<Conversation, Error> {
        let id = self.or_latest(id)?;
        let fork = self.0.archive.journal.fork(id)?.ok_or(Error::UnknownConversation(id))?;
        self.conversation(Some(fork))
    }

    /// Deletes a conversation, with those of its sub-agents. Its forks stay.
    pub fn delete_conversation(&self, id: Id) -> Result<(), Error> {
        let found = self.0.archive.journal.delete_conversation(id)?;
        if found { Ok(()) } else { Err(Error::UnknownConversation(id)) }
    }

    fn or_latest(&self, id: Option<Id>) -> Result<Id, Error> {
        match id {
            Some(id) => Ok(id),
            None => Ok(self.conversations(1)?.first().ok_or(Error::NoConversation)?.id),
        }
    }
}

impl Log for Host {
    fn claim(
        &self,
        conversation: Id,
        length: u32,
        cx: &Context,
    ) -> Result<Box<dyn Send + Sync>, Failure> {
        let claim = self.0.archive.journal.claim(conversation, length, cx).map_err(|error| {
            let kind = match error {
                JournalError::Claimed(_) | JournalError::Overtaken(_) => ErrorKind::Conflict,
                _ => ErrorKind::Unavailable,
            };
            Failure::new(kind, error.to_string())
        })?;
        Ok(Box::new(claim))
    }

    fn append(&self, conversation: Id, entry: &Entry, _: &Context) {
        let task = match entry {
            Entry::Message(Message::User(said)) => Some(said.text.as_str()),
            _ => None,
        };
        let is_paid =
            matches!(entry, Entry::Request { cost, .. } if cost.dollars > 0.0 || cost.unpriced);
        let json = serde_json::to_string(entry).expect("every key is a string");
        self.0.archive.journal.append(conversation, json, task, is_paid);
    }
}
