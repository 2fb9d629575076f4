//! Pinned tools from PyPI and npm, installed once for all of a user's builds.

use std::fs::{self, DirBuilder};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use skillcell_core::Digest;

use crate::error::At;
use crate::job::Job;
use crate::need::{Need, brew_or, is_at_least};
use crate::{Result, ToolchainError};

/// The system's `python3` may be too old, with a later one beside it.
pub(crate) const PYTHON: Need = Need {
    what: "Python 3.10 or later with pip",
    programs: &["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"],
    probe: &["-I", "-c", "import pip, platform; print('Python', platform.python_version())"],
    is_fit: |printed| is_at_least(printed, 3, 10),
    install: brew_or("brew install python", "sudo apt install python3-pip"),
};

pub(crate) const NODE: Need = Need {
    what: "Node.js 20 or later",
    programs: &["node"],
    probe: &["--version"],
    is_fit: |printed| is_at_least(printed, 20, 0),
    install: brew_or("brew install node", "sudo apt install nodejs"),
};

pub(crate) const NPM: Need = Need {
    what: "npm",
    programs: &["npm"],
    probe: &["--version"],
    is_fit: |printed| is_at_least(printed, 7, 0),
    install: brew_or("brew install node", "sudo apt install npm"),
};

impl Job<'_> {
    /// A folder for `PYTHONPATH`, with the wheels in the SDK's file `pins`, which has their hashes.
    pub(crate) fn pip(&self, what: &str, pins: &str) -> Result<PathBuf> {
        let pins = self.sdk.join(pins);
        let registry = "pip can reach PyPI, or set PIP_INDEX_URL to a mirror";
        self.install_once(what, &PYTHON, &pins, registry, |folder| {
            let mut pip = self.command(&PYTHON)?;
            pip.args(["-I", "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]);
            pip.args(["--require-hashes", "--only-binary=:all:", "--no-deps", "--no-compile"]);
            pip.args(["--no-user", "--target"]).arg(folder).arg("--requirement").arg(&pins);
            self.run(pip.env("PIP_REQUIRE_VIRTUALENV", "0").env("PIP_ROOT_USER_ACTION", "ignore"))
        })
    }

    /// A folder whose `node_modules` has the `dependencies` of the `package.json` in the SDK's
    /// folder `pins`, as its `package-lock.json` pins them. No package's scripts are run.
    pub(crate) fn npm(&self, what: &str, pins: &str) -> Result<PathBuf> {
        let [manifest, lock] = ["package.json", "package-lock.json"];
        let pins = self.sdk.join(pins);
        let registry = "npm can reach its registry, or set NPM_CONFIG_REGISTRY to a mirror";
        self.install_once(what, &NODE, &pins.join(lock), registry, |folder| {
            for file in [manifest, lock] {
                fs::copy(pins.join(file), folder.join(file)).at(pins.join(file))?;
            }
            let mut npm = self.command(&NPM)?;
            npm.args(["ci", "--omit=dev", "--ignore-scripts", "--no-audit", "--no-fund"]);
            self.run(npm.args(["--no-update-notifier", "--loglevel=error"]).current_dir(folder))
        })
    }

    /// The folder has its name only once it is whole, so one that is there needs no lock.
    fn install_once(
        &self,
        what: &str,
        runtime: &Need,
        pins: &Path,
        registry: &'static str,
        install: impl FnOnce(&Path) -> Result<()>,
    ) -> Result<PathBuf> {
        let cache = &self.toolchains.cache;
        // A package's native code may suit only the version that installed it.
        let version = self.toolchains.find(runtime, self.folder).found.unwrap_or_default();
        let key = Digest::of([fs::read(pins).at(pins)?, version.into()].concat());
        let folder = cache.join(format!("{key:.24}"));
        if folder.exists() {
            return Ok(folder);
        }
        DirBuilder::new().recursive(true).mode(0o700).create(cache).at(cache)?;
        let _lock = self.lock(&folder.with_extension("lock"), &format!("installing {what}"))?;
        if !folder.exists() {
            (self.say)(&format!("Installing {what}, which happens once"));
            let partial = folder.with_extension("partial");
            // An installation that was cut short has left it.
            let _ = fs::remove_dir_all(&partial);
            fs::create_dir(&partial).at(&partial)?;
            install(&partial).map_err(|cause| match cause {
                ToolchainError::Failed { .. } => {
                    ToolchainError::Install { what: what.into(), cause: cause.into(), registry }
                }
                other => other,
            })?;
            fs::rename(partial, &folder).at(&folder)?;
        }
        Ok(folder)
    }
}
