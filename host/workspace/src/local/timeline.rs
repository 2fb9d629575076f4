//! What a series of commits did to each path, and where that leaves the files that were there before.

use std::collections::BTreeMap;
use std::io;

use super::disk::{Disk, Place};
use super::history::History;
use super::intent::{Intent, Op};
use super::optional;
use crate::Location;

#[derive(Default)]
pub(super) struct Timeline {
    /// For each path, its operations from first to last, with the position of their commit.
    pub paths: BTreeMap<Location, Vec<(usize, Op)>>,
    /// The number of each commit's record.
    records: Vec<u64>,
}

/// Somewhere that a displaced file may be.
pub(super) enum Stop {
    /// In the history, where only that file can be.
    Kept(Place),
    /// Beside its target, on its way in or out.
    Shelved(Place),
    /// At a path, which may hold something else by now.
    At(Location),
}

impl Timeline {
    pub(super) fn push(&mut self, record: u64, intent: Intent) {
        for op in intent.ops {
            self.paths.entry(op.at.clone()).or_default().push((self.records.len(), op));
        }
        self.records.push(record);
    }

    /// The first operation on a path, whose `before` is what it held before all of them.
    pub(super) fn first(&self, at: &Location) -> Option<&Op> {
        self.paths.get(at).map(|ops| &ops[0].1)
    }

    /// The places, in order, that a file passes through if it is at a path just before the commit
    /// in position `since`.
    pub(super) fn trail(
        &self,
        at: &Location,
        mut since: usize,
        disk: &mut Disk,
        history: &History,
    ) -> io::Result<Vec<Stop>> {
        let (mut stops, mut at) = (Vec::new(), at);
        loop {
            stops.push(Stop::At(at.clone()));
            let ops = self.paths.get(at).map_or(&[][..], Vec::as_slice);
            let Some((commit, op)) = ops.get(ops.partition_point(|(commit, _)| *commit < since))
            else {
                return Ok(stops);
            };
            stops.extend(optional(op.slots(disk))?.into_iter().flatten().map(Stop::Shelved));
            stops.push(Stop::Kept(history.kept(op)));
            at = match &op.moved_to {
                // A rollback has put it back, for a later commit to displace.
                _ if !history.is_live(self.records[*commit])? => at,
                Some(to) => to,
                None => return Ok(stops),
            };
            since = commit + 1;
        }
    }
}
