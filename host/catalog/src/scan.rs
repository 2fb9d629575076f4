//! One look at the skills' folders, which reads no skill.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use skillcell_core::{SkillName, Stamp};
use skillcell_workspace::{Protected, Workspace};

use crate::{CatalogError, Origin, bundled, discover};

/// Where to look for skills, beside the bundled ones.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Folders of skills. One that does not exist is empty.
    pub folders: Vec<PathBuf>,
    /// Single skills.
    pub skills: Vec<PathBuf>,
    /// The user's own folders, which no skill's folder may hold or be in.
    pub private: Vec<PathBuf>,
}

/// A skill's file as it is now.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Found {
    pub origin: Origin,
    pub in_project: bool,
    stamp: Option<Stamp>,
}

pub(crate) struct Scan {
    pub skills: BTreeMap<SkillName, Result<Found, CatalogError>>,
    /// What was meant as a skill, and did not get as far as a name.
    pub strays: Vec<CatalogError>,
    /// The folders in the skills folders, any of which may be about to become a skill.
    pub subfolders: Vec<PathBuf>,
    /// With the skills and their folders added, so that no wildcard can rewrite one.
    pub protected: Protected,
}

impl Scan {
    #[tracing::instrument(name = "scan", level = "trace", skip_all)]
    pub(crate) fn of(sources: &Sources, workspace: &Workspace, protected: Protected) -> Self {
        let bundled = bundled::SKILLS.map(|(name, bytes)| {
            let found = Found { origin: Origin::Bundled(bytes), in_project: false, stamp: None };
            (name.parse().expect("bundled names are valid"), Ok(found))
        });
        let mut scan =
            Self { skills: bundled.into(), strays: Vec::new(), subfolders: Vec::new(), protected };
        let mut paths = sources.skills.clone();
        for path in sources.skills.iter().chain(&sources.folders) {
            scan.protect(path, workspace);
        }
        for folder in &sources.folders {
            match discover::visible_entries(folder) {
                Ok(entries) => {
                    entries.iter().for_each(|entry| scan.protect_target(entry, workspace));
                    scan.subfolders.extend(entries.iter().filter(|entry| entry.is_dir()).cloned());
                    paths.extend(entries.into_iter().filter(|entry| discover::is_skill(entry)));
                }
                Err(error) if error.kind() == io::ErrorKind::NotFound => {}
                Err(error) => scan.strays.push(CatalogError::unusable(folder, error)),
            }
        }
        for path in &paths {
            match discover::name_of(path) {
                Ok(name) => {
                    let found = scan.examine(path, sources, workspace);
                    scan.add(name, found);
                }
                Err(error) => scan.strays.push(error),
            }
        }
        scan
    }

    fn examine(
        &mut self,
        path: &Path,
        sources: &Sources,
        workspace: &Workspace,
    ) -> Result<Found, CatalogError> {
        let origin = discover::origin_of(path)?;
        if let Origin::Folder { folder, component } = &origin {
            self.protect_target(component, workspace);
            discover::check_folder(path, folder, workspace.path(), &sources.private)?;
        }
        let is_in_project = |at: &Path| discover::is_within(at, workspace.path());
        let in_project = is_in_project(path) || origin.path().is_some_and(is_in_project);
        let stamp = origin.component().and_then(|file| Stamp::of(file).ok());
        Ok(Found { origin, in_project, stamp })
    }

    fn add(&mut self, name: SkillName, found: Result<Found, CatalogError>) {
        let Some(earlier) = self.skills.get_mut(&name) else {
            self.skills.insert(name, found);
            return;
        };
        match (&*earlier, found) {
            (Ok(first), Ok(second)) if first.origin != second.origin => {
                let (first, second) = (first.origin.clone(), second.origin);
                *earlier = Err(CatalogError::Clash { name, first, second });
            }
            (Ok(_), Err(error)) => *earlier = Err(error),
            _ => {}
        }
    }

    /// Whoever could write where a link leads could make a skill there, even if there is none yet.
    fn protect_target(&mut self, path: &Path, workspace: &Workspace) {
        if path.is_symlink() {
            self.protect(path, workspace);
        }
    }

    fn protect(&mut self, path: &Path, workspace: &Workspace) {
        workspace.places_of(path).iter().for_each(|at| self.protected.keep_unwritten(at));
    }
}
