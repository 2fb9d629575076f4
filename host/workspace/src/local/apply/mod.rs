//! Carrying out a record so that, wherever the process or the disk gives out, its files end up all
//! old or all new.
//!
//! 1. The record is written, the new files are staged beside their targets, and the record goes
//!    live. All of that is synced.
//! 2. The files are swapped in, and their folders are synced.
//! 3. The head says `decided`, and is synced. From here on the commit stands.
//! 4. The displaced files move into the history, and the head says `settled`.
//!
//! A record that is found undecided is rolled back; one that is only unsettled gets its step 4.

mod files;
mod rollback;

use std::collections::BTreeSet;
use std::fs::File;
use std::io;

use super::disk::{Disk, reopen};
use super::history::Head;
use super::intent::{After, Op, Record};
use super::lock::Lock;
use super::{Shared, fault, optional};
use crate::access::STAGING_PREFIX;
use crate::changes::Write;
use crate::{ChangeSet, Location, Mount, Node};

/// Why a record was rolled back.
#[derive(Debug)]
pub(super) enum Refusal {
    /// A person changed this path at the last moment.
    Edited(Location),
    Io(io::Error),
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

/// Lands `record`, whose intents come from `changes`.
pub(super) fn land(
    shared: &Shared,
    lock: &Lock,
    record: &Record,
    changes: &[&ChangeSet],
) -> Result<(), Refusal> {
    let history = &shared.history;
    let before = history.head()?;
    let number = before.settled + 1;
    let begun = Head { begun: number, ..before };

    let attempt = || -> Result<(), Refusal> {
        let mut disk = shared.disk();
        let (written, mut unsynced) = (history.write(number, record)?, Vec::new());
        for (intent, changes) in record.intents.iter().zip(changes) {
            for op in &intent.ops {
                unsynced.extend(stage(shared, &mut disk, op, changes)?);
                files::sync_if_many(&mut unsynced)?;
            }
        }
        history.mark_live(number)?;
        history.set_head(begun)?;
        unsynced.extend(written);
        files::sync_all(&mut unsynced)?;
        swap(&mut disk, record)?;
        sync_folders(&mut disk, record)?;
        history.set_head(Head { decided: number, ..begun })?;
        Ok(history.sync_head()?)
    };

    if let Err(refusal) = attempt() {
        // If it was the last sync that failed, the head says `decided` until it is set back.
        let is_decided = || history.head().is_ok_and(|head| head.decided == number);
        let reopen = || {
            if is_decided() {
                history.set_head(begun).and_then(|()| history.sync_head())
            } else {
                Ok(())
            }
        };
        if let Err(error) = reopen().and_then(|()| recover(shared, lock)) {
            if is_decided() && history.is_live(number)? {
                tracing::error!(%error, "a commit has landed, but the disk may lose it in a power cut");
                return Ok(());
            }
            tracing::error!(%error, "cannot roll back yet; the next use of the workspace will");
        }
        return Err(refusal);
    }
    if let Err(error) = rollback::settle(shared, number, record) {
        tracing::warn!(%error, "cannot tidy up after a commit yet");
    }
    Ok(())
}

/// Brings a record that was cut short to its end.
pub(super) fn recover(shared: &Shared, _: &Lock) -> io::Result<()> {
    while shared.history.has_unsettled()? {
        let head = shared.history.head()?;
        let number = head.settled + 1;
        let record = shared.history.read_even_void(number)?.unwrap_or_default();
        if head.decided < number {
            tracing::debug!(number, "rolling back");
            rollback::take_back(shared, &shared.history.read(number)?.unwrap_or_default())?;
            shared.history.mark_void(number)?;
            shared.history.set_head(Head { begun: number, decided: number, ..head })?;
        }
        rollback::settle(shared, number, &record)?;
    }
    Ok(())
}

/// Puts the new file of `op`, if it has one, on its shelf.
fn stage(
    shared: &Shared,
    disk: &mut Disk,
    op: &Op,
    changes: &ChangeSet,
) -> Result<Option<File>, Refusal> {
    if let Mount::Data(skill) = &op.at.mount
        && !shared.roots.data.try_exists(skill.as_str())?
    {
        shared.roots.data.create_dir(skill.as_str())?;
        reopen(&shared.roots.data)?.sync_all()?;
    }
    let staged = match changes.writes.get(&op.at) {
        Some(Write::File(file)) => files::stage(disk, op, file).map(Some),
        Some(Write::Link(target)) => files::stage_link(disk, op, target).map(|()| None),
        _ => Ok(None),
    };
    unless_edited(op, staged)
}

/// The order lets a file give way to a folder of the same name, and a folder to a file.
fn swap(disk: &mut Disk, record: &Record) -> Result<(), Refusal> {
    for op in record.ops().filter(|op| op.displaced().is_some() && !op.puts_file()) {
        unless_edited(op, files::take_away(disk, op))?;
    }
    for op in record.ops().rev().filter(|op| op.removes_folder()) {
        unless_edited(op, remove_folder(disk, &op.at))?;
    }
    for op in record.ops() {
        match op.after {
            After::Nothing => {}
            After::Folder { like } => unless_edited(op, make_folder(disk, &op.at, like))?,
            After::Written(_) | After::Moved(_) | After::Link(_) => {
                unless_edited(op, files::put(disk, op))?
            }
        }
    }
    Ok(())
}

/// Tells a person's edit, which the call can get past by running again, from a failing disk.
fn unless_edited<T>(op: &Op, result: io::Result<T>) -> Result<T, Refusal> {
    use io::ErrorKind::*;
    result.map_err(|error| match error.kind() {
        NotFound | AlreadyExists | NotADirectory | IsADirectory | DirectoryNotEmpty => {
            Refusal::Edited(op.at.clone())
        }
        kind => Refusal::Io(io::Error::new(kind, format!("`{}`: {error}", op.at))),
    })
}

fn make_folder(disk: &mut Disk, at: &Location, like: Option<Node>) -> io::Result<()> {
    let place = disk.place(at)?;
    fault::step()?;
    place.folder.create_dir(&place.name)?;
    // Its owner must be able to fill it.
    let like = like.map(|node| Node { mode: node.mode | 0o700, ..node });
    files::resemble(&reopen(&*disk.folder(at)?)?, like)
}

fn remove_folder(disk: &mut Disk, at: &Location) -> io::Result<()> {
    let place = disk.place(at)?;
    fault::step()?;
    match place.folder.remove_dir(&place.name) {
        // Running the call again would not help, since it cannot see what is in the way.
        Err(error)
            if error.kind() == io::ErrorKind::DirectoryNotEmpty && disk.list(at)?.is_empty() =>
        {
            Err(io::Error::other(format!("it holds a leftover `{STAGING_PREFIX}…` file")))
        }
        result => result,
    }
}

fn sync_folders(disk: &mut Disk, record: &Record) -> io::Result<()> {
    let folders: BTreeSet<_> = record.ops().filter_map(|op| op.at.parent()).collect();
    let mut unsynced = Vec::new();
    for at in &folders {
        if let Some(folder) = optional(disk.folder(at))? {
            unsynced.push(reopen(&folder)?);
            files::sync_if_many(&mut unsynced)?;
        }
    }
    files::sync_all(&mut unsynced)
}
