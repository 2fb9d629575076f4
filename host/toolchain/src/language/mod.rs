//! All that differs between languages. To add one, write its SDK and link to it from this crate's
//! `sdk/`, write its template and a file here, and add it to [`ALL`].

mod c;
mod go;
mod js;
mod python;
mod rust;

use std::path::{Path, PathBuf};

use skillcell_core::did_you_mean;

use crate::job::Job;
use crate::need::Need;
use crate::{Result, ToolchainError, Toolchains};

/// A folder belongs to the first that recognises it.
pub(crate) static ALL: &[&dyn Language] =
    &[&rust::Rust, &python::Python, &js::TS, &js::JS, &go::Go, &c::C];

pub(crate) trait Language: Sync {
    /// Its name for `--lang`, and that of its folder in `templates/`.
    fn name(&self) -> &'static str;

    /// The name of its folder in `sdk/`.
    fn sdk(&self) -> &'static str {
        self.name()
    }

    /// Whether `folder` holds a skill's source in this language.
    fn recognises(&self, folder: &Path) -> bool;

    /// What the author must have installed.
    fn needs(&self, toolchains: &Toolchains) -> Vec<&'static Need>;

    /// Does whatever may change the source's own files, such as a lock file. What changes after
    /// this is taken for an edit, and makes the component out of date.
    fn prepare(&self, _job: &Job<'_>) -> Result<()> {
        Ok(())
    }

    /// Builds a component, or else a WASI preview 1 reactor with the imports and exports of
    /// `wit/skill.wit`, and gives its file.
    fn build(&self, job: &Job<'_>) -> Result<PathBuf>;
}

/// The names of the languages that have an SDK.
pub fn languages() -> impl Iterator<Item = &'static str> {
    ALL.iter().map(|language| language.name())
}

pub(crate) fn named(name: &str) -> Result<&'static dyn Language> {
    ALL.iter().copied().find(|language| language.name() == name).ok_or_else(|| {
        ToolchainError::UnknownLanguage { name: name.into(), hint: did_you_mean(name, languages()) }
    })
}
