//! Why a host cannot be opened or used.

use std::path::PathBuf;

use skillcell_agent::SetupError;
use skillcell_catalog::CatalogError;
use skillcell_core::{Id, SkillName, SourceError};
use skillcell_journal::JournalError;
use skillcell_sandbox::SandboxError;
use skillcell_workspace::WorkspaceError;

/// A problem with the set-up. What goes wrong within a call is in its outcome.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error(
        "cannot find your home folder; set SKILLCELL_HOME to where skillcell may keep its state"
    )]
    NoHome,
    #[error(
        "{} holds far more than one project; work in a folder below it, or pass `--workspace` if you mean it",
        .0.display()
    )]
    BroadWorkspace(PathBuf),
    #[error("there is no skills folder {}", .0.display())]
    NoSkillsFolder(PathBuf),
    #[error("{} must be a file, or a link to a .toml file within the workspace", .0.display())]
    ForeignSettings(PathBuf),
    #[error("{} must be a file, and not a link", .0.display())]
    NotAFile(PathBuf),
    #[error("there is no {}; write the skill's cases there, or name their file with `--cases`", .0.display())]
    NoCases(PathBuf),
    #[error("no case in {} has `{filter}` in its name{hint}", path.display())]
    NoSuchCase { path: PathBuf, filter: String, hint: String },
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: std::io::Error },
    #[error("{} does not give `{skill}` {setting}; `--global` chooses between your file and the project's", path.display())]
    NotGranted { skill: SkillName, setting: String, path: PathBuf },
    #[error("the journal has no call or run {0}; `skillcell runs` lists the latest")]
    UnknownRun(Id),
    #[error("the journal has no conversation {0}; `skillcell conversations` lists the latest")]
    UnknownConversation(Id),
    #[error("this workspace has no conversation to go on with; start one with `skillcell agent`")]
    NoConversation,
    #[error(
        "there is no note {0}, so none was deleted; `skillcell memory list` gives their numbers"
    )]
    UnknownNote(i64),
    #[error("a query can have up to {0} characters; shorten it")]
    LongQuery(usize),
    #[error("cannot start following the skills' files: {0}")]
    Follow(std::io::Error),
    #[error("the name `{0}` is kept for a bundled skill; choose another")]
    ReservedName(SkillName),
    #[error("`{skill}` was built, but does not load: {why}")]
    Unloadable { skill: SkillName, why: String },
    #[error(
        "a skill has changed {}, and building runs the source outside the sandbox; look at the \
         change, and then build again",
        .0.display()
    )]
    SourceChangedBySkill(PathBuf),
    #[error("there is no [agents.{name}] in skillcell.toml{hint}")]
    UnknownAgent { name: String, hint: String },
    #[error(
        "{}. To keep your choice, put `model = \"PROVIDER/NAME\"` under [agents.{agent}] in {}",
        SetupError::NoModel,
        path.display()
    )]
    NoModel { agent: String, path: PathBuf },
    #[error(transparent)]
    Model(#[from] SetupError),
    #[error(transparent)]
    Toolchain(#[from] skillcell_toolchain::ToolchainError),
    #[error(transparent)]
    Install(#[from] crate::InstallError),
    #[error(transparent)]
    Journal(#[from] JournalError),
    #[error(transparent)]
    Source(#[from] SourceError),
    #[error(transparent)]
    Workspace(#[from] WorkspaceError),
    #[error(transparent)]
    Sandbox(#[from] SandboxError),
    #[error(transparent)]
    Catalog(#[from] CatalogError),
}
