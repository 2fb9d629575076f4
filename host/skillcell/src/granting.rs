//! `grant`, `revoke` and `trust`: the only ways in which what a skill may do is changed for good.
//!
//! They are methods of the host and not tools, so no model, flow or skill can reach them. Each takes
//! effect in its own host at once, and in others as soon as they notice.

use std::fs::File;

use skillcell_core::{Capability, Digest, SkillName};

use crate::config::{Editor, FILE_NAME};
use crate::layers::Layers;
use crate::permits::{OWN, setting};
use crate::{Error, Host, HostGrant, Scope, Skill};

const KEYS: [&str; 5] = ["read", "write", "net", "env", "secrets"];

/// Some of one skill's grants.
#[derive(Clone, Debug, Default)]
pub struct Grants {
    /// Each a glob, a host or a name, with its kind.
    pub access: Vec<(Capability, String)>,
    /// That the skill keeps its grants when it is rebuilt in the same place.
    pub own: bool,
}

impl Grants {
    fn keyed(&self) -> impl Iterator<Item = (&'static str, &str)> {
        self.access.iter().map(|(capability, value)| {
            let key = match capability {
                Capability::Read => "read",
                Capability::Write => "write",
                Capability::Net => "net",
                Capability::Env => "env",
                Capability::Secret => "secrets",
            };
            (key, value.as_str())
        })
    }

    fn settings(&self) -> Vec<String> {
        self.keyed()
            .map(|(key, value)| setting(key, value))
            .chain(self.own.then(|| OWN.into()))
            .collect()
    }
}

impl Host {
    /// Writes `grants` into a `skillcell.toml` and trusts them for the skill as it is now. Nothing
    /// else becomes trusted, and nor does a secret that the project defines: the user has yet to see
    /// what that would send where.
    pub fn grant(&self, skill: &Skill, grants: &Grants, scope: Scope) -> Result<(), Error> {
        self.change_settings(|layers| {
            edit(layers, scope, skill.name(), |editor| {
                for (key, value) in grants.keyed() {
                    let list = editor.list(key);
                    if !list.iter().any(|own| is_same(key, own, value)) {
                        list.push(value);
                    }
                }
                if grants.own {
                    editor.table().insert("own", toml_edit::value(true));
                }
                Ok(())
            })?;
            let mut grants = grants.clone();
            grants.access.retain(|(capability, name)| {
                *capability != Capability::Secret
                    || layers.secret(name).is_some_and(|(from, _)| from == Scope::User)
            });
            let settings = grants.settings();
            self.trust_where(layers, skill, |of, setting| {
                of == scope && settings.iter().any(|own| setting.starts_with(own))
            });
            Ok(())
        })
    }

    /// Takes `grants` out of a `skillcell.toml`, or with `None` all of the skill's grants there.
    pub fn revoke(
        &self,
        skill: &SkillName,
        grants: Option<&Grants>,
        scope: Scope,
    ) -> Result<(), Error> {
        self.change_settings(|layers| {
            let layer = layers.of(scope);
            if layer.config.skill(skill).is_none()
                && !layers.starting_grants(skill, scope).sets_paths()
            {
                let (setting, path) = ("anything".into(), layer.folder.join(FILE_NAME));
                return Err(Error::NotGranted { skill: skill.clone(), setting, path });
            }
            edit(layers, scope, skill, |editor| {
                // An empty list stays, or a bundled skill would get back what it starts with.
                for key in KEYS {
                    if grants.is_none() && editor.table().contains_key(key) {
                        editor.list(key).clear();
                    }
                }
                for (key, value) in grants.iter().flat_map(|grants| grants.keyed()) {
                    let (path, list) = (editor.path.clone(), editor.list(key));
                    if !list.iter().any(|own| is_same(key, own, value)) {
                        return Err(Error::NotGranted {
                            skill: skill.clone(),
                            setting: setting(key, value),
                            path,
                        });
                    }
                    list.retain(|own| !is_same(key, own, value));
                }
                if grants.is_none_or(|grants| grants.own) {
                    editor.table().remove("own");
                }
                Ok(())
            })?;
            let all = || KEYS.into_iter().chain(["own"]).map(|key| format!("{key} = ")).collect();
            for setting in grants.map_or_else(all, Grants::settings) {
                layers.of_mut(scope).trust.remove(skill, &setting);
            }
            Ok(())
        })
    }

    /// Trusts, for the skill as it is now, the settings that its permit lists as untrusted.
    pub fn trust(&self, skill: &Skill) -> Result<(), Error> {
        self.trust_only(skill, &skill.permit().untrusted)
    }

    /// Trusts some of the settings that the skill's permit lists as untrusted.
    pub fn trust_only(&self, skill: &Skill, settings: &[String]) -> Result<(), Error> {
        self.change_settings(|layers| {
            self.trust_where(layers, skill, |_, setting| settings.iter().any(|own| own == setting));
            Ok(())
        })
    }

    /// Those of its untrusted settings that held while the skill had the digest `earlier`.
    pub fn lapsed(&self, skill: &Skill, earlier: Digest) -> Vec<String> {
        let waited = self.0.catalog.permit_of(skill.name(), earlier).untrusted;
        skill.permit().untrusted.iter().filter(|own| !waited.contains(own)).cloned().collect()
    }

    /// The skills that have settings which the user has not trusted.
    pub async fn untrusted(&self) -> Vec<std::sync::Arc<Skill>> {
        let (layers, mut skills) = (self.0.user.layers(), Vec::new());
        let names = layers.user.config.skill_names().chain(layers.project.config.skill_names());
        for name in std::collections::BTreeSet::from_iter(names) {
            skills.extend(
                self.skill(name.as_str())
                    .await
                    .ok()
                    .filter(|skill| !skill.permit().untrusted.is_empty()),
            );
        }
        skills
    }

    fn trust_where(
        &self,
        layers: &mut Layers,
        skill: &Skill,
        chosen: impl Fn(Scope, &str) -> bool,
    ) {
        let claims = layers.claims(skill.identity(), &self.0.catalog.protected());
        for (scope, claim) in
            claims.into_iter().filter(|(scope, claim)| chosen(*scope, &claim.setting))
        {
            layers.of_mut(scope).trust.add(skill.identity(), &claim);
        }
    }

    /// Runs `change` on the files as they are now, with other processes kept out, and stores the trust.
    pub(crate) fn change_settings(
        &self,
        change: impl FnOnce(&mut Layers) -> Result<(), Error>,
    ) -> Result<(), Error> {
        let earlier = self.0.user.layers();
        let state = &earlier.user.state;
        let lock = File::open(state).and_then(|state| state.lock().map(|()| state));
        let _lock = lock.map_err(|cause| Error::File { path: state.clone(), cause })?;
        let mut layers = Layers { command: Default::default(), ..earlier.reread()? };
        change(&mut layers)?;
        layers.user.trust.save().and_then(|()| layers.project.trust.save())?;
        self.0.user.reread(&self.0.catalog.names());
        self.0.servers.renew();
        self.0.catalog.renew();
        Ok(())
    }
}

/// A host can be spelled in many ways.
fn is_same(key: &str, written: &toml_edit::Value, value: &str) -> bool {
    let written = written.as_str().unwrap_or_default();
    written == value || (key == "net" && written.parse::<HostGrant>().ok() == value.parse().ok())
}

/// Edits one file, and saves it only if it is still sound.
pub(crate) fn edit(
    layers: &mut Layers,
    scope: Scope,
    skill: &SkillName,
    change: impl FnOnce(&mut Editor) -> Result<(), Error>,
) -> Result<(), Error> {
    let mut editor = Editor::new(&layers.of(scope).config, &layers.of(scope).folder, skill.clone());
    // Setting either list replaces what a bundled skill starts with, so that is written out first.
    let start = layers.starting_grants(skill, scope);
    for (key, globs) in [("read", start.read), ("write", start.write)] {
        globs.into_iter().flatten().for_each(|glob| editor.list(key).push(glob.to_string()));
    }
    change(&mut editor)?;
    layers.of_mut(scope).config = editor.result()?.into();
    layers.check()?;
    editor
        .save(&layers.of(scope).config)
        .map_err(|cause| Error::File { path: editor.path.clone(), cause })
}
