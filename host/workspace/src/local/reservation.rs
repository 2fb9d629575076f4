//! A place in line for the paths that a call lost a conflict on, so that it wins when it runs again.
//!
//! A reservation is a file that lists the paths. Its holder keeps it locked, so one whose process
//! died counts for nothing. They are made under the workspace's lock and served in that order,
//! which rules out both deadlock and starvation.

use std::collections::BTreeSet;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Duration;

use skillcell_core::Id;

use super::intent::Op;
use super::lock::{Lock, acquired};
use super::optional;
use crate::Location;

/// Keeps later commits away from some paths until it is dropped.
#[derive(Debug)]
pub struct Reservation {
    claim: Claim,
    /// Earlier reservations of some of the same paths, oldest first.
    ahead: Vec<PathBuf>,
    _held: File,
}

#[derive(Clone, Debug)]
struct Claim {
    turn: u64,
    file: PathBuf,
    paths: BTreeSet<Location>,
}

impl Reservation {
    /// Waits until the calls that reserved these paths earlier are done.
    pub async fn wait_for_turn(&self) {
        // The newest finishes last, so the others are then passed without waiting.
        for file in self.ahead.iter().rev() {
            while is_held(file).unwrap_or(false) {
                tokio::time::sleep(Duration::from_millis(1)).await;
            }
        }
    }
}

impl Drop for Reservation {
    fn drop(&mut self) {
        // If this fails the file is unlocked all the same, and the next commit removes it.
        let _ = fs::remove_file(&self.claim.file);
    }
}

/// Names the paths.
impl fmt::Display for Reservation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.claim.paths.iter().take(5).map(|at| format!("`{at}`")).collect();
        let more = if self.claim.paths.len() > shown.len() { " and more" } else { "" };
        write!(f, "{}{more}", shown.join(", "))
    }
}

/// The reservations in force, oldest first.
pub(super) struct Line<'a> {
    folder: &'a Path,
    claims: Vec<Claim>,
}

impl<'a> Line<'a> {
    pub(super) fn read(folder: &'a Path, _: &Lock) -> io::Result<Self> {
        let mut claims = Vec::new();
        for entry in fs::read_dir(folder)? {
            let file = entry?.path();
            if !is_held(&file)? {
                optional(fs::remove_file(&file))?;
            } else if let Some(bytes) = optional(fs::read(&file))? {
                let (turn, paths) = serde_json::from_slice(&bytes)?;
                claims.push(Claim { turn, file, paths });
            }
        }
        claims.sort_by_key(|claim| claim.turn);
        Ok(Self { folder, claims })
    }

    /// The paths that `ops` would change, and that someone ahead of `own` has reserved.
    pub(super) fn in_the_way(&self, ops: &[Op], own: Option<&Reservation>) -> BTreeSet<Location> {
        let own_turn = own.map_or(u64::MAX, |own| own.claim.turn);
        let ahead = || self.claims.iter().filter(|claim| claim.turn < own_turn);
        let touched = ops
            .iter()
            .flat_map(|op| [Some(op.at.clone()), op.at.parent().filter(|_| op.changes_listing())]);
        touched.flatten().filter(|at| ahead().any(|claim| claim.paths.contains(at))).collect()
    }

    /// Joins the end of the line for `paths`, and for those of an `earlier` reservation.
    pub(super) fn join(
        &mut self,
        mut paths: BTreeSet<Location>,
        earlier: Option<Reservation>,
    ) -> io::Result<Reservation> {
        paths.extend(earlier.iter().flat_map(|earlier| earlier.claim.paths.iter().cloned()));
        let turn = self.claims.last().map_or(0, |last| last.turn + 1);
        let ahead = self.claims.iter().filter(|claim| !claim.paths.is_disjoint(&paths));
        let ahead = ahead.map(|claim| claim.file.clone()).collect();

        let file = self.folder.join(Id::generate().to_string());
        let mut held = File::create_new(&file)?;
        held.lock()?;
        held.write_all(&serde_json::to_vec(&(turn, &paths))?)?;
        let claim = Claim { turn, file, paths };
        self.claims.push(claim.clone());
        Ok(Reservation { claim, ahead, _held: held })
    }
}

fn is_held(file: &Path) -> io::Result<bool> {
    let Some(file) = optional(File::open(file))? else { return Ok(false) };
    Ok(!acquired(file.try_lock_shared())?)
}
