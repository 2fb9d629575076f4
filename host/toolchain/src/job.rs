//! One build: what a language's recipe works with.

use std::fs::{File, TryLockError};
use std::io::{self, BufRead, BufReader, Read, Seek};
use std::path::{Path, PathBuf};
use std::process::Command;

use skillcell_core::SkillName;

use crate::error::At;
use crate::need::Need;
use crate::{Result, ToolchainError, Toolchains};

/// Every path is absolute, and every folder exists.
pub(crate) struct Job<'a> {
    pub name: &'a SkillName,
    /// The author's source.
    pub folder: &'a Path,
    /// The language's SDK, as it is under `sdk/`.
    pub sdk: PathBuf,
    /// For all that the recipe writes. It is kept between builds.
    pub scratch: PathBuf,
    pub toolchains: &'a Toolchains,
    /// Shows the author a line.
    pub say: &'a dyn Fn(&str),
}

impl Job<'_> {
    /// The program that meets `need`, ready to run in the source's folder.
    pub(crate) fn command(&self, need: &Need) -> Result<Command> {
        self.toolchains.command(need, self.folder)
    }

    /// The same for a program that [`Self::pip`] or [`Self::npm`] has installed.
    pub(crate) fn command_at(&self, program: &Path) -> Command {
        self.toolchains.command_at(program, self.folder)
    }

    /// Runs `command`, and passes on all that it prints.
    pub(crate) fn run(&self, command: &mut Command) -> Result<()> {
        self.run_into(command, None)
    }

    /// Runs `command`, passes on its standard error, and gives its standard output.
    pub(crate) fn output(&self, command: &mut Command) -> Result<String> {
        let (mut file, mut text) =
            (tempfile::tempfile_in(&self.scratch).at(&self.scratch)?, vec![]);
        self.run_into(command, Some(&file))?;
        file.rewind().and_then(|()| file.read_to_end(&mut text)).at(&self.scratch)?;
        Ok(String::from_utf8_lossy(&text).trim_end().into())
    }

    fn run_into(&self, command: &mut Command, stdout: Option<&File>) -> Result<()> {
        let program = PathBuf::from(command.get_program());
        let mut run = || {
            let (printed, pipe) = io::pipe()?;
            match stdout {
                Some(file) => command.stdout(file.try_clone()?),
                None => command.stdout(pipe.try_clone()?),
            };
            let child = command.stderr(pipe).spawn();
            // The pipe has no end while the command holds a copy.
            command.stdout(io::stdout()).stderr(io::stderr());
            let mut child = child?;
            for line in BufReader::new(printed).split(b'\n').map_while(io::Result::ok) {
                (self.say)(String::from_utf8_lossy(&line).trim_end());
            }
            child.wait()
        };
        let status = run().at(&program)?;
        let program = program.file_name().unwrap_or_default().to_string_lossy().into();
        status.success().then_some(()).ok_or(ToolchainError::Failed { program, status })
    }

    /// Keeps other processes from `what` for as long as the file is open.
    pub(crate) fn lock(&self, path: &Path, what: &str) -> Result<File> {
        let file = File::options().append(true).create(true).open(path).at(path)?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error).at(path),
            Err(TryLockError::WouldBlock) => {
                (self.say)(&format!("Waiting for another process, which is {what}"));
                file.lock().at(path)?;
            }
        }
        Ok(file)
    }
}
