//! What a commit is about to do, in enough detail to take it back.

use std::collections::HashMap;
use std::io;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillcell_core::{Digest, Id, StepKey};

use super::disk::{Disk, Place};
use crate::access::STAGING_PREFIX;
use crate::changes::{Body, NewFile, Write};
use crate::{ChangeSet, Kind, Location, Node};

/// Commits that land together and share their syncs. No two touch the same path.
#[derive(Debug, Default, Serialize, Deserialize)]
pub(super) struct Record {
    pub intents: Vec<Intent>,
}

/// One call's commit.
#[derive(Debug, Serialize, Deserialize)]
pub(super) struct Intent {
    pub id: Id,
    pub run: Id,
    pub step: StepKey,
    /// The commits that this one takes back.
    pub undoes: Vec<Id>,
    /// Sorted by path, so a folder comes before what it holds.
    pub ops: Vec<Op>,
}

/// The change to one path.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Op {
    pub at: Location,
    pub before: Option<Node>,
    pub after: After,
    /// The permission bits that a new file is given, unless it gets the usual ones.
    pub mode: Option<u32>,
    /// The nearest folder above that exists both before and after. Files wait there on their way in
    /// and out, which puts them on the target's own filesystem.
    pub shelf: Location,
    /// Where the displaced file goes on living, unedited. The history then needs no copy of it.
    pub moved_to: Option<Location>,
    /// Unique to this operation. It names those files, and the displaced one in the history.
    pub tag: String,
}

/// What a path becomes.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum After {
    Nothing,
    Folder {
        like: Option<Node>,
    },
    /// A file with these contents.
    Written(Digest),
    /// This file, from another path. It may be huge, so it is not read.
    Moved(Node),
    /// A link whose text has this digest.
    Link(Digest),
}

impl Record {
    pub(super) fn ops(&self) -> impl DoubleEndedIterator<Item = &Op> {
        self.intents.iter().flat_map(|intent| &intent.ops)
    }
}

/// The operations that `changes` comes to.
pub(super) fn plan(changes: &ChangeSet, disk: &mut Disk) -> io::Result<Vec<Op>> {
    let token = Id::generate();
    let moves = changes.writes.iter().filter_map(|(to, write)| match write {
        Write::File(NewFile { body: Body::Stored(from), .. }) if from.mount == to.mount => {
            Some((from, to))
        }
        _ => None,
    });
    let moves: HashMap<_, _> = moves.collect();
    let plan_one = |(index, (at, write)): (usize, (&Location, &Write))| {
        let after = match write {
            Write::Remove => After::Nothing,
            Write::Folder { like } => After::Folder { like: *like },
            Write::File(file) => match &file.body {
                Body::Stored(_) => After::Moved(file.origin.ok_or(io::ErrorKind::InvalidData)?),
                body => After::Written(Digest::of_reader(disk.read(body)?)?),
            },
            Write::Link(target) => After::Link(digest_of_link(target)),
        };
        let mut folders = std::iter::successors(at.parent(), Location::parent);
        let shelf = folders.find(|folder| !changes.writes.contains_key(folder));
        let shelf = shelf.ok_or(io::ErrorKind::InvalidData)?;
        let tag = format!("{token}-{index}");
        let moved_to = moves.get(at).map(|&to| to.clone());
        let before = changes.before(at);
        let like = if let Write::File(file) = write { file.like(before) } else { None };
        let mode = like.map(|node| node.mode & 0o777);
        Ok(Op { at: at.clone(), before, after, mode, shelf, moved_to, tag })
    };
    changes.writes.iter().enumerate().map(plan_one).collect()
}

impl Op {
    /// The file or link that goes away or is replaced.
    pub(super) fn displaced(&self) -> Option<Node> {
        self.before.filter(|node| !node.is_folder())
    }

    pub(super) fn removes_folder(&self) -> bool {
        self.before.is_some_and(|node| node.is_folder())
    }

    pub(super) fn makes_folder(&self) -> bool {
        matches!(self.after, After::Folder { .. })
    }

    pub(super) fn puts_file(&self) -> bool {
        matches!(self.after, After::Written(_) | After::Moved(_) | After::Link(_))
    }

    /// Whether a listing of the folder above would show it.
    pub(super) fn changes_listing(&self) -> bool {
        let is_file = matches!(self.after, After::Written(_) | After::Moved(_));
        !(is_file && self.before.is_some_and(|node| node.kind == Kind::File))
    }

    /// Where the new file waits, and where the displaced one does.
    pub(super) fn slots(&self, disk: &mut Disk) -> io::Result<[Place; 2]> {
        let folder = disk.folder(&self.shelf)?;
        let name = |side| format!("{STAGING_PREFIX}{}.{side}", self.tag);
        Ok(["new", "old"].map(|side| Place { folder: folder.clone(), name: name(side) }))
    }
}

/// Whether `name` is that of a slot.
pub(super) fn is_slot(name: &str) -> bool {
    name.starts_with(STAGING_PREFIX) && (name.ends_with(".new") || name.ends_with(".old"))
}

impl After {
    /// Whether `place` holds exactly this.
    pub(super) fn is_at(&self, place: &Place) -> io::Result<bool> {
        Ok(match (self, place.stat()?) {
            (Self::Nothing, found) => found.is_none(),
            (Self::Folder { .. }, Some(node)) => node.is_folder(),
            (Self::Written(digest), Some(node)) if node.kind == Kind::File => {
                Digest::of_reader(place.open()?.0)? == *digest
            }
            (Self::Moved(moved), Some(node)) => {
                (node.kind, node.size, node.modified) == (moved.kind, moved.size, moved.modified)
            }
            (Self::Link(digest), Some(node)) if node.kind == Kind::Link => {
                digest_of_link(&place.read_link()?) == *digest
            }
            _ => false,
        })
    }
}

fn digest_of_link(target: &Path) -> Digest {
    Digest::of(target.as_os_str().as_encoded_bytes())
}
