//! Which paths a skill may read and write.
//!
//! Every question here is about a real path: links and `..` are resolved before it is asked.

mod glob;
mod protected;

use std::sync::Arc;

pub use glob::{Glob, InvalidGlob};
pub use protected::Protected;
pub(crate) use protected::STAGING_PREFIX;

use skillcell_core::{Capability, Denial, Grant, SkillName};

use crate::{Kind, Location, Mount};

/// One skill's grants on a workspace.
#[derive(Clone, Debug)]
pub struct Access {
    /// Whose they are.
    pub skill: SkillName,
    /// What it may read.
    pub read: Vec<Glob>,
    /// What it may write, and so also read.
    pub write: Vec<Glob>,
    /// What wildcards do not reach.
    pub protected: Arc<Protected>,
}

/// How some grants bear on one path.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Reach {
    /// The path itself is granted.
    pub here: bool,
    /// Something below it could be.
    pub below: bool,
}

impl Reach {
    const ALL: Self = Self { here: true, below: true };
    const NONE: Self = Self { here: false, below: false };

    /// Whether the grants cover a thing of this kind. A folder counts if it leads to something.
    pub(crate) fn covers(self, kind: Kind) -> bool {
        self.here || (self.below && kind == Kind::Folder)
    }

    fn or(self, other: Self) -> Self {
        Self { here: self.here || other.here, below: self.below || other.below }
    }
}

impl Access {
    /// The report of a refusal, with the narrowest grant that would lift it.
    pub(crate) fn denial(&self, capability: Capability, at: &Location) -> Denial {
        let grantable = at.mount == Mount::Workspace && self.protected.guards(&at.path).is_some();
        let glob = if at.path.is_root() {
            Ok(Glob::everything())
        } else {
            Glob::literal(at.path.as_str())
        };
        let grant =
            |glob: Glob| Grant { skill: self.skill.clone(), capability, value: glob.into() };
        Denial {
            capability,
            target: at.to_string(),
            remedy: glob.ok().filter(|_| grantable).map(grant),
        }
    }

    pub(crate) fn reading(&self, at: &Location) -> Reach {
        match at.mount {
            Mount::Workspace => match self.protected.guards(&at.path) {
                Some(guards) => reach(self.read.iter().chain(&self.write), at, guards.reading),
                None => Reach::NONE,
            },
            Mount::Skill if protected::listed_guards(&at.path).reading != 0 => Reach::NONE,
            Mount::Skill | Mount::Data(_) | Mount::Tmp if protected::is_ours(at.name()) => {
                Reach::NONE
            }
            Mount::Skill | Mount::Data(_) | Mount::Tmp => Reach::ALL,
        }
    }

    pub(crate) fn writing(&self, at: &Location) -> Reach {
        match at.mount {
            Mount::Workspace => match self.protected.guards(&at.path) {
                Some(guards) => reach(self.write.iter(), at, guards.writing),
                None => Reach::NONE,
            },
            Mount::Skill => Reach::NONE,
            Mount::Data(_) | Mount::Tmp => self.reading(at),
        }
    }
}

fn reach<'a>(globs: impl Iterator<Item = &'a Glob>, at: &Location, guarded: u128) -> Reach {
    globs.map(|glob| glob.reach(&at.path, guarded)).fold(Reach::NONE, Reach::or)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn at(path: &str) -> Location {
        Location { mount: Mount::Workspace, path: path.to_owned().try_into().unwrap() }
    }

    fn granted(glob: &str) -> Access {
        let mut protected = Protected::default();
        protected.keep_unwritten(&at("tools/skills").path);
        protected.hide(&at("home/state").path);
        let (skill, write) = ("a".parse().unwrap(), vec![glob.parse().unwrap()]);
        Access { skill, read: vec![], write, protected: protected.into() }
    }

    fn reads(glob: &str, path: &str) -> bool {
        granted(glob).reading(&at(path)).here
    }

    fn writes(glob: &str, path: &str) -> bool {
        granted(glob).writing(&at(path)).here
    }

    #[test]
    fn a_star_stays_within_one_folder() {
        assert!(reads("*.md", "a.md"));
        assert!(!reads("*.md", "docs/a.md"));
        assert!(!reads("*", "docs/a.md"));
        assert!(reads("**/*.md", "a.md"));
        assert!(reads("**/*.{md,txt}", "docs/deep/a.txt"));
    }

    #[test]
    fn a_plain_path_grants_that_file_or_folder_alone() {
        for glob in ["docs", "./docs/", "/workspace/docs", "docs/**"] {
            assert!(reads(glob, "docs/a/b"), "{glob}");
            assert!(!reads(glob, "docs2/a"), "{glob}");
        }
        assert!(reads("a/b.txt", "a/b.txt"));
        assert!(!reads("a/b.txt", "a/c.txt"));
        assert_eq!(granted("a/b.txt").reading(&at("a")), Reach { here: false, below: true });
    }

    #[test]
    fn a_glob_made_from_a_path_matches_only_that_path() {
        let glob = Glob::literal("app/[id]/{a,b}*?.tsx").unwrap().to_string();
        assert!(reads(&glob, "app/[id]/{a,b}*?.tsx"));
        assert!(!reads(&glob, "app/i/ax.tsx"));
    }

    #[test]
    fn globs_that_leave_the_workspace_are_refused() {
        for glob in ["", "/etc/*", "../x", "a/../../b", "~/x", "a/[", "{a/b,c}"] {
            assert!(glob.parse::<Glob>().is_err(), "{glob}");
        }
    }

    #[test]
    fn wildcards_never_reach_credentials_in_any_case_or_depth() {
        let paths = ".env .ENV a/b/.env.local prod.env .git/config sub/.Git/hooks/x .ssh/config \
            .\u{17f}sh/config .g\u{200c}it/config id_rsa certs/server.KEY .aws/x .npmrc .netrc";
        for path in paths.split_whitespace() {
            for glob in ["**", "**/*", "**/.*", "**/.*/**", "**/*.{env,KEY}", "**/.en?"] {
                assert!(!reads(glob, path), "{glob} reached {path}");
            }
        }
        for path in [".env.example", ".gitignore", "id_rsa.pub", "environment.md", "keys.rs"] {
            assert!(writes("**", path), "{path}");
        }
    }

    #[test]
    fn what_would_run_later_is_readable_but_not_writable() {
        let paths = "skillcell.toml a/SkillCell.toml skillcell.lock .envrc .mcp.json \
            .github/workflows/ci.yml .vscode/tasks.json .claude/settings.json Tools/skills/x.wasm";
        for path in paths.split_whitespace() {
            assert!(reads("**", path), "{path}");
            assert!(!writes("**", path), "{path}");
        }
        assert!(writes("**", ".github/CODEOWNERS"));
        assert!(writes("**", "docs/workflows/a.md"));
    }

    #[test]
    fn a_grant_that_names_a_protected_path_reaches_that_one() {
        assert!(reads(".env", ".env"));
        assert!(reads("**/.env", "api/.env"));
        assert!(writes(".github/workflows/*.yml", ".github/workflows/ci.yml"));
        assert!(writes("tools/skills", "tools/skills/x.wasm"));
        assert!(!writes(".github/**", ".github/workflows/ci.yml"));
        assert!(!reads(".git/**", ".git/modules/.env"));
    }

    #[test]
    fn a_glob_that_could_reach_a_protected_path_is_known_for_it() {
        let names = |glob: &str, writing| {
            granted("a").protected.is_named_by(&glob.parse().unwrap(), writing)
        };
        for glob in [".env", "**/.ENV", "a/.git/**", "*/config.json", "certs/a.pem"] {
            assert!(names(glob, false) && names(glob, true), "{glob}");
        }
        for glob in [".github/workflows", "**/workflows/*", "skillcell.toml", "*/Skills"] {
            assert!(!names(glob, false) && names(glob, true), "{glob}");
        }
        for glob in ["**", "docs/workflows", "app/config.json", "*.pem", "tools"] {
            assert!(!names(glob, true), "{glob}");
        }
    }

    #[test]
    fn no_grant_reaches_our_own_state() {
        assert!(!reads("home/state", "home/state/journal"));
        assert!(!reads("home/State/**", "home/State/journal"));
        assert!(!reads(".skillcell-1-0.new", ".skillcell-1-0.new"));
    }
}
