//! A transaction's own changes, laid over its store. It remembers all that it learns from the store.
//!
//! Nothing here checks a grant or follows a link.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::time::SystemTime;

use super::Metadata;
use super::file::Contents;
use crate::changes::{Body, Reads, Write, listing_digest};
use crate::{ChangeSet, FsError, Kind, Location, Mount, Node, Store};

/// Bounds the memory that remembers what was read: about 300,000 paths of ordinary length.
const MAX_READ_SET_BYTES: usize = 64 << 20;
const BYTES_PER_READ: usize = 160;

/// What a path holds.
#[derive(Clone)]
pub(super) enum Item {
    /// Whatever the store has there, untouched.
    Stored(Node),
    /// A file that this transaction has opened for writing, made or moved.
    File(Contents),
    /// The top of a mount, or a folder that this transaction has made or moved.
    Folder { like: Option<Node> },
}

impl Item {
    pub(super) const NEW_FOLDER: Self = Self::Folder { like: None };

    pub(super) fn kind(&self) -> Kind {
        match self {
            Self::Stored(node) => node.kind,
            Self::File(_) => Kind::File,
            Self::Folder { .. } => Kind::Folder,
        }
    }

    pub(super) fn metadata(&self) -> Metadata {
        let (size, modified) = match self {
            Self::Stored(node) => (node.size, node.modified_time()),
            Self::File(contents) => return contents.metadata(),
            Self::Folder { .. } => (0, SystemTime::now()),
        };
        Metadata { kind: self.kind(), size, modified }
    }
}

pub(super) struct View {
    pub store: Box<dyn Store>,
    /// `None` marks what was removed. A folder is removed only once all that it held is.
    changed: BTreeMap<Location, Option<Item>>,
    max_changed: u64,
    /// Stored files that are open for reading, so that a later writer shares their contents.
    reading: Vec<(Location, Contents)>,
    reads: Reads,
    read_set_bytes: usize,
}

impl View {
    pub(super) fn new(store: Box<dyn Store>, max_changed: u64) -> Self {
        let (changed, reading, reads) = Default::default();
        Self { store, changed, max_changed, reading, reads, read_set_bytes: 0 }
    }

    pub(super) fn get(&mut self, at: &Location) -> Result<Option<Item>, FsError> {
        match self.changed.get(at) {
            Some(item) => Ok(item.clone()),
            None if at.path.is_root() => Ok(Some(Item::NEW_FOLDER)),
            None => Ok(self.stored(at)?.map(Item::Stored)),
        }
    }

    /// Puts `item` at a path, or removes what is there.
    pub(super) fn set(&mut self, at: &Location, item: Option<Item>) -> Result<(), FsError> {
        if self.stored(at)?.is_none() && item.is_none() {
            self.changed.remove(at);
        } else {
            self.changed.insert(at.clone(), item);
        }
        self.check_room_for(0)
    }

    pub(super) fn check_room_for(&self, more: usize) -> Result<(), FsError> {
        if (self.changed.len() + more) as u64 > self.max_changed {
            let limit = self.max_changed;
            let message = format!("changed more than {limit} files; raise `write_files`");
            return Err(FsError::OverQuota(message));
        }
        Ok(())
    }

    pub(super) fn list(&mut self, folder: &Location) -> Result<BTreeMap<String, Kind>, FsError> {
        let mut entries = BTreeMap::new();
        if folder.mount != Mount::Tmp {
            entries = self.store.list(folder)?;
            if !self.reads.listings.contains_key(folder) {
                self.remember(folder)?;
                self.reads.listings.insert(folder.clone(), listing_digest(&entries));
            }
        }
        for (name, item) in folder.children_in(&self.changed) {
            match item {
                Some(item) => entries.insert(name.into(), item.kind()),
                None => entries.remove(name),
            };
        }
        Ok(entries)
    }

    /// The contents of the stored file at a path, shared with whoever has it open.
    pub(super) fn contents(&mut self, at: &Location, node: Node) -> Contents {
        self.reading.retain(|(_, contents)| contents.is_open());
        if let Some((_, contents)) = self.reading.iter().find(|(open, _)| open == at) {
            return contents.clone();
        }
        let contents = Contents::stored(at.clone(), node);
        self.reading.push((at.clone(), contents.clone()));
        contents
    }

    /// What the store has at a path. The first answer stands for the whole transaction.
    pub(super) fn stored(&mut self, at: &Location) -> Result<Option<Node>, FsError> {
        if at.mount == Mount::Tmp {
            return Ok(None);
        }
        if let Some(known) = self.reads.nodes.get(at) {
            return Ok(*known);
        }
        self.remember(at)?;
        let node = self.store.stat(at)?;
        self.reads.nodes.insert(at.clone(), node);
        Ok(node)
    }

    fn remember(&mut self, at: &Location) -> Result<(), FsError> {
        self.read_set_bytes += BYTES_PER_READ + at.path.as_str().len();
        if self.read_set_bytes > MAX_READ_SET_BYTES {
            let count = self.reads.nodes.len();
            let message = format!("looked at more than {count} paths; give it a smaller folder");
            return Err(FsError::OverQuota(message));
        }
        Ok(())
    }

    /// The net effect: whatever ended as it began is left out.
    pub(super) fn finish(self) -> ChangeSet {
        let reads = Reads { version: self.store.version(), ..self.reads };
        let mut changes = ChangeSet { reads: Arc::new(reads), ..ChangeSet::default() };
        for (at, item) in self.changed.into_iter().filter(|(at, _)| at.mount.is_shared()) {
            let was_folder = changes.before(&at).is_some_and(|node| node.is_folder());
            let write = match item {
                None => Write::Remove,
                Some(Item::Folder { like }) if !was_folder => Write::Folder { like },
                Some(Item::File(contents)) => match contents.take() {
                    file if matches!(&file.body, Body::Stored(from) if *from == at) => continue,
                    file => Write::File(file),
                },
                Some(Item::Folder { .. } | Item::Stored(_)) => continue,
            };
            changes.writes.insert(at, write);
        }
        changes
    }
}
