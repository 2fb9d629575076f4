//! Running git and pip, for only so long and with only so much disk.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use tempfile::TempDir;

use crate::{FetchError, SearchPath};

const MAX_TIME: Duration = Duration::from_mins(10);
const MAX_DISK: u64 = 1 << 30;
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
const LOOKS_PER_MEASURE: u32 = 10;

/// A temporary folder that no other user can read, since a skill may be private.
pub(crate) fn private_folder() -> io::Result<TempDir> {
    tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o700)).tempdir()
}

/// A program that is not part of skillcell.
pub(crate) struct Program {
    pub name: &'static str,
    /// What is started to run it.
    pub file: &'static str,
    pub needed_for: &'static str,
}

impl Program {
    pub(crate) fn command(&self, programs: &SearchPath) -> Result<Command, FetchError> {
        let missing = FetchError::NoProgram { program: self.file, needed_for: self.needed_for };
        Ok(programs.command(programs.find(self.file).first().ok_or(missing)?))
    }

    /// Runs `command` in `folder`, where all that it writes must go, and gives its standard output.
    pub(crate) fn run(&self, command: &mut Command, folder: &Path) -> Result<File, FetchError> {
        let failed = |said: &str| FetchError::Program { program: self.name, said: said.into() };
        let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.current_dir(folder).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn()?;
        let printed = || [&stdout, &stderr].into_iter().flat_map(File::metadata);
        let disk = || {
            let files = walkdir::WalkDir::new(folder).into_iter().flatten();
            let files = files.flat_map(|file| file.metadata());
            files.map(|file| file.len()).chain(printed().map(|file| file.len())).sum::<u64>()
        };
        let (start, mut looks) = (Instant::now(), 0);
        let status = loop {
            looks += 1;
            let excess = if let Some(status) = child.try_wait()? {
                break status;
            } else if start.elapsed() > MAX_TIME {
                "it took more than 10 minutes"
            } else if looks % LOOKS_PER_MEASURE == 0 && disk() > MAX_DISK {
                "it wrote more than 1 GiB"
            } else {
                std::thread::sleep(BETWEEN_LOOKS);
                continue;
            };
            child.kill().and_then(|()| child.wait())?;
            return Err(failed(excess));
        };
        if status.success() {
            stdout.rewind()?;
            return Ok(stdout);
        }
        let mut said = Vec::new();
        stderr.rewind()?;
        stderr.take(16 << 10).read_to_end(&mut said)?;
        Err(failed(String::from_utf8_lossy(&said).trim()))
    }
}
