//! The steps that move one file in or out.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{PermissionsExt, fchown};

use std::path::Path;

use cap_std::fs::{MetadataExt, OpenOptions};
use rustix::fs::{AtFlags, CWD, RenameFlags, linkat, renameat_with};
use rustix::io::Errno;

use crate::changes::{Body, NewFile};
use crate::local::disk::{Disk, Place};
use crate::local::fault;
use crate::local::intent::Op;
use crate::{Kind, Node};

/// How many files may wait for their sync, each holding a descriptor.
const MAX_UNSYNCED: usize = 128;
const SYNC_THREADS: usize = 16;

/// Writes the new file of `op` to its slot, and gives it to be synced.
pub(super) fn stage(disk: &mut Disk, op: &Op, file: &NewFile) -> io::Result<File> {
    let [slot, _] = op.slots(disk)?;
    fault::step()?;
    let link = |folder, name: &Path| {
        linkat(folder, name, &*slot.folder, &slot.name, AtFlags::empty()).is_ok()
    };
    let like = file.like(op.before);
    let staged = match &file.body {
        Body::Stored(from) => {
            let from = disk.place(from)?;
            return match from.folder.hard_link(&from.name, &slot.folder, &slot.name) {
                Ok(()) => Ok(slot.open()?.0),
                Err(_) => copy(&from, &slot),
            };
        }
        Body::Memory(bytes) => create(&slot, like, bytes.as_slice())?,
        Body::Kept(kept) => create(&slot, like, kept.open()?.0)?,
        Body::Spilled(path) => {
            let spilled = File::open(path)?;
            resemble(&spilled, like)?;
            // A folder with the set-group bit hands its group only to files that are made in it.
            let inherits = like.is_none() && slot.folder.dir_metadata()?.mode() & 0o2000 != 0;
            if !inherits && link(CWD, path) { spilled } else { create(&slot, like, spilled)? }
        }
    };
    file.modified.map_or(Ok(()), |time| staged.set_modified(time))?;
    Ok(staged)
}

pub(super) fn stage_link(disk: &mut Disk, op: &Op, target: &Path) -> io::Result<()> {
    let [slot, _] = op.slots(disk)?;
    fault::step()?;
    slot.folder.symlink_contents(target, &slot.name)
}

/// Copies a file with its permission bits and its time.
pub(super) fn copy(from: &Place, to: &Place) -> io::Result<File> {
    let (original, node) = from.open()?;
    let copy = create(to, Some(node), original)?;
    copy.set_modified(node.modified_time())?;
    Ok(copy)
}

fn create(at: &Place, like: Option<Node>, mut contents: impl Read) -> io::Result<File> {
    let mut options = OpenOptions::new();
    let mut file = at.folder.open_with(&at.name, options.write(true).create_new(true))?.into_std();
    resemble(&file, like)?;
    fault::step()?;
    io::copy(&mut contents, &mut file)?;
    Ok(file)
}

/// Gives `file` the permission bits of another, and its owner if we may. What a skill wrote never
/// gets to run as someone else, so only a folder keeps its special bits.
pub(super) fn resemble(file: &File, like: Option<Node>) -> io::Result<()> {
    let Some(Node { kind, mode, owner: (user, group), .. }) = like else { return Ok(()) };
    let mode = if kind == Kind::Folder { mode } else { mode & 0o777 };
    let _ = fchown(file, Some(user), Some(group));
    match file.set_permissions(Permissions::from_mode(mode)) {
        // Some filesystems have no permission bits to keep.
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(()),
        result => result,
    }
}

/// Moves the target of `op` to its slot.
pub(super) fn take_away(disk: &mut Disk, op: &Op) -> io::Result<()> {
    let (target, [_, old]) = (disk.place(&op.at)?, op.slots(disk)?);
    check_unedited(op, &target)?;
    rename(&target, &old)?;
    check_unedited(op, &old)
}

/// Moves the staged file of `op` to its target, and whatever was there to its slot.
pub(super) fn put(disk: &mut Disk, op: &Op) -> io::Result<()> {
    let (target, [new, old]) = (disk.place(&op.at)?, op.slots(disk)?);
    if op.displaced().is_none() {
        return rename_to_vacant(&new, &target);
    }
    check_unedited(op, &target)?;
    // An exchange cannot lose an edit made in the instant since the check: whatever is displaced is
    // in our hands afterwards, and is checked again.
    if rename_with(&new, &target, RenameFlags::EXCHANGE)? {
        rename(&new, &old)?;
    } else {
        let linked = target.folder.hard_link(&target.name, &old.folder, &old.name);
        linked.or_else(|_| rename(&target, &old))?;
        rename(&new, &target)?;
    }
    check_unedited(op, &old)
}

fn check_unedited(op: &Op, place: &Place) -> io::Result<()> {
    match (place.stat()?, op.before) {
        (Some(now), Some(before)) if now.is_same_file(&before) => Ok(()),
        _ => Err(io::ErrorKind::AlreadyExists.into()),
    }
}

pub(super) fn rename(from: &Place, to: &Place) -> io::Result<()> {
    fault::step()?;
    from.folder.rename(&from.name, &to.folder, &to.name)
}

/// Renames, unless something is in the way.
pub(super) fn rename_to_vacant(from: &Place, to: &Place) -> io::Result<()> {
    match rename_with(from, to, RenameFlags::NOREPLACE)? {
        true => Ok(()),
        false if to.stat()?.is_none() => rename(from, to),
        false => Err(io::ErrorKind::AlreadyExists.into()),
    }
}

/// Gives `false` on a filesystem that lacks `flags`, as network filesystems do.
fn rename_with(from: &Place, to: &Place, flags: RenameFlags) -> io::Result<bool> {
    fault::step()?;
    match renameat_with(&*from.folder, &from.name, &*to.folder, &to.name, flags) {
        Ok(()) => Ok(true),
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        Err(error) => Err(error.into()),
    }
}

pub(super) fn sync_if_many(files: &mut Vec<File>) -> io::Result<()> {
    if files.len() < MAX_UNSYNCED { Ok(()) } else { sync_all(files) }
}

/// Syncs and closes `files`. Syncs that wait side by side share the filesystem's flushes.
pub(super) fn sync_all(files: &mut Vec<File>) -> io::Result<()> {
    fault::step()?;
    let files = std::mem::take(files);
    // This starts writing them all out, so that the first sync does not wait alone.
    #[cfg(target_os = "linux")]
    for file in &files {
        let _ = rustix::fs::fadvise(file, 0, None, rustix::fs::Advice::DontNeed);
    }
    let sync = |files: &[File]| files.iter().try_for_each(File::sync_all);
    if files.len() <= 4 {
        return sync(&files);
    }
    std::thread::scope(|scope| {
        let shares = files.chunks(files.len().div_ceil(SYNC_THREADS));
        let spawn = |share| std::thread::Builder::new().spawn_scoped(scope, move || sync(share));
        let threads = shares.map(spawn).collect::<io::Result<Vec<_>>>()?;
        threads.into_iter().try_for_each(|thread| thread.join().expect("syncing does not panic"))
    })
}
