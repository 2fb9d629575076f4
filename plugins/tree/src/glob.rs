//! Patterns over workspace paths.

use skillcell_sdk::{Failure, Result};

use crate::{Entry, Kind, WorkspacePath};

/// A glob, with what it tells about where its matches can be.
///
/// It is interpreted, not compiled to a regular expression: that engine would be several times the
/// size of the whole `files` skill.
pub struct Glob {
    pattern: WorkspacePath,
    negated: bool,
    base: WorkspacePath,
    max_depth: usize,
}

impl Glob {
    /// Parses a pattern for whole paths. A leading `!` turns it around.
    pub fn new(input: &str) -> Result<Self> {
        fast_glob::validate(input)
            .map_err(|error| Failure::invalid_input(format!("the glob `{input}`: {error}")))?;
        let negated = input.starts_with('!');
        let pattern = WorkspacePath::new(input.trim_start_matches('!'))?;

        let mut base = pattern.parent().unwrap_or_default();
        while base.as_str().contains(['*', '?', '[', '{', '\\']) {
            base = base.parent().unwrap_or_default();
        }
        let max_depth = if input.contains("**") { usize::MAX } else { pattern.depth() };
        Ok(if negated {
            Self { pattern, negated, base: WorkspacePath::default(), max_depth: usize::MAX }
        } else {
            Self { pattern, negated, base, max_depth }
        })
    }

    /// Like [`Glob::new`], but a pattern with no `/` is for a file's name, in any folder.
    pub fn anywhere(input: &str) -> Result<Self> {
        let glob = Self::new(input)?;
        if input.contains('/') {
            return Ok(glob);
        }
        let pattern = WorkspacePath::new(&format!("**/{}", glob.pattern))?;
        Ok(Self { pattern, max_depth: usize::MAX, ..glob })
    }

    /// The deepest folder that is sure to hold every match.
    pub fn base(&self) -> &WorkspacePath {
        &self.base
    }

    /// Whether the entry is a file that matches, or a folder that may hold one.
    pub fn admits(&self, Entry { path, kind }: &Entry) -> bool {
        if *kind == Kind::Folder {
            path.depth() < self.max_depth
                && (path.is_within(&self.base) || self.base.is_within(path))
        } else {
            fast_glob::glob_match(self.pattern.as_str(), path.as_str()) != self.negated
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn enters(pattern: &str, folder: &str) -> bool {
        let path = WorkspacePath::new(folder).unwrap();
        Glob::new(pattern).unwrap().admits(&Entry { path, kind: Kind::Folder })
    }

    #[test]
    fn the_base_is_the_literal_folders_before_the_first_wildcard() {
        for (pattern, base) in [
            ("*.rs", "."),
            ("src/lib.rs", "src"),
            ("a/b/*/c/*.rs", "a/b"),
            ("a/{b/c,d}/e", "a"),
            ("/workspace/docs/**", "docs"),
            ("!docs/**", "."),
        ] {
            assert_eq!(Glob::new(pattern).unwrap().base().as_str(), base, "{pattern}");
        }
    }

    #[test]
    fn folders_that_cannot_hold_a_match_are_not_entered() {
        assert!(enters("a/b/*.rs", "a") && enters("a/b/*.rs", "a/b") && enters("a/**", "a/b/c"));
        assert!(!enters("a/b/*.rs", "a/b/c") && !enters("a/**", "b") && !enters("*.rs", "a"));
    }
}
