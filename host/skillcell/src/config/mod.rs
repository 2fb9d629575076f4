//! `skillcell.toml`, the user's and the project's.

mod values;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use skillcell_catalog::Catalog;
use skillcell_core::{SkillName, Source, SourceError};
use skillcell_sandbox::Limits;
use skillcell_workspace::Glob;
use toml::Spanned;

pub use self::values::{Size, Timeout};

pub(crate) const FILE_NAME: &str = "skillcell.toml";

pub(crate) struct Config {
    source: Source,
    file: File,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct File {
    skills: BTreeMap<Spanned<SkillName>, Settings>,
}

impl Config {
    /// Reads the file in `folder`, if there is one.
    pub(crate) fn read(folder: &Path) -> Result<Self, SourceError> {
        let path = folder.join(FILE_NAME);
        let source = if path.exists() { Source::read(&path)? } else { Source::new(FILE_NAME, "") };
        Ok(Self { file: source.toml()?, source })
    }

    pub(crate) fn skill(&self, name: &SkillName) -> Option<&Settings> {
        self.file.skills.iter().find(|(own, _)| own.get_ref() == name).map(|(_, settings)| settings)
    }

    /// Settings may be for a skill that is not installed, but a name that is one slip away from one
    /// of `likely` would silently leave that skill as it was.
    pub(crate) fn check_spelling<'a>(
        &self,
        catalog: &Catalog,
        likely: impl Iterator<Item = &'a str> + Clone,
    ) -> Result<(), SourceError> {
        for name in self
            .file
            .skills
            .keys()
            .filter(|name| catalog.names().all(|known| known != name.get_ref()))
        {
            let unset =
                |meant: &&str| self.file.skills.keys().all(|own| own.get_ref().as_str() != *meant);
            let is_slip = |meant: &&str| {
                strsim::osa_distance(&name.get_ref().as_str().to_lowercase(), &meant.to_lowercase())
                    <= 1
            };
            if let Some(meant) = likely.clone().filter(unset).find(is_slip) {
                let message = format!(
                    "there is no skill `{name}`; did you mean `{meant}`? If not, add an empty [skills.{meant}]"
                );
                return Err(self.source.error(name.span(), &message));
            }
        }
        Ok(())
    }
}

/// A skill's grants and limits, as under `[skills.NAME]`. What is left out is not changed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// What it may read.
    pub read: Option<Vec<Glob>>,
    /// What it may write, and so also read.
    pub write: Option<Vec<Glob>>,
    /// The names of the environment variables that it sees.
    pub env: Vec<String>,
    /// See [`Limits::timeout`].
    pub timeout: Option<Timeout>,
    /// See [`Limits::fuel`].
    pub fuel: Option<u64>,
    /// See [`Limits::memory`].
    pub memory: Option<Size>,
    /// See [`Limits::input`].
    pub input: Option<Size>,
    /// See [`Limits::result`].
    pub result: Option<Size>,
    /// See [`Limits::write_bytes`].
    pub write_bytes: Option<Size>,
    /// See [`Limits::write_files`].
    pub write_files: Option<u64>,
    /// See [`Limits::output`].
    pub output: Option<Size>,
}

impl Settings {
    /// `limits`, with those that are set here in their place.
    pub(crate) fn limits_over(&self, limits: Limits) -> Limits {
        let size = |own: Option<Size>, other| own.map_or(other, |size| size.0);
        Limits {
            timeout: self.timeout.map_or(limits.timeout, |timeout| timeout.0),
            fuel: self.fuel.unwrap_or(limits.fuel),
            memory: size(self.memory, limits.memory),
            input: size(self.input, limits.input),
            result: size(self.result, limits.result),
            write_bytes: size(self.write_bytes, limits.write_bytes),
            write_files: self.write_files.unwrap_or(limits.write_files),
            output: size(self.output, limits.output),
        }
    }
}
