//! What a transaction reads through.

use std::collections::BTreeMap;
use std::fs::File;
use std::io;
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};

use crate::Location;

/// The files behind one transaction, as they were at one moment between commits.
///
/// A store checks no grants and follows no links, not even in the middle of a path.
pub trait Store: Send {
    /// The number of the last commit that it includes, once anything has been read.
    fn version(&self) -> Option<u64>;

    /// What is at this place, if anything.
    fn stat(&mut self, at: &Location) -> io::Result<Option<Node>>;

    /// The entries of a folder. One that does not exist has none.
    fn list(&mut self, folder: &Location) -> io::Result<BTreeMap<String, Kind>>;

    /// Opens the regular file that `stat` gave as `known`, and gives its length. That differs if a
    /// person has changed the file since.
    fn open(&mut self, at: &Location, known: &Node) -> io::Result<(File, u64)>;

    /// Where a link leads.
    fn read_link(&mut self, at: &Location) -> io::Result<LinkTarget>;
}

/// Where a link leads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LinkTarget {
    /// A path from the folder that holds the link.
    Relative(String),
    /// A path from the top of the link's mount.
    FromRoot(String),
    /// Somewhere outside the mount.
    Outside,
}

/// The kinds of thing that a folder holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    /// A regular file.
    File,
    /// A folder.
    Folder,
    /// A symbolic link.
    Link,
    /// A pipe, a socket, a device, or something whose name is not Unicode. It is never opened.
    Other,
}

/// One entry of a listing.
pub type Entry = (String, Kind);

/// One version of a stored file or folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Node {
    /// What it is.
    pub kind: Kind,
    /// Its inode number.
    pub inode: u64,
    /// Its length in bytes.
    pub size: u64,
    /// When its contents last changed, in nanoseconds since 1970.
    pub modified: i64,
    /// When anything about it last changed. Unlike `modified`, no program can set this back.
    pub changed: i64,
    /// Its permission bits.
    pub mode: u32,
    /// Its user and group.
    pub owner: (u32, u32),
}

impl Node {
    pub(crate) fn is_folder(&self) -> bool {
        self.kind == Kind::Folder
    }

    /// Whether this is `other`, unedited. Renaming or linking a file moves `changed`, so that does
    /// not count.
    pub(crate) fn is_same_file(&self, other: &Self) -> bool {
        *self == Self { changed: self.changed, ..*other }
    }

    pub(crate) fn modified_time(&self) -> SystemTime {
        let distance = Duration::from_nanos(self.modified.unsigned_abs());
        match self.modified < 0 {
            true => SystemTime::UNIX_EPOCH - distance,
            false => SystemTime::UNIX_EPOCH + distance,
        }
    }
}
