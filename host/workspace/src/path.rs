//! Paths that cannot leave their mount.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillcell_core::SkillName;

use crate::FsError;

const MAX_NAME_BYTES: usize = 255;
pub(crate) const MAX_PATH_BYTES: usize = 4096;
/// How many links one path may pass through.
pub(crate) const MAX_LINKS: usize = 40;
/// A set of a path's components fits in a `u128`.
const MAX_DEPTH: usize = 128;

/// A relative path of plain names: no `.`, `..` or empty component. The root is the empty path.
///
/// A folder sorts before all that it holds.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct WorkspacePath(Arc<str>);

impl WorkspacePath {
    /// The path as text, with `/` between its names.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub(crate) fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    pub(crate) fn components(&self) -> impl Iterator<Item = &str> + Clone {
        self.0.split_terminator('/')
    }

    /// The path of the folder that holds this, and the last name.
    pub(crate) fn split(&self) -> (&str, &str) {
        self.0.rsplit_once('/').unwrap_or(("", &self.0))
    }

    fn join(&self, name: &str) -> Result<Self, FsError> {
        if matches!(name, "" | "." | "..") || name.contains(['/', '\0']) {
            return Err(FsError::Invalid);
        }
        if name.len() > MAX_NAME_BYTES
            || self.0.len() + name.len() >= MAX_PATH_BYTES
            || self.components().count() == MAX_DEPTH
        {
            return Err(FsError::NameTooLong);
        }
        Ok(match self.is_root() {
            true => Self(name.into()),
            false => Self([&self.0, name].join("/").into()),
        })
    }
}

impl TryFrom<String> for WorkspacePath {
    type Error = FsError;

    fn try_from(path: String) -> Result<Self, FsError> {
        path.split_terminator('/').try_fold(Self::default(), |path, name| path.join(name))
    }
}

/// One of the trees that a call sees.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Mount {
    /// The shared folder, as far as it is granted.
    Workspace,
    /// What this skill keeps between calls in this workspace.
    Data(SkillName),
    /// Private to the call, and gone after it.
    Tmp,
    /// The skill's own folder, read-only.
    Skill,
}

impl Mount {
    /// Where a guest finds it.
    pub fn guest_path(&self) -> &'static str {
        match self {
            Self::Workspace => "/workspace",
            Self::Data(_) => "/data",
            Self::Tmp => "/tmp",
            Self::Skill => "/skill",
        }
    }

    /// Its top folder.
    pub fn root(self) -> Location {
        Location { mount: self, path: WorkspacePath::default() }
    }

    /// Whether commits change it.
    pub(crate) fn is_shared(&self) -> bool {
        matches!(self, Self::Workspace | Self::Data(_))
    }
}

/// A path within a mount.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Location {
    /// The tree.
    pub mount: Mount,
    /// The place in it.
    pub path: WorkspacePath,
}

impl Location {
    /// The entry called `name` in this folder.
    pub fn join(&self, name: &str) -> Result<Self, FsError> {
        Ok(Self { mount: self.mount.clone(), path: self.path.join(name)? })
    }

    /// The folder that holds this, unless it is the top of its mount.
    pub(crate) fn parent(&self) -> Option<Self> {
        (!self.path.is_root()).then(|| self.with_path(self.path.split().0))
    }

    pub(crate) fn name(&self) -> &str {
        self.path.split().1
    }

    /// Whether this is somewhere below `folder`.
    pub(crate) fn is_below(&self, folder: &Self) -> bool {
        self.mount == folder.mount && self != folder && self.path.0.starts_with(&folder.prefix())
    }

    /// The items of `map` that are directly in this folder, by name.
    pub(crate) fn children_in<'a, T>(
        &'a self,
        map: &'a BTreeMap<Self, T>,
    ) -> impl Iterator<Item = (&'a str, &'a T)> {
        let prefix = self.prefix();
        map.range(self.with_path(&prefix)..)
            .take_while(move |(at, _)| at.mount == self.mount && at.path.0.starts_with(&prefix))
            .filter(|(at, _)| at.path.split().0 == self.path.as_str())
            .map(|(at, item)| (at.name(), item))
    }

    /// How the paths below this folder start.
    fn prefix(&self) -> String {
        if self.path.is_root() { String::new() } else { format!("{}/", self.path.0) }
    }

    fn with_path(&self, path: &str) -> Self {
        Self { mount: self.mount.clone(), path: WorkspacePath(path.into()) }
    }
}

/// Workspace paths are relative, as in grants; the others are as a guest writes them.
impl fmt::Display for Location {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.mount, self.path.as_str()) {
            (Mount::Workspace, "") => f.write_str("."),
            (Mount::Workspace, path) => f.write_str(path),
            (mount, path) => write!(f, "{}/{path}", mount.guest_path()),
        }
    }
}
