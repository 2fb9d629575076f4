//! Reading, forking and deleting conversations.

use rusqlite::{Params, Row};
use serde::Serialize;
use serde::de::DeserializeOwned;
use skillcell_core::Id;

use crate::query::{id, parsed};
use crate::{Journal, JournalError, database};

/// A stored conversation, less its entries.
#[derive(Clone, Debug, Serialize)]
pub struct Thread {
    /// It also tells when it began.
    pub id: Id,
    /// For a sub-agent's, the conversation that started it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub parent: Option<Id>,
    /// Where in its run it began.
    pub step: String,
    /// The start of its first task.
    pub title: String,
    /// How many entries it has.
    pub length: u32,
}

/// An entry of a conversation, and where it came from.
#[derive(Clone, Debug, Serialize)]
pub struct Logged<E> {
    /// The run that made it.
    pub run: Id,
    /// The agent's place in that run.
    pub step: String,
    /// What it says.
    pub entry: E,
}

impl Journal {
    /// The conversations that were last added to, latest first, less those of sub-agents.
    pub fn conversations(&self, most: u32) -> Result<Vec<Thread>, JournalError> {
        self.threads("parent IS NULL AND title IS NOT NULL ORDER BY used DESC LIMIT ?", [most])
    }

    /// The conversations that a run has worked on, with those of its sub-agents, oldest first.
    pub fn conversations_of(&self, run: Id) -> Result<Vec<Thread>, JournalError> {
        let which = "id IN (SELECT conversation FROM turns WHERE run = ?) ORDER BY id";
        self.threads(which, [run.to_bytes()])
    }

    /// The entries of a conversation, in order. There are none if it is unknown.
    pub fn entries<E: DeserializeOwned>(&self, of: Id) -> Result<Vec<Logged<E>>, JournalError> {
        let sql = "SELECT run, step, entry FROM entries WHERE conversation = ? ORDER BY number";
        let logged = |row: &Row<'_>| {
            let entry = parsed(row, 2)?.expect("the column is never null");
            Ok(Logged { run: id(row, 0)?, step: row.get(1)?, entry })
        };
        self.with(|db| db.prepare(sql)?.query_map([of.to_bytes()], logged)?.collect())
    }

    /// Copies a conversation, and gives the id of the copy, which owes nothing to the original.
    pub fn fork(&self, original: Id) -> Result<Option<Id>, JournalError> {
        let fork = Id::generate();
        let ids = [fork.to_bytes(), original.to_bytes()];
        self.with(|db| {
            let db = db.unchecked_transaction()?;
            let found = db.execute(
                "INSERT INTO conversations
                 SELECT ?1, NULL, '', title, length, ?1 FROM conversations WHERE id = ?2",
                ids,
            )?;
            db.execute(
                "INSERT INTO entries SELECT ?1, number, run, step, entry FROM entries WHERE conversation = ?2",
                ids,
            )?;
            db.commit().map(|()| (found > 0).then_some(fork))
        })
    }

    /// Deletes a conversation with those of its sub-agents, and tells whether there was one.
    pub fn delete_conversation(&self, id: Id) -> Result<bool, JournalError> {
        let _lock = self.claims.lock(id)?;
        let sql = "
            WITH RECURSIVE family (id) AS (
                SELECT ? UNION SELECT conversations.id FROM conversations JOIN family ON parent = family.id)
            DELETE FROM conversations WHERE id IN family";
        self.with(|db| {
            let deleted = db.execute(sql, [id.to_bytes()])?;
            database::empty_log(db).map(|()| deleted > 0)
        })
    }

    fn threads(&self, which: &str, values: impl Params) -> Result<Vec<Thread>, JournalError> {
        let sql = format!(
            "SELECT id, parent, step, coalesce(title, ''), length FROM conversations WHERE {which}"
        );
        let thread = |row: &Row<'_>| {
            Ok(Thread {
                id: id(row, 0)?,
                parent: row.get::<_, Option<_>>(1)?.map(Id::from_bytes),
                step: row.get(2)?,
                title: row.get(3)?,
                length: row.get(4)?,
            })
        };
        self.with(|db| db.prepare(&sql)?.query_map(values, thread)?.collect())
    }
}
