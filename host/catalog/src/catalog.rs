//! Every skill on offer, by name. Starting and hot loading are one path: a scan, and then a load of
//! whatever is new.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use parking_lot::{Mutex, RwLock};
use skillcell_core::{Digest, SkillName, did_you_mean};
use skillcell_sandbox::{Manifest, Sandbox};
use skillcell_workspace::{Protected, Workspace};
use tokio::sync::watch;
use tokio::task::JoinHandle;

use crate::contents::Loader;
use crate::entry::{Entry, Version};
use crate::python::Interpreter;
use crate::scan::Scan;
use crate::snapshots::Snapshots;
use crate::{CatalogError, Identity, Origin, Permit, Policy, Skill, Sources, bundled, discover};

/// The skills of one workspace.
pub struct Catalog {
    loader: Loader,
    workspace: Arc<Workspace>,
    sources: Sources,
    policy: Arc<dyn Policy>,
    shelf: RwLock<Shelf>,
    /// Held for the whole of a scan, so that an earlier one never lands after a later one.
    scanning: Mutex<()>,
    changes: watch::Sender<()>,
}

#[derive(Default)]
struct Shelf {
    entries: BTreeMap<SkillName, Entry>,
    strays: Vec<CatalogError>,
    subfolders: Vec<PathBuf>,
    protected: Arc<Protected>,
}

impl Catalog {
    /// Finds the skills in `sources`. What is worth keeping of them goes in the folder `cache`.
    pub fn open(
        sandbox: Sandbox,
        cache: &Path,
        workspace: Arc<Workspace>,
        sources: Sources,
        policy: Arc<dyn Policy>,
    ) -> Self {
        let (shelf, scanning, changes) = Default::default();
        let snapshots = Snapshots::new(cache.join("folders")).into();
        let project = sources.project.clone().unwrap_or_else(|| workspace.path().into());
        let interpreter = Interpreter::new(sandbox.clone(), cache.join("python"), project);
        let loader = Loader { sandbox, snapshots, interpreter: interpreter.into() };
        let catalog = Self { loader, workspace, sources, policy, shelf, scanning, changes };
        catalog.rescan();
        catalog
    }

    /// Takes note of files that were added, changed or removed. A skill that is in use goes on
    /// serving until [`Self::preload`] has loaded its new version.
    pub fn rescan(&self) {
        let _scanning = self.scanning.lock();
        let Scan { skills, strays, subfolders, protected } =
            Scan::of(&self.sources, &self.workspace, self.policy.protected());

        let mut shelf = self.shelf.write();
        let earlier = std::mem::take(&mut shelf.entries);
        let mut changed = skills.len() != earlier.len() || strays != shelf.strays;
        for (name, entry) in &earlier {
            if skills.get(name).map(Result::as_ref) != Some(entry.found()) {
                entry.supersede();
                changed = true;
            }
        }
        (shelf.strays, shelf.subfolders) = (strays, subfolders);
        for (name, found) in skills {
            let mut entry = Entry::after(earlier.get(&name), found);
            entry.pin(&name, &*self.policy);
            shelf.entries.insert(name, entry);
        }
        if protected != *shelf.protected {
            shelf.protected = protected.into();
            shelf.entries.values_mut().for_each(Entry::renew);
        }
        drop(shelf);
        if changed {
            self.changes.send_replace(());
        }
    }

    /// Takes note of a skill that has just been replaced, even if its files are not being followed.
    pub fn refresh(&self, name: &SkillName) {
        self.shelf.write().entries.remove(name).inspect(Entry::supersede);
        self.rescan();
    }

    /// Loads the skill at `path` without offering it, and gives the manifest of its component if it
    /// has one, or else why it does not load.
    pub async fn preview(&self, name: &SkillName, path: &Path) -> Result<Option<Manifest>, String> {
        let origin = discover::origin_of(path).map_err(|error| error.to_string())?;
        let contents = self.loader.load(name, &origin).await.map_err(|error| error.to_string())?;
        Ok(contents.program.map(|program| program.manifest().clone()))
    }

    /// Asks the policy again what each skill must be and may do, from its next call on.
    pub fn renew(&self) {
        for (name, entry) in &mut self.shelf.write().entries {
            entry.pin(name, &*self.policy);
            entry.renew();
        }
        self.changes.send_replace(());
    }

    /// Starts loading, on the current runtime, the new versions of skills that are in use or, with
    /// `all`, every skill.
    pub fn preload(&self, all: bool) {
        for (name, entry) in &self.shelf.read().entries {
            let Ok(newest) = &entry.newest else { continue };
            if (all || newest.is_update) && newest.version.needs_preloading() {
                self.load(name.clone(), newest.version.clone());
            }
        }
    }

    /// Has the Python interpreter built on the current runtime, once a skill with scripts loads or a
    /// call needs it. Until it is ready, such calls are `unavailable`.
    pub fn prepare_python_in_background(&self) {
        self.loader.interpreter.prepare_in_background();
    }

    /// Ends that work, if it is under way.
    pub async fn stop_preparing_python(&self) {
        self.loader.interpreter.stop_preparing().await;
    }

    /// Is marked when a skill has come, gone, loaded or had its settings renewed.
    pub fn changes(&self) -> watch::Receiver<()> {
        self.changes.subscribe()
    }

    /// Marks [`Self::changes`], for tools that are offered beside the skills'.
    pub fn notifier(&self) -> watch::Sender<()> {
        self.changes.clone()
    }

    /// The files and folders in which a change can matter.
    pub fn places(&self) -> Vec<PathBuf> {
        let shelf = self.shelf.read();
        let origins = shelf.entries.values().filter_map(|entry| entry.found().ok()?.origin.path());
        let sources =
            self.sources.folders.iter().chain(&self.sources.skills).chain(&shelf.subfolders);
        sources.map(PathBuf::as_path).chain(origins).flat_map(std::path::absolute).collect()
    }

    /// The name that the skill at `path` goes by, or why it is none.
    pub fn name_of(path: &Path) -> Result<SkillName, CatalogError> {
        discover::origin_of(path).and_then(|_| discover::name_of(path))
    }

    /// Whether only a bundled skill may have this name.
    pub fn is_reserved(name: &SkillName) -> bool {
        bundled::is_reserved(name.as_str())
    }

    /// The names of all skills, whether or not they load.
    pub fn names(&self) -> Vec<SkillName> {
        self.shelf.read().entries.keys().cloned().collect()
    }

    /// One skill. No other is read, and it waits only if no version of it has loaded yet.
    pub async fn skill(&self, name: &str) -> Result<Arc<Skill>, CatalogError> {
        loop {
            let (name, version) = {
                let shelf = self.shelf.read();
                let Some((name, entry)) = shelf.entries.get_key_value(name) else {
                    let hint = did_you_mean(name, shelf.entries.keys().map(SkillName::as_str));
                    return Err(CatalogError::UnknownSkill { name: name.into(), hint });
                };
                if let Some(skill) = self.serving(name, entry, &shelf) {
                    return Ok(skill);
                } else if let Some(problem) = entry.problem() {
                    return Err(problem);
                }
                (name.clone(), entry.newest.clone()?.version)
            };
            if let Err(error) = self.load(name, version).await
                && let Ok(panic) = error.try_into_panic()
            {
                std::panic::resume_unwind(panic);
            }
        }
    }

    /// Loads every skill that has no version to serve yet.
    pub async fn load_all(&self) {
        let names = self.names();
        futures::future::join_all(names.iter().map(|name| self.skill(name.as_str()))).await;
    }

    /// The skills that can be called now, in the order of their names.
    pub fn loaded(&self) -> Vec<Arc<Skill>> {
        let shelf = self.shelf.read();
        shelf.entries.iter().filter_map(|(name, entry)| self.serving(name, entry, &shelf)).collect()
    }

    /// What is known to be wrong with skills, and with whatever else was meant as one.
    pub fn problems(&self) -> Vec<CatalogError> {
        let shelf = self.shelf.read();
        shelf.entries.values().filter_map(Entry::problem).chain(shelf.strays.clone()).collect()
    }

    /// What the skill of this name would be allowed now if it had this code. It need not be installed.
    pub fn permit_of(&self, name: &SkillName, digest: Digest) -> Permit {
        let shelf = self.shelf.read();
        let (origin, in_project) = match shelf.entries.get(name).map(Entry::found) {
            Some(Ok(found)) => (found.origin.clone(), found.in_project),
            _ => (Origin::File(PathBuf::new()), true),
        };
        let identity = Identity { name: name.clone(), origin, in_project, digest };
        self.policy.permit(&identity, &shelf.protected)
    }

    /// What wildcards do not reach in this workspace.
    pub fn protected(&self) -> Arc<Protected> {
        self.shelf.read().protected.clone()
    }

    /// It is a task of its own, so that compiling goes on when a caller stops waiting.
    fn load(&self, name: SkillName, version: Arc<Version>) -> JoinHandle<()> {
        let (loader, changes) = (self.loader.clone(), self.changes.clone());
        tokio::spawn(async move {
            version.load(&name, &loader).await;
            changes.send_replace(());
        })
    }

    fn serving(&self, name: &SkillName, entry: &Entry, shelf: &Shelf) -> Option<Arc<Skill>> {
        let (offer, contents) = entry.serving()?;
        let skill = offer.skill.get_or_init(|| {
            let found = &offer.version.found;
            let (origin, in_project) = (found.origin.clone(), found.in_project);
            let identity =
                Identity { name: name.clone(), origin, in_project, digest: contents.digest };
            let (workspace, protected) = (self.workspace.clone(), shelf.protected.clone());
            let skill = Skill::new(identity, contents.clone(), workspace, protected, &*self.policy);
            if offer.is_update && !skill.permit().untrusted.is_empty() {
                let ignored = skill.permit().untrusted.join(", ");
                tracing::warn!(
                    "`{name}` or its settings changed. Ignored until `skillcell trust {name}`: {ignored}"
                );
            }
            skill.into()
        });
        Some(skill.clone())
    }
}
