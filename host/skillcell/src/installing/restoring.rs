//! Bringing back exactly what a lock file pins.

use skillcell_core::SkillName;
use skillcell_package::{Pin, Wheels};

use super::{Addition, Candidate, Edits, InstallError, Shelf};
use crate::{Error, Host, Scope};

impl Host {
    /// Whether a pinned skill is in its place, and matches its digest.
    pub fn is_as_pinned(&self, name: &SkillName, scope: Scope) -> Result<bool, Error> {
        let shelf = Shelf::of(&self.0.user.layers(), scope)?;
        Ok(shelf.holds(name, shelf.pin(name)?.digest))
    }

    /// Fetches the pinned revision of a skill with its pinned wheels, and installs that if it has
    /// the pinned digest. The lock file, grants and trust stay as they are.
    pub async fn restore(&self, name: &SkillName, scope: Scope, edits: Edits) -> Result<(), Error> {
        let shelf = Shelf::of(&self.0.user.layers(), scope)?;
        let pin = shelf.pin(name)?.clone();
        shelf.check_edits(name, Some(pin.digest), edits)?;
        let mut source = self.pinned_source(&shelf, name)?;
        if let Some(revision) = &pin.revision {
            source = source.at(revision).map_err(InstallError::of(&pin.source))?;
        }
        let (path, with) = (pin.path.clone(), pin.with.clone());
        let addition = Addition { source, path, name: Some(name.clone()), with, scope };
        let wheels = pin.wheels.keys().cloned().collect();
        let candidate = self.fetch(addition, Some(pin.clone()), Some(wheels)).await?;
        if candidate.pin.digest != pin.digest {
            let why = difference(&pin, &candidate);
            return Err(InstallError::NotAsPinned { name: name.clone(), scope, why }.into());
        }
        self.install(&Candidate { pin, ..candidate }, edits).map(drop)
    }
}

fn difference(pin: &Pin, candidate: &Candidate) -> String {
    let Wheels { installed, missing } = &candidate.wheels;
    let of_wheel = |(file, digest): (&String, _)| match installed.get(file) {
        Some(own) => (own != digest).then(|| format!("the index has another file as {file}")),
        None => missing.get(&Wheels::package_of(file)).map(|why| format!("{file}: {why}")),
    };
    pin.wheels.iter().find_map(of_wheel).unwrap_or_else(|| "its source has other files now".into())
}
