//! A workspace's long-term memory: short notes, found by their words and by their meaning.

mod vectors;
mod words;

use std::collections::BTreeMap;
use std::path::PathBuf;

use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};
use rusqlite::{Connection, OptionalExtension, Row, TransactionBehavior};
use serde::Serialize;
use skillcell_core::{Digest, Id};

pub use self::vectors::Probe;
use crate::{JournalError, database, query};

const FORMATS: &[&str] = &[include_str!("schema.sql")];
/// Each ranking gives this many candidates, unless more are asked for.
const CANDIDATES: u32 = 20;
/// The usual constant of reciprocal rank fusion. The larger, the less a first place counts.
const FUSION: f64 = 60.0;

/// The notes of one workspace. Several processes can have it open. Its methods block.
pub struct Notebook {
    path: PathBuf,
    /// Opened at its first use, and created with the first note.
    db: Mutex<Option<Connection>>,
}

/// Something that an agent has remembered.
#[derive(Clone, Debug, Serialize)]
pub struct Note {
    /// Later notes have higher ones.
    pub id: i64,
    /// What it says.
    pub text: String,
    /// The run that wrote it, which also tells when.
    pub run: Id,
}

impl Notebook {
    /// It holds no more notes than this.
    pub const MAX_NOTES: u32 = 100_000;

    /// The one at `path`, which need not exist yet.
    pub fn at(path: PathBuf) -> Self {
        Self { path, db: Mutex::default() }
    }

    /// Keeps `text`, unless a note says the same. Gives the note's id, and whether it is new.
    pub fn add(&self, text: &str, run: Id) -> Result<(i64, bool), JournalError> {
        let plain = Vec::from_iter(text.split_whitespace()).join(" ").to_lowercase();
        let digest = Digest::of(plain).to_string();
        let added = self.write(|db| {
            let known =
                db.query_one("SELECT id FROM notes WHERE digest = ?", [&digest], |row| row.get(0));
            if let Some(id) = known.optional()? {
                // Said again, it is later than any note that has contradicted it meanwhile.
                db.execute("UPDATE notes SET run = ?, text = ? WHERE id = ?", (run.to_bytes(), text, id))?;
                return Ok(Some((id, false)));
            }
            // Counting reads every note, and there cannot be more of them than the highest id.
            let is_full = "SELECT iif((SELECT max(id) FROM notes) >= ?1, (SELECT count(*) FROM notes) >= ?1, 0)";
            if db.query_one(is_full, [Self::MAX_NOTES], |row| row.get(0))? {
                return Ok(None);
            }
            db.execute(
                "INSERT INTO notes VALUES (NULL, ?, ?, ?)",
                (text, &digest, run.to_bytes()),
            )?;
            let id = db.last_insert_rowid();
            db.execute(
                "INSERT INTO words (rowid, terms) VALUES (?, ?)",
                (id, words::of_note(text)),
            )?;
            Ok(Some((id, true)))
        });
        added?.ok_or(JournalError::Full(Self::MAX_NOTES))
    }

    /// The latest notes, newest first.
    pub fn latest(&self, most: u32) -> Result<Vec<Note>, JournalError> {
        let sql = "SELECT id, text, run FROM notes ORDER BY id DESC LIMIT ?";
        self.read(|db| db.prepare(sql)?.query_map([most], note)?.collect())
    }

    /// The notes that best match the words of `query` and, if there is one, its vector.
    pub fn search(
        &self,
        query: &str,
        probe: Option<&Probe>,
        most: u32,
    ) -> Result<Vec<Note>, JournalError> {
        let candidates = most.max(CANDIDATES);
        self.read(|db| {
            // So that no note is forgotten between being ranked and being read.
            let db = db.unchecked_transaction()?;
            let by_words = words::of_query(query).map(|words| {
                let sql =
                    "SELECT rowid FROM words WHERE words MATCH ? ORDER BY rank, rowid DESC LIMIT ?";
                db.prepare_cached(sql)?.query_map((words, candidates), |row| row.get(0))?.collect()
            });
            let by_meaning = probe.map(|probe| probe.nearest(&db, candidates as usize));
            let rankings = by_words.into_iter().chain(by_meaning).collect::<Result<_, _>>()?;
            let mut find = db.prepare_cached("SELECT id, text, run FROM notes WHERE id = ?")?;
            fuse(rankings).take(most as usize).map(|id| find.query_one([id], note)).collect()
        })
    }

    /// Deletes these notes. If any is unknown it deletes none, and gives that one.
    pub fn forget(&self, ids: &[i64]) -> Result<Option<i64>, JournalError> {
        let unknown = self.write(|db| {
            for &id in ids {
                if !db.prepare_cached("SELECT 1 FROM notes WHERE id = ?")?.exists([id])? {
                    return Ok(Some(id));
                }
            }
            for id in ids {
                db.prepare_cached("DELETE FROM notes WHERE id = ?")?.execute([id])?;
                db.prepare_cached("DELETE FROM words WHERE rowid = ?")?.execute([id])?;
            }
            Ok(None)
        })?;
        self.read(database::empty_log).map(|()| unknown)
    }

    fn read<T: Default>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, JournalError> {
        match self.path.try_exists() {
            Ok(false) => Ok(T::default()),
            _ => work(&*self.open()?).map_err(JournalError::Notebook),
        }
    }

    fn write<T>(
        &self,
        work: impl FnOnce(&Connection) -> rusqlite::Result<T>,
    ) -> Result<T, JournalError> {
        let mut db = self.open()?;
        let written = db.transaction_with_behavior(TransactionBehavior::Immediate).and_then(|db| {
            let done = work(&db)?;
            db.commit().map(|()| done)
        });
        written.map_err(JournalError::Notebook)
    }

    fn open(&self) -> Result<MappedMutexGuard<'_, Connection>, JournalError> {
        let mut db = self.db.lock();
        if db.is_none() {
            let opened = database::open(&self.path, FORMATS)?;
            // There is no other copy of a note.
            opened.pragma_update(None, "synchronous", "FULL").map_err(JournalError::Notebook)?;
            *db = Some(opened);
        }
        Ok(MutexGuard::map(db, |db| db.as_mut().expect("it has just been opened")))
    }
}

/// Merges rankings by their places alone, since their scores cannot be compared.
fn fuse(rankings: Vec<Vec<i64>>) -> impl Iterator<Item = i64> {
    let mut scores = BTreeMap::<i64, f64>::new();
    for (place, id) in rankings.into_iter().flat_map(|ranking| (1..).zip(ranking)) {
        *scores.entry(id).or_default() += 1.0 / (FUSION + f64::from(place));
    }
    let mut scores = Vec::from_iter(scores);
    scores.sort_by(|a, b| a.1.total_cmp(&b.1));
    scores.into_iter().rev().map(|(id, _)| id)
}

fn note(row: &Row<'_>) -> rusqlite::Result<Note> {
    Ok(Note { id: row.get(0)?, text: row.get(1)?, run: query::id(row, 2)? })
}
