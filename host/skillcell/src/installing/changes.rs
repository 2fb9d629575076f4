//! What an update changes.

use std::collections::{BTreeSet, HashSet};
use std::io;

use serde::Serialize;
use skillcell_core::Capability;
use skillcell_package::{Package, Pin};

use super::{Candidate, Summary};

/// How a skill's new version differs from the one that is installed.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Changes {
    /// The version that is installed, or nothing.
    pub earlier_version: String,
    /// The files and wheels that are new.
    pub added: Vec<String>,
    /// Those with other contents.
    pub changed: Vec<String>,
    /// Those that are gone.
    pub removed: Vec<String>,
    /// The access that only the new version wants.
    pub wanted: Vec<(Capability, String)>,
}

impl Changes {
    /// Whether the files are the same.
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.changed.is_empty() && self.removed.is_empty()
    }

    pub(super) fn between(
        pin: &Pin,
        installed: Option<&Package>,
        summary: &Summary,
        candidate: &Candidate,
    ) -> io::Result<Self> {
        let files = |package: &Package, pin: &Pin| {
            let mut files = package.digests(&format!("{}.wasm", candidate.name))?;
            files.extend(pin.wheels.clone());
            io::Result::Ok(files)
        };
        let old = installed.map(|package| files(package, pin)).transpose()?.unwrap_or_default();
        let new = files(&candidate.fetched.package, &candidate.pin)?;
        let paths = BTreeSet::from_iter(old.keys().chain(new.keys()));
        let (known, mut wanted) = (summary.wanted(), candidate.summary.wanted());
        let known: HashSet<_> = known.iter().map(|(kind, value)| (*kind as u8, value)).collect();
        wanted.retain(|(kind, value)| !known.contains(&(*kind as u8, value)));
        let mut changes =
            Self { earlier_version: summary.version.clone(), wanted, ..Self::default() };
        for path in paths {
            match (old.get(path), new.get(path)) {
                (None, _) => changes.added.push(path.clone()),
                (_, None) => changes.removed.push(path.clone()),
                (old, new) => changes.changed.extend((old != new).then(|| path.clone())),
            }
        }
        Ok(changes)
    }
}
