//! The machine's own Python, which builds the interpreter and never sees a skill.

use std::env;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use skillcell_package::SearchPath;
use tokio::process::Command;

use super::build::BuildError;

/// The system's `python3` may be too old, with a later one beside it.
const NAMES: [&str; 6] =
    ["python3", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"];
const IS_FIT: &str = "import pip, sys; sys.exit(sys.version_info < (3, 10))";

/// A Python that runs nothing of the workspace's, which may be a stranger's or written by a skill.
pub(super) struct Native<'a> {
    program: PathBuf,
    search_path: SearchPath,
    folder: &'a Path,
}

impl<'a> Native<'a> {
    /// The first that is fit for the build. It works in the private `folder`.
    pub(super) async fn find(workspace: &Path, folder: &'a Path) -> Result<Self, BuildError> {
        let search_path = SearchPath::outside(workspace);
        for program in NAMES.map(|name| search_path.find(name)).concat() {
            let native = Self { program, search_path: search_path.clone(), folder };
            let fit = native.command().args(["-c", IS_FIT]).status();
            if fit.await.is_ok_and(|status| status.success()) {
                return Ok(native);
            }
        }
        Err(BuildError::NoPython)
    }

    /// `-I` isolates this process, and the missing variables do as much for those that it starts.
    pub(super) fn command(&self) -> Command {
        let mut command = Command::from(self.search_path.command(&self.program));
        for (name, _) in env::vars_os() {
            if name.as_encoded_bytes().starts_with(b"PYTHON") {
                command.env_remove(name);
            }
        }
        command.arg("-I").current_dir(self.folder).kill_on_drop(true);
        command.env("TMPDIR", self.folder);
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null());
        command
    }
}
