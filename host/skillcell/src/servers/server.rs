//! One server of a host.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::json;
use skillcell_core::{ErrorKind, Failure, Record, SkillName, Tool};
use skillcell_journal::Provenance;
use skillcell_protocols::mcp::client::{Endpoint, Owner, Remote};
use tokio::sync::watch;
use tokio::time::{Instant, timeout_at};

use super::{Definition, Shared};
use crate::Scope;
use crate::archive::Recorder;
use crate::follow::FIRST_LISTING_WAIT;

/// An MCP server as it was defined when the host gave it out. Nothing limits what it does.
pub struct Server {
    pub(super) definition: Arc<Definition>,
    /// There is none for a server that is not trusted, so nothing can start or contact that.
    remote: Option<Remote>,
    changed: watch::Sender<()>,
    /// Set while it has not given its tools. From then on, listings go without them.
    patience: Mutex<Option<Instant>>,
    is_reported: AtomicBool,
}

impl Server {
    pub(super) fn new(definition: Definition, is_trusted: bool, host: &Shared) -> Arc<Self> {
        let (definition, changed) = (Arc::new(definition), host.changed.clone());
        let remote = is_trusted.then(|| {
            let mut options = definition.settings.options.clone();
            options.timeout =
                host.user.layers().command.timeout.map_or(options.timeout, |own| own.0);
            let owner = Arc::new(Starter { definition: definition.clone(), host: host.clone() });
            Remote::new(definition.name.clone(), options, owner, changed.clone())
        });
        let (patience, is_reported) = Default::default();
        Arc::new(Self { definition, remote, changed, patience, is_reported })
    }

    /// Its name, which starts those of its tools.
    pub fn name(&self) -> &SkillName {
        &self.definition.name
    }

    /// The file that defines it.
    pub fn scope(&self) -> Scope {
        self.definition.scope
    }

    /// Its command without the arguments, or its URL without the path.
    pub fn target(&self) -> String {
        self.definition.target()
    }

    /// Whether it may be started or contacted.
    pub fn is_trusted(&self) -> bool {
        self.remote.is_some()
    }

    /// What is waiting for the user's trust, a line each.
    pub fn untrusted(&self) -> Vec<String> {
        if self.is_trusted() { Vec::new() } else { self.definition.in_words() }
    }

    /// Its tools, each named `SERVER__TOOL`. This starts it, if it is not running.
    pub async fn tools(&self) -> Result<Vec<Arc<dyn Tool>>, Failure> {
        self.remote()?.list().await
    }

    /// The tool with this bare name.
    pub async fn tool(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        self.remote()?.tool(name).await
    }

    /// Its tools, if it gives them in good time. If they come later, that is told as a change.
    pub(super) async fn offer(self: &Arc<Self>) -> Vec<Arc<dyn Tool>> {
        if !self.is_trusted() {
            return Vec::new();
        }
        let deadline = *self.patience.lock().get_or_insert(Instant::now() + FIRST_LISTING_WAIT);
        let server = self.clone();
        let listing = tokio::spawn(async move { server.list_and_tell().await });
        let tools = timeout_at(deadline, listing).await;
        if tools.is_err() {
            self.report(format!(
                "going on without the server `{}`, until it is ready",
                self.name()
            ));
        }
        tools.ok().and_then(Result::ok).unwrap_or_default()
    }

    async fn list_and_tell(&self) -> Vec<Arc<dyn Tool>> {
        let tools = self.tools().await;
        let mut patience = self.patience.lock();
        match &tools {
            Ok(_) => {
                if patience.take().is_some_and(|deadline| deadline <= Instant::now()) {
                    self.changed.send_replace(());
                }
                self.is_reported.store(false, Relaxed);
            }
            Err(failure) => {
                *patience = Some(Instant::now());
                self.report(failure.to_string());
            }
        }
        tools.unwrap_or_default()
    }

    /// Warns once for each time that the server goes missing.
    fn report(&self, problem: String) {
        if !self.is_reported.swap(true, Relaxed) {
            tracing::warn!("{problem}");
        }
    }

    pub(super) fn is(&self, definition: &Definition, is_trusted: bool) -> bool {
        let own = &self.definition;
        (&own.name, own.scope, own.digest, self.is_trusted())
            == (&definition.name, definition.scope, definition.digest, is_trusted)
    }

    pub(super) fn retire(&self) {
        self.remote.iter().for_each(Remote::retire);
    }

    pub(super) async fn close(&self) {
        if let Some(remote) = &self.remote {
            remote.close().await;
        }
    }

    fn remote(&self) -> Result<&Remote, Failure> {
        self.remote.as_ref().ok_or_else(|| untrusted(self.name()))
    }
}

struct Starter {
    definition: Arc<Definition>,
    host: Shared,
}

impl Owner for Starter {
    /// Looks at the code again: a skill could rewrite a server's script, and then have it crash.
    fn endpoint(&self) -> Result<Endpoint, Failure> {
        let (Definition { name, scope, .. }, layers) = (&*self.definition, self.host.user.layers());
        let now = Definition::of(&layers, *scope, name, &self.host.archive.workspace);
        now.filter(|now| now.is_trusted(&layers)).ok_or_else(|| untrusted(name))?.endpoint(&layers)
    }

    fn record(&self, tool: &str) -> Box<dyn Record> {
        let grants = json!({ "server": self.definition.target() });
        let provenance =
            Provenance { tool: tool.into(), digest: Some(self.definition.digest), grants };
        Box::new(Recorder { archive: self.host.archive.clone(), provenance: provenance.into() })
    }
}

fn untrusted(name: &SkillName) -> Failure {
    let message = format!(
        "you have not trusted the server `{name}` as it is now; \
         `skillcell show {name}` shows it, and `skillcell trust {name}` accepts it"
    );
    Failure::new(ErrorKind::Denied, message)
}
