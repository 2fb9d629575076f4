//! The workspace as it was when a transaction first looked, whatever is committed meanwhile.
//!
//! A commit is announced in the history before it touches a file. So each read goes to the disk,
//! then checks the history, and answers from the commit's "before" where one has got in between.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::sync::Arc;

use super::disk::{Disk, Place};
use super::timeline::{Stop, Timeline};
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
    later: Timeline,
}

impl Snapshot {
    pub(super) fn new(shared: Arc<Shared>, disk: Disk) -> Self {
        Self { shared, disk, base: None, seen: 0, later: Timeline::default() }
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
            let record = history.read_even_void(number)?.unwrap_or_default();
            record.intents.into_iter().for_each(|intent| self.later.push(number, intent));
            self.seen = number;
        }
        Ok(answer)
    }

    /// Reads the file or link that was at a path, wherever a later commit has put it.
    fn read_file<T>(&mut self, at: &Location, read: fn(&Place) -> io::Result<T>) -> io::Result<T> {
        let current = self.read(|disk| read(&disk.place(at)?))?;
        let Some(op) = self.later.first(at) else { return current };
        let wanted = op.displaced().ok_or(io::ErrorKind::NotFound)?;
        let holds_it = |place: &Place| {
            matches!(place.stat(), Ok(Some(node)) if (node.size, node.modified) == (wanted.size, wanted.modified)
                && node.inode == wanted.inode)
        };
        loop {
            // The file only ever moves on along its trail, unless its commit is rolled back.
            for stop in self.later.trail(at, 0, &mut self.disk, &self.shared.history)? {
                let found = match stop {
                    Stop::Kept(place) => optional(read(&place))?,
                    Stop::Shelved(place) => read_if(&place, holds_it, read),
                    Stop::At(at) => optional(self.disk.place(&at))?
                        .and_then(|place| read_if(&place, holds_it, read)),
                };
                if let Some(found) = found {
                    return Ok(found);
                }
            }
            let seen = self.seen;
            let current = self.read(|disk| read(&disk.place(at)?))?;
            if self.seen == seen {
                return current;
            }
        }
    }
}

/// Reads a place if it holds the right file both before and after.
fn read_if<T>(
    place: &Place,
    holds_it: impl Fn(&Place) -> bool,
    read: fn(&Place) -> io::Result<T>,
) -> Option<T> {
    holds_it(place).then(|| read(place).ok()).flatten().filter(|_| holds_it(place))
}

impl Store for Snapshot {
    fn version(&self) -> Option<u64> {
        self.base
    }

    fn stat(&mut self, at: &Location) -> io::Result<Option<Node>> {
        let current = self.read(|disk| disk.stat(at))?;
        self.later.first(at).map_or(current, |op| Ok(op.before))
    }

    fn list(&mut self, folder: &Location) -> io::Result<BTreeMap<String, Kind>> {
        let mut entries = self.read(|disk| disk.list(folder))??;
        for (name, ops) in folder.children_in(&self.later.paths) {
            match ops[0].1.before {
                Some(node) => entries.insert(name.into(), node.kind),
                None => entries.remove(name),
            };
        }
        Ok(entries)
    }

    fn open(&mut self, at: &Location, known: &Node) -> io::Result<(File, u64)> {
        let (file, found) = match self.disk.place(at).and_then(|place| place.open()) {
            Ok((file, found)) if found == *known => (file, found),
            _ => self.read_file(at, Place::open)?,
        };
        Ok((file, found.size))
    }

    fn read_link(&mut self, at: &Location) -> io::Result<LinkTarget> {
        let target = self.read_file(at, Place::read_link)?;
        Ok(self.disk.link_target(&at.mount, &target))
    }
}
