//! Writing a skill: [`Host::create`] starts one, and [`Host::build`] makes its source into a component.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_catalog::Catalog;
use skillcell_core::{Digest, Id, SkillName};
use skillcell_package::Tree;
use skillcell_toolchain::Artifact;
pub use skillcell_toolchain::{Finding, Project, Readiness, ToolchainError, languages};
use skillcell_workspace::Workspace;

use crate::config::replace_file;
use crate::follow::watch::Watch;
use crate::{Error, Host, Manifest};

/// What to build, and who hears of it.
#[derive(Clone)]
#[must_use]
pub struct Build {
    project: Project,
    into: Option<PathBuf>,
    say: Arc<dyn Fn(&str) + Send + Sync>,
}

/// A component that loads, and is in its place.
#[derive(Clone, Debug)]
pub struct Built {
    /// Its file, in the source's folder.
    pub component: PathBuf,
    /// Its copy, if [`Build::copy_into`] asked for one.
    pub copy: Option<PathBuf>,
    /// Its length.
    pub bytes: u64,
    /// The digest of what it was built from, as [`Project::sources`] gives it.
    pub sources: Digest,
    /// What it says of itself.
    pub manifest: Manifest,
    /// The settings that the user had trusted for earlier code in the same place, and that now hold
    /// for this.
    pub renewed: Vec<String>,
}

impl Build {
    /// A build that prints nothing.
    pub fn of(project: Project) -> Self {
        Self { project, into: None, say: Arc::new(|_| {}) }
    }

    /// Also puts the component in this folder of skills, which is made if need be.
    pub fn copy_into(mut self, folder: impl Into<PathBuf>) -> Self {
        self.into = Some(folder.into());
        self
    }

    /// Gives `say` each line of progress, and all that the toolchain prints, its errors included.
    pub fn output(mut self, say: impl Fn(&str) + Send + Sync + 'static) -> Self {
        self.say = Arc::new(say);
        self
    }
}

impl Host {
    /// Starts a skill in `folder`, which names it and must be new or empty.
    pub fn create(&self, folder: &Path, language: &str) -> Result<Project, Error> {
        check_name(&Project::name_for(folder)?)?;
        Ok(Project::create(folder, language, &self.0.toolchains)?)
    }

    /// Whether this user has made or built `project`, so that it is no stranger's.
    pub fn owns(&self, project: &Project) -> bool {
        project.is_own(&self.0.toolchains)
    }

    /// Builds a skill with the language's own tools, which run natively and with the user's rights.
    /// The last component is replaced only by one that loads.
    pub async fn build(&self, build: &Build) -> Result<Built, Error> {
        let skill = build.project.name().clone();
        check_name(&skill)?;
        let own = build.clone();
        let compile = move |host: &Self| own.project.build(&host.0.toolchains, &*own.say);
        let artifact = self.on_a_thread(compile).await?;

        let loaded = self.0.catalog.preview(&skill, &artifact.path()).await;
        let manifest = loaded.map_err(|why| Error::Unloadable { skill, why })?;
        let (own, manifest) = (build.clone(), manifest.expect("a file is a component"));
        self.on_a_thread(move |host| host.put_in_place(&own, artifact, manifest)).await
    }

    /// Builds now and after each change to the source, and tells `report` how each build went. It
    /// ends when it is dropped, or with an error once a skill has changed the source, since building
    /// that would let the skill out of its sandbox.
    pub async fn watch(
        &self,
        build: &Build,
        mut report: impl FnMut(Result<Built, Error>),
    ) -> Error {
        let (project, mut watch, began) = (&build.project, Watch::new(), Id::generate());
        let (mut tried, mut lacks_toolchain) = (None, false);
        loop {
            let tree = Tree::read(project.folder()).ok();
            let below = tree.iter().flat_map(Tree::folders).cloned();
            watch.set(below.chain([project.folder().into()]).collect());

            let sources = Some(project.sources().ok());
            if sources != tried || lacks_toolchain {
                if let Err(error) = self.check_unmeddled(project.folder(), began) {
                    return error;
                }
                let built = self.build(build).await;
                let lacked = std::mem::replace(&mut lacks_toolchain, is_missing(&built));
                // A build may itself have written a lock file.
                tried = built.as_ref().map_or(sources, |built| Some(Some(built.sources)));
                if !(lacked && lacks_toolchain) {
                    report(built);
                }
            }
            watch.stirred().await;
        }
    }

    /// Any folder above the source may be the workspace of another process.
    fn check_unmeddled(&self, folder: &Path, since: Id) -> Result<(), Error> {
        for root in folder.ancestors() {
            let state = self.0.home.state_of(root);
            if state.exists()
                && let Some(path) = Workspace::open(root, &state)?
                    .changed_by_a_call(folder, since)
                    .map_err(at(&state))?
            {
                return Err(Error::SourceChangedBySkill(path));
            }
        }
        Ok(())
    }

    /// Looks for what each language needs, and installs nothing.
    pub async fn toolchains(&self) -> Vec<Readiness> {
        self.on_a_thread(|host| host.0.toolchains.survey()).await
    }

    fn put_in_place(
        &self,
        Build { project, into, .. }: &Build,
        artifact: Artifact,
        manifest: Manifest,
    ) -> Result<Built, Error> {
        let (component, folder) = (project.component(), project.folder());
        let bytes = fs::read(artifact.path()).map_err(at(&artifact.path()))?;
        let earlier = fs::read(&component).ok();
        let copy = into.as_ref().map(|into| place_in(into, project)).transpose()?;
        // What was trusted in the copy's place may have been another skill of this name.
        let own_copy =
            copy.as_deref().filter(|copy| earlier.is_some() && fs::read(copy).ok() == earlier);
        if let Some(copy) = &copy {
            replace_file(copy, &bytes).map_err(at(copy))?;
        }
        let (sources, digest) = (artifact.sources, artifact.digest);
        artifact.install()?;

        // It may be in use as a file or as a folder, each of which has its own digest.
        let files = own_copy.into_iter().chain([&*component]).map(|file| (file, digest));
        let whole = Tree::read(folder).and_then(|tree| tree.digest()).ok();
        let whole = whole.filter(|_| project.sources().is_ok_and(|now| now == sources));
        let renewed = self.renew_trust(files.chain(whole.map(|whole| (folder, whole))))?;
        self.0.catalog.refresh(project.name());
        Ok(Built { component, copy, bytes: bytes.len() as u64, sources, manifest, renewed })
    }

    fn renew_trust<'a>(
        &self,
        places: impl Iterator<Item = (&'a Path, Digest)>,
    ) -> Result<Vec<String>, Error> {
        let mut renewed = Vec::new();
        self.change_settings(|layers| {
            for (place, digest) in places {
                renewed.extend(layers.user.trust.renew(place, digest));
                renewed.extend(layers.project.trust.renew(place, digest));
            }
            Ok(())
        })?;
        Ok(renewed)
    }

    async fn on_a_thread<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Self) -> T + Send + 'static,
    ) -> T {
        let host = self.clone();
        let done = tokio::task::spawn_blocking(move || work(&host)).await;
        done.unwrap_or_else(|error| std::panic::resume_unwind(error.into_panic()))
    }
}

/// Where the copy of a project's component goes in the folder of skills `into`.
fn place_in(into: &Path, project: &Project) -> Result<PathBuf, Error> {
    let into = fs::create_dir_all(into).and_then(|()| into.canonicalize()).map_err(at(into))?;
    let (namesake, copy) =
        (into.join(project.name().as_str()), into.join(format!("{}.wasm", project.name())));
    let refuse = |path: &Path, why| Err(at(path)(std::io::Error::other(why)));
    if copy.is_symlink() {
        refuse(&copy, "it is a link; delete it")
    } else if namesake.is_dir() {
        refuse(&namesake, "that folder is a skill of this name already, so it needs no copy")
    } else {
        Ok(copy)
    }
}

fn is_missing(built: &Result<Built, Error>) -> bool {
    matches!(built, Err(Error::Toolchain(ToolchainError::Missing { .. })))
}

fn check_name(name: &SkillName) -> Result<(), Error> {
    if Catalog::is_reserved(name) { Err(Error::ReservedName(name.clone())) } else { Ok(()) }
}

fn at(path: &Path) -> impl FnOnce(std::io::Error) -> Error {
    move |cause| Error::File { path: path.into(), cause }
}
