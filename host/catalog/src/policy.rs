//! What the catalog asks of whoever speaks for the user.

use std::sync::Arc;

use skillcell_core::{Digest, Record, SkillName};
use skillcell_sandbox::{HostGrant, Limits, Responder, Secret};
use skillcell_workspace::{Access, Glob, Protected};

use crate::Origin;

/// Decides what each skill may do, and where its calls are recorded.
pub trait Policy: Send + Sync {
    /// What wildcards must not reach, apart from the skills themselves.
    fn protected(&self) -> Protected;

    /// The access and limits of a skill, in a workspace where wildcards miss what is `protected`.
    fn permit(&self, skill: &Identity, protected: &Protected) -> Permit;

    /// What the skill of this name must be, if it comes from `origin`.
    fn pin(&self, name: &SkillName, origin: &Origin) -> Option<Pinned>;

    /// The record for the calls of the skill's `tool`, which is named in full.
    fn record(&self, skill: &Identity, tool: &str, permit: &Permit) -> Box<dyn Record>;
}

/// The only code that a skill may run.
#[derive(Clone)]
pub struct Pinned {
    /// The digest that it must have.
    pub digest: Digest,
    /// What is wrong if it has another, and how to go on.
    pub otherwise: String,
}

/// Which skill, with which code.
#[derive(Clone, Debug)]
pub struct Identity {
    /// Its name, which is that of its file or folder.
    pub name: SkillName,
    /// Where it comes from.
    pub origin: Origin,
    /// Whether it came with the project, whose author then chose its name.
    pub in_project: bool,
    /// The digest of its file, or of all the files in its folder.
    pub digest: Digest,
}

/// What the user lets one skill do.
#[derive(Clone, Debug, Default)]
pub struct Permit {
    /// What it may read.
    pub read: Vec<Glob>,
    /// What it may write.
    pub write: Vec<Glob>,
    /// The hosts that it may reach.
    pub net: Vec<HostGrant>,
    /// The environment variables that it sees.
    pub env: Vec<String>,
    /// Variables that it sees with these values, whatever the host's environment has.
    pub variables: Vec<(String, String)>,
    /// What answers its requests, if the network is not to.
    pub responder: Option<Arc<dyn Responder>>,
    /// The secrets that it may use.
    pub secrets: Vec<Secret>,
    /// The limits of each call.
    pub limits: Limits,
    /// The settings that would add to all this, once the user has trusted them.
    pub untrusted: Vec<String>,
}

impl Permit {
    /// What it lets `skill` reach, in a workspace where wildcards miss what is `protected`.
    pub fn access(&self, skill: &SkillName, protected: Arc<Protected>) -> Access {
        let (read, write) = (self.read.clone(), self.write.clone());
        Access { skill: skill.clone(), read, write, protected }
    }

    /// The grants, as `skillcell.toml` spells them. A secret appears by its name alone.
    pub fn grants(&self) -> serde_json::Value {
        let Self { read, write, net, env, .. } = self;
        let secrets: Vec<_> = self.secrets.iter().map(|secret| &secret.name).collect();
        serde_json::json!({ "read": read, "write": write, "net": net, "env": env, "secrets": secrets })
    }
}
