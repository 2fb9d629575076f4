//! What a user should know of a skill before granting it anything.

use std::collections::BTreeSet;

use serde::Serialize;
use skillcell_core::{Capability, SkillName};
use skillcell_package::{Needs, Package};

use crate::{Glob, Grants, Host, HostGrant, Wants};

/// What a skill says of itself, and what its scripts show. All of it is a stranger's text.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Summary {
    /// Its version, or nothing.
    pub version: String,
    /// What it is for.
    pub description: String,
    /// What its component asks for, and what its scripts seem to use.
    pub wants: Wants,
    /// What was read off its scripts.
    pub needs: Needs,
}

impl Summary {
    /// What it wants, one grant at a time.
    pub fn wanted(&self) -> Vec<(Capability, String)> {
        let Wants { read, write, net, env, secrets } = &self.wants;
        let kinds = [
            (Capability::Read, read),
            (Capability::Write, write),
            (Capability::Net, net),
            (Capability::Env, env),
            (Capability::Secret, secrets),
        ];
        let each = kinds.into_iter().flat_map(|(kind, all)| {
            BTreeSet::from_iter(all).into_iter().map(move |value| (kind, value.clone()))
        });
        each.collect()
    }
}

impl Grants {
    /// Those of `wanted` that are well formed. A secret is left out, since the user must define it.
    pub fn of_wanted(wanted: &[(Capability, String)]) -> Self {
        let is_sound = |(kind, value): &&(Capability, String)| match kind {
            Capability::Read | Capability::Write => value.parse::<Glob>().is_ok(),
            Capability::Net => value.parse::<HostGrant>().is_ok(),
            Capability::Env => value.chars().all(|c| c.is_ascii_alphanumeric() || c == '_'),
            Capability::Secret => false,
        };
        Self { access: wanted.iter().filter(is_sound).cloned().collect(), own: false }
    }
}

impl Host {
    /// Loads `package` as the catalog would, in the sandbox, or says why it does not load.
    pub(super) async fn summary(
        &self,
        name: &SkillName,
        package: &Package,
    ) -> Result<Summary, String> {
        let manifest = self.0.catalog.preview(name, package.path()).await?.unwrap_or_default();
        let (mut wants, needs) = (manifest.wants, Needs::of(package));
        let everything = || Glob::everything().to_string();
        wants.write.extend(needs.writes.then(everything));
        wants.read.extend((needs.reads && !needs.writes).then(everything));
        wants.net.extend(needs.hosts.iter().cloned());
        wants.env.extend(needs.env.iter().cloned());
        let (version, description) = match package.card() {
            Some(card) if card.version().is_empty() => (manifest.version, card.description),
            Some(card) => (card.version(), card.description),
            None => (manifest.version, manifest.description),
        };
        Ok(Summary { version, description, wants, needs })
    }
}
