//! Paths inside the workspace, in one spelling.

use std::{fmt, path::Path};

use skillcell_sdk::{Failure, Result};

/// A path relative to the workspace, with no `.`, `..` or empty parts. The default is the root.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct WorkspacePath(String);

impl WorkspacePath {
    /// Parses a path that is relative to the workspace, or starts with `/workspace`.
    pub fn new(input: &str) -> Result<Self> {
        if input.is_empty() {
            return Err(Failure::invalid_input("the path is empty; the workspace itself is `.`"));
        }
        let outside = || {
            Failure::denied(format!("{input} is outside the workspace; give a path relative to it"))
        };
        let mut parts = input.split('/').filter(|part| !matches!(*part, "" | "."));
        if input.starts_with('/') && parts.next() != Some("workspace") {
            return Err(outside());
        }
        let mut kept = Vec::new();
        for part in parts {
            if part == ".." {
                kept.pop().ok_or_else(outside)?;
            } else {
                kept.push(part);
            }
        }
        Ok(Self(kept.join("/")))
    }

    /// Whether this is the workspace itself.
    pub fn is_root(&self) -> bool {
        self.0.is_empty()
    }

    /// The path as text, which is `.` for the root.
    pub fn as_str(&self) -> &str {
        if self.is_root() { "." } else { &self.0 }
    }

    /// The last part.
    pub fn name(&self) -> &str {
        self.0.rsplit_once('/').map_or(&self.0, |(_, name)| name)
    }

    /// The folder that holds this path. The root has none.
    pub fn parent(&self) -> Option<Self> {
        let parent = self.0.rsplit_once('/').map_or("", |(parent, _)| parent);
        (!self.is_root()).then(|| Self(parent.into()))
    }

    /// The rest of this path, if it is `folder` or lies below it.
    pub fn strip_prefix(&self, folder: &Self) -> Option<&str> {
        let rest = self.0.strip_prefix(&folder.0)?;
        if folder.is_root() || rest.is_empty() { Some(rest) } else { rest.strip_prefix('/') }
    }

    /// Whether this is `folder` or lies below it.
    pub fn is_within(&self, folder: &Self) -> bool {
        self.strip_prefix(folder).is_some()
    }

    pub(crate) fn depth(&self) -> usize {
        self.0.split_terminator('/').count()
    }

    pub(crate) fn child(&self, name: &str) -> Self {
        Self(if self.is_root() { name.into() } else { [&self.0, name].join("/") })
    }
}

impl AsRef<Path> for WorkspacePath {
    fn as_ref(&self) -> &Path {
        self.as_str().as_ref()
    }
}

impl fmt::Display for WorkspacePath {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

#[cfg(test)]
mod tests {
    use skillcell_sdk::FailureKind;

    use super::*;

    fn path(text: &str) -> WorkspacePath {
        WorkspacePath::new(text).unwrap()
    }

    #[test]
    fn every_spelling_of_a_path_is_the_same_path() {
        for spelling in ["a/b", "./a//b/", "/workspace/a/b", "a/c/../b"] {
            assert_eq!(path(spelling).as_str(), "a/b");
        }
        assert_eq!(path("/workspace").as_str(), ".");
        assert_eq!(path("workspace/a").as_str(), "workspace/a");
    }

    #[test]
    fn a_path_that_leaves_the_workspace_is_denied() {
        for outside in ["..", "a/../../b", "/", "/data/x", "/workspaces/x", "/workspace/../tmp"] {
            assert_eq!(WorkspacePath::new(outside).unwrap_err().kind, FailureKind::Denied);
        }
    }

    #[test]
    fn a_prefix_is_made_of_whole_parts() {
        assert_eq!(path("src/lib.rs").strip_prefix(&path("src")), Some("lib.rs"));
        assert_eq!(path("src/lib.rs").strip_prefix(&path(".")), Some("src/lib.rs"));
        assert_eq!(path("src2/lib.rs").strip_prefix(&path("src")), None);
    }
}
