//! What a transaction leaves behind: all that it read, and what it would write.

use std::collections::{BTreeMap, HashMap};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use skillcell_core::{Change, ChangeKind, Digest, Id, ReadSet};
use tempfile::TempPath;

use crate::local::Place;
use crate::{Kind, Location, Mount, Node};

/// The result of a transaction, ready to be committed.
#[derive(Debug, Default)]
pub struct ChangeSet {
    pub(crate) reads: Arc<Reads>,
    pub(crate) writes: BTreeMap<Location, Write>,
    /// The commits that this takes back.
    pub(crate) undoes: Vec<Id>,
}

/// Everything that a transaction learned from its store. Every path that it wrote is among them.
#[derive(Clone, Debug, Default)]
pub(crate) struct Reads {
    /// The last commit that it saw.
    pub version: Option<u64>,
    pub nodes: HashMap<Location, Option<Node>>,
    pub listings: HashMap<Location, Digest>,
}

/// What a path is to become.
#[derive(Debug)]
pub(crate) enum Write {
    Remove,
    /// A folder, with the permission bits and owner of the one that it was moved from.
    Folder {
        like: Option<Node>,
    },
    File(NewFile),
    /// Only an undo puts a link back.
    Link(PathBuf),
}

#[derive(Debug)]
pub(crate) struct NewFile {
    pub body: Body,
    /// The stored file that this began as, whose permission bits it keeps.
    pub origin: Option<Node>,
    /// The time that the guest gave it, if it did.
    pub modified: Option<SystemTime>,
}

impl NewFile {
    /// The file whose permission bits and owner it gets, when it takes the place of `before`.
    pub(crate) fn like(&self, before: Option<Node>) -> Option<Node> {
        self.origin.or(before.filter(|node| node.kind == Kind::File))
    }
}

/// Where a file's bytes are.
#[derive(Debug)]
pub(crate) enum Body {
    /// In the store, unedited, at this place.
    Stored(Location),
    Memory(Vec<u8>),
    Spilled(TempPath),
    /// In a file of our own that stays, such as one in the history.
    Kept(Place),
}

impl ChangeSet {
    /// Whether there is nothing to commit.
    pub fn is_empty(&self) -> bool {
        self.writes.is_empty()
    }

    /// What was read, if anything was.
    pub fn reads(&self) -> Option<Arc<dyn ReadSet>> {
        let read_something = !self.reads.nodes.is_empty() || !self.reads.listings.is_empty();
        read_something.then(|| self.reads.clone() as _)
    }

    /// The changes to the workspace, by path. A folder is listed only when it is empty, since the
    /// files in it say the rest.
    pub fn changes(&self) -> Vec<Change> {
        let mut changes = Vec::new();
        for (at, write) in self.writes.iter().filter(|(at, _)| at.mount == Mount::Workspace) {
            let before = self.before(at).map(|node| node.is_folder());
            let after = match write {
                Write::Remove => None,
                Write::Folder { .. } => Some(true),
                Write::File(_) | Write::Link(_) => Some(false),
            };
            let mut report = |is_folder: bool, kind| {
                if !is_folder {
                    changes.push(Change { path: at.to_string(), kind });
                } else if at.children_in(&self.writes).next().is_none() {
                    changes.push(Change { path: format!("{at}/"), kind });
                }
            };
            if before == after {
                report(false, ChangeKind::Modified);
            } else {
                before.inspect(|&is_folder| report(is_folder, ChangeKind::Deleted));
                after.inspect(|&is_folder| report(is_folder, ChangeKind::Created));
            }
        }
        changes
    }

    /// What the transaction found at a path that it wrote.
    pub(crate) fn before(&self, at: &Location) -> Option<Node> {
        self.reads.nodes.get(at).copied().flatten()
    }
}

impl ReadSet for Reads {
    fn paths(&self) -> Vec<String> {
        let files = self.nodes.iter().filter(|(_, node)| node.is_some_and(|n| !n.is_folder()));
        let files = files.map(|(at, _)| at.to_string());
        let mut paths: Vec<_> =
            files.chain(self.listings.keys().map(|at| format!("{at}/"))).collect();
        paths.sort_unstable();
        paths
    }
}

/// Stands for a folder's entries, so that checking a listing again needs no copy of it.
pub(crate) fn listing_digest(entries: &BTreeMap<String, Kind>) -> Digest {
    let mut bytes = Vec::new();
    for (name, kind) in entries {
        bytes.extend(name.as_bytes());
        bytes.extend([b'/', *kind as u8]);
    }
    Digest::of(bytes)
}
