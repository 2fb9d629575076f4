//! Finding notes by the angle between vectors. Every vector is compared, with no index.

use rusqlite::Connection;

use super::{Note, Notebook, note};
use crate::JournalError;

/// The vector of a query, by one model.
#[derive(Clone, Debug)]
pub struct Probe {
    /// A server may put another model behind the same name, so the dimensions are part of this.
    space: String,
    vector: Vec<f32>,
}

impl Probe {
    /// There is none for a vector that has no direction.
    pub fn new(model: &str, vector: &[f32]) -> Option<Self> {
        Some(Self { space: format!("{} {model}", vector.len()), vector: unit(vector)? })
    }

    /// The ids of the nearest notes, nearest first.
    pub(super) fn nearest(&self, db: &Connection, most: usize) -> rusqlite::Result<Vec<i64>> {
        let mut all = db.prepare_cached("SELECT note, vector FROM vectors WHERE space = ?")?;
        let scored = all.query_map([&self.space], |row| {
            Ok((row.get(0)?, dot(&self.vector, row.get_ref(1)?.as_blob()?)))
        })?;
        let mut scored = scored.collect::<rusqlite::Result<Vec<(i64, f32)>>>()?;
        scored.sort_unstable_by(|a, b| b.1.total_cmp(&a.1));
        Ok(scored.into_iter().take(most).map(|(note, _)| note).collect())
    }
}

impl Notebook {
    /// The newest notes below the id `before` that have no vector to compare with `probe`.
    pub fn unembedded(
        &self,
        probe: &Probe,
        before: i64,
        most: u32,
    ) -> Result<Vec<Note>, JournalError> {
        let sql = "SELECT id, text, run FROM notes
                   WHERE id < ? AND NOT EXISTS (SELECT 1 FROM vectors WHERE note = id AND space = ?)
                   ORDER BY id DESC LIMIT ?";
        self.read(|db| {
            db.prepare_cached(sql)?.query_map((before, &probe.space, most), note)?.collect()
        })
    }

    /// Keeps the vectors of notes by the model of `probe`, and tells how many were of use.
    pub fn embed(&self, probe: &Probe, vectors: &[(i64, Vec<f32>)]) -> Result<usize, JournalError> {
        // A note may have been forgotten meanwhile.
        let sql = "INSERT OR REPLACE INTO vectors SELECT id, ?, ? FROM notes WHERE id = ?";
        self.write(|db| {
            let (mut insert, mut kept) = (db.prepare_cached(sql)?, 0);
            for (note, vector) in vectors {
                if let Some(vector) = unit(vector).filter(|unit| unit.len() == probe.vector.len()) {
                    let bytes = Vec::from_iter(vector.into_iter().flat_map(f32::to_le_bytes));
                    insert.execute((&probe.space, bytes, note))?;
                    kept += 1;
                }
            }
            Ok(kept)
        })
    }
}

fn unit(vector: &[f32]) -> Option<Vec<f32>> {
    let length = vector.iter().map(|x| x * x).sum::<f32>().sqrt();
    length.is_normal().then(|| vector.iter().map(|x| x / length).collect())
}

fn dot(vector: &[f32], stored: &[u8]) -> f32 {
    // One sum would make each addition wait for the last.
    const LANES: usize = 8;
    let mut sums = [0.0; LANES];
    for (own, stored) in vector.chunks(LANES).zip(stored.as_chunks().0.chunks(LANES)) {
        for ((sum, own), stored) in sums.iter_mut().zip(own).zip(stored) {
            *sum += own * f32::from_le_bytes(*stored);
        }
    }
    sums.iter().sum()
}
