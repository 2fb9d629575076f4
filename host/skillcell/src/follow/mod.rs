//! Hot loading: a thread that keeps the catalog and the settings in step with their files.
//!
//! It has a runtime of its own, so that a revoked grant ends even while the caller's is idle, and so
//! that loading takes no thread from calls.

pub(crate) mod watch;

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::JoinHandle;
use std::time::Duration;

use skillcell_catalog::{Catalog, CatalogError};
use skillcell_core::{CancellationToken, SkillName};
use tokio::runtime::{self, Handle};
use tokio::sync::OnceCell;

use self::watch::Watch;
use crate::servers::Servers;
use crate::user::User;

/// Within what MCP clients allow a server for starting. Slower skills are announced when they load.
pub(crate) const FIRST_LISTING_WAIT: Duration = Duration::from_secs(8);
/// Settings are taken only once they have stayed the same for this long. A file that an editor has
/// emptied for an instant would give the bundled skills back what they start with.
const SETTINGS_AT_REST: Duration = Duration::from_millis(30);
/// Hundreds of skills can load in the time that it takes to look at them all.
const BETWEEN_REPORTS: Duration = Duration::from_millis(50);

/// Dropping it ends the thread, and whatever it is loading.
pub(crate) struct Follower {
    task: Arc<Task>,
    runtime: Handle,
    thread: Option<JoinHandle<()>>,
    first_listing: OnceCell<()>,
}

struct Task {
    catalog: Arc<Catalog>,
    user: Arc<User>,
    servers: Arc<Servers>,
    /// Whether someone has asked for every skill. Until then only those in use are loaded.
    is_listed: AtomicBool,
    stop: CancellationToken,
}

impl Follower {
    pub(crate) fn start(
        catalog: Arc<Catalog>,
        user: Arc<User>,
        servers: Arc<Servers>,
    ) -> io::Result<Self> {
        let (is_listed, stop) = Default::default();
        let task = Arc::new(Task { catalog, user, servers, is_listed, stop });
        let runtime = runtime::Builder::new_current_thread().enable_all().build()?;
        let (handle, own) = (runtime.handle().clone(), task.clone());
        let thread = std::thread::Builder::new().name("follower".into()).spawn(move || {
            let work = async { tokio::join!(own.follow(), own.report()) };
            runtime.block_on(own.stop.run_until_cancelled(work));
            runtime.shutdown_background();
        })?;
        Ok(Self { task, runtime: handle, thread: Some(thread), first_listing: OnceCell::new() })
    }

    /// From now on every skill is loaded as it arrives. Those that are there get a while to load.
    pub(crate) async fn offer_all(&self) {
        let load = async || {
            self.task.is_listed.store(true, Relaxed);
            let catalog = self.task.catalog.clone();
            let loading = self.runtime.spawn(async move { catalog.load_all().await });
            let _ = tokio::time::timeout(FIRST_LISTING_WAIT, loading).await;
        };
        self.first_listing.get_or_init(load).await;
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.task.stop.cancel();
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

impl Task {
    async fn follow(&self) {
        // A command that is over at once, or a first listing, need not wait for the watches.
        tokio::time::sleep(SETTINGS_AT_REST).await;
        let (mut watch, mut refused) = (Watch::new(), None);
        loop {
            watch
                .set(self.catalog.places().into_iter().chain(self.user.layers().files()).collect());
            watch.stirred().await;
            self.catalog.rescan();
            self.catalog.preload(self.is_listed.load(Relaxed));
            self.follow_settings(&mut refused).await;
        }
    }

    /// `refused` has the skills that there were when a file was last refused. What looked like a slip
    /// in a name is none once a skill of that name has arrived.
    async fn follow_settings(&self, refused: &mut Option<Vec<SkillName>>) {
        let (layers, skills) = (self.user.layers(), self.catalog.names());
        let stamps = layers.stamps_now();
        if stamps == layers.stamps && refused.as_ref().is_none_or(|then| *then == skills) {
            return;
        }
        tokio::time::sleep(SETTINGS_AT_REST).await;
        for stamp in stamps.iter().flatten() {
            stamp.settle().await;
        }
        if layers.stamps_now() != stamps {
            return;
        }
        *refused = (!self.user.reread(&skills)).then_some(skills);
        self.servers.renew();
        self.catalog.renew();
    }

    /// Says once what is wrong with each skill. A caller who names one is told by its call, and the
    /// rest matter only to one who has listed them.
    async fn report(&self) {
        let (mut changes, mut known) = (self.catalog.changes(), Vec::new());
        while changes.changed().await.is_ok() {
            let is_listed = self.is_listed.load(Relaxed);
            let mut problems = self.catalog.problems();
            problems.retain(|problem| is_listed || matches!(problem, CatalogError::Outdated(_)));
            for problem in problems.iter().filter(|problem| !known.contains(*problem)) {
                tracing::warn!("{problem}");
            }
            known = problems;
            tokio::time::sleep(BETWEEN_REPORTS).await;
        }
    }
}
