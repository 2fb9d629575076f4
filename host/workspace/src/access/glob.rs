//! The globs that grants are written in.
//!
//! A glob is matched one path component at a time. That tells whether a folder leads to something
//! granted, and whether a protected name was spelled out or only met by a wildcard.

use std::fmt;
use std::str::FromStr;

use globset::{GlobBuilder, GlobMatcher};
use serde::{Deserialize, Serialize};

use super::Reach;
use crate::WorkspacePath;

const WILDCARDS: [char; 6] = ['*', '?', '[', ']', '{', '}'];
/// The set of positions within a glob fits in a `u64`.
const MAX_SEGMENTS: usize = 62;

/// A pattern for workspace paths, such as `docs/**/*.md`.
///
/// `*`, `?`, `[a-z]` and `{a,b}` match within one name, and `**` matches any number of folders.
/// A glob that ends in a plain name also covers all that is below it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Glob {
    text: String,
    segments: Vec<Segment>,
}

#[derive(Clone, Debug)]
enum Segment {
    Name(String),
    Pattern(GlobMatcher),
    AnyDepth,
}

/// Text that is not a glob within the workspace.
#[derive(Debug, thiserror::Error)]
#[error("`{glob}` is not a usable glob: {reason}")]
pub struct InvalidGlob {
    glob: String,
    reason: String,
}

impl Glob {
    /// The whole workspace, less what is protected.
    pub fn everything() -> Self {
        Self { text: "**".into(), segments: vec![Segment::AnyDepth] }
    }

    /// The glob for exactly `path`, whatever characters it holds.
    pub fn literal(path: &str) -> Result<Self, InvalidGlob> {
        let special = |c| WILDCARDS.contains(&c) || matches!(c, '\\' | '~');
        let escaped = path.chars().flat_map(|c| special(c).then_some('\\').into_iter().chain([c]));
        escaped.collect::<String>().parse()
    }

    /// Each part that is a plain name, and `None` for each that has a wildcard.
    pub(super) fn names(&self) -> impl Iterator<Item = Option<&str>> {
        self.segments.iter().map(|segment| match segment {
            Segment::Name(name) => Some(name.as_str()),
            Segment::Pattern(_) | Segment::AnyDepth => None,
        })
    }

    /// How this bears on `path`. The components in the set `guarded` match only by name.
    pub(super) fn reach(&self, path: &WorkspacePath, guarded: u128) -> Reach {
        let mut positions = self.skip_any_depth(1);
        for (depth, name) in path.components().enumerate() {
            let open = guarded & (1 << depth) == 0;
            let mut next = 0;
            for (index, segment) in self.segments.iter().enumerate() {
                let position = positions & (1 << index);
                next |= match segment {
                    _ if position == 0 => 0,
                    Segment::Name(own) if own == name => position << 1,
                    Segment::Pattern(own) if open && own.is_match(name) => position << 1,
                    Segment::AnyDepth if open => position,
                    _ => 0,
                };
            }
            positions = self.skip_any_depth(next);
        }
        let end = 1 << self.segments.len();
        Reach { here: positions & end != 0, below: positions & !end != 0 }
    }

    /// Adds the positions that follow from `**` matching nothing.
    fn skip_any_depth(&self, mut positions: u64) -> u64 {
        for (index, segment) in self.segments.iter().enumerate() {
            if matches!(segment, Segment::AnyDepth) {
                positions |= (positions & (1 << index)) << 1;
            }
        }
        positions
    }
}

impl Segment {
    fn parse(text: &str) -> Result<Self, String> {
        match text {
            "**" => return Ok(Self::AnyDepth),
            ".." => return Err("`..` would leave the workspace".into()),
            _ => {}
        }
        let mut name = String::new();
        let mut chars = text.chars();
        while let Some(c) = chars.next() {
            if WILDCARDS.contains(&c) {
                let glob = GlobBuilder::new(text).backslash_escape(true).build();
                let glob = glob.map_err(|error| format!("in `{text}`, {}", error.kind()))?;
                return Ok(Self::Pattern(glob.compile_matcher()));
            }
            name.push(if c == '\\' { chars.next().unwrap_or(c) } else { c });
        }
        Ok(Self::Name(name))
    }
}

impl FromStr for Glob {
    type Err = InvalidGlob;

    fn from_str(text: &str) -> Result<Self, InvalidGlob> {
        let invalid = |reason: String| InvalidGlob { glob: text.into(), reason };
        let relative = text.strip_prefix("/workspace/").unwrap_or(text);
        if text.is_empty() || relative.starts_with('/') || relative.starts_with("~/") {
            return Err(invalid("write it relative to the workspace, such as `docs/**`".into()));
        }
        let parts = relative.split('/').filter(|part| !matches!(*part, "" | "."));
        let mut segments: Vec<_> =
            parts.map(Segment::parse).collect::<Result<_, _>>().map_err(invalid)?;
        if segments.len() > MAX_SEGMENTS {
            return Err(invalid(format!("it has more than {MAX_SEGMENTS} parts")));
        }
        if matches!(segments.last(), None | Some(Segment::Name(_))) {
            segments.push(Segment::AnyDepth);
        }
        Ok(Self { text: text.into(), segments })
    }
}

impl TryFrom<String> for Glob {
    type Error = InvalidGlob;

    fn try_from(text: String) -> Result<Self, InvalidGlob> {
        text.parse()
    }
}

impl From<Glob> for String {
    fn from(glob: Glob) -> Self {
        glob.text
    }
}

impl PartialEq for Glob {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl fmt::Display for Glob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.text)
    }
}
