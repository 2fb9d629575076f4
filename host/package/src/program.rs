//! Running git and pip, for only so long and with only so much disk.

use std::fs::File;
use std::io::{self, Read, Seek};
use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use crate::FetchError;

const MAX_TIME: Duration = Duration::from_mins(10);
const MAX_DISK: u64 = 1 << 30;
const BETWEEN_LOOKS: Duration = Duration::from_millis(10);
const LOOKS_PER_MEASURE: u32 = 10;

/// A program that is not part of skillcell.
pub(crate) struct Program {
    pub name: &'static str,
    pub needed_for: &'static str,
}

impl Program {
    /// Runs `command` in `folder`, where all that it writes must go, and gives its standard output.
    pub(crate) fn run(&self, command: &mut Command, folder: &Path) -> Result<File, FetchError> {
        let failed = |said: &str| FetchError::Program { program: self.name, said: said.into() };
        let (mut stdout, mut stderr) = (tempfile::tempfile()?, tempfile::tempfile()?);
        command.current_dir(folder).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut child = command.spawn().map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => FetchError::NoProgram {
                program: command.get_program().to_string_lossy().into(),
                needed_for: self.needed_for,
            },
            _ => error.into(),
        })?;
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
