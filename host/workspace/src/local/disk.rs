//! The real files, reached only through directory handles and never through a link.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use cap_fs_ext::{DirExt, FollowSymlinks, OpenOptionsFollowExt, OpenOptionsSyncExt};
use cap_std::fs::{Dir, FileType, Metadata, MetadataExt, OpenOptions};

use super::intent::is_slot;
use super::{open_folder, optional};
use crate::changes::Body;
use crate::{Kind, LinkTarget, Location, Mount, Node};

/// The handles from which every path is opened.
pub(super) struct Roots {
    /// The workspace's real path.
    pub path: PathBuf,
    pub workspace: Arc<Dir>,
    /// Holds one folder for each skill's `/data`.
    pub data: Dir,
}

/// Reads what is on disk now.
pub(super) struct Disk {
    roots: Arc<Roots>,
    skill_folder: Option<Arc<Path>>,
    /// Work comes folder by folder, so keeping the last one open saves most of the walking.
    last: Option<(Location, Arc<Dir>)>,
}

/// A name in an open folder.
#[derive(Clone, Debug)]
pub(crate) struct Place {
    pub folder: Arc<Dir>,
    pub name: String,
}

impl Disk {
    pub(super) fn new(roots: Arc<Roots>, skill_folder: Option<Arc<Path>>) -> Self {
        Self { roots, skill_folder, last: None }
    }

    /// Opens a folder one name at a time, so that a link swapped in on the way is not followed.
    pub(super) fn folder(&mut self, at: &Location) -> io::Result<Arc<Dir>> {
        let (mut folder, known) = match &self.last {
            Some((last, folder)) if last == at => return Ok(folder.clone()),
            Some((last, folder)) if at.is_below(last) => {
                (folder.clone(), last.path.components().count())
            }
            _ => (self.root(&at.mount)?, 0),
        };
        for name in at.path.components().skip(known) {
            folder = folder.open_dir_nofollow(name)?.into();
        }
        self.last = Some((at.clone(), folder.clone()));
        Ok(folder)
    }

    pub(super) fn place(&mut self, at: &Location) -> io::Result<Place> {
        let parent = at.parent().ok_or(io::ErrorKind::InvalidInput)?;
        Ok(Place { folder: self.folder(&parent)?, name: at.name().into() })
    }

    pub(super) fn stat(&mut self, at: &Location) -> io::Result<Option<Node>> {
        optional(self.place(at))?.map_or(Ok(None), |place| place.stat())
    }

    pub(super) fn list(&mut self, at: &Location) -> io::Result<BTreeMap<String, Kind>> {
        let mut entries = BTreeMap::new();
        let Some(folder) = optional(self.folder(at))? else { return Ok(entries) };
        for entry in optional(folder.entries())?.into_iter().flatten() {
            let entry = entry?;
            match entry.file_name().into_string() {
                Ok(name) if is_slot(&name) => None,
                Ok(name) => {
                    let mut kind = entry.file_type()?;
                    if kind == FileType::unknown() {
                        kind = entry.metadata()?.file_type();
                    }
                    entries.insert(name, kind_of(kind))
                }
                Err(name) => entries.insert(name.to_string_lossy().into(), Kind::Other),
            };
        }
        Ok(entries)
    }

    /// Reads the bytes of a new file.
    pub(super) fn read<'a>(&mut self, body: &'a Body) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match body {
            Body::Memory(bytes) => Box::new(bytes.as_slice()),
            Body::Spilled(path) => Box::new(File::open(path)?),
            Body::Stored(at) => Box::new(self.place(at)?.open()?.0),
            Body::Kept(place) => Box::new(place.open()?.0),
        })
    }

    /// Makes sense of the text of a link in `mount`.
    pub(super) fn link_target(&self, mount: &Mount, target: &Path) -> LinkTarget {
        let root = match mount {
            Mount::Workspace => Some(&*self.roots.path),
            Mount::Skill => self.skill_folder.as_deref(),
            Mount::Data(_) | Mount::Tmp => None,
        };
        let inside = root.and_then(|root| target.strip_prefix(root).ok()?.to_str());
        match (target.to_str(), inside) {
            (Some(text), _) if target.is_relative() => LinkTarget::Relative(text.into()),
            (_, Some(text)) => LinkTarget::FromRoot(text.into()),
            _ => LinkTarget::Outside,
        }
    }

    fn root(&self, mount: &Mount) -> io::Result<Arc<Dir>> {
        match (mount, &self.skill_folder) {
            (Mount::Workspace, _) => Ok(self.roots.workspace.clone()),
            (Mount::Data(skill), _) => self.roots.data.open_dir(skill.as_str()).map(Arc::new),
            (Mount::Skill, Some(folder)) => {
                // The path is a real one, so a link on it has been put there since.
                let mut names = folder.iter().skip(1);
                let root = open_folder("/".as_ref())?;
                names.try_fold(root, |above, name| above.open_dir_nofollow(name)).map(Arc::new)
            }
            (Mount::Skill | Mount::Tmp, _) => Err(rustix::io::Errno::NOENT.into()),
        }
    }
}

impl Place {
    pub(super) fn stat(&self) -> io::Result<Option<Node>> {
        Ok(optional(self.folder.symlink_metadata(&self.name))?.as_ref().map(node_of))
    }

    /// Opens a regular file for reading. A pipe swapped in since it was looked at does not block.
    pub(super) fn open(&self) -> io::Result<(File, Node)> {
        let mut options = OpenOptions::new();
        options.read(true).follow(FollowSymlinks::No).nonblock(true);
        let file = self.folder.open_with(&self.name, &options)?;
        match node_of(&file.metadata()?) {
            node if node.kind == Kind::File => Ok((file.into_std(), node)),
            _ => Err(io::ErrorKind::PermissionDenied.into()),
        }
    }

    pub(super) fn read_link(&self) -> io::Result<PathBuf> {
        self.folder.read_link_contents(&self.name)
    }
}

/// A folder as a file that can be synced or locked, which a bare directory handle cannot.
pub(super) fn reopen(folder: &Dir) -> io::Result<File> {
    folder.open(".").map(cap_std::fs::File::into_std)
}

fn node_of(found: &Metadata) -> Node {
    let nanos = |secs: i64, nanos| secs.saturating_mul(1_000_000_000).saturating_add(nanos);
    Node {
        kind: kind_of(found.file_type()),
        inode: found.ino(),
        size: found.len(),
        modified: nanos(found.mtime(), found.mtime_nsec()),
        changed: nanos(found.ctime(), found.ctime_nsec()),
        mode: found.mode() & 0o7777,
        owner: (found.uid(), found.gid()),
    }
}

fn kind_of(kind: FileType) -> Kind {
    match kind {
        _ if kind.is_file() => Kind::File,
        _ if kind.is_dir() => Kind::Folder,
        _ if kind.is_symlink() => Kind::Link,
        _ => Kind::Other,
    }
}
