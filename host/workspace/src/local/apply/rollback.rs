//! Ending a record from whatever state it was left in. Every step can be repeated, and none
//! overwrites what a person has put in a file's place since.

use std::io;

use cap_std::fs::MetadataExt;

use super::{files, make_folder, sync_folders};
use crate::Kind;
use crate::local::disk::{Disk, Place};
use crate::local::history::Head;
use crate::local::intent::{Op, Record};
use crate::local::{Shared, fault, optional};

/// Undoes as much of `record` as was done, in the opposite order.
pub(super) fn take_back(shared: &Shared, record: &Record) -> io::Result<()> {
    let disk = &mut shared.disk();
    for op in record.ops().rev() {
        if op.puts_file() {
            tolerate_edits(withdraw(disk, op))?;
        } else if op.makes_folder() {
            tolerate_edits(unmake_folder(disk, op))?;
        }
    }
    for op in record.ops() {
        match op.before {
            Some(node) if !node.is_folder() => tolerate_edits(restore(disk, op))?,
            Some(node) if disk.stat(&op.at)?.is_none() => {
                tolerate_edits(make_folder(disk, &op.at, Some(node)))?;
            }
            _ => {}
        }
    }
    sync_folders(disk, record)
}

/// Takes our file out of its target, if it got there and is still as we wrote it.
fn withdraw(disk: &mut Disk, op: &Op) -> io::Result<()> {
    let (target, [new, old]) = (disk.place(&op.at)?, op.slots(disk)?);
    let Some(before) = op.displaced() else {
        let arrived = new.stat()?.is_none() && op.after.is_at(&target)?;
        return if arrived { files::rename(&target, &new) } else { Ok(()) };
    };
    // After an exchange, the displaced file is for a moment in the slot of the new one.
    let is_before =
        |place: &Place| place.stat().map(|now| now.map(|now| now.inode == before.inode));
    let exchanged = match is_before(&new)? {
        Some(false) => is_before(&target)? == Some(false) && op.after.is_at(&target)?,
        found => found.is_some(),
    };
    if exchanged {
        files::rename(&new, &old)?;
    }
    if old.stat()?.is_some() && op.after.is_at(&target)? {
        files::rename(&old, &target)?;
    }
    Ok(())
}

/// Puts a displaced file back, if its place is free.
fn restore(disk: &mut Disk, op: &Op) -> io::Result<()> {
    let (target, [_, old]) = (disk.place(&op.at)?, op.slots(disk)?);
    old.stat()?.map_or(Ok(()), |_| files::rename_to_vacant(&old, &target))
}

fn unmake_folder(disk: &mut Disk, op: &Op) -> io::Result<()> {
    let target = disk.place(&op.at)?;
    if op.after.is_at(&target)? { target.folder.remove_dir(&target.name) } else { Ok(()) }
}

/// These errors mean that the step was not needed, or that a person's later edit is in its way.
fn tolerate_edits(result: io::Result<()>) -> io::Result<()> {
    use io::ErrorKind::*;
    match optional(result) {
        Err(error) if !matches!(error.kind(), AlreadyExists | DirectoryNotEmpty) => Err(error),
        _ => Ok(()),
    }
}

/// Clears the shelves of a decided record: displaced files go to the history, and unused new ones
/// are removed.
pub(super) fn settle(shared: &Shared, number: u64, record: &Record) -> io::Result<()> {
    let (disk, landed) = (&mut shared.disk(), shared.history.is_live(number)?);
    for op in record.ops().filter(|op| op.puts_file() || op.displaced().is_some()) {
        let Some([new, old]) = optional(op.slots(disk))? else { continue };
        if new.stat()?.is_some() {
            new.folder.remove_file(&new.name)?;
        }
        let Some(node) = old.stat()? else { continue };
        fault::step()?;
        if landed && op.moved_to.is_some() {
            old.folder.remove_file(&old.name)?;
        } else {
            keep(op, &old, node.kind, &shared.history.kept(op))?;
        }
    }
    shared.history.set_head(Head { begun: number, decided: number, settled: number })
}

fn keep(op: &Op, old: &Place, kind: Kind, kept: &Place) -> io::Result<()> {
    // With another link to it, it could still be edited while it is in the history.
    if old.folder.symlink_metadata(&old.name)?.nlink() == 1 {
        match files::rename(old, kept) {
            Err(error) if error.kind() == io::ErrorKind::CrossesDevices => {}
            result => return result,
        }
    }
    let discard_copy = || optional(kept.folder.remove_file(&kept.name)).map(drop);
    discard_copy()?;
    let copied = match kind {
        Kind::Link => {
            old.read_link().and_then(|target| kept.folder.symlink_contents(target, &kept.name))
        }
        _ => files::copy(old, kept).and_then(|copy| copy.sync_all()),
    };
    let Err(error) = copied else { return old.folder.remove_file(&old.name) };
    // It may be unreadable, or too large. It is safe where it is, and must not hold up later commits.
    tracing::warn!(
        "the earlier `{}` cannot go into the history, and stays as `{}`: {error}",
        op.at,
        old.name
    );
    discard_copy()
}
