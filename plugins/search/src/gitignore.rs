//! The `.gitignore` files that apply at one point of a walk.
//!
//! The `ignore` crate's own walker is of no use here: it tries to open ignore files in every
//! folder and above the workspace, and the user would see each refusal as a denial.

use std::iter;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use skillcell_sdk::log;
use tree::{Entry, Kind, WorkspacePath};

/// Each folder on the way down that has rules, outermost first.
pub struct Rules(Vec<(WorkspacePath, Gitignore)>);

impl Rules {
    /// The rules that `folder` inherits. A parent that cannot be listed has none to give.
    pub fn above(folder: &WorkspacePath) -> Self {
        let parents = Vec::from_iter(iter::successors(folder.parent(), WorkspacePath::parent));
        let mut rules = Self(Vec::new());
        for parent in parents.iter().rev() {
            rules.enter(parent, &tree::list(parent).unwrap_or_default());
        }
        rules
    }

    /// Moves to the next folder of a depth-first walk, given its listing.
    pub fn enter(&mut self, folder: &WorkspacePath, entries: &[Entry]) {
        self.0.retain(|(owner, _)| folder.is_within(owner));
        let is_rules =
            |entry: &&Entry| entry.kind == Kind::File && entry.path.name() == ".gitignore";
        let Some(file) = entries.iter().find(is_rules) else { return };
        // As in git, a line that makes no sense leaves the other lines in force.
        let mut builder = GitignoreBuilder::new(".");
        if let Some(error) = builder.add(&file.path) {
            log::warn(error);
        }
        match builder.build() {
            Ok(rules) => self.0.push((folder.clone(), rules)),
            Err(error) => log::warn(format_args!("{}: {error}", file.path)),
        }
    }

    /// Whether an entry of the current folder is ignored. The nearest rule that matches decides.
    pub fn ignore(&self, Entry { path, kind }: &Entry) -> bool {
        let mut verdicts = self.0.iter().rev().filter_map(|(owner, rules)| {
            let verdict = rules.matched(path.strip_prefix(owner)?, *kind == Kind::Folder);
            (!verdict.is_none()).then(|| verdict.is_ignore())
        });
        path.name() == ".git" || verdicts.next().unwrap_or(false)
    }
}
