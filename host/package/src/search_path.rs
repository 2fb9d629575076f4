//! Finding the user's programs, and none of the workspace's.

use std::env;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Where programs are looked for. The user's `PATH` may lead into the workspace, as to a virtual
/// environment, whose files can be a stranger's or written by a skill.
#[derive(Clone)]
pub struct SearchPath {
    folders: Vec<PathBuf>,
    workspace: PathBuf,
}

impl SearchPath {
    /// The folders of `PATH` that are outside the `workspace`, which is a real path.
    pub fn outside(workspace: &Path) -> Self {
        let all = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&all).filter(|folder| is_outside(folder, workspace));
        Self { folders: folders.collect(), workspace: workspace.into() }
    }

    /// Each program called `name`, in order, but for links into the workspace.
    pub fn find(&self, name: &str) -> Vec<PathBuf> {
        let can_run = |path: &Path| {
            path.metadata()
                .is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o111 != 0)
        };
        let paths = self.folders.iter().map(|folder| folder.join(name));
        paths.filter(|path| can_run(path) && is_outside(path, &self.workspace)).collect()
    }

    /// Runs a `program` that was found, which looks for its own in the same folders.
    pub fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command.env("PATH", env::join_paths(&self.folders).expect("they were joined before"));
        command
    }
}

fn is_outside(path: &Path, workspace: &Path) -> bool {
    path.is_absolute()
        && !path.starts_with(workspace)
        && path.canonicalize().is_ok_and(|real| !real.starts_with(workspace))
}
