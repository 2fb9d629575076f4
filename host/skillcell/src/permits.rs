//! What each skill may do, from the user's settings, the project's and the command's.
//!
//! Grants add up, and of limits the last one set holds. Two things are not taken on faith. A project
//! may come from a stranger, so whatever it widens needs the user's trust. And a skill's name says
//! nothing of its code, so trust in what could send data out is tied to the digest.

use std::fmt::Display;

use skillcell_catalog::{Identity, Origin, Permit};
use skillcell_core::SkillName;
use skillcell_sandbox::Secret;
use skillcell_workspace::{Glob, Protected};

use crate::config::{Place, SecretSettings};
use crate::layers::Layers;
use crate::trust::{Claim, Tie};
use crate::{Scope, Settings};

impl Layers {
    pub(crate) fn permit(&self, skill: &Identity, protected: &Protected) -> Permit {
        let (mut untrusted, mut owners) = (Vec::new(), Vec::new());
        let permit = self.weigh(skill, protected, |scope, mut claim| {
            // The user's settings for a name were not written with a project's namesake in mind.
            if claim.tie == Tie::Name && scope == Scope::User && skill.in_project {
                claim.tie = Tie::Code;
            }
            let is_own = owners.contains(&Scope::User) || owners.contains(&scope);
            if claim.tie == Tie::Code && (is_own || matches!(skill.origin, Origin::Bundled(_))) {
                claim.tie = Tie::Name;
            }
            let needs_no_trust = scope == Scope::User && claim.tie == Tie::Name;
            let holds = needs_no_trust || self.of(scope).trust.covers(skill, &claim);
            owners.extend((holds && claim.tie == Tie::Place).then_some(scope));
            untrusted.extend((!holds).then_some(claim.setting));
            holds
        });
        let lasting = [&self.user, &self.project].map(|layer| layer.config.skill(&skill.name));
        for settings in lasting.into_iter().flatten() {
            let name = &skill.name;
            for variable in settings.env.iter().filter(|variable| self.holds_secret(variable)) {
                tracing::warn!(
                    "`{name}` does not see {variable}, which holds a secret; grant it under `secrets`"
                );
            }
            let is_unset = |secret: &&String| {
                self.secret(secret).is_some_and(|(_, own)| reveal(secret, own).is_none())
            };
            for secret in settings.secrets.iter().filter(is_unset) {
                tracing::warn!(
                    "`{name}` goes without the secret {secret}, whose environment variable is not set"
                );
            }
        }
        Permit { untrusted, ..permit }
    }

    /// Every setting of a skill that needs trust, whether or not it has it.
    pub(crate) fn claims(&self, skill: &Identity, protected: &Protected) -> Vec<(Scope, Claim)> {
        let mut claims = Vec::new();
        self.weigh(skill, protected, |scope, claim| {
            claims.push((scope, claim));
            true
        });
        claims
    }

    /// What a skill may read and write, unless the file of `scope` or the user's says otherwise.
    pub(crate) fn starting_grants(&self, name: &SkillName, scope: Scope) -> Settings {
        let is_set = |scope| self.of(scope).config.skill(name).is_some_and(Settings::sets_paths);
        if is_set(Scope::User) || is_set(scope) {
            Settings::default()
        } else {
            bundled_grants(name)
        }
    }

    /// Adds up the layers. What widens counts only if `holds` says so, which hears of `own` first.
    fn weigh(
        &self,
        skill: &Identity,
        protected: &Protected,
        mut holds: impl FnMut(Scope, Claim) -> bool,
    ) -> Permit {
        let lasting = [Scope::User, Scope::Project].into_iter();
        let lasting: Vec<_> = lasting
            .filter_map(|scope| Some((scope, self.of(scope).config.skill(&skill.name)?)))
            .collect();
        for (scope, _) in lasting.iter().filter(|(_, settings)| settings.own) {
            holds(*scope, Claim { setting: OWN.into(), tie: Tie::Place });
        }
        // A project that only narrows what a bundled skill starts with needs no trust.
        let start = self.starting_grants(&skill.name, Scope::User);
        let had_already =
            |writing: bool| start.write.is_some() || (!writing && start.read.is_some());

        let mut permit = Permit::default();
        let starting = self.starting_grants(&skill.name, Scope::Project);
        let lasting = lasting.into_iter().map(|(scope, settings)| (Some(scope), settings));
        for (scope, settings) in
            [(None, &starting)].into_iter().chain(lasting).chain([(None, &self.command)])
        {
            let mut allows = |scope: Option<Scope>, setting, tie| {
                scope.is_none_or(|scope| holds(scope, Claim { setting, tie }))
            };
            for (key, globs, granted) in [
                ("read", &settings.read, &mut permit.read),
                ("write", &settings.write, &mut permit.write),
            ] {
                let is_granted = |glob: &&Glob| match protected.is_named_by(glob, key == "write") {
                    true => allows(scope, setting(key, glob), Tie::Code),
                    false => {
                        had_already(key == "write") || allows(scope, setting(key, glob), Tie::Name)
                    }
                };
                granted.extend(globs.iter().flatten().filter(is_granted).cloned());
            }
            permit.net.extend(
                settings
                    .net
                    .iter()
                    .filter(|host| allows(scope, setting("net", host), Tie::Code))
                    .cloned(),
            );
            let env = settings.env.iter().filter(|name| !self.holds_secret(name));
            permit
                .env
                .extend(env.filter(|name| allows(scope, setting("env", name), Tie::Name)).cloned());
            for name in &settings.secrets {
                let Some((defined_in, secret)) = self.secret(name) else { continue };
                // Trusting a secret is trusting where it goes, whoever wrote that.
                let scope = if defined_in == Scope::Project { Some(defined_in) } else { scope };
                if allows(
                    scope,
                    format!("{} {}", setting("secrets", name), serde_json::json!(secret)),
                    Tie::Code,
                ) {
                    permit.secrets.extend(reveal(name, secret));
                }
            }
            settings.apply_limits(&mut permit.limits, |key, value| {
                allows(scope, format!("{key} = {value}"), Tie::Name)
            });
        }
        permit
    }

    /// The user's definition of a secret comes before the project's.
    pub(crate) fn secret(&self, name: &str) -> Option<(Scope, &SecretSettings)> {
        [Scope::User, Scope::Project]
            .into_iter()
            .find_map(|scope| Some((scope, self.of(scope).config.secrets().get(name)?)))
    }

    /// Whether a secret's value is in this variable, which no guest may then see.
    fn holds_secret(&self, variable: &str) -> bool {
        let mut secrets = self.user.config.secrets().iter().chain(self.project.config.secrets());
        let mut servers = self.user.config.servers().chain(self.project.config.servers());
        let mut models = self.user.config.models().chain(self.project.config.models());
        variable == crate::mcp::TOKEN_VARIABLE || models.any(|(_, model)| model.key_env.as_deref() == Some(variable)) || secrets.any(|(name, secret)| name == variable || secret.env.as_deref() == Some(variable))
            || servers.any(|(_, server)| {
                matches!(&server.place, Place::Web(web) if web.token_env.as_deref() == Some(variable))
            })
    }
}

/// The setting by which a skill keeps its grants when it is rebuilt.
pub(crate) const OWN: &str = "own = true";

/// One grant, as the user is shown it and as its trust is stored.
pub(crate) fn setting(key: &str, value: impl Display) -> String {
    format!("{key} = {}", serde_json::Value::from(value.to_string()))
}

/// No other skill can have these names.
fn bundled_grants(name: &SkillName) -> Settings {
    let everything = Some(vec![Glob::everything()]);
    match name.as_str() {
        "files" | "python" | "table" => Settings { write: everything, ..Settings::default() },
        "search" => Settings { read: everything, ..Settings::default() },
        _ => Settings::default(),
    }
}

fn reveal(name: &str, SecretSettings { env, hosts, slot }: &SecretSettings) -> Option<Secret> {
    let value = std::env::var(env.as_deref().unwrap_or(name)).ok()?.trim().to_owned();
    (!value.is_empty()).then(|| Secret {
        name: name.into(),
        value,
        hosts: hosts.clone(),
        slot: slot.clone(),
    })
}
