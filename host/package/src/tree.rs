//! The files that make up a skill's folder.

use std::collections::BTreeMap;
use std::fmt::Write as _;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use skillcell_core::{Digest, Stamp};
use walkdir::{DirEntry, WalkDir};

use crate::wheels;

/// What tools leave in a folder, by name and by a file that marks it.
const LITTER: [&str; 8] = [
    ".git",
    ".skillcell",
    ".DS_Store",
    "__pycache__",
    "node_modules",
    ".mypy_cache",
    ".ruff_cache",
    ".pytest_cache",
];
const MARKS_OF_LITTER: [&str; 2] = ["CACHEDIR.TAG", "pyvenv.cfg"];

/// A skill's regular files, as they were at one moment.
///
/// Links are passed over, since a skill reads its own files with no grant. The exception is a link
/// to its component, which is of no use to it unless it loads.
pub struct Tree {
    root: PathBuf,
    files: BTreeMap<String, Stamp>,
    folders: Vec<PathBuf>,
    links: Vec<String>,
}

impl Tree {
    /// The most that a skill's files may come to.
    pub const MAX_BYTES: u64 = 256 << 20;
    /// The most files and folders that it may have.
    pub const MAX_ENTRIES: usize = 20_000;

    /// Lists the files, and reads none.
    pub fn read(folder: &Path) -> io::Result<Self> {
        let (folders, links) = (Vec::new(), Vec::new());
        let mut tree = Self { root: folder.into(), files: BTreeMap::new(), folders, links };
        let entries = WalkDir::new(folder).min_depth(1).into_iter();
        for (count, entry) in entries.filter_entry(|entry| !is_litter(entry)).enumerate() {
            if count == Self::MAX_ENTRIES {
                let most = Self::MAX_ENTRIES;
                return Err(io::Error::other(format!("it has over {most} files and folders")));
            }
            let entry = entry?;
            let path = entry.path().strip_prefix(folder).expect("it is below the folder");
            // WASI has no way to name any other.
            let Some(path) = path.to_str() else { continue };
            if entry.file_type().is_dir() {
                tree.folders.push(entry.path().into());
            } else if entry.file_type().is_file() {
                tree.files.insert(path.into(), entry.path().symlink_metadata()?.into());
            } else if entry.path_is_symlink() {
                tree.links.push(path.into());
            }
        }
        let linked = Vec::from_iter(tree.links.iter().filter(|path| is_component(path)));
        if let ([link], 0) = (&linked[..], tree.components().count()) {
            let target = folder.join(link).metadata()?;
            tree.files.extend(target.is_file().then(|| (link.to_string(), target.into())));
        }
        if tree.bytes() > Self::MAX_BYTES {
            return Err(io::Error::other(format!("it is over {} MiB", Self::MAX_BYTES >> 20)));
        }
        Ok(tree)
    }

    /// The files' paths within the folder, in order.
    pub fn paths(&self) -> impl Iterator<Item = &str> + Clone {
        self.files.keys().map(String::as_str)
    }

    /// Its files but for the wheels that were installed in it.
    pub fn own_paths(&self) -> impl Iterator<Item = &str> {
        self.paths().filter(|path| !wheels::holds(path))
    }

    /// What its files come to.
    pub fn bytes(&self) -> u64 {
        self.files.values().map(Stamp::size).fold(0, u64::saturating_add)
    }

    /// The folders below the skill's own.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// The paths of the links to files that were passed over.
    pub fn links(&self) -> impl Iterator<Item = &str> {
        self.links.iter().map(String::as_str).filter(|path| self.root.join(path).is_file())
    }

    /// The `.wasm` files at its top.
    pub fn components(&self) -> impl Iterator<Item = &str> {
        self.paths().filter(|path| is_component(path))
    }

    /// Its `SKILL.md`, in whatever case that is written.
    pub fn card(&self) -> Option<&str> {
        self.paths().find(|path| path.eq_ignore_ascii_case(crate::Card::FILE_NAME))
    }

    /// Differs after any change to the files, and from one copy of them to another.
    pub fn fingerprint(&self) -> Digest {
        Digest::of(serde_json::to_vec(&self.files).expect("every key is a string"))
    }

    /// Waits until any further change would show in a new fingerprint.
    pub async fn settle(&self) {
        futures::future::join_all(self.files.values().map(Stamp::settle)).await;
    }

    /// The digest of the files' names and contents: that of a list with `DIGEST  PATH\0` for each,
    /// as `sha256sum --zero` writes it, in the order of the paths' bytes.
    pub fn digest(&self) -> io::Result<Digest> {
        self.digest_visiting(|_, _| Ok(()))
    }

    /// Copies the files into `folder`, durably, and gives the digest of the copy.
    pub fn copy_to(&self, folder: &Path) -> io::Result<Digest> {
        fs::create_dir_all(folder)?;
        let digest = self.digest_visiting(|path, bytes| {
            let copy = folder.join(path);
            fs::create_dir_all(copy.parent().expect("it is below the folder"))?;
            fs::write(copy, bytes)
        })?;
        // Once all are written, the first sync does most of the work of the rest.
        for entry in WalkDir::new(folder) {
            File::open(entry?.path())?.sync_all()?;
        }
        Ok(digest)
    }

    /// The contents of one of the files, unless it has changed since it was listed.
    pub fn contents(&self, path: &str) -> io::Result<Vec<u8>> {
        let stamp = self.files.get(path).ok_or(io::ErrorKind::NotFound)?;
        let with_name = |error: io::Error| io::Error::new(error.kind(), format!("{path}: {error}"));
        let (file, mut bytes) = (File::open(self.root.join(path)).map_err(with_name)?, Vec::new());
        (&file).take(stamp.size()).read_to_end(&mut bytes).map_err(with_name)?;
        match Stamp::from(file.metadata()?) == *stamp {
            true => Ok(bytes),
            false => Err(io::Error::other(format!("{path} changed while it was being read"))),
        }
    }

    fn digest_visiting(&self, visit: impl Fn(&str, &[u8]) -> io::Result<()>) -> io::Result<Digest> {
        let mut list = String::new();
        for path in self.paths() {
            let bytes = self.contents(path)?;
            visit(path, &bytes)?;
            write!(list, "{}  {path}\0", Digest::of(bytes)).expect("a string can grow");
        }
        Ok(Digest::of(list))
    }
}

/// Whether `path` is named as WebAssembly is, in whatever case.
pub fn is_wasm(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm"))
}

fn is_litter(entry: &DirEntry) -> bool {
    let is_marked = || MARKS_OF_LITTER.iter().any(|mark| entry.path().join(mark).exists());
    LITTER.iter().any(|name| entry.file_name() == *name)
        || (entry.file_type().is_dir() && is_marked())
}

fn is_component(path: &str) -> bool {
    !path.starts_with('.') && !path.contains('/') && is_wasm(path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
        let folder = tempfile::tempdir().unwrap();
        for (path, text) in files {
            fs::create_dir_all(folder.path().join(path).parent().unwrap()).unwrap();
            fs::write(folder.path().join(path), text).unwrap();
        }
        folder
    }

    fn digest(files: &[(&str, &str)]) -> Digest {
        Tree::read(folder(files).path()).unwrap().digest().unwrap()
    }

    #[test]
    fn the_digest_covers_names_and_contents_and_no_litter() {
        let plain = digest(&[("a/b.py", "x")]);
        assert_eq!(plain, Digest::of(format!("{}  a/b.py\0", Digest::of("x"))));
        assert_ne!(plain, digest(&[("a/b.py", "x"), (".wheels/c.py", "")]));
        let litter = [
            ("a/b.py", "x"),
            ("a/__pycache__/b.pyc", ""),
            (".git/HEAD", ""),
            (".skillcell/sdk/a.py", ""),
            ("env/pyvenv.cfg", ""),
        ];
        assert_eq!(plain, digest(&litter));
    }

    #[test]
    fn only_a_link_to_the_one_component_is_followed() {
        let (skill, outside) = (folder(&[(".env", "key")]), folder(&[("private", "")]));
        let paths = |link: &str, target: &Path| {
            symlink(target, skill.path().join(link)).unwrap();
            Tree::read(skill.path()).unwrap().paths().collect::<Vec<_>>().join(" ")
        };
        assert_eq!(paths("notes.txt", ".env".as_ref()), ".env");
        assert_eq!(paths("more", outside.path()), ".env");
        assert_eq!(paths("a.wasm", &outside.path().join("private")), ".env a.wasm");
        assert_eq!(paths("b.wasm", &outside.path().join("private")), ".env");
    }

    #[test]
    fn a_file_that_changes_after_it_was_listed_is_not_copied() {
        let (skill, copy) = (folder(&[("a", "1")]), folder(&[]));
        let tree = Tree::read(skill.path()).unwrap();
        assert_eq!(tree.copy_to(copy.path()).unwrap(), digest(&[("a", "1")]));
        fs::write(skill.path().join("a"), "22").unwrap();
        assert!(tree.copy_to(copy.path()).unwrap_err().to_string().contains("a changed"));
    }
}
