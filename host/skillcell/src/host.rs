//! Wires a workspace, a sandbox and a catalog together.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;
use skillcell_agent::{Agent, Model};
use skillcell_catalog::{Catalog, CatalogError, Skill, Sources};
use skillcell_core::{Context, Outcome, SkillName, Source, Tool};
use skillcell_flow::Flow;
use skillcell_journal::{Journal, Notebook};
use skillcell_toolchain::Toolchains;
use skillcell_workspace::{Workspace, WorkspaceError};

use crate::archive::Archive;
use crate::follow::Follower;
use crate::layers::Layers;
use crate::servers::Servers;
use crate::user::User;
use crate::{Error, Home, Settings};

/// The skills of one workspace, ready to be called. Clones share everything.
///
/// It follows its skills' files and the user's settings: a change applies to calls that start after it.
///
/// Calls need a Tokio runtime with timers and I/O. A guest computes on the task that awaits it, and
/// yields often; spawn calls to use more than one core.
#[derive(Clone)]
pub struct Host(pub(crate) Arc<Parts>);

pub(crate) struct Parts {
    pub follower: Option<Follower>,
    pub catalog: Arc<Catalog>,
    pub servers: Arc<Servers>,
    pub user: Arc<User>,
    pub archive: Arc<Archive>,
    pub notebook: Notebook,
    pub toolchains: Toolchains,
    pub home: Home,
}

/// How to open a [`Host`].
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Builder {
    workspace: Option<PathBuf>,
    current_folder: Option<PathBuf>,
    home: Option<Home>,
    sources: Sources,
    settings: Settings,
    is_fixed: bool,
}

impl Builder {
    /// The folder that skills work in. The default is the current one, unless that is the user's
    /// home or above it.
    pub fn workspace(mut self, folder: impl Into<PathBuf>) -> Self {
        self.workspace = Some(folder.into());
        self
    }

    /// The folder to take for the current one, in choosing the default workspace.
    pub fn current_folder(mut self, folder: impl Into<PathBuf>) -> Self {
        self.current_folder = Some(folder.into());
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

    /// Whether a thread follows changes to skills and settings, which it does by default. A program
    /// that makes one call and exits can do without.
    pub fn hot_loading(mut self, on: bool) -> Self {
        self.is_fixed = !on;
        self
    }

    /// Opens the host. No skill is read until it is wanted.
    #[tracing::instrument(level = "debug", skip_all)]
    pub fn open(self) -> Result<Host, Error> {
        let root = self.root()?;
        let Self { home, mut sources, settings, is_fixed, .. } = self;
        let home = home.map_or_else(Home::from_env, Ok)?;
        if let Some(missing) = sources.folders.iter().find(|folder| !folder.is_dir()) {
            return Err(Error::NoSkillsFolder(missing.clone()));
        }
        sources.folders.extend([root.join("skills"), root.join(".agents/skills")]);
        sources.folders.extend(std::env::home_dir().map(|user| user.join(".agents/skills")));

        sources.is_followed = !is_fixed;
        sources.private = home.folders();

        let state = home.state_of(&root);
        let layers = Layers::read([&home.config, &home.state], [&root, &state], settings)?;
        let workspace = Arc::new(Workspace::open(&root, &state)?);
        let journal = Journal::open(&state.join("journal.sqlite"))?;
        let own = &layers.user.config;
        let archive =
            Archive::new(journal, workspace.clone(), own.retention(), state.join("pruned"));
        let archive = Arc::new(archive);
        let sandbox = home.sandbox(own)?;

        let user = Arc::new(User::new(layers, archive.clone(), sources.private.clone()));
        let catalog =
            Arc::new(Catalog::open(sandbox, &home.cache, workspace, sources, user.clone()));
        user.layers().check_spelling(&catalog.names())?;
        let servers = Arc::new(Servers::new(user.clone(), archive.clone(), catalog.notifier()));
        let follower =
            (!is_fixed).then(|| Follower::start(catalog.clone(), user.clone(), servers.clone()));
        let follower = follower.transpose().map_err(Error::Follow)?;
        let toolchains = Toolchains::new(&home.cache.join("toolchains"), &root);
        let notebook = Notebook::at(state.join("memory.sqlite"));
        Ok(Host(Arc::new(Parts {
            follower,
            catalog,
            servers,
            user,
            archive,
            notebook,
            toolchains,
            home,
        })))
    }

    fn root(&self) -> Result<PathBuf, Error> {
        let path = self.workspace.as_deref().or(self.current_folder.as_deref());
        let path = path.unwrap_or(Path::new("."));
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

    /// One skill as it is now. It is loaded at its first use.
    pub async fn skill(&self, name: &str) -> Result<Arc<Skill>, CatalogError> {
        match self.0.catalog.skill(name).await {
            // Whoever has just put a file there need not wait for it to be noticed.
            Err(CatalogError::UnknownSkill { .. }) if self.0.follower.is_some() => {
                self.0.catalog.rescan();
                self.0.catalog.skill(name).await
            }
            found => found,
        }
    }

    /// Every skill in the order of their names, and then why any file cannot be used.
    pub async fn skills(&self) -> Vec<Result<Arc<Skill>, CatalogError>> {
        let catalog = &self.0.catalog;
        catalog.load_all().await;
        catalog
            .loaded()
            .into_iter()
            .map(Ok)
            .chain(catalog.problems().into_iter().map(Err))
            .collect()
    }

    /// For a server, whose clients will not wait minutes for a call: the Python interpreter is built
    /// on the current runtime as soon as a skill with scripts is loaded, and until it is ready, calls
    /// that need it are `unavailable`. Otherwise the first such call builds it, and waits.
    pub fn prepare_python_in_background(&self) {
        self.0.catalog.prepare_python_in_background();
    }

    /// Ends that build, if it is under way. A server calls this before it exits.
    pub async fn stop_preparing_python(&self) {
        self.0.catalog.stop_preparing_python().await;
    }

    /// Calls one tool of a skill.
    pub async fn call(&self, skill: &str, tool: &str, input: Value, cx: &Context) -> Outcome {
        let find = async { Ok(self.skill(skill).await?.tool(tool)?.clone()) };
        match cx.unless_stopped(find).await.flatten() {
            Ok(tool) => tool.call(input, cx).await,
            Err(failure) => Outcome::from(failure),
        }
    }

    /// The flow in a file, as a tool whose steps call this host's skills and servers.
    pub async fn flow(&self, path: &Path) -> Result<Arc<dyn Tool>, Error> {
        Ok(Flow::parse(Source::read(path)?)?.bind(self).await?)
    }

    /// An agent that has this host's skills, servers and long-term memory as its tools, and whose
    /// conversations go into the journal.
    pub fn agent(&self, model: Arc<dyn Model>) -> Agent {
        let host = Arc::new(self.clone());
        let agent = Agent::new(model, host.clone()).log(host.clone()).effects(host);
        self.memory_tools().into_iter().fold(agent, Agent::with_tool)
    }
}
