//! `skillcell call` as a whole process, from its start to its exit.

use std::ffi::OsStr;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use wait4::Wait4;

use crate::measure::{bounded, race};

/// Makes this program run a command and print its peak memory. A child's peak starts from its
/// parent's size, so the parent must be a small, new process.
pub const PEAK_MEMORY: &str = "--peak-memory-of";

pub fn report_peak_memory(mut command: impl Iterator<Item = String>) -> Result<()> {
    let program = command.next().context("no command")?;
    let ended = Command::new(program).args(command).stdout(Stdio::null()).spawn()?.wait4()?;
    ensure!(ended.status.success());
    println!("{}", ended.rusage.maxrss);
    Ok(())
}

pub fn whole_process(skillcell: &Path) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let [small, large] =
        [("small", 1), ("large", 100_000)].map(|(name, files)| (folder.path().join(name), files));
    for (workspace, files) in [&small, &large] {
        for index in 0..*files {
            let folder = workspace.join((index / 100).to_string());
            std::fs::create_dir_all(&folder)?;
            std::fs::write(folder.join(format!("{index}.txt")), "hello\n")?;
        }
    }
    let run = |program: &[&OsStr], workspace: &Path| {
        let mut command = Command::new(program[0]);
        command.args(&program[1..]).args([
            "call",
            "files",
            "read",
            "--input",
            r#"{"path": "0/0.txt"}"#,
        ]);
        let output = command
            .current_dir(workspace)
            .env("SKILLCELL_HOME", folder.path().join("home"))
            .output()?;
        ensure!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        Ok(String::from_utf8(output.stdout)?)
    };
    let time = |workspace| {
        let start = Instant::now();
        ensure!(run(&[skillcell.as_ref()], workspace)?.contains("hello"));
        Ok(start.elapsed())
    };
    let times = race(101, [&mut || time(&small.0), &mut || time(&large.0)])?;

    let own = std::env::current_exe()?;
    for ((workspace, files), time) in [&small, &large].into_iter().zip(times) {
        let peak = run(&[own.as_ref(), PEAK_MEMORY.as_ref(), skillcell.as_ref()], workspace)?;
        let megabytes = peak.trim().parse::<f64>()? / 1e6;
        let met = time < Duration::from_millis(15) && megabytes < 30.0;
        let work = format!("`skillcell call files read`, files in the workspace: {files}");
        bounded(&work, format!("{time:.1?}, {megabytes:.0} MB"), "under 15 ms and 30 MB", met);
    }
    Ok(())
}
