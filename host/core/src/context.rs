//! What travels with a call.

use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use crate::{Allowance, Budget, ErrorKind, Event, Failure, Id, Observer};

/// Where a call belongs, when it must stop, and who hears of it.
#[derive(Clone)]
pub struct Context {
    /// The run that the call is part of.
    pub run: Id,
    /// The call's place in that run.
    pub step: StepKey,
    /// When the caller stops waiting. A tool's own limit may be sooner.
    pub deadline: Option<Instant>,
    /// Stops this call and all that it started.
    pub cancel: CancellationToken,
    /// Report what would change, and change nothing.
    pub dry_run: bool,
    /// The caller cannot open workspace files, so attached images and sounds come as bytes.
    pub embed_media: bool,
    /// A command reads this process's standard input, in the place of its input's `stdin`.
    pub inherit_stdin: bool,
    /// A command's output goes here as it comes, with no limit, and not into its outcome.
    pub console: Option<Arc<dyn Console>>,
    /// What its requests to models are charged to.
    pub budget: Option<Arc<Budget>>,
    observers: Option<Arc<[Arc<dyn Observer>]>>,
}

/// Takes a command's output while it runs. The command waits for each write, and an error closes
/// that stream. The bytes are a stranger's: escape them before they reach a terminal.
pub trait Console: Send + Sync {
    /// Takes the next piece of standard output.
    fn stdout(&self, bytes: &[u8]) -> io::Result<()>;

    /// Takes the next piece of standard error.
    fn stderr(&self, bytes: &[u8]) -> io::Result<()>;
}

impl Context {
    /// The context of a new run.
    pub fn new() -> Self {
        Self {
            run: Id::generate(),
            step: StepKey::default(),
            deadline: None,
            cancel: CancellationToken::new(),
            dry_run: false,
            embed_media: false,
            inherit_stdin: false,
            console: None,
            budget: None,
            observers: None,
        }
    }

    /// Tells `observer` too of every event in this context and below it.
    #[must_use]
    pub fn observed_by(mut self, observer: Arc<dyn Observer>) -> Self {
        self.observers = Some(self.observers().cloned().chain([observer]).collect());
        self
    }

    /// Brings the deadline forward to `timeout` from now, unless it is sooner already.
    #[must_use]
    pub fn within(mut self, timeout: Duration) -> Self {
        let limit = Instant::now().checked_add(timeout);
        self.deadline = self.deadline.into_iter().chain(limit).min();
        self
    }

    /// Gives it a budget of its own, within any that it has.
    #[must_use]
    pub fn allowing(mut self, allowance: Allowance) -> Self {
        self.budget = Some(Budget::new(allowance, self.budget.take()).into());
        allowance.time.into_iter().fold(self, Self::within)
    }

    /// The context of a part of this step, which can be cancelled by itself.
    ///
    /// `name` must be unique among the step's parts, and the same whenever the run is repeated.
    #[must_use]
    pub fn child(&self, name: impl fmt::Display) -> Self {
        Self { step: self.step.child(name), cancel: self.cancel.child_token(), ..self.clone() }
    }

    /// Tells the observers.
    pub fn emit(&self, event: Event<'_>) {
        self.observers().for_each(|observer| observer.observe(self, event));
    }

    /// Resolves, with the reason, once the call is cancelled or its deadline has passed.
    pub async fn stopped(&self) -> Failure {
        let deadline = async {
            match self.deadline {
                Some(deadline) => tokio::time::sleep_until(deadline).await,
                None => std::future::pending().await,
            }
        };
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Failure::new(ErrorKind::Cancelled, "cancelled"),
            () = deadline => Failure::new(ErrorKind::Timeout, "the deadline passed"),
        }
    }

    /// Waits for `work`, which is dropped if the call is stopped first.
    pub async fn unless_stopped<T>(&self, work: impl Future<Output = T>) -> Result<T, Failure> {
        tokio::select! {
            biased;
            done = work => Ok(done),
            reason = self.stopped() => Err(reason),
        }
    }

    fn observers(&self) -> impl Iterator<Item = &Arc<dyn Observer>> {
        self.observers.iter().flat_map(|all| all.iter())
    }
}

impl Default for Context {
    fn default() -> Self {
        Self::new()
    }
}

/// A call's place in its run, such as `summarise[3]`. It is the same each time the run is repeated.
///
/// Nested steps are joined by `/`, and the run itself has the empty key.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct StepKey(Arc<str>);

impl StepKey {
    /// The key as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Whether it is the step `whole`, or a part of that.
    pub fn is_within(&self, whole: &Self) -> bool {
        let rest = self.0.strip_prefix(&*whole.0);
        rest.is_some_and(|rest| rest.is_empty() || whole.0.is_empty() || rest.starts_with('/'))
    }

    fn child(&self, name: impl fmt::Display) -> Self {
        let separator = if self.0.is_empty() { "" } else { "/" };
        Self(format!("{self}{separator}{name}").into())
    }
}

impl fmt::Display for StepKey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}
