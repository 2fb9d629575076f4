//! A skill on disk, whether it is a folder or one component.

use std::collections::{BTreeMap, HashSet};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use skillcell_core::Digest;
use walkdir::WalkDir;

use crate::{Card, Tree};

/// A skill's folder or its lone `.wasm` file, as it was when it was listed.
pub struct Package {
    path: PathBuf,
    tree: Option<Tree>,
}

impl Package {
    /// Lists the skill at `path`.
    pub fn read(path: &Path) -> io::Result<Self> {
        let tree = (!path.metadata()?.is_file()).then(|| Tree::read(path)).transpose()?;
        Ok(Self { path: path.into(), tree })
    }

    /// Its folder or file.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is a folder.
    pub fn is_folder(&self) -> bool {
        self.tree.is_some()
    }

    /// Its `SKILL.md`.
    pub fn card(&self) -> Option<Card> {
        Some(Card::parse(&self.text(self.tree.as_ref()?.card()?)?))
    }

    /// The digest by which the catalog knows it.
    pub fn digest(&self) -> io::Result<Digest> {
        self.tree.as_ref().map_or_else(|| Digest::of_reader(File::open(&self.path)?), Tree::digest)
    }

    /// The digest of each of its own files, without its wheels'. A lone file is called `alone`.
    pub fn digests(&self, alone: &str) -> io::Result<BTreeMap<String, Digest>> {
        let Some(tree) = &self.tree else { return Ok([(alone.into(), self.digest()?)].into()) };
        self.own_paths().map(|path| Ok((path.into(), Digest::of(tree.contents(path)?)))).collect()
    }

    /// Something in its folder that its digest does not cover, and that a person may have put there.
    pub fn stray(&self) -> io::Result<Option<PathBuf>> {
        let own: HashSet<_> = self.paths().map(|path| self.path.join(path)).collect();
        let entries = WalkDir::new(&self.path).min_depth(1).into_iter();
        let is_worthless = |name: &_| name == "__pycache__" || name == ".DS_Store";
        for entry in entries.filter_entry(|entry| !is_worthless(entry.file_name())) {
            let entry = entry?;
            if !entry.file_type().is_dir() && !own.contains(entry.path()) {
                return Ok(Some(entry.into_path()));
            }
        }
        Ok(None)
    }

    /// Makes a durable copy at `path`, and gives the digest of that.
    pub fn copy_to(&self, path: &Path) -> io::Result<Digest> {
        if let Some(tree) = &self.tree {
            return tree.copy_to(path);
        }
        fs::copy(&self.path, path)?;
        File::open(path)?.sync_all()?;
        Digest::of_reader(File::open(path)?)
    }

    pub(crate) fn paths(&self) -> impl Iterator<Item = &str> {
        self.tree.iter().flat_map(Tree::paths)
    }

    /// Its files, but for wheels, tests, and those that it only shows or hands out.
    pub(crate) fn working_paths(&self) -> impl Iterator<Item = &str> {
        let is_aside = |name: &str| {
            matches!(name, "tests" | "test" | "examples" | "templates" | "references")
                || name.starts_with("test_")
                || name.ends_with("_test.py")
        };
        self.own_paths().filter(move |path| !path.split('/').any(is_aside))
    }

    pub(crate) fn text(&self, path: &str) -> Option<String> {
        let bytes = self.tree.as_ref()?.contents(path).ok()?;
        Some(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').into())
    }

    fn own_paths(&self) -> impl Iterator<Item = &str> {
        self.tree.iter().flat_map(Tree::own_paths)
    }
}
