//! The workspace as it was when a transaction first looked, whatever is committed meanwhile.
//!
//! A commit is announced in the history before it touches a file. So each read goes to the disk,
//! then checks the history, and answers from the commit's "before" where one has got in between.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::Arc;

use super::disk::{Disk, Place};
use super::intent::Op;
use super::{Shared, optional};
use crate::{Kind, LinkTarget, Location, Node, Store};

pub(super) struct Snapshot {
    shared: Arc<Shared>,
    disk: Disk,
    /// The last record that it includes. It is fixed by the first read, so a call that reads
    /// nothing pays nothing.
    base: Option<u64>,
    /// The last record taken into `later`.
    seen: u64,
    /// For each path that later commits touch, the first operation to do so.
    later: BTreeMap<Location, Op>,
}

impl Snapshot {
    pub(super) fn new(shared: Arc<Shared>, disk: Disk) -> Self {
        Self { shared, disk, base: None, seen: 0, later: BTreeMap::new() }
    }

    /// Reads from the disk, and then learns of every commit that could have affected the answer.
    fn read<T>(&mut self, read: impl FnOnce(&mut Disk) -> T) -> io::Result<T> {
        let history = &self.shared.history;
        if self.base.is_none() {
            let mut head = history.head()?;
            if head.begun > head.decided {
                self.shared.recover_if_abandoned()?;
                head = history.head()?;
            }
            (self.base, self.seen) = (Some(head.decided), head.decided);
        }
        let answer = read(&mut self.disk);
        for number in self.seen + 1..=history.head()?.begun {
            for op in history.read_even_aborted(number)?.unwrap_or_default().ops() {
                self.later.entry(op.at.clone()).or_insert_with(|| op.clone());
            }
            self.seen = number;
        }
        Ok(answer)
    }

    /// Reads the file or link that was at a path, wherever a later commit has put it.
    fn read_file<T>(&mut self, at: &Location, read: fn(&Place) -> io::Result<T>) -> io::Result<T> {
        let current = self.read(|disk| read(&disk.place(at)?))?;
        let Some(op) = self.later.get(at) else { return current };
        let wanted = op.displaced().ok_or(io::ErrorKind::NotFound)?;
        let holds_it = |place: &Place| {
            matches!(place.stat(), Ok(Some(node)) if node.inode == wanted.inode
                && node.modified == wanted.modified)
        };
        // It moves through these places in this order. Only a rollback takes it back to the first.
        let target = optional(self.disk.place(at))?;
        let slots = optional(op.slots(&mut self.disk))?;
        for place in target.iter().chain(slots.iter().flatten()) {
            if holds_it(place)
                && let Ok(answer) = read(place)
                && holds_it(place)
            {
                return Ok(answer);
            }
        }
        optional(read(&self.shared.history.kept(op)))?
            .map_or_else(|| read(&self.disk.place(at)?), Ok)
    }
}

impl Store for Snapshot {
    fn version(&self) -> Option<u64> {
        self.base
    }

    fn stat(&mut self, at: &Location) -> io::Result<Option<Node>> {
        let current = self.read(|disk| disk.stat(at))?;
        self.later.get(at).map_or(current, |op| Ok(op.before))
    }

    fn list(&mut self, folder: &Location) -> io::Result<BTreeMap<String, Kind>> {
        let mut entries = self.read(|disk| disk.list(folder))??;
        for (name, op) in folder.children_in(&self.later) {
            match op.before {
                Some(node) => entries.insert(name.into(), node.kind),
                None => entries.remove(name),
            };
        }
        Ok(entries)
    }

    fn open(&mut self, at: &Location) -> io::Result<File> {
        self.read_file(at, Place::open)
    }

    fn read_link(&mut self, at: &Location) -> io::Result<LinkTarget> {
        let target = self.read_file(at, Place::read_link)?;
        Ok(self.disk.link_target(&at.mount, &target))
    }
}
