//! Why a skill cannot be started or built.

use std::io;
use std::path::{Path, PathBuf};
use std::process::ExitStatus;

use skillcell_core::InvalidName;

/// Why a skill cannot be started or built.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ToolchainError {
    #[error("there is no language `{name:.80}`{hint}")]
    UnknownLanguage { name: String, hint: String },
    #[error("a skill is named after its folder, and {0}")]
    Name(#[from] InvalidName),
    #[error("`{0}` cannot name a package in every language; start it with a letter")]
    NameStart(String),
    #[error("{} is already there, and is not an empty folder; choose another name", .0.display())]
    Occupied(PathBuf),
    #[error(
        "{} holds no skill's source; name the folder that does, or start one with `skillcell new`",
        .0.display()
    )]
    NoSource(PathBuf),
    #[error("a skill's folder holds one component, named after it; move or delete {}", .0.display())]
    OtherComponent(PathBuf),
    #[error("this needs {what}, on the PATH and outside the workspace. To install it: {install}")]
    Missing { what: &'static str, install: &'static str },
    /// What it printed has been passed on.
    #[error("`{program}` ended with {status}")]
    Failed { program: String, status: ExitStatus },
    #[error("cannot install {what}: {cause}; check that {registry}")]
    Install { what: String, cause: Box<Self>, registry: &'static str },
    /// Something that a language's recipe has found wrong, and what to do about it.
    #[error("{0}")]
    Recipe(String),
    #[error("cannot make a component of the module: {0}")]
    Component(String),
    #[error("cannot use {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

/// Names the file in an error of the system.
pub(crate) trait At<T> {
    fn at(self, path: impl AsRef<Path>) -> crate::Result<T>;
}

impl<T> At<T> for io::Result<T> {
    fn at(self, path: impl AsRef<Path>) -> crate::Result<T> {
        self.map_err(|cause| ToolchainError::File { path: path.as_ref().into(), cause })
    }
}
