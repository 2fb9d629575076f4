//! `regex`: every line that matches a pattern.

use std::{mem, ops::ControlFlow};

use skillcell_sdk::{Context, Outcome, Result, data, tool};
use tree::Gaps;

use crate::{
    scan::{Role, Scanner},
    scope::Scope,
};

#[data]
pub struct Matches {
    /// In order of path and line.
    matches: Vec<Match>,
    files_searched: u64,
    /// Whether `limit` left some out.
    truncated: bool,
}

#[data]
struct Match {
    path: String,
    line: u64,
    /// The line. A long one is cut down to the part around the match.
    text: String,
    /// The lines just before it, but for those that an earlier match shows.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    before: Vec<String>,
    /// The lines just after it, up to the next match.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    after: Vec<String>,
}

/// Finds the lines that match a regular expression, like grep. It leaves out binary files and
/// what `.gitignore` names.
#[tool(read_only, idempotent)]
pub fn regex(
    /// A regular expression for one line, such as `fn \w+\(`. There is no look-around.
    pattern: &str,
    #[flatten] scope: Scope,
    /// Match capital and small letters alike.
    #[default]
    ignore_case: bool,
    /// How many lines to show on each side of a match.
    #[default]
    #[schemars(range(max = 50))]
    context: usize,
    /// The most lines to return.
    #[default(100)]
    #[schemars(range(min = 1))]
    limit: usize,
) -> Result<Outcome<Matches>> {
    let mut scanner = Scanner::new(pattern, ignore_case, context).context("`pattern`")?;
    let (mut matches, mut gaps) = (Vec::new(), Gaps::default());
    let files_searched = scope.for_each_file(&mut gaps, |path| {
        let (mut found, mut before) = (Vec::<Match>::new(), Vec::new());
        let length = scanner.scan(path, |line| {
            match (&line.role, found.last_mut()) {
                (Role::Match, _) => found.push(Match {
                    path: path.to_string(),
                    line: line.number,
                    text: line.shown(),
                    before: mem::take(&mut before),
                    after: Vec::new(),
                }),
                (Role::After, Some(last)) => last.after.push(line.shown()),
                _ => before.push(line.shown()),
            }
            // One match past the limit shows that the limit cut something.
            matches.len() + found.len() <= limit
        })?;
        if length.is_some() {
            matches.append(&mut found);
        }
        Ok(if matches.len() > limit { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    let truncated = gaps.truncate(&mut matches, limit);
    Ok(gaps.outcome(Matches { matches, files_searched, truncated }))
}
