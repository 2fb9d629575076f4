//! Listing folders, one or a whole tree, with no call on the host beyond the listings.

use std::{fs, io};

use skillcell_sdk::{Context, Result, data};

use crate::WorkspacePath;

/// Something in a folder.
pub struct Entry {
    /// Where it is.
    pub path: WorkspacePath,
    /// What it is.
    pub kind: Kind,
}

/// What an entry is. A link is not followed to find out.
#[data]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    File,
    Folder,
    Link,
    Other,
}

impl From<fs::FileType> for Kind {
    fn from(file_type: fs::FileType) -> Self {
        match file_type {
            _ if file_type.is_file() => Self::File,
            _ if file_type.is_dir() => Self::Folder,
            _ if file_type.is_symlink() => Self::Link,
            _ => Self::Other,
        }
    }
}

impl Entry {
    /// A folder sorts as the paths inside it do, so that a depth-first walk comes out sorted.
    fn sort_key(&self) -> impl Iterator<Item = u8> {
        self.path.name().bytes().chain((self.kind == Kind::Folder).then_some(b'/'))
    }
}

/// A folder's entries, sorted.
pub fn list(folder: &WorkspacePath) -> Result<Vec<Entry>> {
    let read = |entry: io::Result<fs::DirEntry>| -> io::Result<Entry> {
        let entry = entry?;
        let path = folder.child(&entry.file_name().to_string_lossy());
        Ok(Entry { path, kind: entry.file_type()?.into() })
    };
    let mut entries: Vec<_> =
        fs::read_dir(folder).and_then(|entries| entries.map(read).collect()).context(folder)?;
    entries.sort_unstable_by(|a, b| a.sort_key().cmp(b.sort_key()));
    Ok(entries)
}

/// Everything but the folders below a folder, sorted by path. Links are not followed.
///
/// It holds only the listings on the way to the current entry. A folder that cannot be listed
/// gives an error, and the walk goes on.
pub struct Walk<P> {
    pending: Vec<Entry>,
    prune: P,
}

impl<P: FnMut(&WorkspacePath, &mut Vec<Entry>)> Walk<P> {
    /// Starts at `folder`. `prune` sees each folder's listing, and removes what is not wanted.
    pub fn new(folder: &WorkspacePath, prune: P) -> Result<Self> {
        let mut walk = Self { pending: Vec::new(), prune };
        walk.enter(folder)?;
        Ok(walk)
    }

    fn enter(&mut self, folder: &WorkspacePath) -> Result<()> {
        let mut entries = list(folder)?;
        (self.prune)(folder, &mut entries);
        self.pending.extend(entries.into_iter().rev());
        Ok(())
    }
}

impl<P: FnMut(&WorkspacePath, &mut Vec<Entry>)> Iterator for Walk<P> {
    type Item = Result<Entry>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let entry = self.pending.pop()?;
            if entry.kind != Kind::Folder {
                return Some(Ok(entry));
            }
            if let Err(failure) = self.enter(&entry.path) {
                return Some(Err(failure));
            }
        }
    }
}
