//! The user's own folders.

use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;
use skillcell_core::Digest;
use skillcell_sandbox::{Sandbox, SandboxError};

use crate::Error;
use crate::config::Config;

/// Where skillcell keeps what belongs to the user rather than to a project. No grant reaches any of it.
#[derive(Clone, Debug)]
pub struct Home {
    /// Holds the user's `skillcell.toml`.
    pub config: PathBuf,
    /// Holds each workspace's history and its skills' data.
    pub state: PathBuf,
    /// Holds compiled code, and can be deleted.
    pub cache: PathBuf,
}

impl Home {
    /// `SKILLCELL_HOME` if it is set, and otherwise the usual XDG folders.
    pub fn from_env() -> Result<Self, Error> {
        if let Some(root) = std::env::var_os("SKILLCELL_HOME").filter(|root| !root.is_empty()) {
            return Ok(Self::under(root));
        }
        let base = etcetera::choose_base_strategy().map_err(|_| Error::NoHome)?;
        let state = base.state_dir().unwrap_or_else(|| base.data_dir());
        let [config, state, cache] =
            [base.config_dir(), state, base.cache_dir()].map(|dir| dir.join("skillcell"));
        Ok(Self { config, state, cache })
    }

    /// The folders `config`, `state` and `cache` in `root`.
    pub fn under(root: impl AsRef<Path>) -> Self {
        let [config, state, cache] =
            ["config", "state", "cache"].map(|name| root.as_ref().join(name));
        Self { config, state, cache }
    }

    pub(crate) fn folders(&self) -> Vec<PathBuf> {
        vec![self.config.clone(), self.state.clone(), self.cache.clone()]
    }

    /// A sandbox with this cache, and the limits on compiling of the user's `own` settings.
    pub(crate) fn sandbox(&self, own: &Config) -> Result<Sandbox, SandboxError> {
        Sandbox::new(self.cache.join("code"), own.compile_limits())
    }

    /// The state folder of the workspace with this real path.
    pub(crate) fn state_of(&self, workspace: &Path) -> PathBuf {
        let digest = Digest::of(workspace.as_os_str().as_encoded_bytes());
        let name = workspace.file_name().unwrap_or_default().to_string_lossy();
        self.state.join("workspaces").join(format!("{name:.40}-{digest:.24}"))
    }
}
