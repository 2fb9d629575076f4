//! The interpreter that all skills of a host share, and who waits for it.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use futures::FutureExt;
use futures::future::{BoxFuture, OptionFuture, Shared};
use parking_lot::Mutex;
use skillcell_core::{CancellationToken, Context, ErrorKind, Failure};
use skillcell_sandbox::{Binary, Program, Sandbox};
use tokio::runtime::Handle;
use tokio::sync::OnceCell;
use tokio::time::Instant;

use super::build;

/// Names a built interpreter, to use in the place of building one.
const PREBUILT_VARIABLE: &str = "SKILLCELL_PYTHON_WASM";
/// How long a server's call waits: enough to load an interpreter that is in the cache.
const PATIENCE: Duration = Duration::from_secs(3);

type Provided = Result<Arc<Program>, Failure>;
type Attempt = Shared<BoxFuture<'static, Provided>>;

pub(crate) struct Interpreter {
    sandbox: Sandbox,
    cache: PathBuf,
    workspace: PathBuf,
    /// A failure is not kept, so the next call tries again.
    program: OnceCell<Arc<Program>>,
    /// Where it is prepared, if calls are not to wait for that.
    background: OnceLock<Handle>,
    /// The work there. It stays until a call has been told of its failure.
    attempt: Mutex<Option<Attempt>>,
    stop: CancellationToken,
}

impl Interpreter {
    /// It does nothing until it is wanted.
    pub(crate) fn new(sandbox: Sandbox, cache: PathBuf, workspace: PathBuf) -> Self {
        let (program, background, attempt, stop) = Default::default();
        Self { sandbox, cache, workspace, program, background, attempt, stop }
    }

    /// From now on it is prepared on the current runtime, and no call waits long for it.
    pub(crate) fn prepare_in_background(&self) {
        let _ = self.background.set(Handle::current());
    }

    /// Ends the work in the background, with its processes and its files.
    pub(crate) async fn stop_preparing(&self) {
        self.stop.cancel();
        let attempt = self.attempt.lock().take();
        OptionFuture::from(attempt).await;
    }

    /// A skill with scripts is on offer, so it is worth starting on in the background.
    pub(crate) fn expect_use(self: &Arc<Self>) {
        drop(self.attempt());
    }

    /// The program. The deadline of `cx` moves back by the time that this took.
    pub(super) async fn program(self: &Arc<Self>, cx: &mut Context) -> Provided {
        if let Some(program) = self.program.get() {
            return Ok(program.clone());
        }
        let (started, deadline) = (Instant::now(), cx.deadline.take());
        let wait = async {
            let Some(attempt) = self.attempt() else { return self.provide().await };
            let provided = tokio::time::timeout(PATIENCE, attempt).await.map_err(|_| {
                let message = "the Python interpreter is being built in the background, which \
                               happens once and takes a minute or two; try again then";
                Failure::new(ErrorKind::Unavailable, message)
            })?;
            provided.map_err(|Failure { kind, message }| {
                *self.attempt.lock() = None;
                Failure::new(kind, message + "\nThe next call tries again.")
            })
        };
        let provided = cx.unless_stopped(Box::pin(wait)).await.flatten();
        cx.deadline = deadline.and_then(|deadline| deadline.checked_add(started.elapsed()));
        provided
    }

    fn attempt(self: &Arc<Self>) -> Option<Attempt> {
        let runtime = self.background.get()?;
        let start = || {
            let own = self.clone();
            let task = runtime.spawn(async move {
                let provided = own.stop.run_until_cancelled(own.provide()).await;
                let provided = provided.ok_or_else(|| unavailable("the server is stopping"))?;
                provided.inspect_err(|failure| tracing::warn!("{failure}"))
            });
            task.map(|ended| ended.map_err(unavailable).flatten()).boxed().shared()
        };
        Some(self.attempt.lock().get_or_insert_with(start).clone())
    }

    async fn provide(&self) -> Provided {
        let load = async || {
            let path = match std::env::var_os(PREBUILT_VARIABLE).filter(|path| !path.is_empty()) {
                Some(path) => path.into(),
                None => build::provide(&self.cache, &self.workspace).await.map_err(|error| {
                    unavailable(format!(
                        "{error}\nOr set {PREBUILT_VARIABLE} to one built elsewhere."
                    ))
                })?,
            };
            let name = "python".parse().expect("it is a valid name");
            let loaded = self.sandbox.load(&name, Binary::File(path.clone())).await;
            loaded
                .map(Arc::new)
                .map_err(|error| unavailable(format!("{}: {error}", path.display())))
        };
        self.program.get_or_try_init(load).await.cloned()
    }
}

fn unavailable(why: impl std::fmt::Display) -> Failure {
    Failure::new(ErrorKind::Unavailable, format!("cannot prepare the Python interpreter: {why}"))
}
