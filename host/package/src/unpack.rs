//! Writing a stranger's files into a folder of ours.
//!
//! No link is ever made, so a name that passes [`checked`] cannot lead out of the folder.

use std::collections::{BTreeSet, HashSet};
use std::fs::{self, File};
use std::io::{self, Read, Seek};
use std::path::{Path, PathBuf};

use zip::ZipArchive;

use crate::{FetchError, Tree};

pub(crate) const MAX_BYTES: u64 = Tree::MAX_BYTES;
pub(crate) const MAX_FILES: usize = Tree::MAX_ENTRIES;
pub(crate) const TOO_MANY_BYTES: FetchError = FetchError::TooLarge("256 MiB");
pub(crate) const TOO_MANY_FILES: FetchError = FetchError::TooLarge("20,000 files and folders");
const MAX_PATH: usize = 1024;

const FILE_TYPE: u32 = 0o170_000;
pub(crate) const LINK: u32 = 0o120_000;

/// Fills one folder, within one budget.
pub(crate) struct Unpacker {
    root: PathBuf,
    bytes: u64,
    entries: usize,
    files: BTreeSet<String>,
    folders: HashSet<PathBuf>,
    /// Each one's path and target.
    links: Vec<(String, String)>,
}

impl Unpacker {
    pub(crate) fn new(root: &Path) -> Self {
        let (bytes, entries, files, folders, links) = Default::default();
        Self { root: root.into(), bytes, entries, files, folders, links }
    }

    /// Takes one file or link, as its Unix `mode` says.
    pub(crate) fn add(&mut self, path: &str, mode: u32, body: impl Read) -> Result<(), FetchError> {
        let Some(path) = checked(path)? else { return Ok(()) };
        // With that, git takes a folder for a repository, and runs what its `config` says.
        if Path::new(&path).file_name().is_some_and(|name| name.eq_ignore_ascii_case("HEAD")) {
            return Err(FetchError::refused(format!("{path:?} could make a git repository of it")));
        }
        self.entries += 1;
        let folders = Path::new(&path).ancestors().skip(1);
        self.folders.extend(folders.map(Path::to_owned));
        // The root is among the folders.
        if self.entries + self.folders.len() > MAX_FILES + 1 {
            return Err(TOO_MANY_FILES);
        } else if mode & FILE_TYPE == LINK {
            self.links.push((path, io::read_to_string(body.take(MAX_PATH as u64))?));
            return Ok(());
        }
        let (target, room) = (self.root.join(&path), MAX_BYTES - self.bytes);
        let write = || {
            fs::create_dir_all(target.parent().expect("it is below the root"))?;
            io::copy(&mut body.take(room + 1), &mut File::create(&target)?)
        };
        self.bytes += write().map_err(|error| FetchError::refused(format!("{path:?}: {error}")))?;
        self.files.insert(path);
        if self.bytes > MAX_BYTES { Err(TOO_MANY_BYTES) } else { Ok(()) }
    }

    /// Takes each file of `archive` to which `place` gives a path.
    pub(crate) fn add_archive(
        &mut self,
        archive: &mut Archive<impl Read + Seek>,
        place: impl Fn(&str) -> Option<String>,
    ) -> Result<(), FetchError> {
        for (index, path) in &archive.files {
            if let Some(path) = place(path) {
                let file = archive.zip.by_index(*index)?;
                self.add(&path, file.unix_mode().unwrap_or_default(), file)?;
            }
        }
        Ok(())
    }

    /// Makes each link a copy of the files that it leads to, and gives those that lead to none here.
    pub(crate) fn finish(mut self) -> Result<Vec<String>, FetchError> {
        let (files, mut left_out) = (self.files.clone(), Vec::new());
        for (link, target) in std::mem::take(&mut self.links) {
            let target = resolved(&link, &target).unwrap_or_default();
            let folder = format!("{target}/");
            let below = files.range(folder.clone()..).take_while(|file| file.starts_with(&folder));
            let mut copies = files.get(&target).into_iter().chain(below).peekable();
            left_out.extend(copies.peek().is_none().then(|| link.clone()));
            for file in copies {
                let copy = format!("{link}{}", &file[target.len()..]);
                if !self.files.contains(&copy) {
                    self.add(&copy, 0, File::open(self.root.join(file))?)?;
                }
            }
        }
        Ok(left_out)
    }
}

/// A zip archive whose names are all safe.
pub(crate) struct Archive<R> {
    zip: ZipArchive<R>,
    files: Vec<(usize, String)>,
}

impl<R: Read + Seek> Archive<R> {
    pub(crate) fn open(reader: R) -> Result<Self, FetchError> {
        let (zip, mut files) = (ZipArchive::new(reader)?, Vec::new());
        for (index, name) in zip.file_names_raw().enumerate() {
            // Many programs write UTF-8 without saying so, and some on Windows write backslashes.
            let name = match str::from_utf8(name) {
                Ok(name) => name.into(),
                Err(_) => zip.name_for_index(index).expect("it is being listed")?,
            };
            let name = name.replace('\\', "/");
            files
                .extend(checked(&name)?.filter(|_| !name.ends_with('/')).map(|path| (index, path)));
        }
        Ok(Self { zip, files })
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.files.iter().map(|(_, path)| path.as_str())
    }
}

/// `path` in its plain form, unless it is litter. A skill's `.gitattributes` counts as that, since it
/// would have git change the files, or run filters on them, in the project that they are added to.
pub(crate) fn checked(path: &str) -> Result<Option<String>, FetchError> {
    let names: Vec<_> = path.split('/').filter(|name| !matches!(*name, "" | ".")).collect();
    if path.starts_with('/') || path.len() > MAX_PATH || names.contains(&"..") {
        return Err(FetchError::Escapes(path.into()));
    }
    let is_litter = |name: &&str| {
        let litter = [".git", ".gitattributes", ".DS_Store", "__MACOSX"];
        name.starts_with("._") || litter.iter().any(|own| own.eq_ignore_ascii_case(name))
    };
    Ok((!names.is_empty() && !names.iter().any(is_litter)).then(|| names.join("/")))
}

/// Where the link at `link` leads, if that is within the root.
fn resolved(link: &str, target: &str) -> Option<String> {
    let mut names: Vec<_> = link.split('/').collect();
    names.pop();
    for name in target.split('/') {
        match name {
            "" | "." => {}
            ".." => _ = names.pop()?,
            name => names.push(name),
        }
    }
    (!target.starts_with('/')).then(|| names.join("/"))
}
