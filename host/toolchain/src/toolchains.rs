//! The programs that the user has installed.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use parking_lot::Mutex;
use serde::Serialize;
use skillcell_package::SearchPath;

use crate::language;
use crate::need::{Finding, Need};
use crate::{Result, ToolchainError};

/// The user's compilers, and the tools that are installed for them.
pub struct Toolchains {
    pub(crate) cache: PathBuf,
    search_path: SearchPath,
    /// What has been found fit, by the folder that it was asked in, which may choose a version.
    found: Mutex<HashMap<(&'static str, PathBuf), Finding>>,
}

/// Whether skills in one language can be built.
#[derive(Clone, Debug, Serialize)]
pub struct Readiness {
    /// Its name, as `--lang` takes it.
    pub language: &'static str,
    /// Whether all that it needs was found.
    pub ready: bool,
    /// Each thing that it needs.
    pub needs: Vec<Finding>,
}

impl Toolchains {
    /// Those on the `PATH` but not in the `workspace`, which is a real path. Pinned packages are
    /// installed in the folder `cache`.
    pub fn new(cache: &Path, workspace: &Path) -> Self {
        let cache = std::path::absolute(cache).unwrap_or_else(|_| cache.into());
        Self { cache, search_path: SearchPath::outside(workspace), found: Mutex::default() }
    }

    /// Looks for all that each language needs, and installs nothing.
    pub fn survey(&self) -> Vec<Readiness> {
        let readiness = |language: &&dyn language::Language| {
            let needs = language.needs(self).into_iter().map(|need| self.find(need, nowhere()));
            let needs = Vec::from_iter(needs);
            let ready = needs.iter().all(|need| need.program.is_some());
            Readiness { language: language.name(), ready, needs }
        };
        language::ALL.iter().map(readiness).collect()
    }

    /// For a language that can do with either of two programs.
    pub(crate) fn has(&self, need: &Need) -> bool {
        self.find(need, nowhere()).program.is_some()
    }

    /// The program that meets `need`, ready to run in `folder`.
    pub(crate) fn command(&self, need: &Need, folder: &Path) -> Result<Command> {
        let Finding { what, program, install, .. } = self.find(need, folder);
        Ok(self.command_at(&program.ok_or(ToolchainError::Missing { what, install })?, folder))
    }

    pub(crate) fn command_at(&self, program: &Path, folder: &Path) -> Command {
        let mut command = self.search_path.command(program);
        command.current_dir(folder).stdin(Stdio::null());
        command
    }

    pub(crate) fn find(&self, need: &Need, folder: &Path) -> Finding {
        let key = (need.what, folder.into());
        if let Some(known) = self.found.lock().get(&key) {
            return known.clone();
        }
        let probe = |program: PathBuf| {
            let output = self.command_at(&program, folder).args(need.probe).output().ok()?;
            let printed = String::from_utf8_lossy(&output.stdout).trim().to_owned();
            (output.status.success() && (need.is_fit)(&printed)).then_some((program, printed))
        };
        let mut programs = need.programs.iter().flat_map(|name| self.search_path.find(name));
        let (program, found) = programs.find_map(probe).unzip();
        let finding = Finding { what: need.what, program, found, install: need.install };
        // What is missing may be installed while a folder is being watched.
        if finding.program.is_some() {
            self.found.lock().insert(key, finding.clone());
        }
        finding
    }
}

/// A folder in which no project's settings apply.
fn nowhere() -> &'static Path {
    Path::new("/")
}
