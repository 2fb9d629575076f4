//! Reading the journal.

use rusqlite::Row;
use rusqlite::types::Type;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
use skillcell_core::{Id, Outcome, Status, Usage};

use crate::{Journal, JournalError, Provenance};

/// A call, as it was recorded.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    /// Its run.
    pub run: Id,
    /// Its place in that run.
    pub step: String,
    /// What was called.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// Whether its changes were only shown.
    pub dry_run: bool,
    /// How it ended, less its results and output.
    #[serde(flatten)]
    pub outcome: Outcome,
}

/// A flow's or an agent's run, or a call that stood alone.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// It also tells when.
    pub id: Id,
    /// What ran.
    pub title: String,
    /// How it ended, if it has.
    #[serde(flatten)]
    pub status: Option<Status>,
    /// Whether the user keeps it from being pruned.
    pub saved: bool,
}

impl Journal {
    /// The latest runs, newest first.
    pub fn runs(&self, most: u32) -> Result<Vec<Run>, JournalError> {
        let sql = "
            SELECT id, title, status, id IN saved FROM (
                SELECT * FROM (SELECT id, title, status FROM runs ORDER BY id DESC LIMIT ?1)
                UNION ALL
                SELECT * FROM (
                    SELECT calls.id, tool || iif(details ->> 'dry_run', ' (dry run)', ''), coalesce(details, ?2)
                    FROM calls JOIN provenance ON provenance.id = provenance
                    WHERE step = '' ORDER BY calls.id DESC LIMIT ?1
                )
            ) ORDER BY id DESC LIMIT ?1";
        let run = |row: &Row<'_>| {
            Ok(Run {
                id: id(row, 0)?,
                title: row.get(1)?,
                status: parsed(row, 2)?,
                saved: row.get(3)?,
            })
        };
        self.with(|db| {
            db.prepare(sql)?.query_map((most, crate::store::json(&Status::Success)), run)?.collect()
        })
    }

    /// The call with this id, or the calls of the run with it, oldest first.
    pub fn calls(&self, id: Id) -> Result<Vec<Call>, JournalError> {
        let sql = "
            SELECT calls.id, run, step, tool, nullif(json_quote(digest), '\"\"'), grants, fuel, memory_bytes, micros, details
            FROM calls JOIN provenance ON provenance.id = provenance
            WHERE calls.id IN (SELECT ?1 UNION SELECT id FROM calls WHERE run = ?1 AND (step != '' OR details IS NOT NULL))
            ORDER BY calls.id";
        self.with(|db| db.prepare(sql)?.query_map([id.to_bytes()], call)?.collect())
    }

    /// Whether it has a call or a run with this id.
    pub fn knows(&self, id: Id) -> Result<bool, JournalError> {
        let sql = "SELECT ?1 IN (SELECT id FROM runs) OR ?1 IN (SELECT id FROM calls)";
        self.with(|db| db.query_one(sql, [id.to_bytes()], |row| row.get(0)))
    }
}

fn call(row: &Row<'_>) -> rusqlite::Result<Call> {
    let count = |index| row.get(index).map(i64::cast_unsigned);
    let usage = Usage { fuel: count(6)?, memory_bytes: count(7)?, micros: count(8)? };
    let grants = parsed(row, 5)?.unwrap_or_default();
    Ok(Call {
        run: id(row, 1)?,
        step: row.get(2)?,
        provenance: Provenance { tool: row.get(3)?, digest: parsed(row, 4)?, grants },
        dry_run: parsed::<Value>(row, 9)?.is_some_and(|details| details["dry_run"] == true),
        outcome: Outcome { id: id(row, 0)?, usage, ..parsed(row, 9)?.unwrap_or_default() },
    })
}

pub(crate) fn id(row: &Row<'_>, index: usize) -> rusqlite::Result<Id> {
    row.get(index).map(Id::from_bytes)
}

pub(crate) fn parsed<T: DeserializeOwned>(
    row: &Row<'_>,
    index: usize,
) -> rusqlite::Result<Option<T>> {
    let json: Option<String> = row.get(index)?;
    let parsed = json.as_deref().map(serde_json::from_str).transpose();
    parsed
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, error.into()))
}
