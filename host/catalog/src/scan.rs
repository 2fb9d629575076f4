//! One look at the skills' folders, which reads no skill.

use std::collections::BTreeMap;
use std::io;
use std::path::{Path, PathBuf};

use skillcell_core::{Digest, SkillName, Stamp};
use skillcell_package::Tree;
use skillcell_workspace::{Protected, Workspace};

use crate::{CatalogError, Origin, bundled, discover};

/// Collections group their skills in folders, such as `skills/documents/pdf/`.
const MAX_DEPTH: usize = 3;

/// Where to look for skills, beside the bundled ones.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// Folders of skills. One that does not exist is empty.
    pub folders: Vec<PathBuf>,
    /// Single skills.
    pub skills: Vec<PathBuf>,
    /// The user's own folders, which no skill's folder may hold or be in.
    pub private: Vec<PathBuf>,
    /// The folder whose programs are never run, if that is not the workspace.
    pub project: Option<PathBuf>,
    /// Whether a scan is to notice changes within a skill's folder, which takes a look at each file.
    pub is_followed: bool,
}

/// A skill's file as it is now.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Found {
    pub origin: Origin,
    pub in_project: bool,
    state: State,
}

#[derive(Clone, PartialEq, Eq)]
enum State {
    Unknown,
    File(Stamp),
    Folder(Digest),
}

pub(crate) struct Scan {
    pub skills: BTreeMap<SkillName, Result<Found, CatalogError>>,
    /// What was meant as a skill, and did not get as far as a name.
    pub strays: Vec<CatalogError>,
    /// The folders below the skills folders, each of which is part of a skill or may become one.
    pub subfolders: Vec<PathBuf>,
    /// With the skills and their folders added, so that no wildcard can rewrite one.
    pub protected: Protected,
}

impl Scan {
    #[tracing::instrument(name = "scan", level = "trace", skip_all)]
    pub(crate) fn of(sources: &Sources, workspace: &Workspace, protected: Protected) -> Self {
        let bundled = bundled::SKILLS.map(|(name, bytes)| {
            let found =
                Found { origin: Origin::Bundled(bytes), in_project: false, state: State::Unknown };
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
                Ok(entries) => scan.gather(entries, 1, &mut paths, workspace),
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

    /// Adds to `skills` those of `entries` that are meant as one, and those further down.
    fn gather(
        &mut self,
        entries: Vec<PathBuf>,
        depth: usize,
        skills: &mut Vec<PathBuf>,
        workspace: &Workspace,
    ) {
        for entry in entries {
            self.protect_target(&entry, workspace);
            let Ok(within) = discover::visible_entries(&entry) else {
                skills.extend((depth == 1 && discover::is_component(&entry)).then_some(entry));
                continue;
            };
            self.subfolders.push(entry.clone());
            // Further down, a lone component is more likely something that was built there.
            let is_mark = |path: &PathBuf| {
                discover::marks_skill(path) && (depth == 1 || !discover::is_component(path))
            };
            if within.iter().any(is_mark) {
                skills.push(entry);
            } else if depth < MAX_DEPTH && !entry.ends_with("node_modules") && !entry.is_symlink() {
                self.gather(within, depth + 1, skills, workspace);
            }
        }
    }

    fn examine(
        &mut self,
        path: &Path,
        sources: &Sources,
        workspace: &Workspace,
    ) -> Result<Found, CatalogError> {
        let origin = discover::origin_of(path)?;
        let state = match &origin {
            Origin::Folder(folder) => {
                for entry in discover::visible_entries(folder).iter().flatten() {
                    if discover::is_component(entry) {
                        self.protect_target(entry, workspace);
                    }
                }
                discover::check_folder(path, folder, workspace.path(), &sources.private)?;
                let tree = sources.is_followed.then(|| Tree::read(folder).ok()).flatten();
                self.subfolders.extend(tree.iter().flat_map(Tree::folders).cloned());
                tree.map(|tree| State::Folder(tree.fingerprint()))
            }
            Origin::File(file) => Stamp::of(file).ok().map(State::File),
            Origin::Bundled(_) => None,
        };
        let is_in_project = |at: &Path| discover::is_within(at, workspace.path());
        let in_project = is_in_project(path) || origin.path().is_some_and(is_in_project);
        Ok(Found { origin, in_project, state: state.unwrap_or(State::Unknown) })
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
