//! One call's private view of its mounts, with the operations of a filesystem.

mod file;
mod quota;
mod rename;
mod resolve;
mod view;

use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use skillcell_core::{Capability, Denial};

use self::file::Contents;
pub use self::file::FileHandle;
use self::quota::Meter;
pub use self::quota::Quota;
use self::view::{Item, View};
use crate::{Access, ChangeSet, Entry, FsError, Kind, LinkTarget, Location, Store};

/// A private view of the workspace. It sees its own writes, and nobody else does until
/// [`finish`](Self::finish) has turned them into a change set and that is committed.
///
/// Each operation takes a folder and a path from there, as the `*at` system calls do.
pub struct Transaction {
    view: View,
    access: Arc<Access>,
    meter: Arc<Meter>,
    denied: Vec<Denial>,
}

/// What a guest can learn about a file or folder.
#[derive(Clone, Copy, Debug)]
pub struct Metadata {
    /// What it is.
    pub kind: Kind,
    /// Its length in bytes.
    pub size: u64,
    /// When its contents last changed.
    pub modified: SystemTime,
}

/// How to open a path, as the flags of `open(2)` say it.
#[derive(Clone, Copy, Debug, Default)]
#[expect(missing_docs, reason = "as in open(2)")]
pub struct OpenOptions {
    pub read: bool,
    pub write: bool,
    pub create: bool,
    pub exclusive: bool,
    pub truncate: bool,
    pub folder: bool,
    pub follow: bool,
}

/// Something that was opened.
pub struct Opened {
    /// Its real place.
    pub at: Location,
    /// The handle, unless it is a folder.
    pub file: Option<FileHandle>,
}

impl Transaction {
    /// A view of `store`. It touches nothing until it is used. Large writes wait in `scratch`.
    pub fn new(
        store: Box<dyn Store>,
        access: Arc<Access>,
        quota: Quota,
        scratch: Arc<Path>,
    ) -> Self {
        let meter = Arc::new(Meter::new(quota, scratch));
        Self { view: View::new(store, quota.files), access, meter, denied: Vec::new() }
    }

    /// Ends the transaction, giving what it would change and what it was denied.
    pub fn finish(self) -> (ChangeSet, Vec<Denial>) {
        (self.view.finish(), self.denied)
    }

    /// The real place that a path names, and what is there.
    pub fn stat(
        &mut self,
        base: &Location,
        path: &str,
        follow: bool,
    ) -> Result<(Location, Metadata), FsError> {
        let (at, item) = self.resolve_visible(base, path, follow)?;
        Ok((at, item.metadata()))
    }

    /// The entries of a folder that are granted or lead to something granted, by name.
    pub fn list(&mut self, folder: &Location) -> Result<Vec<Entry>, FsError> {
        if !self.access.reading(folder).below {
            return Err(self.deny(Capability::Read, folder));
        }
        let entries = self.view.list(folder)?.into_iter();
        let visible = |(name, kind): &Entry| {
            folder.join(name).is_ok_and(|at| self.access.reading(&at).covers(*kind))
        };
        Ok(entries.filter(visible).collect())
    }

    /// Where a link leads, if that can be said without a host path.
    pub fn read_link(&mut self, base: &Location, path: &str) -> Result<String, FsError> {
        let (at, item) = self.resolve_visible(base, path, false)?;
        if item.kind() != Kind::Link {
            return Err(FsError::Invalid);
        }
        match self.view.store.read_link(&at)? {
            LinkTarget::Relative(target) => Ok(target),
            LinkTarget::FromRoot(target) => Ok([at.mount.guest_path(), &target].join("/")),
            LinkTarget::Outside => Err(FsError::NotPermitted),
        }
    }

    /// Makes one folder.
    pub fn create_folder(&mut self, base: &Location, path: &str) -> Result<(), FsError> {
        let resolved = self.resolve(base, path.trim_end_matches('/'), false, Capability::Write)?;
        // Making sure that a folder exists takes no more than the right to see it.
        if resolved.kind().is_some_and(|kind| self.access.reading(&resolved.at).covers(kind)) {
            return Err(FsError::Exists);
        }
        self.check_write(&resolved.at, Kind::Folder)?;
        match resolved.found? {
            Some(_) => Err(FsError::Exists),
            None => self.view.set(&resolved.at, Some(Item::NEW_FOLDER)),
        }
    }

    /// Sets the time at which a file counts as modified. A folder's is not kept.
    pub fn set_modified(
        &mut self,
        base: &Location,
        path: &str,
        follow: bool,
        time: SystemTime,
    ) -> Result<(), FsError> {
        match self.open(base, path, OpenOptions { write: true, follow, ..OpenOptions::default() }) {
            Err(FsError::IsAFolder) => Ok(()),
            opened => opened?.file.map_or(Ok(()), |file| file.set_modified(time)),
        }
    }

    /// Opens a file or a folder.
    pub fn open(
        &mut self,
        base: &Location,
        path: &str,
        how: OpenOptions,
    ) -> Result<Opened, FsError> {
        let changing = how.write || how.create || how.truncate;
        let (at, item) = match changing {
            true => self.resolve_for_writing(base, path, how)?,
            false => self.resolve_visible(base, path, how.follow)?,
        };
        let contents = match item {
            _ if item.kind() == Kind::Folder && changing => return Err(FsError::IsAFolder),
            Item::Folder { .. } => return Ok(Opened { at, file: None }),
            Item::Stored(node) if node.is_folder() => return Ok(Opened { at, file: None }),
            _ if how.folder => return Err(FsError::NotAFolder),
            Item::File(contents) => contents,
            Item::Stored(node) => match node.kind {
                Kind::File => self.view.contents(&at, node),
                Kind::Link => return Err(FsError::Loop),
                Kind::Folder | Kind::Other => return Err(FsError::NotPermitted),
            },
        };
        let writable = how.write || how.truncate;
        if writable && contents.is_read_only() {
            return Err(FsError::Denied);
        }
        let file = contents.open(&mut *self.view.store, &self.meter, (how.read, writable))?;
        if changing {
            self.view.set(&at, Some(Item::File(contents)))?;
        }
        if how.truncate {
            file.set_len(0)?;
        }
        Ok(Opened { at, file: Some(file) })
    }

    fn resolve_for_writing(
        &mut self,
        base: &Location,
        path: &str,
        how: OpenOptions,
    ) -> Result<(Location, Item), FsError> {
        let must_be_new = how.create && how.exclusive;
        let resolved = self.resolve(base, path, how.follow && !must_be_new, Capability::Write)?;
        self.check_write(&resolved.at, Kind::File)?;
        let item = match resolved.found? {
            Some(_) if must_be_new => return Err(FsError::Exists),
            Some(item) => item,
            None if !how.create => return Err(FsError::NotFound),
            None if resolved.must_be_folder => return Err(FsError::IsAFolder),
            None => Item::File(Contents::empty()),
        };
        Ok((resolved.at, item))
    }
}
