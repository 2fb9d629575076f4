//! A command's peak memory. A child's peak starts from its parent's size, so the parent must be a
//! small, new process: this same program.

use std::process::Command;

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

pub const OPTION: &str = "--peak-memory-of";

pub fn report_peak(mut args: impl Iterator<Item = String>) -> Result<()> {
    let (report, program) = args.next().zip(args.next()).context("no command")?;
    let ended = Command::new(program).args(args).spawn()?.wait4()?;
    ensure!(ended.status.success());
    Ok(std::fs::write(report, ended.rusage.maxrss.to_string())?)
}

/// The megabytes that `command` takes when `run` takes it to its end.
pub fn peak<T>(command: &Command, run: impl FnOnce(Command) -> Result<T>) -> Result<f64> {
    let (report, mut outer) =
        (tempfile::NamedTempFile::new()?, Command::new(std::env::current_exe()?));
    outer.arg(OPTION).arg(report.path()).arg(command.get_program()).args(command.get_args());
    outer.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    outer.current_dir(command.get_current_dir().context("no workspace")?);
    run(outer)?;
    Ok(std::fs::read_to_string(report)?.parse::<f64>()? / 1e6)
}
