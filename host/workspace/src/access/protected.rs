//! The paths that no wildcard reaches. `docs/access.md` shows users the same list.

use std::borrow::Cow;

use crate::{Glob, WorkspacePath};

/// How the files that a commit stages beside their targets are named.
pub(crate) const STAGING_PREFIX: &str = ".skillcell-";

/// Whether `name`, inside the folder `parent`, is git's own or a credential.
fn is_unreadable(parent: &str, name: &str) -> bool {
    let (stem, extension) = name.rsplit_once('.').unwrap_or((name, ""));
    let env_file =
        extension == "env" || [".env.", ".env-", ".env_"].iter().any(|p| name.starts_with(p));
    let example = ["example", "sample", "template", "dist"]
        .iter()
        .any(|word| name.ends_with(word) || (extension == "env" && stem == *word));
    let ssh_key =
        ["id_rsa", "id_dsa", "id_ecdsa", "id_ed25519"].iter().any(|p| name.starts_with(p));

    matches!(name, ".git" | ".git-credentials" | ".ssh" | ".gnupg" | ".aws" | ".kube")
        || matches!(name, ".npmrc" | ".netrc" | "_netrc" | ".pypirc" | ".pgpass")
        || matches!(extension, "pem" | "key" | "p12" | "pfx" | "ppk" | "jks" | "keystore")
        || (env_file && !example)
        || (ssh_key && extension != "pub")
        || (parent, name) == (".docker", "config.json")
}

/// Whether `name`, inside the folder `parent`, decides what skillcell, a shell, CI, an editor or an
/// agent will run with the user's rights.
fn is_unwritable(parent: &str, name: &str) -> bool {
    matches!(name, "skillcell.toml" | "skillcell.lock" | ".skillcell" | ".envrc" | ".mcp.json")
        || matches!(name, ".husky" | ".githooks" | ".pre-commit-config.yaml")
        || matches!(name, ".gitlab-ci.yml" | ".travis.yml" | ".circleci" | ".buildkite")
        || matches!(name, "azure-pipelines.yml" | "bitbucket-pipelines.yml" | "jenkinsfile")
        || matches!((parent, name), (".github" | ".gitea" | ".forgejo", "workflows" | "actions"))
        || matches!(name, ".vscode" | ".idea" | ".zed" | ".devcontainer" | ".devcontainer.json")
        || name.ends_with(".code-workspace")
        || matches!(name, ".agents" | ".claude" | ".codex" | ".cursor" | ".gemini" | ".windsurf")
}

/// Whether `name` belongs to a commit under way.
pub(crate) fn is_ours(name: &str) -> bool {
    name.starts_with('.') && fold(name).starts_with(STAGING_PREFIX)
}

/// The components of a path that a grant must spell out, as sets of their depths.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Guards {
    pub reading: u128,
    pub writing: u128,
}

/// The guards that follow from the fixed list.
pub(super) fn listed_guards(path: &WorkspacePath) -> Guards {
    let mut guards = Guards::default();
    let mut parent = Cow::Borrowed("");
    for (depth, name) in path.components().map(fold).enumerate() {
        guards.reading |= u128::from(is_unreadable(&parent, &name)) << depth;
        guards.writing |= u128::from(is_unwritable(&parent, &name)) << depth;
        parent = name;
    }
    guards.writing |= guards.reading;
    guards
}

/// The fixed list, and the places that are special in one workspace.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Protected {
    unwritable: Vec<Vec<String>>,
    hidden: Vec<Vec<String>>,
}

impl Protected {
    /// Whether the fixed list keeps wildcards from reading `path`, which has `/` between its names.
    pub fn is_credential(path: &str) -> bool {
        let names: Vec<_> = [""].into_iter().chain(path.split('/')).map(fold).collect();
        names.windows(2).any(|pair| is_unreadable(&pair[0], &pair[1]))
    }

    /// Keeps wildcards from writing at or below `path`, as for a skills folder in use.
    pub fn keep_unwritten(&mut self, path: &WorkspacePath) {
        let names = folded(path);
        if !names.is_empty() && !self.unwritable.iter().any(|known| names.starts_with(known)) {
            self.unwritable.push(names);
        }
    }

    /// Keeps every grant from `path` and all below it, as for our own state.
    pub fn hide(&mut self, path: &WorkspacePath) {
        self.hidden.push(folded(path));
    }

    /// Whether `glob` may spell out something that no wildcard would let it read, or write.
    pub fn is_named_by(&self, glob: &Glob, writing: bool) -> bool {
        let names: Vec<_> =
            [Some("")].into_iter().chain(glob.names()).map(|name| name.map(fold)).collect();
        names.windows(2).any(|pair| {
            let [parent, Some(name)] = pair else { return false };
            // A wildcard may stand for any of the folders that make a name special.
            let parents =
                parent.as_deref().map_or(vec![".docker", ".github"], |parent| vec![parent]);
            let is_skills =
                || self.unwritable.iter().any(|path| path.last().is_some_and(|last| last == name));
            parents.iter().any(|parent| {
                is_unreadable(parent, name)
                    || (writing && (is_unwritable(parent, name) || is_skills()))
            })
        })
    }

    /// What a grant must spell out to reach `path`, or `None` if no grant can.
    pub(super) fn guards(&self, path: &WorkspacePath) -> Option<Guards> {
        let holds_path = |folder: &&Vec<String>| {
            let mut names = path.components();
            folder.iter().all(|own| names.next().is_some_and(|name| fold(name) == **own))
        };
        if path.components().any(is_ours) || self.hidden.iter().any(|folder| holds_path(&folder)) {
            return None;
        }
        let mut guards = listed_guards(path);
        for folder in self.unwritable.iter().filter(holds_path) {
            guards.writing |= 1 << (folder.len() - 1);
        }
        Some(guards)
    }
}

fn folded(path: &WorkspacePath) -> Vec<String> {
    path.components().map(|name| fold(name).into_owned()).collect()
}

/// The name as a filesystem that ignores case sees it: `ſ` is `s` there, and HFS+ also skips
/// joiners and direction marks.
fn fold(name: &str) -> Cow<'_, str> {
    if name.bytes().all(|byte| byte.is_ascii() && !byte.is_ascii_uppercase()) {
        return name.into();
    }
    let invisible = |c: &char| matches!(c, '\u{200c}'..='\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{206a}'..='\u{206f}' | '\u{feff}');
    let visible = name.chars().filter(|c| !invisible(c));
    visible.flat_map(char::to_uppercase).flat_map(char::to_lowercase).collect()
}
