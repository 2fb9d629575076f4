//! Outbound HTTP, which is all the network that a guest has.
//!
//! `hosts` decides where a request may go, `client` connects only there, `secret` fills in and
//! scrubs, and `exchange` takes one request through all of that.

mod client;
mod exchange;
mod hosts;
mod secret;

use std::sync::Arc;

use skillcell_core::SkillName;

use self::client::Clients;
pub(crate) use self::exchange::{Session, Traffic};
pub use self::hosts::{HostGrant, InvalidHost};
pub use self::secret::{Secret, SecretSlot};

/// What one skill may do on the network.
pub struct Network {
    skill: SkillName,
    hosts: Arc<[HostGrant]>,
    secrets: Vec<Secret>,
    clients: Clients,
}

impl Network {
    /// Lets `skill` reach `hosts`, and use `secrets` with those of them that each names.
    pub fn new(skill: SkillName, hosts: Vec<HostGrant>, secrets: Vec<Secret>) -> Self {
        Self { skill, hosts: hosts.into(), secrets, clients: Clients::default() }
    }

    /// The environment variables that stand for the secrets.
    pub fn placeholders(&self) -> impl Iterator<Item = (String, String)> {
        self.secrets.iter().map(|secret| (secret.name.clone(), secret.placeholder()))
    }
}
