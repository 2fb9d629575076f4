//! Wires a workspace, a sandbox and a catalog together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use skillcell_agent::{Agent, Model};
use skillcell_catalog::{Catalog, CatalogError, Identity, Permit, Policy, Skill, Sources};
use skillcell_core::{
    Context, Failure, Outcome, Record, SkillName, Source, Tool, Toolbox, async_trait,
    split_tool_name,
};
use skillcell_flow::Flow;
use skillcell_journal::{Journal, Provenance};
use skillcell_sandbox::Sandbox;
use skillcell_workspace::{Protected, Workspace, WorkspaceError};

use crate::archive::{Archive, Recorder};
use crate::config::{self, Config};
use crate::permits::{Layer, Layers};
use crate::{Error, Home, Scope, Settings};

/// The skills of one workspace, ready to be called. Clones share everything.
///
/// Calls need a Tokio runtime with timers, and with I/O for HTTP. A guest computes on the task that awaits it, and
/// yields often; spawn calls to use more than one core.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub catalog: Catalog,
    pub layers: Arc<Layers>,
    pub archive: Arc<Archive>,
}

/// Answers the catalog's questions.
struct User {
    layers: Arc<Layers>,
    archive: Arc<Archive>,
}

impl Policy for User {
    fn permit(&self, skill: &Identity, protected: &Protected) -> Permit {
        self.layers.permit(skill, protected)
    }

    fn record(&self, skill: &Identity, tool: &str, permit: &Permit) -> Box<dyn Record> {
        let provenance =
            Provenance { tool: tool.into(), digest: Some(skill.digest), grants: permit.grants() };
        Box::new(Recorder { archive: self.archive.clone(), provenance: provenance.into() })
    }
}

/// How to open a [`Host`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    workspace: Option<PathBuf>,
    home: Option<Home>,
    sources: Sources,
    settings: Settings,
}

impl Builder {
    /// The folder that skills work in. The default is the current one, unless that is the user's
    /// home or above it.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.workspace = Some(folder.into());
        self
    }

    /// Where the user's configuration, state and cache are. The default is [`Home::from_env`].
    pub fn home(mut self, home: Home) -> Self {
        self.home = Some(home);
        self
    }

    /// Adds a folder of skills to the workspace's `skills/` and `.agents/skills/`, and the user's
    /// `~/.agents/skills/`.
    pub fn skills(mut self, folder: impl Into<PathBuf>) -> Self {
        self.sources.folders.push(folder.into());
        self
    }

    /// Adds one skill, and gives the name that it goes by.
    pub fn add_skill(&mut self, path: impl Into<PathBuf>) -> Result<SkillName, Error> {
        let path = path.into();
        let name = Catalog::name_of(&path)?;
        self.sources.skills.push(path);
        Ok(name)
    }

    /// Grants and limits for every skill of this host, on top of those in `skillcell.toml`.
    pub fn settings(mut self, settings: Settings) -> Self {
        self.settings = settings;
        self
    }

    /// Opens the host. No skill is read until it is wanted.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn open(self) -> Result<Host, Error> {
        let root = self.root()?;
        let Self { home, mut sources, settings, .. } = self;
        let home = home.map_or_else(Home::from_env, Ok)?;
        if let Some(missing) = sources.folders.iter().find(|folder| !folder.is_dir()) {
            return Err(Error::NoSkillsFolder(missing.clone()));
        }
        sources.folders.extend([root.join("skills"), root.join(".agents/skills")]);
        sources.folders.extend(std::env::home_dir().map(|user| user.join(".agents/skills")));

        sources.private = vec![home.config.clone(), home.state.clone(), home.cache.clone()];

        let state = home.state_of(&root);
        let user = Layer::read(Scope::User, home.config.clone(), home.state.clone())?;
        let project = Layer::read(Scope::Project, root.clone(), state.clone())?;
        Config::check_together(&user.config, &project.config)?;
        let workspace = Arc::new(Workspace::open(&root, &state)?);
        let journal = Journal::open(&state.join("journal.sqlite"))?;
        let archive = Arc::new(Archive::new(
            journal,
            workspace.clone(),
            user.config.retention(),
            state.join("pruned"),
        ));

        let mut protected = Protected::default();
        for own in &sources.private {
            workspace.places_of(own).iter().for_each(|at| protected.hide(at));
        }
        // Either may be a link to a file of another name.
        for folder in [&root, &home.config] {
            let places = workspace.places_of(&folder.join(config::FILE_NAME));
            places.iter().for_each(|at| protected.keep_unwritten(at));
        }

        let sandbox = Sandbox::new(home.cache.join("code"))?;
        let layers = Arc::new(Layers { user, project, command: settings });
        let user = Arc::new(User { layers: layers.clone(), archive: archive.clone() });
        let catalog = Catalog::open(sandbox, workspace, &sources, protected, user);
        // The user's own file also serves other workspaces, with other skills.
        layers.user.config.check_spelling(&catalog, Catalog::bundled_names())?;
        layers.project.config.check_spelling(&catalog, catalog.names().map(SkillName::as_str))?;
        Ok(Host(Arc::new(Parts { catalog, layers, archive })))
    }

    fn root(&self) -> Result<PathBuf, Error> {
        let path = self.workspace.as_deref().unwrap_or(Path::new("."));
        let root = path
            .canonicalize()
            .map_err(|cause| WorkspaceError::Folder { path: path.into(), cause })?;
        let user = std::env::home_dir().and_then(|user| user.canonicalize().ok());
        let is_broad = root.parent().is_none() || user.is_some_and(|user| user.starts_with(&root));
        if is_broad && self.workspace.is_none() {
            Err(Error::BroadWorkspace(root))
        } else {
            Ok(root)
        }
    }
}

impl Host {
    /// Starts with the defaults: the current folder, and the user's own settings.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// One skill, which is loaded at its first use.
    pub async fn skill(&self, name: &str) -> Result<Arc<Skill>, CatalogError> {
        self.0.catalog.skill(name).await
    }

    /// Every skill, or why it cannot be used.
    pub async fn skills(&self) -> Vec<Result<Arc<Skill>, CatalogError>> {
        self.0.catalog.skills().await
    }

    /// Calls one tool of a skill.
    pub async fn call(&self, skill: &str, tool: &str, input: Value, cx: &Context) -> Outcome {
        match self.tool(skill, tool).await {
            Ok(tool) => tool.call(input, cx).await,
            Err(error) => Failure::from(error).into(),
        }
    }

    /// The flow in a file, as a tool whose steps call this host's skills.
    pub async fn flow(&self, path: &Path) -> Result<Arc<dyn Tool>, Error> {
        Ok(Flow::parse(Source::read(path)?)?.bind(self).await?)
    }

    /// An agent that has this host's skills as its tools.
    pub fn agent(&self, model: Arc<dyn Model>) -> Agent {
        Agent::new(model, Arc::new(self.clone()))
    }

    async fn tool(&self, skill: &str, tool: &str) -> Result<Arc<dyn Tool>, CatalogError> {
        self.skill(skill).await?.tool(tool).cloned()
    }
}

#[async_trait]
impl Toolbox for Host {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let skills = self.skills().await.into_iter();
        let usable =
            skills.filter_map(|skill| skill.inspect_err(|error| tracing::warn!("{error}")).ok());
        usable.flat_map(|skill| skill.tools().to_vec()).collect()
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        match split_tool_name(name) {
            Some((skill, tool)) => Ok(self.tool(skill, tool).await?),
            None => self.tools().await.find(name).await,
        }
    }
}
