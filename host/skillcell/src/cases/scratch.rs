//! A workspace and state that last for one case, and a policy that knows nothing of the user.

use std::path::Path;
use std::sync::Arc;
use std::{fs, io};

use skillcell_catalog::{Catalog, Identity, Origin, Permit, Pinned, Policy, Skill, Sources};
use skillcell_core::{Context, Outcome, Record, SkillName, async_trait};
use skillcell_workspace::{Protected, Workspace, WorkspacePath};
use tempfile::TempDir;

use crate::config::Config;
use crate::{Error, Home};

pub(super) struct Scratch {
    workspace: Arc<Workspace>,
    _folder: TempDir,
}

impl Scratch {
    pub(super) fn new() -> Result<Self, Error> {
        let failed = |cause| Error::File { path: std::env::temp_dir(), cause };
        let folder = TempDir::with_prefix("skillcell-case-").map_err(failed)?;
        let [root, state] = ["workspace", "state"].map(|name| folder.path().join(name));
        fs::create_dir(&root).map_err(failed)?;
        Ok(Self { workspace: Workspace::open(&root, &state)?.into(), _folder: folder })
    }

    /// The skill at `path`, with nothing granted.
    pub(super) async fn load(&self, path: &Path, home: &Home) -> Result<Arc<Skill>, Error> {
        let name = Catalog::name_of(path)?;
        let sandbox = home.sandbox(&Config::read(&home.config)?)?;
        let (skills, project) = (vec![path.into()], path.canonicalize().ok());
        let sources = Sources { skills, project, private: home.folders(), ..Sources::default() };
        let policy = Arc::new(Only(Permit::default()));
        let catalog = Catalog::open(sandbox, &home.cache, self.workspace.clone(), sources, policy);
        Ok(catalog.skill(name.as_str()).await?)
    }

    /// The same skill in this workspace, with `permit` and no more.
    pub(super) fn admit(&self, skill: &Skill, permit: Permit) -> Skill {
        skill.moved_to(self.workspace.clone(), &Only(permit))
    }

    /// Makes a file or, with no `contents`, a folder.
    pub(super) fn put(&self, path: &WorkspacePath, contents: Option<&[u8]>) -> Result<(), Error> {
        let at = self.workspace.path().join(path.as_str());
        let made = match contents {
            Some(contents) => fs::create_dir_all(at.parent().expect("it is in the workspace"))
                .and_then(|()| fs::write(&at, contents)),
            None => fs::create_dir_all(&at),
        };
        made.map_err(|cause| Error::File { path: path.as_str().into(), cause })
    }

    pub(super) fn read(&self, path: &WorkspacePath) -> io::Result<Vec<u8>> {
        fs::read(self.workspace.path().join(path.as_str()))
    }
}

struct Only(Permit);

impl Policy for Only {
    fn protected(&self) -> Protected {
        Protected::default()
    }

    fn permit(&self, _: &Identity, _: &Protected) -> Permit {
        self.0.clone()
    }

    fn pin(&self, _: &SkillName, _: &Origin) -> Option<Pinned> {
        None
    }

    fn record(&self, _: &Identity, _: &str, _: &Permit) -> Box<dyn Record> {
        Box::new(Unrecorded)
    }
}

struct Unrecorded;

#[async_trait]
impl Record for Unrecorded {
    async fn keep(&self, _: &Outcome, _: &Context) {}
}
