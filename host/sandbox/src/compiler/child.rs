//! The compiler as a process of its own, which the system can bound and end. It is this same
//! program, given a file on standard input, and it answers with code on standard output.

use std::io::{self, Read, Write};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Output, Stdio};
use std::sync::OnceLock;
use std::time::Duration;

use bytesize::ByteSize;
use rustix::process::{Resource, Rlimit, Signal, getrlimit, setrlimit};
use tokio::io::AsyncWriteExt;

use super::{CompileLimits, overrun};
use crate::LoadError;
use crate::engine::Layout;

const OPTION: &str = "--be-skillcell-compiler";
/// How far the compiler yields to calls.
const NICENESS: i32 = 5;

static PROGRAM: OnceLock<PathBuf> = OnceLock::new();

/// Makes every host in this program compile in child processes, where the limits on time and memory
/// are enforced and a crash harms nothing.
///
/// Call it first in `main`. The children are this same program, and in them it does not return.
pub fn isolate_compiler() {
    let mut args = std::env::args_os().skip(1);
    if args.next().is_some_and(|first| first == OPTION) {
        let job = args.next().unwrap_or_default();
        let failed = serve(job.as_encoded_bytes()).inspect_err(|error| eprint!("{error}")).is_err();
        std::process::exit(failed.into());
    }
    // This stays the same program when an upgrade replaces the file.
    let own = Path::new("/proc/self/exe");
    if let Ok(program) = if own.exists() { Ok(own.into()) } else { std::env::current_exe() } {
        let _ = PROGRAM.set(program);
    }
}

pub(super) fn program() -> Option<&'static Path> {
    PROGRAM.get().map(PathBuf::as_path)
}

/// Dropping the future ends the child.
pub(super) async fn compile(
    program: &Path,
    layout: Layout,
    limits: CompileLimits,
    file: &[u8],
) -> Result<Vec<u8>, LoadError> {
    let job = serde_json::to_string(&(layout, limits)).expect("every key is a string");
    let mut command = std::process::Command::new(program);
    command.arg0("skillcell").args([OPTION, &job]);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = (tokio::process::Command::from(command).kill_on_drop(true).spawn())
        .map_err(|error| io::Error::other(format!("cannot start the compiler: {error}")))?;
    // If it stops reading, the way in which it ended says why.
    let _ = child.stdin.take().expect("it is piped").write_all(file).await;

    let Output { status, stdout, stderr } = child.wait_with_output().await?;
    let said = String::from_utf8_lossy(&stderr);
    Err(LoadError::Compile(match status.code() {
        Some(0) => return Ok(stdout),
        Some(1) => said.into(),
        _ if status.signal() == Some(Signal::XCPU.as_raw()) => {
            overrun(humantime::format_duration(limits.time), "time")
        }
        _ if said.contains("memory allocation of") => {
            overrun(format_args!("{} of memory", ByteSize(limits.memory)), "memory")
        }
        _ => Err(io::Error::other(format!("the compiler crashed ({status}) {said:.300}")))?,
    }))
}

/// The limits that a child would really have, since it cannot pass those of this process.
pub(super) fn within_own_limits(limits: CompileLimits) -> CompileLimits {
    let own = |resource| getrlimit(resource).current.unwrap_or(u64::MAX);
    CompileLimits {
        time: limits.time.min(Duration::from_secs(own(Resource::Cpu))),
        memory: limits.memory.min(own(Resource::Data)).min(own(Resource::As)),
        ..limits
    }
}

fn serve(job: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let (layout, limits): (Layout, CompileLimits) = serde_json::from_slice(job)?;
    end_with_parent();
    lower(Resource::Core, 0)?;
    lower(Resource::Cpu, limits.time.as_secs_f64().ceil() as u64)?;
    if cfg!(target_os = "linux") {
        lower(Resource::Data, limits.memory)?;
    }
    let _ = rustix::process::nice(NICENESS);

    let mut file = Vec::new();
    io::stdin().read_to_end(&mut file)?;
    let code = super::compile(&wasmtime::Engine::new(&layout.config())?, &file)?;
    let mut out = io::stdout();
    Ok(out.write_all(&code).and_then(|()| out.flush())?)
}

/// A parent that is killed, or exits without unwinding, cannot end us itself.
fn end_with_parent() {
    let parent = rustix::process::getppid();
    std::thread::spawn(move || {
        while rustix::process::getppid() == parent {
            std::thread::sleep(Duration::from_millis(200));
        }
        std::process::exit(1);
    });
}

fn lower(resource: Resource, most: u64) -> io::Result<()> {
    let limit = getrlimit(resource);
    let current = Some(limit.current.map_or(most, |current| current.min(most)));
    Ok(setrlimit(resource, Rlimit { current, ..limit })?)
}
