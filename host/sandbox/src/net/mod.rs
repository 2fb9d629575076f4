//! Outbound HTTP, which is all the network that a guest has.
//!
//! `hosts` decides where a request may go, `client` connects only there, `secret` fills in and
//! scrubs, and `exchange` takes one request through all of that. A `responder` can stand in for
//! the client.

mod client;
mod exchange;
mod hosts;
mod responder;
mod secret;

use std::borrow::Cow;
use std::sync::{Arc, OnceLock};

use regex::bytes::{NoExpand, Regex};
use skillcell_core::SkillName;

use self::client::Clients;
pub(crate) use self::exchange::{Session, Traffic};
pub use self::hosts::{HostGrant, InvalidHost};
pub use self::responder::Responder;
pub use self::secret::{Secret, SecretSlot};

/// What one skill may do on the network.
pub struct Network {
    skill: SkillName,
    hosts: Arc<[HostGrant]>,
    secrets: Vec<Secret>,
    /// One for each secret, compiled for the first response.
    spellings: OnceLock<Vec<Regex>>,
    clients: Clients,
    responder: Option<Arc<dyn Responder>>,
}

impl Network {
    /// Lets `skill` reach `hosts`, and use `secrets` with those of them that each names.
    pub fn new(skill: SkillName, hosts: Vec<HostGrant>, secrets: Vec<Secret>) -> Self {
        Self {
            skill,
            hosts: hosts.into(),
            secrets,
            spellings: OnceLock::new(),
            clients: Clients::default(),
            responder: None,
        }
    }

    /// With a `responder`, no name is looked up and no socket is opened.
    #[must_use]
    pub fn answered_by(self, responder: Option<Arc<dyn Responder>>) -> Self {
        Self { responder, ..self }
    }

    /// Replaces each secret's value by its placeholder.
    fn scrub(&self, mut bytes: Vec<u8>) -> Vec<u8> {
        let spellings =
            self.spellings.get_or_init(|| self.secrets.iter().map(Secret::spellings).collect());
        for (secret, spellings) in self.secrets.iter().zip(spellings) {
            if let Cow::Owned(scrubbed) =
                spellings.replace_all(&bytes, NoExpand(secret.placeholder().as_bytes()))
            {
                bytes = scrubbed;
            }
        }
        bytes
    }

    /// The environment variables that stand for the secrets.
    pub fn placeholders(&self) -> impl Iterator<Item = (String, String)> {
        self.secrets.iter().map(|secret| (secret.name.clone(), secret.placeholder()))
    }
}
