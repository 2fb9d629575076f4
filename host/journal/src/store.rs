//! Writing calls and entries to the database.

use std::sync::Arc;

use rusqlite::{Connection, TransactionBehavior, params};
use skillcell_core::{Context, Id, Outcome, Status, StepKey, Usage};

use crate::Provenance;
use crate::claim::NewEntry;

const MESSAGE_CHARS: usize = 1000;

/// One call.
pub(crate) struct Row {
    id: Id,
    run: Id,
    step: StepKey,
    provenance: Arc<Provenance>,
    usage: Usage,
    details: Option<String>,
    has_outside_effect: bool,
}

impl Row {
    /// Inputs, results and output are left out: they may be large, and may be private.
    pub(crate) fn new(provenance: Arc<Provenance>, outcome: &Outcome, cx: &Context) -> Self {
        let Outcome { id, status, message, changes, discarded, effects, denied, usage, .. } =
            outcome;
        let is_quiet = *status == Status::Success
            && changes.is_empty()
            && effects.is_empty()
            && denied.is_empty();
        let details = (!is_quiet).then(|| {
            let mut details = serde_json::json!(Outcome {
                status: *status,
                message: message.chars().take(MESSAGE_CHARS).collect(),
                changes: changes.clone(),
                discarded: discarded.clone(),
                effects: effects.clone(),
                denied: denied.clone(),
                ..Outcome::default()
            });
            details["dry_run"] = cx.dry_run.into();
            details
                .as_object_mut()
                .expect("an outcome is an object")
                .retain(|key, _| key != "id" && key != "usage");
            details.to_string()
        });
        let (run, step, has_outside_effect) = (cx.run, cx.step.clone(), !effects.is_empty());
        Self { id: *id, run, step, provenance, usage: *usage, details, has_outside_effect }
    }
}

pub(crate) fn insert(
    db: &mut Connection,
    rows: &[Row],
    entries: &[NewEntry],
) -> rusqlite::Result<()> {
    // The workspace's own history makes commits outlast a power cut. Nothing else knows of a request.
    if !rows.iter().any(|row| row.has_outside_effect) {
        return insert_together(db, rows, entries);
    }
    db.pragma_update(None, "synchronous", "FULL")?;
    let inserted = insert_together(db, rows, entries);
    db.pragma_update(None, "synchronous", "NORMAL").and(inserted)
}

fn insert_together(
    db: &mut Connection,
    rows: &[Row],
    entries: &[NewEntry],
) -> rusqlite::Result<()> {
    let db = db.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // In the order of their ids, rows go at the end of the table.
    let mut rows = Vec::from_iter(rows);
    rows.sort_unstable_by_key(|row| row.id);
    let mut insert =
        db.prepare_cached("INSERT OR REPLACE INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?)")?;
    let mut known: Vec<(&Arc<Provenance>, i64)> = Vec::new();
    for Row { id, run, step, provenance, usage, details, .. } in rows {
        let found = known.iter().find(|(known, _)| Arc::ptr_eq(known, provenance));
        let provenance = match found {
            Some(&(_, number)) => number,
            None => known.push_mut((provenance, number_of(&db, provenance)?)).1,
        };
        let [fuel, memory, micros] =
            [usage.fuel, usage.memory_bytes, usage.micros].map(u64::cast_signed);
        insert.execute(params![
            id.to_bytes(),
            run.to_bytes(),
            step.as_str(),
            provenance,
            fuel,
            memory,
            micros,
            details
        ])?;
    }
    drop(insert);
    entries.iter().try_for_each(|entry| entry.insert(&db))?;
    db.commit()
}

fn number_of(
    db: &Connection,
    Provenance { tool, digest, grants }: &Provenance,
) -> rusqlite::Result<i64> {
    let values =
        params![tool, digest.map(|digest| digest.to_string()).unwrap_or_default(), json(grants)];
    db.prepare_cached("INSERT OR IGNORE INTO provenance (tool, digest, grants) VALUES (?, ?, ?)")?
        .execute(values)?;
    let mut find = db
        .prepare_cached("SELECT id FROM provenance WHERE tool = ? AND digest = ? AND grants = ?")?;
    find.query_one(values, |row| row.get(0))
}

pub(crate) fn json(value: &impl serde::Serialize) -> String {
    serde_json::to_string(value).expect("our own types can be written as JSON")
}
