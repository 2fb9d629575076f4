//! `skillcell.toml`, the user's and the project's.

mod values;

use std::collections::BTreeMap;
use std::path::Path;

use serde::Deserialize;
use skillcell_core::{SkillName, Source, SourceError};
use skillcell_sandbox::Limits;
use skillcell_workspace::Glob;

pub use self::values::{Size, Timeout};

pub(crate) const FILE_NAME: &str = "skillcell.toml";

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Config {
    pub skills: BTreeMap<SkillName, Settings>,
}

impl Config {
    /// Reads the file in `folder`, if there is one.
    pub(crate) fn read(folder: &Path) -> Result<Self, SourceError> {
        let path = folder.join(FILE_NAME);
        if path.exists() { Source::read(&path)?.toml() } else { Ok(Self::default()) }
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
