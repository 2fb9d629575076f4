//! Works out the commit that takes earlier ones back.
//!
//! It goes by the history alone, so it also finds a commit whose process died before reporting it.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::sync::Arc;

use skillcell_core::{Id, StepKey};

use super::disk::{Disk, Place};
use super::intent::{After, Intent, Op};
use super::timeline::{Stop, Timeline};
use super::{Shared, optional};
use crate::changes::{Body, NewFile, Reads, Write, listing_digest};
use crate::{ChangeSet, Kind, Location, Mount, Node, UndoError};

/// What to take back.
#[derive(Clone, Debug)]
pub enum UndoTarget {
    /// The latest run that still stands.
    Latest,
    /// The call or the run with this id.
    Whole(Id),
    /// All that this run committed within this step.
    Step(Id, StepKey),
}

/// The commit that takes back `target`, and which call or run that is.
pub(super) fn plan(shared: &Shared, target: &UndoTarget) -> Result<(Id, ChangeSet), UndoError> {
    shared.recover_if_abandoned()?;
    let version = Some(shared.history.head()?.decided);
    let (target, intents) = find(shared, target)?;
    let undoes = intents.iter().map(|(_, intent)| intent.id).collect();
    let mut timeline = Timeline::default();
    intents.into_iter().rev().for_each(|(record, intent)| timeline.push(record, intent));

    let (changes, reads) =
        (ChangeSet { undoes, ..ChangeSet::default() }, Reads { version, ..Reads::default() });
    let mut plan = Plan {
        shared,
        timeline: &timeline,
        disk: shared.disk(),
        changes,
        reads,
        edited: BTreeSet::new(),
    };
    // What a folder holds is settled before the folder is.
    for (at, ops) in timeline.paths.iter().rev() {
        plan.take_back(at, ops)?;
    }
    plan.restore_folders()?;
    if !plan.edited.is_empty() {
        return Err(UndoError::Edited(plan.edited.iter().map(Location::to_string).collect()));
    }
    Ok((target, ChangeSet { reads: Arc::new(plan.reads), ..plan.changes }))
}

/// The commits of `target` that still stand, newest first, with the numbers of their records.
fn find(shared: &Shared, target: &UndoTarget) -> Result<(Id, Vec<(u64, Intent)>), UndoError> {
    /// An id tells when it was made, as far as the clock can be trusted.
    const CLOCK_SLACK_MS: u64 = 24 * 3600 * 1000;
    let (mut target, step) = match target {
        UndoTarget::Latest => (None, StepKey::default()),
        UndoTarget::Whole(id) => (Some(*id), StepKey::default()),
        UndoTarget::Step(run, step) => (Some(*run), step.clone()),
    };
    let (mut standing, mut undone, mut fallen) = (Vec::new(), HashSet::new(), HashSet::new());
    'history: for number in shared.history.numbers()?.into_iter().rev() {
        for intent in shared.history.read(number)?.unwrap_or_default().intents.into_iter().rev() {
            let stands = !undone.contains(&intent.id);
            if stands {
                undone.extend(intent.undoes.iter().copied());
            }
            let is_visible = intent.ops.iter().any(|op| op.at.mount == Mount::Workspace);
            if stands && is_visible && intent.undoes.is_empty() {
                target.get_or_insert(intent.run);
            }
            match target {
                Some(id)
                    if id == intent.id || (id == intent.run && intent.step.is_within(&step)) =>
                {
                    match stands {
                        true => standing.push((number, intent)),
                        false => drop(fallen.insert(intent.id)),
                    }
                }
                Some(id) if intent.id.timestamp_ms() + CLOCK_SLACK_MS < id.timestamp_ms() => {
                    break 'history;
                }
                _ => {}
            }
        }
    }
    // What a run has itself taken back must not come back when the rest of it goes.
    standing.retain(|(_, intent)| !intent.undoes.iter().any(|id| fallen.contains(id)));
    match target {
        Some(id) if shared.history.cut_runs()?.contains(&id) => {
            Err(UndoError::Pruned(format!("the start of {id}")))
        }
        Some(id) if !standing.is_empty() => Ok((id, standing)),
        Some(id) if !fallen.is_empty() => Err(UndoError::UndoneAlready(id)),
        target => Err(UndoError::Nothing(target)),
    }
}

struct Plan<'a> {
    shared: &'a Shared,
    timeline: &'a Timeline,
    disk: Disk,
    changes: ChangeSet,
    reads: Reads,
    edited: BTreeSet<Location>,
}

impl Plan<'_> {
    fn take_back(&mut self, at: &Location, ops: &[(usize, Op)]) -> Result<(), UndoError> {
        let now = self.look(at)?;
        let (first, (_, last)) = (&ops[0].1, &ops[ops.len() - 1]);
        let is_folder = |node: Option<Node>| node.is_some_and(|node| node.is_folder());
        if is_folder(first.before) && is_folder(now) {
            return Ok(());
        }

        // An edit between two of the commits would be lost just as one after them would.
        let mut unedited = match optional(self.disk.place(at))? {
            Some(place) => last.after.is_at(&place)?,
            None => matches!(last.after, After::Nothing),
        };
        for ((_, op), (next_commit, next)) in ops.iter().zip(&ops[1..]) {
            unedited &= match (op.after, next.before) {
                (after, None) => matches!(after, After::Nothing),
                (after, Some(node)) if node.is_folder() => matches!(after, After::Folder { .. }),
                (after, Some(_)) => match self.displaced(at, *next_commit)? {
                    Body::Kept(place) => after.is_at(&place)?,
                    Body::Stored(to) => {
                        optional(self.disk.place(&to))?.map_or(Ok(false), |to| after.is_at(&to))?
                    }
                    Body::Memory(_) | Body::Spilled(_) => false,
                },
            };
        }
        // A folder stays for the sake of what others have put in it.
        let stays = unedited && is_folder(now) && !self.will_be_empty(at)?;
        if !unedited || (stays && first.before.is_some()) {
            self.edited.insert(at.clone());
            return Ok(());
        }

        // Permission bits that a person has set on our file go on holding for the one that returns.
        let chosen_since = now
            .map(|now| now.mode & 0o777)
            .filter(|now| last.mode.is_some_and(|left| left != *now));
        let write = match first.before {
            None if now.is_none() || stays => return Ok(()),
            None => Write::Remove,
            Some(node) if node.is_folder() => Write::Folder { like: Some(node) },
            Some(node) => match self.displaced(at, 0)? {
                Body::Kept(link) if node.kind == Kind::Link => Write::Link(link.read_link()?),
                Body::Stored(from) if from == *at => return Ok(()),
                body => Write::File(NewFile {
                    body,
                    origin: Some(Node { mode: chosen_since.unwrap_or(node.mode), ..node }),
                    modified: Some(node.modified_time()),
                }),
            },
        };
        self.changes.writes.insert(at.clone(), write);
        Ok(())
    }

    /// The file that was at a path just before the commit in position `since`.
    fn displaced(&mut self, at: &Location, since: usize) -> Result<Body, UndoError> {
        let trail = self.timeline.trail(at, since, &mut self.disk, &self.shared.history)?;
        if let Some(Stop::At(moved_to)) = trail.last() {
            return Ok(Body::Stored(moved_to.clone()));
        }
        let exists = |place: &Place| matches!(place.stat(), Ok(Some(_)));
        let kept = trail.into_iter().rev().find_map(|stop| match stop {
            Stop::Kept(place) | Stop::Shelved(place) if exists(&place) => Some(place),
            _ => None,
        });
        kept.map(Body::Kept).ok_or_else(|| UndoError::Pruned(format!("the earlier `{at}`")))
    }

    /// Makes again the folders that files return to, if someone has removed them since.
    fn restore_folders(&mut self) -> io::Result<()> {
        let returning =
            self.changes.writes.iter().filter(|(_, write)| !matches!(write, Write::Remove));
        let above =
            returning.flat_map(|(at, _)| std::iter::successors(at.parent(), Location::parent));
        let folders: BTreeSet<_> = above.filter(|at| !at.path.is_root()).collect();
        for at in folders {
            match self.look(&at)? {
                _ if self.changes.writes.contains_key(&at) => {}
                Some(node) if node.is_folder() => {}
                Some(_) => drop(self.edited.insert(at)),
                None => drop(self.changes.writes.insert(at, Write::Folder { like: None })),
            }
        }
        Ok(())
    }

    fn will_be_empty(&mut self, folder: &Location) -> io::Result<bool> {
        let entries = self.disk.list(folder)?;
        self.reads.listings.insert(folder.clone(), listing_digest(&entries));
        let goes = |name: &String| {
            folder
                .join(name)
                .is_ok_and(|at| matches!(self.changes.writes.get(&at), Some(Write::Remove)))
        };
        Ok(entries.keys().all(goes))
    }

    /// What is at a path, which must still be there when the undo is committed.
    fn look(&mut self, at: &Location) -> io::Result<Option<Node>> {
        let now = self.disk.stat(at)?;
        Ok(*self.reads.nodes.entry(at.clone()).or_insert(now))
    }
}
