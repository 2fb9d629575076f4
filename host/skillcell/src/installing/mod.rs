//! `add`, `update`, `restore` and `remove`. Like granting, they are methods of the host and not tools.
//!
//! A skill is first fetched and loaded away from the skills folder, as a [`Candidate`]. Only then is
//! it moved into place and pinned, with other processes kept out.

mod changes;
mod error;
mod inheritance;
mod restoring;
mod shelf;
mod summary;

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillcell_catalog::Catalog;
use skillcell_core::SkillName;
use skillcell_package::{Fetched, Pin, Requirement, SearchPath, SkillSource, Wheels};
use skillcell_workspace::Protected;

pub use self::changes::Changes;
pub use self::error::InstallError;
use self::shelf::Shelf;
pub use self::summary::Summary;
use crate::{Error, Host, Scope};

/// What to add.
#[derive(Clone)]
pub struct Addition {
    /// Where it comes from.
    pub source: SkillSource,
    /// Which of the source's skills, if it has several.
    pub path: String,
    /// What to call it, if not what its source does.
    pub name: Option<SkillName>,
    /// Python packages beside those that it declares.
    pub with: BTreeSet<Requirement>,
    /// Whether it is for the project or for every workspace.
    pub scope: Scope,
}

/// A skill that has been fetched and loads, and is not installed yet.
pub struct Candidate {
    /// What it will be called.
    pub name: SkillName,
    /// Its entry in the lock file.
    pub pin: Pin,
    /// What it is, wants and needs.
    pub summary: Summary,
    /// What came of fetching its wheels.
    pub wheels: Wheels,
    /// For an update, how it differs from what is installed.
    pub changes: Option<Changes>,
    scope: Scope,
    fetched: Fetched,
    /// The entry that it replaces.
    earlier: Option<Pin>,
}

impl Candidate {
    /// The links that it had which led to no file of its own.
    pub fn left_out(&self) -> &[String] {
        &self.fetched.left_out
    }

    /// The files of its folder that were not copied, since they may be credentials.
    pub fn credentials(&self) -> &[String] {
        &self.fetched.credentials
    }
}

/// What to do about an installed skill that has been edited.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Edits {
    /// Leave it as it is, and fail.
    Keep,
    /// Replace or delete it all the same.
    Discard,
}

impl Host {
    /// The skills that the lock file of `scope` pins.
    pub fn pinned(&self, scope: Scope) -> Vec<SkillName> {
        self.0.user.layers().of(scope).lock.skills.keys().cloned().collect()
    }

    /// The entry of one skill in the lock file of `scope`. A project's may be a stranger's, so show
    /// its source before updating from there.
    pub fn pin(&self, name: &SkillName, scope: Scope) -> Result<Pin, Error> {
        Ok(Shelf::of(&self.0.user.layers(), scope)?.pin(name)?.clone())
    }

    /// Whether the user added the skill from the source that `pin` names. If not, the pin says only
    /// what the author of the lock file wants it to.
    pub fn chose_source(&self, name: &SkillName, pin: &Pin, scope: Scope) -> bool {
        self.0.user.layers().of(scope).trust.covers_source(name, pin)
    }

    /// Fetches a new skill, for [`Self::install`].
    pub async fn fetch_addition(&self, mut addition: Addition) -> Result<Candidate, Error> {
        let shown = addition.source.to_string();
        let base = self.0.user.layers().of(addition.scope).folder.clone();
        addition.source = addition.source.seen_from(&base).map_err(InstallError::of(&shown))?;
        self.fetch(addition, None, None).await
    }

    /// Fetches what the source of a pinned skill has now, for [`Self::install`].
    pub async fn fetch_update(
        &self,
        name: &SkillName,
        mut with: BTreeSet<Requirement>,
        scope: Scope,
    ) -> Result<Candidate, Error> {
        let shelf = Shelf::of(&self.0.user.layers(), scope)?;
        let pin = shelf.pin(name)?.clone();
        let source = self.pinned_source(&shelf, name)?;
        let named: Vec<_> = with.iter().map(|one| one.name().to_owned()).collect();
        with.extend(
            pin.with.iter().filter(|one| !named.iter().any(|own| own == one.name())).cloned(),
        );
        let addition =
            Addition { source, path: pin.path.clone(), name: Some(name.clone()), with, scope };
        let mut candidate = self.fetch(addition, Some(pin.clone()), None).await?;

        let mut packages = pin.wheels.keys().map(|file| Wheels::package_of(file));
        let lost = packages.find_map(|own| candidate.wheels.missing.get_key_value(&own));
        if let Some((package, why)) = lost {
            let (name, package, why) = (name.clone(), package.clone(), why.clone());
            return Err(InstallError::WheelLost { name, package, why }.into());
        }
        let installed = shelf.installed(name);
        let mut summary = Summary::default();
        if let Some(installed) = &installed {
            summary = self.summary(name, installed).await.unwrap_or_default();
        }
        let changes = Changes::between(&pin, installed.as_ref(), &summary, &candidate);
        candidate.changes = Some(changes.map_err(|cause| shelf.failed(cause))?);
        Ok(candidate)
    }

    /// Puts a skill in its place, whole or not at all, and pins it. It is granted nothing, and a new
    /// one inherits nothing from an earlier skill of its name. Gives its file or folder.
    pub fn install(&self, candidate: &Candidate, edits: Edits) -> Result<PathBuf, Error> {
        let Candidate { name, scope, pin, earlier, fetched, .. } = candidate;
        self.change_settings(|layers| {
            let shelf = Shelf::of(layers, *scope)?;
            let is_chosen = earlier
                .as_ref()
                .is_none_or(|earlier| layers.of(*scope).trust.covers_source(name, earlier));
            match earlier {
                None => {
                    self.check_vacant(&shelf, name)?;
                    inheritance::check_ungranted(layers, *scope, name)?;
                    inheritance::forget(layers, &shelf, name, Some(pin.digest))?;
                }
                Some(earlier) if shelf.pin(name)? != earlier => {
                    return Err(InstallError::Overtaken(name.clone()).into());
                }
                // An update that was cut short has left the new files under the old pin.
                Some(_) if edits == Edits::Keep && shelf.holds(name, pin.digest) => {
                    return shelf.repin(name, pin);
                }
                Some(earlier) => shelf.check_edits(name, Some(earlier.digest), edits)?,
            }
            if is_chosen {
                layers.of_mut(*scope).trust.add_source(name, pin);
            }
            shelf.put(name, &fetched.package, pin)
        })?;
        self.0.catalog.refresh(name);
        Ok(Shelf::of(&self.0.user.layers(), *scope)?.place_for(name, &fetched.package))
    }

    /// Deletes a skill, with its pin, its settings in the `skillcell.toml` of `scope`, and its trust.
    pub fn remove(&self, name: &SkillName, scope: Scope, edits: Edits) -> Result<(), Error> {
        self.change_settings(|layers| {
            let shelf = Shelf::of(layers, scope)?;
            let pinned = match shelf.pin(name) {
                Err(unknown) if shelf.place_of(name).is_none() => return Err(unknown.into()),
                pin => pin.ok().map(|pin| pin.digest),
            };
            shelf.check_edits(name, pinned, edits)?;
            inheritance::remove_settings(layers, scope, name)?;
            inheritance::forget(layers, &shelf, name, pinned)?;
            shelf.take(name)
        })?;
        self.0.catalog.refresh(name);
        Ok(())
    }

    /// The source that the lock file names, if the skill may be fetched from there.
    fn pinned_source(&self, shelf: &Shelf, name: &SkillName) -> Result<SkillSource, InstallError> {
        let pin = shelf.pin(name)?;
        let source = SkillSource::in_lock(&pin.source, shelf.base());
        let source = source.map_err(InstallError::of(&pin.source))?;
        let is_ours = shelf.scope == Scope::User || self.chose_source(name, pin, shelf.scope);
        if !is_ours && source.is_local_outside(shelf.base()) {
            Err(InstallError::Outside { name: name.clone(), from: pin.source.clone() })
        } else if shelf.place_of(name).is_none() && self.is_taken(name) {
            Err(InstallError::Taken(name.clone()))
        } else {
            Ok(source)
        }
    }

    async fn fetch(
        &self,
        addition: Addition,
        earlier: Option<Pin>,
        pinned_wheels: Option<Vec<String>>,
    ) -> Result<Candidate, Error> {
        let Addition { source, path, name, with, scope } = addition;
        let (shown, signer) =
            (source.to_string(), earlier.as_ref().and_then(|pin| pin.signer.clone()));
        let programs = SearchPath::outside(self.0.archive.workspace.path());
        let fetched = source
            .fetch(&path, signer.as_deref(), Protected::is_credential, programs.clone())
            .await;
        let fetched = fetched.map_err(InstallError::of(&shown))?;
        let name = name.map_or_else(|| fetched.name.parse(), Ok).map_err(InstallError::Name)?;
        if Catalog::is_reserved(&name) {
            return Err(InstallError::Reserved(name).into());
        } else if earlier.is_none() {
            self.check_vacant(&Shelf::of(&self.0.user.layers(), scope)?, &name)?;
        }
        let fetched = fetched.with_wheels(with.clone(), pinned_wheels, programs).await;
        let (fetched, wheels) = fetched.map_err(InstallError::of(&shown))?;
        let summary = self.summary(&name, &fetched.package).await;
        let summary = summary.map_err(|why| InstallError::Unusable { from: shown.clone(), why })?;
        let pin = Pin {
            digest: fetched.package.digest().map_err(InstallError::of(&shown))?,
            source: shown,
            path,
            revision: fetched.revision.clone(),
            signer: fetched.signer.clone(),
            with,
            wheels: wheels.installed.clone(),
        };
        Ok(Candidate { name, pin, summary, wheels, changes: None, scope, fetched, earlier })
    }

    fn is_taken(&self, name: &SkillName) -> bool {
        // Some filesystems ignore case, and a name is also that of the skill's data.
        let is_same = |own: &SkillName| own.as_str().eq_ignore_ascii_case(name.as_str());
        self.0.catalog.names().iter().any(is_same) || self.server(name.as_str()).is_some()
    }

    fn check_vacant(&self, shelf: &Shelf, name: &SkillName) -> Result<(), InstallError> {
        if shelf.pin(name).is_ok() {
            Err(InstallError::Added { name: name.clone(), scope: shelf.scope })
        } else if shelf.place_of(name).is_some() || self.is_taken(name) {
            Err(InstallError::Taken(name.clone()))
        } else {
            Ok(())
        }
    }
}
