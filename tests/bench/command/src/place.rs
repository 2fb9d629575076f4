//! A workspace and a home for the command.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use tempfile::TempDir;

const WORKLOAD: &[u8] = include_bytes!("../../../guests/built/workload.wasm");

pub struct Place {
    skillcell: PathBuf,
    pub workspace: PathBuf,
    folder: TempDir,
}

impl Place {
    pub fn new(skillcell: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let workspace = folder.path().join("workspace");
        std::fs::create_dir_all(workspace.join("skills"))?;
        Ok(Self { skillcell: skillcell.canonicalize()?, workspace, folder })
    }

    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(&self.skillcell);
        command.args(args).current_dir(&self.workspace).env("HOME", self.folder.path());
        command.env("SKILLCELL_HOME", self.folder.path().join("home"));
        command
    }

    /// Adds the workload as a skill. Its name is in a custom section, so no two share a digest.
    pub fn install(&self, name: &str) -> Result<()> {
        let section = [0, name.len() as u8 + 1, name.len() as u8];
        let path = self.workspace.join(format!("skills/{name}.wasm"));
        Ok(std::fs::write(path, [WORKLOAD, &section, name.as_bytes()].concat())?)
    }
}

/// Runs a command to its end, and gives its standard output.
pub fn output_of(mut command: Command) -> Result<String> {
    let output = command.output()?;
    anyhow::ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    Ok(String::from_utf8(output.stdout)?)
}
