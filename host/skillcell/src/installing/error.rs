//! Why a skill cannot be added, updated or removed.

use std::path::PathBuf;

use skillcell_core::{InvalidName, SkillName};
use skillcell_package::FetchError;

use crate::Scope;

/// Why a skill cannot be added, updated or removed. Whatever was installed is as it was.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum InstallError {
    #[error("cannot take a skill from {from}: {cause}")]
    Fetch { from: String, cause: FetchError },
    #[error("cannot use the skill from {from}: {why}")]
    Unusable { from: String, why: String },
    #[error("{0}; choose one with `--name`")]
    Name(InvalidName),
    #[error("the name `{0}` is kept for a bundled skill; choose another with `--name`")]
    Reserved(SkillName),
    #[error(
        "something is already called `{0}`; move that away, or choose another name with `--name`"
    )]
    Taken(SkillName),
    #[error(
        "`{name}` has been added already; run `skillcell update {name}{}`, remove it first, or choose another name with `--name`",
        scope.option()
    )]
    Added { name: SkillName, scope: Scope },
    #[error(
        "your skillcell.toml has grants for `{0}`, which this skill would inherit; run `skillcell revoke {0} --global`, or choose another name with `--name`"
    )]
    Granted(SkillName),
    #[error("`{name}` is not in {}; `--global` chooses between your skills and the project's", lock.display())]
    NotAdded { name: SkillName, lock: PathBuf },
    #[error("{} {how}; keep a copy of what you need, and pass `--force`", path.display())]
    Edited { path: PathBuf, how: &'static str },
    #[error("`{name}` would lose {package}, so it stays as it is: {why}")]
    WheelLost { name: SkillName, package: String, why: String },
    #[error(
        "`{name}` cannot be had as it is pinned ({why}); to take what there is now, run `skillcell update {name}{}`",
        scope.option()
    )]
    NotAsPinned { name: SkillName, scope: Scope, why: String },
    #[error(
        "the lock file takes `{name}` from {from}, which is yours and outside the project; if you mean that, remove the skill and add it yourself"
    )]
    Outside { name: SkillName, from: String },
    #[error("another command changed `{0}` in the meantime; try again")]
    Overtaken(SkillName),
    #[error("{} is a link, which could lead anywhere; replace it with what it stands for", .0.display())]
    Link(PathBuf),
}

impl InstallError {
    pub(super) fn of<E: Into<FetchError>>(from: &str) -> impl FnOnce(E) -> Self {
        move |cause| Self::Fetch { from: from.into(), cause: cause.into() }
    }
}
