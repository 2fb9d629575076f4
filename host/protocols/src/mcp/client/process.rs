//! A server that is a child process, and making sure that it ends.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::{ExitStatus, Stdio};
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use rustix::process::{Pid, Signal, kill_process_group};
use skillcell_core::{CancellationToken, ErrorKind};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::process::{Child, ChildStderr, ChildStdin, ChildStdout, Command};
use tokio::sync::watch;
use tokio::time::timeout;

use super::MAX_MESSAGE;
use super::fault::Fault;
use super::secrets::Secrets;

/// All that a server sees of our environment, unless it is given more.
const INHERITED: [&str; 9] =
    ["HOME", "LANG", "LC_ALL", "LOGNAME", "PATH", "SHELL", "TMPDIR", "TZ", "USER"];

/// Leads the server's process group, and ends it once a pipe from us closes. The system closes that
/// however we end, so even a server that ignores its input does not outlive a crash of ours. And while
/// the keeper is not reaped, the group's number cannot pass to a stranger.
const KEEPER: &str =
    "trap '' TERM; read -r _; command -p sleep 1; kill -TERM 0; command -p sleep 1; kill -KILL 0";
const KEEPER_IS_DONE: Duration = Duration::from_secs(3);

/// How long news of a process may lag behind the closing of its pipes.
const LAG: Duration = Duration::from_millis(500);
const LINES_KEPT: usize = 10;

/// A program to start.
#[derive(Clone, Default)]
pub struct Launch {
    /// A path, or a name to look for in `PATH`.
    pub command: PathBuf,
    /// Its arguments. No shell reads them.
    pub args: Vec<String>,
    /// Its variables, beside `PATH`, `HOME` and a few like them.
    pub env: Vec<(String, OsString)>,
    /// More variables, whose values are kept out of errors and the log.
    pub secret_env: Vec<(String, OsString)>,
    /// Its working directory.
    pub cwd: PathBuf,
}

/// Dropping it ends the process, and all others in its group.
pub(super) struct Process {
    stop: CancellationToken,
    status: watch::Receiver<Option<ExitStatus>>,
    stderr: Arc<Mutex<VecDeque<String>>>,
}

type Pipes = AsyncRwTransport<RoleClient, ChildStdout, ChildStdin>;

impl Launch {
    pub(super) fn spawn(&self, secrets: &Arc<Secrets>) -> Result<(Process, Pipes), Fault> {
        let cannot_run = |what: String| {
            move |error: io::Error| {
                Fault::new(ErrorKind::NotFound, format!("cannot be started: {what}: {error}"))
            }
        };
        self.cwd.metadata().map_err(cannot_run(format!("its `cwd`, {}", self.cwd.display())))?;
        let mut keeper = Command::new("/bin/sh");
        keeper.args(["-c", KEEPER]).env_clear().current_dir("/").process_group(0);
        keeper.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let mut keeper = keeper.spawn().map_err(cannot_run("/bin/sh".into()))?;
        let group = group_led_by(&keeper).expect("it is not reaped");

        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut child = Command::new(&self.command);
        child.args(&self.args).current_dir(&self.cwd).process_group(group.as_raw_pid());
        child.env_clear().envs(inherited).envs(self.env.iter().chain(&self.secret_env).cloned());
        child.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        let mut child = child.spawn().map_err(cannot_run(self.command.display().to_string()))?;
        let (Some(stdin), Some(stdout), Some(stderr)) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take())
        else {
            unreachable!("all three are piped");
        };

        let (report, status) = watch::channel(None);
        let process = Process { stop: CancellationToken::new(), status, stderr: Arc::default() };
        let listener = tokio::spawn(listen(stderr, process.stderr.clone(), secrets.clone()));
        let stop = process.stop.clone();
        tokio::spawn(async move {
            stop.run_until_cancelled(child.wait()).await;
            drop(keeper.stdin.take());
            if timeout(KEEPER_IS_DONE, child.wait()).await.is_err() {
                // It leads a group of its own, as `setsid` and `timeout` do.
                let _ = group_led_by(&child).map(|own| kill_process_group(own, Signal::KILL));
            }
            let status = child.wait().await;
            let _ = kill_process_group(group, Signal::KILL);
            let _ = keeper.wait().await;
            let _ = timeout(LAG / 2, listener).await;
            report.send_replace(Some(status.unwrap_or_default()));
        });
        Ok((process, AsyncRwTransport::new(stdout, stdin).with_max_line_length(MAX_MESSAGE)))
    }
}

impl Process {
    /// Gives it a second to exit by itself, and one more after `SIGTERM`.
    pub(super) fn stop(&self) {
        self.stop.cancel();
    }

    pub(super) fn has_ended(&self) -> bool {
        self.status.borrow().is_some()
    }

    pub(super) fn ended(&self) -> impl Future<Output = ()> + use<> {
        let mut status = self.status.clone();
        async move { drop(status.wait_for(Option::is_some).await) }
    }

    /// How it ended, if it has or is just about to.
    pub(super) async fn exit(&self) -> Option<String> {
        let _ = timeout(LAG, self.ended()).await;
        self.status.borrow().map(|status| format!("ended ({status})"))
    }

    pub(super) fn forget_words(&self) {
        self.stderr.lock().clear();
    }

    /// The end of its standard error, as the end of a message.
    pub(super) fn last_words(&self) -> String {
        let lines: String = self.stderr.lock().iter().map(|line| format!("\n{line}")).collect();
        if lines.is_empty() { lines } else { format!("; its standard error ends with:{lines}") }
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.stop();
    }
}

/// There is none once the child is reaped, when its number could be a stranger's.
fn group_led_by(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()? as i32)
}

/// Keeps the starts of the last lines. Far more is scrubbed than kept, so no cut falls in a secret.
async fn listen(stderr: ChildStderr, kept: Arc<Mutex<VecDeque<String>>>, secrets: Arc<Secrets>) {
    let (mut stderr, mut piece, mut starts_line) = (BufReader::new(stderr), Vec::new(), true);
    while let Ok(1..) = (&mut stderr).take(64 << 10).read_until(b'\n', &mut piece).await {
        if starts_line && !piece.trim_ascii().is_empty() {
            let line = secrets.scrub(&String::from_utf8_lossy(piece.trim_ascii_end()));
            let line = format!("{line:.300}");
            tracing::debug!(stderr = ?line);
            let mut kept = kept.lock();
            if kept.len() == LINES_KEPT {
                kept.pop_front();
            }
            kept.push_back(line);
        }
        starts_line = piece.ends_with(b"\n");
        piece.clear();
    }
}
