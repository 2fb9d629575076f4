//! Keeps a server up: starts it when it is wanted, and again after it has died.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use skillcell_core::{CancellationToken, ErrorKind, Failure, SkillName};
use tokio::sync::watch;
use tokio::time::Instant;

use super::connection::Connection;
use super::fault::Fault;
use super::listing::Listing;
use super::{Options, Owner};

const LONGEST_PAUSE: Duration = Duration::from_secs(60);

pub(super) struct Link {
    pub name: SkillName,
    pub options: Options,
    pub owner: Arc<dyn Owner>,
    pub changed: watch::Sender<()>,
    current: Mutex<Option<Arc<Connection>>>,
    /// Held through a start, so that callers share one.
    attempts: tokio::sync::Mutex<Attempts>,
    retired: CancellationToken,
}

/// The starts since the server last answered a call.
#[derive(Default)]
struct Attempts {
    count: u32,
    /// When the next may be made, and why the last one came to nothing.
    pause: Option<(Instant, String)>,
}

impl Link {
    pub(super) fn new(
        name: SkillName,
        options: Options,
        owner: Arc<dyn Owner>,
        changed: watch::Sender<()>,
    ) -> Arc<Self> {
        let (current, attempts, retired) = Default::default();
        Arc::new(Self { name, options, owner, changed, current, attempts, retired })
    }

    /// A connection that was alive a moment ago.
    pub(super) async fn connect(self: &Arc<Self>) -> Result<Arc<Connection>, Failure> {
        if let Some(connection) = self.alive() {
            return Ok(connection);
        }
        // On a task of its own, so that a caller who gives up does not end it for the others.
        let link = self.clone();
        let start = async move { link.retired.run_until_cancelled(link.start()).await };
        let started = tokio::spawn(start).await.ok().flatten();
        started.unwrap_or_else(|| Err(self.unavailable("is no longer in use")))
    }

    pub(super) async fn listing(self: &Arc<Self>) -> Result<Arc<Listing>, Failure> {
        let connection = self.connect().await?;
        let listing = connection.listing(self.options.start_timeout).await;
        listing.map_err(|fault| self.failure(fault))
    }

    /// Starts no more connections, and gives up the one that there is.
    pub(super) fn retire(&self) -> Option<Arc<Connection>> {
        self.retired.cancel();
        self.current.lock().take()
    }

    pub(super) fn failure(&self, Fault { kind, what, .. }: Fault) -> Failure {
        Failure::new(kind, format!("the server `{}` {what}", self.name))
    }

    fn unavailable(&self, what: &str) -> Failure {
        self.failure(Fault::new(ErrorKind::Unavailable, what))
    }

    fn alive(&self) -> Option<Arc<Connection>> {
        self.current.lock().clone().filter(|connection| connection.is_alive())
    }

    async fn start(&self) -> Result<Arc<Connection>, Failure> {
        let mut attempts = self.attempts.lock().await;
        if let Some(connection) = self.alive() {
            return Ok(connection);
        }
        let dead = self.current.lock().take();
        let is_restart = dead.is_some() || attempts.count > 0;
        match dead {
            Some(dead) if dead.has_answered() => *attempts = Attempts::default(),
            Some(dead) if attempts.count > 1 => {
                let why = format!("keeps dying: it {}", dead.ending().await);
                attempts.pause = Some((dead.opened + pause(attempts.count - 1), why));
            }
            _ => {}
        }
        if let Some((until, why)) = attempts.pause.as_ref().filter(|(at, _)| *at > Instant::now()) {
            let seconds = until.duration_since(Instant::now()).as_secs_f64().ceil();
            return Err(self.unavailable(&format!("{why}\nit can be tried again in {seconds} s")));
        }

        let owner = self.owner.clone();
        let endpoint = tokio::task::spawn_blocking(move || owner.endpoint()).await;
        let endpoint = endpoint.map_err(|error| Failure::failed(error.to_string()))??;
        attempts.count += 1;
        let timeout = self.options.start_timeout;
        let connection = match Connection::open(&endpoint, timeout, &self.changed).await {
            Ok(connection) => Arc::new(connection),
            Err(fault) => {
                attempts.pause = Some((Instant::now() + pause(attempts.count), fault.what.clone()));
                return Err(self.failure(fault));
            }
        };
        let mut current = self.current.lock();
        // Looked at under the lock, so that `retire` never misses a connection.
        if !self.retired.is_cancelled() {
            *current = Some(connection.clone());
        }
        if is_restart {
            self.changed.send_replace(());
        }
        Ok(connection)
    }
}

/// One second after the first setback, and twice as long after each one more.
fn pause(setbacks: u32) -> Duration {
    Duration::from_secs(2u64.saturating_pow(setbacks - 1)).min(LONGEST_PAUSE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pauses_double_up_to_a_minute() {
        let seconds = [1, 2, 3, 6, 7, u32::MAX].map(|setbacks| pause(setbacks).as_secs());
        assert_eq!(seconds, [1, 2, 4, 32, 60, 60]);
    }
}
