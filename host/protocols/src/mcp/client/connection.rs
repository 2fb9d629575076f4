//! One life of a server, from the handshake until it dies or is dropped.

use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use parking_lot::Mutex;
use rmcp::model::{ClientConfig, Implementation, ProtocolVersion};
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient};
use skillcell_core::ErrorKind;
use tokio::sync::watch;
use tokio::time::{Instant, timeout, timeout_at};

use super::Endpoint;
use super::fault::Fault;
use super::listing::{self, Listing};
use super::process::Process;
use super::secrets::Secrets;
use super::tap::{Signals, Tap};

/// How long closing waits for an HTTP session to be deleted.
const FAREWELL: Duration = Duration::from_secs(2);

type Service = RunningService<RoleClient, ClientConfig>;

pub(super) struct Connection {
    pub peer: Peer<RoleClient>,
    pub signals: Arc<Signals>,
    pub secrets: Arc<Secrets>,
    pub process: Option<Process>,
    pub opened: Instant,
    service: Mutex<Option<Service>>,
    listing: tokio::sync::Mutex<Option<Arc<Listing>>>,
}

impl Connection {
    /// Agrees on a revision and lists the tools, whose schemas rmcp needs for the headers of calls.
    pub(super) async fn open(
        endpoint: &Endpoint,
        limit: Duration,
        changed: &watch::Sender<()>,
    ) -> Result<Self, Fault> {
        let began = Instant::now();
        let either = ClientLifecycleMode::Auto {
            preferred_versions: vec![ProtocolVersion::V_2026_07_28],
            legacy_version: None,
        };
        let left = || limit.saturating_sub(began.elapsed());
        let connection = match Self::greet(endpoint, either, left(), changed).await {
            // Some older servers exit, or answer out of form, if `initialize` does not come first.
            Err(fault) if fault.kind == ErrorKind::Unavailable => {
                Self::greet(endpoint, ClientLifecycleMode::Initialize, left(), changed).await
            }
            greeted => greeted,
        };
        let ready = async {
            let connection = connection?;
            connection.peer.set_response_cache_config(ClientCacheConfig::disabled()).await;
            // One that never confirms it must still have time to list its tools.
            let _ = timeout(left() / 4, listing::subscribe(&connection)).await;
            connection.listing(left()).await?;
            // An older server complains at length of our first question, which explains no later fault.
            connection.process.iter().for_each(Process::forget_words);
            Ok(connection)
        };
        ready.await.map_err(|fault: Fault| Fault { kind: ErrorKind::Unavailable, ..fault })
    }

    async fn greet(
        endpoint: &Endpoint,
        mode: ClientLifecycleMode,
        limit: Duration,
        changed: &watch::Sender<()>,
    ) -> Result<Self, Fault> {
        let signals = Arc::new(Signals::new(changed.clone()));
        let secrets = Arc::new(Secrets::of(endpoint));
        let (process, service) = match endpoint {
            Endpoint::Command(launch) => {
                let (process, pipes) = launch.spawn(&secrets)?;
                (Some(process), handshake(pipes, &signals, mode, limit).await)
            }
            Endpoint::Http(address) => {
                (None, handshake(address.transport()?, &signals, mode, limit).await)
            }
        };
        let service = match service {
            Ok(service) => service,
            Err(fault) => return Err(fault.explained(process.as_ref(), &secrets).await),
        };
        if let Some(process) = &process {
            // Something that left the process group may keep the pipes open.
            let (ended, service) = (process.ended(), service.cancellation_token());
            tokio::spawn(async move {
                ended.await;
                tokio::time::sleep(Duration::from_secs(1)).await;
                service.cancel();
            });
        }
        let (peer, service) = (service.peer().clone(), Mutex::new(Some(service)));
        let (opened, listing) = (Instant::now(), Default::default());
        Ok(Self { peer, signals, secrets, process, opened, service, listing })
    }

    pub(super) fn is_alive(&self) -> bool {
        !(self.signals.lost.load(Relaxed)
            || self.peer.is_transport_closed()
            || self.process.as_ref().is_some_and(Process::has_ended))
    }

    pub(super) fn has_answered(&self) -> bool {
        self.signals.answered.load(Relaxed)
    }

    /// What became of a connection that is no longer alive.
    pub(super) async fn ending(&self) -> String {
        self.explain(Fault::closed()).await.what
    }

    /// The tools. The server is asked only if it has said that they changed.
    pub(super) async fn listing(&self, limit: Duration) -> Result<Arc<Listing>, Fault> {
        let fetch = async {
            let mut known = self.listing.lock().await;
            if self.signals.stale.swap(false, Relaxed) {
                *known = None;
            }
            match &*known {
                Some(listing) => Ok(listing.clone()),
                None => Ok(known.insert(Arc::new(listing::fetch(&self.peer).await?)).clone()),
            }
        };
        match timeout(limit, fetch).await.unwrap_or_else(|_| Err(Fault::late("list its tools"))) {
            Ok(listing) => Ok(listing),
            Err(fault) => Err(self.explain(fault).await),
        }
    }

    /// Makes a fault fit to show, and gives the connection up if the fault calls for that.
    pub(super) async fn explain(&self, fault: Fault) -> Fault {
        self.signals.lost.fetch_or(fault.is_fatal, Relaxed);
        fault.explained(self.process.as_ref(), &self.secrets).await
    }

    pub(super) async fn close(&self) {
        self.process.iter().for_each(Process::stop);
        let (service, deadline) = (self.service.lock().take(), Instant::now() + FAREWELL);
        if let Some(service) = service {
            let _ = timeout_at(deadline, service.cancel()).await;
        }
        if let Some(process) = &self.process {
            let _ = timeout_at(deadline + FAREWELL, process.ended()).await;
        }
    }
}

async fn handshake(
    transport: impl Transport<RoleClient> + 'static,
    signals: &Arc<Signals>,
    mode: ClientLifecycleMode,
    limit: Duration,
) -> Result<Service, Fault> {
    let name = Implementation::new("skillcell", env!("CARGO_PKG_VERSION"));
    // With no capabilities, a server has nothing to ask of the user, the model or the files.
    let client = ClientConfig::new(Default::default(), name)
        .with_protocol_version(ProtocolVersion::LATEST_WITH_INITIALIZE);
    let tap = Tap { transport, signals: signals.clone() };
    let greeted = timeout(limit, Box::pin(client.serve_with_lifecycle(tap, mode))).await;
    Ok(greeted.map_err(|_| Fault::late("start"))??)
}
