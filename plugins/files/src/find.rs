//! `list` and `glob`: what is there.

use std::fs;

use skillcell_sdk::{FailureKind, Outcome, Result, data, tool};
use tree::{Gaps, Glob, Kind, Walk, WorkspacePath};

#[data]
pub struct Listing {
    /// Sorted by path.
    entries: Vec<Entry>,
    /// Whether `limit` left some out.
    truncated: bool,
}

#[data]
struct Entry {
    path: String,
    kind: Kind,
    /// A file's size in bytes.
    #[serde(skip_serializing_if = "Option::is_none")]
    size: Option<u64>,
}

/// Lists the files and folders directly in a folder. To look through a whole tree, use `glob`.
#[tool(read_only, idempotent)]
pub fn list(
    /// The folder, relative to the workspace.
    #[default(".")]
    path: &str,
    /// The most entries to return.
    #[default(1000)]
    #[schemars(range(min = 1))]
    limit: usize,
) -> Result<Outcome<Listing>> {
    let mut entries = tree::list(&WorkspacePath::new(path)?)?;
    let mut gaps = Gaps::default();
    let truncated = gaps.truncate(&mut entries, limit);
    let entries = entries.into_iter().map(|tree::Entry { path, kind }| {
        let metadata = (kind == Kind::File).then(|| fs::metadata(&path).ok()).flatten();
        Entry { path: path.to_string(), kind, size: metadata.map(|metadata| metadata.len()) }
    });
    Ok(gaps.outcome(Listing { entries: entries.collect(), truncated }))
}

#[data]
#[derive(Default)]
pub struct Paths {
    /// Sorted, and relative to the workspace.
    paths: Vec<String>,
    /// Whether `limit` left some out.
    truncated: bool,
}

/// Finds files by a pattern for their paths.
#[tool(read_only, idempotent)]
pub fn glob(
    /// Such as `data/*.csv` or `src/**/*.{rs,toml}`. `*` stays within one folder, and `**` goes
    /// through any number of them.
    pattern: &str,
    /// The most paths to return.
    #[default(1000)]
    #[schemars(range(min = 1))]
    limit: usize,
) -> Result<Outcome<Paths>> {
    let glob = Glob::new(pattern)?;
    let walk = match Walk::new(glob.base(), |_, entries| entries.retain(|e| glob.admits(e))) {
        Err(failure) if failure.kind == FailureKind::NotFound => {
            let message = format!("There is no folder {}.", glob.base());
            return Ok(Outcome::success(Paths::default()).message(message));
        }
        walk => walk?,
    };
    let mut gaps = Gaps::default();
    let mut paths: Vec<_> = walk
        .filter_map(|entry| entry.map_err(|failure| gaps.skip(failure)).ok())
        .map(|entry| entry.path.to_string())
        .take(limit.saturating_add(1))
        .collect();
    let truncated = gaps.truncate(&mut paths, limit);
    Ok(gaps.outcome(Paths { paths, truncated }))
}
