//! Every skill on offer, by name.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use skillcell_core::{Digest, ErrorKind, Failure, SkillName, did_you_mean};
use skillcell_sandbox::{Cell, Network, Sandbox};
use skillcell_workspace::{Access, Protected, Workspace};
use tokio::sync::OnceCell;

use crate::{Identity, Origin, Permit, Policy, Skill, bundled, discover};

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

/// Why a skill or a tool cannot be had.
#[derive(Clone, Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the fields")]
pub enum CatalogError {
    #[error("there is no skill `{name}`{hint}")]
    UnknownSkill { name: String, hint: String },
    #[error("`{skill}` has no tool `{name}`{hint}")]
    UnknownTool { skill: SkillName, name: String, hint: String },
    #[error("two skills are called `{name}`: {first} and {second}; rename or remove one")]
    Clash { name: SkillName, first: Origin, second: Origin },
    #[error("cannot use {skill}: {why}")]
    Unusable { skill: String, why: String },
}

impl From<CatalogError> for Failure {
    fn from(error: CatalogError) -> Self {
        let kind = match error {
            CatalogError::UnknownSkill { .. } | CatalogError::UnknownTool { .. } => {
                ErrorKind::NotFound
            }
            CatalogError::Clash { .. } | CatalogError::Unusable { .. } => ErrorKind::Unavailable,
        };
        Self::new(kind, error.to_string())
    }
}

/// The skills of one workspace.
pub struct Catalog {
    sandbox: Sandbox,
    workspace: Arc<Workspace>,
    protected: Arc<Protected>,
    policy: Arc<dyn Policy>,
    entries: BTreeMap<SkillName, Entry>,
    /// What was meant as a skill, and did not get as far as a name.
    strays: Vec<CatalogError>,
}

struct Entry {
    origin: Origin,
    in_project: bool,
    skill: OnceCell<Result<Arc<Skill>, CatalogError>>,
}

impl Catalog {
    /// Finds the skills in `sources`, and adds them to `protected` so that no wildcard can rewrite one.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn open(
        sandbox: Sandbox,
        workspace: Arc<Workspace>,
        sources: &Sources,
        mut protected: Protected,
        policy: Arc<dyn Policy>,
    ) -> Self {
        let mut protect =
            |path: &_| workspace.places_of(path).iter().for_each(|at| protected.keep_unwritten(at));
        let (mut paths, mut strays) = (sources.skills.clone(), Vec::new());
        for folder in &sources.folders {
            protect(folder.as_path());
            match discover::candidates(folder) {
                Ok(found) => paths.extend(found),
                Err(error) => {
                    let (skill, why) = (folder.display().to_string(), error.to_string());
                    strays.push(CatalogError::Unusable { skill, why });
                }
            }
        }

        let new = |origin, in_project| Entry { origin, in_project, skill: OnceCell::new() };
        let mut entries = BTreeMap::from(bundled::SKILLS.map(|(name, bytes)| {
            (name.parse().expect("bundled names are valid"), new(Origin::Bundled(bytes), false))
        }));
        for path in &paths {
            let Ok((name, origin)) = discover::identify(path).map_err(|error| strays.push(error))
            else {
                continue;
            };
            // Either may be a link to somewhere else in the workspace.
            protect(path);
            if let Origin::Folder { folder, component } = &origin {
                protect(component);
                if let Err(error) =
                    discover::check_folder(path, folder, workspace.path(), &sources.private)
                {
                    strays.push(error);
                    continue;
                }
            }
            let in_project = [Some(&**path), origin.path()]
                .into_iter()
                .flatten()
                .any(|at| discover::is_within(at, workspace.path()));
            let entry = entries
                .entry(SkillName::clone(&name))
                .or_insert_with(|| new(origin.clone(), in_project));
            if entry.origin != origin {
                let clash =
                    CatalogError::Clash { name, first: entry.origin.clone(), second: origin };
                entry.skill = OnceCell::from(Err(clash));
            }
        }
        Self { sandbox, workspace, protected: protected.into(), policy, entries, strays }
    }

    /// The name that the skill at `path` goes by, or why it is none.
    pub fn name_of(path: &std::path::Path) -> Result<SkillName, CatalogError> {
        discover::identify(path).map(|(name, _)| name)
    }

    /// The names of the skills that every catalog has.
    pub fn bundled_names() -> impl Iterator<Item = &'static str> + Clone {
        bundled::SKILLS.iter().map(|(name, _)| *name)
    }

    /// The names of all skills, whether or not they load.
    pub fn names(&self) -> impl Iterator<Item = &SkillName> + Clone {
        self.entries.keys()
    }

    /// One skill. No other is read.
    pub async fn skill(&self, name: &str) -> Result<Arc<Skill>, CatalogError> {
        let Some((name, entry)) = self.entries.get_key_value(name) else {
            let hint = did_you_mean(name, self.names().map(SkillName::as_str));
            return Err(CatalogError::UnknownSkill { name: name.into(), hint });
        };
        entry.skill.get_or_init(|| Box::pin(self.load(name, entry))).await.clone()
    }

    /// Every skill in the order of their names, and then whatever else was meant as one.
    pub async fn skills(&self) -> Vec<Result<Arc<Skill>, CatalogError>> {
        let skills = futures::future::join_all(self.names().map(|name| self.skill(name.as_str())));
        skills.await.into_iter().chain(self.strays.iter().cloned().map(Err)).collect()
    }

    async fn load(&self, name: &SkillName, entry: &Entry) -> Result<Arc<Skill>, CatalogError> {
        let origin = &entry.origin;
        let unusable = |why: String| {
            let skill = origin.path().map_or(name.to_string(), |path| path.display().to_string());
            CatalogError::Unusable { skill, why }
        };
        let bytes = origin.read().map_err(|error| unusable(error.to_string()))?;
        let program = self.sandbox.load(name.as_str(), bytes).await;
        let program = Arc::new(program.map_err(|error| unusable(error.to_string()))?);

        let identity = self.identity(name, program.digest());
        let permit = self.policy.permit(&identity, &self.protected);
        let network = Network::new(name.clone(), permit.net.clone(), permit.secrets.clone());
        let value = |name: &String| Some((name.clone(), std::env::var(name).ok()?));
        let cell = Cell {
            name: name.clone(),
            program,
            workspace: self.workspace.clone(),
            access: self.access(name, &permit).into(),
            folder: match origin {
                Origin::Folder { folder, .. } => Some(folder.as_path().into()),
                Origin::Bundled(_) | Origin::File(_) => None,
            },
            env: permit.env.iter().filter_map(value).chain(network.placeholders()).collect(),
            network: network.into(),
            limits: permit.limits,
        };
        Ok(Arc::new(Skill::new(cell, identity, permit, &*self.policy)))
    }

    /// What the skill of this name would be allowed now if it had this code. It need not be installed.
    pub fn permit_of(&self, name: &SkillName, digest: Digest) -> Permit {
        self.policy.permit(&self.identity(name, digest), &self.protected)
    }

    fn identity(&self, name: &SkillName, digest: Digest) -> Identity {
        let (origin, in_project) = match self.entries.get(name) {
            Some(entry) => (entry.origin.clone(), entry.in_project),
            None => (Origin::File(PathBuf::new()), true),
        };
        Identity { name: name.clone(), origin, in_project, digest }
    }

    /// What wildcards do not reach in this workspace.
    pub fn protected(&self) -> &Protected {
        &self.protected
    }

    /// What a permit reaches in this workspace.
    pub fn access(&self, name: &SkillName, permit: &Permit) -> Access {
        let (read, write) = (permit.read.clone(), permit.write.clone());
        Access { skill: name.clone(), read, write, protected: self.protected.clone() }
    }
}
