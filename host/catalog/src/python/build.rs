//! Builds the interpreter from `plugins/python`, once for all of a user's processes.

use std::collections::VecDeque;
use std::fs::{self, DirBuilder, File, TryLockError};
use std::io;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::process::{ExitStatus, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process_group};
use skillcell_core::Digest;
use tokio::io::{AsyncBufReadExt, BufReader};
use tokio::process::Child;

use super::native::Native;

/// Each file's name and contents.
static SOURCES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/python.rs"));

/// How much of a failed build's output its error repeats.
const LAST_LINES: usize = 5;
/// Interpreters of other sources are kept too, for another release that shares the cache.
const OTHERS_KEPT: usize = 2;
const BETWEEN_TRIES: Duration = Duration::from_millis(200);

#[derive(Debug, thiserror::Error)]
pub(super) enum BuildError {
    #[error(
        "that takes Python 3.10 or later with pip, on the PATH and outside the workspace; install \
         it, as with `apt install python3-pip` or `brew install python`"
    )]
    NoPython,
    #[error("its build ended with {0}: {1}")]
    Failed(ExitStatus, String),
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// The digest of all that the interpreter is built from.
pub(crate) fn digest() -> Digest {
    static DIGEST: LazyLock<Digest> = LazyLock::new(|| {
        let line = |(name, bytes): &(&str, &[u8])| format!("{} {name}\n", Digest::of(bytes));
        Digest::of(String::from_iter(SOURCES.iter().map(line)))
    });
    *DIGEST
}

/// The interpreter's file in `cache`, which is built if it is not there. Dropping the future ends
/// the build.
pub(super) async fn provide(cache: &Path, workspace: &Path) -> Result<PathBuf, BuildError> {
    let cache = &std::path::absolute(cache)?;
    let path = cache.join(format!("{}.wasm", digest()));
    if path.exists() {
        return Ok(path);
    }
    DirBuilder::new().recursive(true).mode(0o700).create(cache)?;
    let _lock = lock(&cache.join("lock")).await?;
    if !path.exists() {
        tidy(cache)?;
        let folder = tempfile::tempdir_in(cache)?;
        let built = build(folder.path(), workspace).await?;
        File::open(&built)?.sync_all()?;
        fs::rename(built, &path)?;
    }
    Ok(path)
}

/// It polls, since a thread that is blocked on a lock cannot be cancelled.
async fn lock(path: &Path) -> io::Result<File> {
    let (file, mut has_said) = (File::create(path)?, false);
    while let Err(refusal) = file.try_lock() {
        if let TryLockError::Error(error) = refusal {
            return Err(error);
        } else if !std::mem::replace(&mut has_said, true) {
            tracing::info!("waiting for another process to build the Python interpreter");
        }
        tokio::time::sleep(BETWEEN_TRIES).await;
    }
    Ok(file)
}

/// Removes what builds that were killed have left, and the oldest interpreters.
fn tidy(cache: &Path) -> io::Result<()> {
    let mut others = Vec::new();
    for entry in fs::read_dir(cache)? {
        let path = entry?.path();
        if path.is_dir() {
            let _ = fs::remove_dir_all(path);
        } else if path.extension().is_some_and(|end| end == "wasm") {
            others.push((path.metadata()?.modified()?, path));
        }
    }
    others.sort();
    others.iter().rev().skip(OTHERS_KEPT).try_for_each(|(_, path)| fs::remove_file(path))
}

async fn build(folder: &Path, workspace: &Path) -> Result<PathBuf, BuildError> {
    let (sources, built) = (folder.join("sources"), folder.join("python.wasm"));
    let mut command = Native::find(workspace, folder).await?.command();
    for (name, bytes) in SOURCES {
        let path = sources.join(name);
        fs::create_dir_all(path.parent().expect("it is in `sources`"))?;
        fs::write(path, bytes)?;
    }

    tracing::info!("building the Python interpreter for its first use");
    command.arg(sources.join("build.py")).arg(&built).stderr(Stdio::piped());
    let mut group = Group(command.process_group(0).spawn()?);
    let mut lines = BufReader::new(group.0.stderr.take().expect("it is piped")).split(b'\n');
    let mut last = VecDeque::new();
    while let Some(line) = lines.next_segment().await? {
        let line = String::from_utf8_lossy(&line).trim().to_owned();
        tracing::info!("  {line}");
        last.push_back(line);
        last.drain(..last.len().saturating_sub(LAST_LINES));
    }
    match group.0.wait().await? {
        status if status.success() => Ok(built),
        status => Err(BuildError::Failed(status, Vec::from(last).join("\n"))),
    }
}

/// A child whose own children end with it, if it is dropped before it has been waited for.
struct Group(Child);

impl Drop for Group {
    fn drop(&mut self) {
        if let Some(leader) = self.0.id().and_then(|id| Pid::from_raw(id.cast_signed())) {
            let _ = kill_process_group(leader, Signal::KILL);
        }
    }
}
