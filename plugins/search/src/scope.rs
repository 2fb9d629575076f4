//! Which files a search reads.

use std::{
    fs,
    ops::ControlFlow,
    time::{SystemTime, UNIX_EPOCH},
};

use chrono::DateTime;
use skillcell_sdk::{Context, Failure, Result, data, progress};
use tree::{Gaps, Glob, Kind, Walk, WorkspacePath};

use crate::gitignore::Rules;

const FILES_PER_REPORT: u64 = 1000;

#[data]
pub struct Scope {
    /// The folder or file to search. Leave it out for the whole workspace.
    path: Option<String>,
    /// Only files that match: a name such as `*.{rs,md}`, or a path from the workspace's root such
    /// as `src/**/*.rs`. Start with `!` to leave those files out.
    glob: Option<String>,
    /// Only files changed since a date (`2026-03-01`), a time (`2026-03-01T09:30:00Z`) or an age
    /// (`2d`, `3h`, `15m`).
    modified_since: Option<String>,
}

impl Scope {
    /// Calls `search` on each file in order of path, until it breaks, and returns how many it saw.
    ///
    /// What cannot be read goes in `gaps`, unless it is the very path that the caller named.
    pub fn for_each_file(
        &self,
        gaps: &mut Gaps,
        mut search: impl FnMut(&WorkspacePath) -> Result<ControlFlow<()>>,
    ) -> Result<u64> {
        let start = WorkspacePath::new(self.path.as_deref().unwrap_or("."))?;
        let glob = self.glob.as_deref().map(Glob::anywhere).transpose()?;
        let since = self.modified_since.as_deref().map(parse_time).transpose()?;

        let mut searched = 0;
        let mut visit = |path: &WorkspacePath| {
            if let Some(since) = since
                && fs::metadata(path)?.modified()? < since
            {
                return Ok(ControlFlow::Continue(()));
            }
            searched += 1;
            if searched % FILES_PER_REPORT == 0 {
                progress(searched, None, "files searched");
            }
            search(path)
        };

        if !start.is_root() && !fs::metadata(&start).context(&start)?.is_dir() {
            _ = visit(&start).context(&start)?;
            return Ok(searched);
        }
        let mut rules = Rules::above(&start);
        let walk = Walk::new(&start, |folder, entries| {
            rules.enter(folder, entries);
            entries.retain(|entry| {
                matches!(entry.kind, Kind::File | Kind::Folder)
                    && glob.as_ref().is_none_or(|glob| glob.admits(entry))
                    && !rules.ignore(entry)
            });
        })?;
        for entry in walk {
            match entry.and_then(|entry| visit(&entry.path).context(&entry.path)) {
                Ok(ControlFlow::Continue(())) => {}
                Ok(ControlFlow::Break(())) => break,
                Err(failure) => gaps.skip(failure),
            }
        }
        Ok(searched)
    }
}

fn parse_time(text: &str) -> Result<SystemTime> {
    if let Ok(age) = humantime::parse_duration(text) {
        return Ok(SystemTime::now().checked_sub(age).unwrap_or(UNIX_EPOCH));
    }
    // A skill cannot learn the user's time zone, so a time without one is in UTC.
    let time = ["", "Z", "T00:00:00Z"]
        .iter()
        .find_map(|ending| DateTime::parse_from_rfc3339(&format!("{text}{ending}")).ok())
        .ok_or_else(|| {
            Failure::invalid_input(format!(
                "`modified_since` is `{text}`; give a date (2026-03-01), \
                 a time (2026-03-01T09:30:00Z) or an age (2d, 3h, 15m)"
            ))
        })?;
    // WASI has no time before 1970.
    Ok(if time.timestamp() < 0 { UNIX_EPOCH } else { time.into() })
}
