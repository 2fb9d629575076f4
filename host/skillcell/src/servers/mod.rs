//! The MCP servers that the settings name. They run outside the sandbox, with the user's own rights.
//!
//! A `definition` is what would run, and what the user trusts. This file keeps a `server` for each.

mod definition;
mod server;

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};

use futures::future::join_all;
use parking_lot::Mutex;
use skillcell_core::{SkillName, Tool};
use tokio::sync::watch;

use self::definition::Definition;
pub use self::server::Server;
use crate::archive::Archive;
use crate::layers::Layers;
use crate::user::User;
use crate::{Error, Host, Scope};

pub(crate) struct Servers {
    shared: Shared,
    known: Mutex<Known>,
}

#[derive(Default)]
struct Known {
    servers: Vec<Arc<Server>>,
    /// The settings that they were made from.
    source: Weak<Layers>,
}

/// What each server needs of its host.
#[derive(Clone)]
struct Shared {
    user: Arc<User>,
    archive: Arc<Archive>,
    changed: watch::Sender<()>,
}

impl Servers {
    pub(crate) fn new(user: Arc<User>, archive: Arc<Archive>, changed: watch::Sender<()>) -> Self {
        Self { shared: Shared { user, archive, changed }, known: Mutex::default() }
    }

    /// After a change of settings, ends the servers that are no longer defined and trusted as they were.
    pub(crate) fn renew(&self) {
        let is_used = !self.known.lock().servers.is_empty();
        if is_used {
            self.current();
        }
    }

    /// The server that gets the calls for this name.
    pub(crate) fn in_use(&self, name: &str) -> Option<Arc<Server>> {
        self.named(name).into_iter().find(|server| server.is_trusted())
    }

    pub(crate) async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        join_all(self.current().iter().map(Server::offer)).await.concat()
    }

    /// The user's own comes first.
    fn named(&self, name: &str) -> Vec<Arc<Server>> {
        let layers = self.shared.user.layers();
        // A skill's call should not cost the reading of any server's files.
        if [&layers.user, &layers.project].iter().all(|own| own.config.server(name).is_none()) {
            return Vec::new();
        }
        self.current().into_iter().filter(|server| server.name().as_str() == name).collect()
    }

    fn current(&self) -> Vec<Arc<Server>> {
        let Known { servers, source } = &mut *self.known.lock();
        let layers = self.shared.user.layers();
        if !source.ptr_eq(&Arc::downgrade(&layers)) {
            let earlier = std::mem::replace(servers, self.define(&layers, servers));
            let is_kept = |server: &_| servers.iter().any(|own| Arc::ptr_eq(own, server));
            earlier.iter().filter(|server| !is_kept(server)).for_each(|server| server.retire());
            *source = Arc::downgrade(&layers);
        }
        servers.clone()
    }

    /// A project's server takes the place of the user's only once it is trusted.
    fn define(&self, layers: &Layers, earlier: &[Arc<Server>]) -> Vec<Arc<Server>> {
        let names = layers.user.config.servers().chain(layers.project.config.servers());
        let mut servers = Vec::new();
        for name in BTreeSet::from_iter(names.map(|(name, _)| name)) {
            let [users, projects] = [Scope::User, Scope::Project].map(|scope| {
                let definition =
                    Definition::of(layers, scope, name, &self.shared.archive.workspace)?;
                let is_trusted = definition.is_trusted(layers);
                let same =
                    earlier.iter().find(|server| server.is(&definition, is_trusted)).cloned();
                Some(same.unwrap_or_else(|| Server::new(definition, is_trusted, &self.shared)))
            });
            let is_displaced = projects.as_ref().is_some_and(|server| server.is_trusted());
            servers.extend(users.filter(|_| !is_displaced).into_iter().chain(projects));
        }
        servers
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.known.get_mut().servers.iter().for_each(|server| server.retire());
    }
}

impl Host {
    /// Every server in the order of their names, trusted or not, as it and its files are now. This
    /// starts none.
    pub fn servers(&self) -> Vec<Arc<Server>> {
        self.0.servers.known.lock().source = Weak::new();
        self.0.servers.current()
    }

    /// The server that this name stands for. One that is not trusted gives way to a skill.
    pub fn server(&self, name: &str) -> Option<Arc<Server>> {
        let servers = &self.0.servers;
        let waiting = || servers.named(name).pop().filter(|server| !self.clashes(server));
        servers.in_use(name).or_else(waiting)
    }

    /// Whether a skill has the server's name. Agents and flows then get the server, if it is trusted.
    pub fn clashes(&self, server: &Server) -> bool {
        self.0.catalog.names().contains(server.name())
    }

    /// The servers that are waiting for trust. One that has a skill's name is not among them: whoever
    /// trusts that name means the skill.
    pub fn untrusted_servers(&self) -> Vec<Arc<Server>> {
        let mut servers = self.servers();
        servers.retain(|server| !server.is_trusted() && !self.clashes(server));
        servers
    }

    /// Trusts a server in this workspace, exactly as [`Server::untrusted`] showed it.
    pub fn trust_server(&self, server: &Server) -> Result<(), Error> {
        self.change_settings(|layers| {
            server.definition.trust(layers);
            Ok(())
        })
    }

    /// Withdraws this workspace's trust in the servers called `name`, even if they are no longer
    /// defined, and says whether there was any. One that is running ends after its calls under way.
    pub fn revoke_server(&self, name: &SkillName) -> Result<bool, Error> {
        let mut was_trusted = false;
        self.change_settings(|layers| {
            was_trusted = layers.project.trust.remove_servers(name);
            Ok(())
        })?;
        Ok(was_trusted)
    }

    /// Ends the servers that are running, and waits until they have gone. Without this they end within
    /// two seconds of the host, or of the program.
    pub async fn end_servers(&self) {
        let Known { servers, .. } = std::mem::take(&mut *self.0.servers.known.lock());
        join_all(servers.iter().map(|server| server.close())).await;
    }
}
