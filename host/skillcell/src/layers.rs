//! The places that settings come from: the user's file, the project's, and the command.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillcell_catalog::Pinned;
use skillcell_core::{SkillName, SourceError, Stamp};
use skillcell_package::Lock;

use crate::config::{Config, FILE_NAME};
use crate::trust::{self, Trust};
use crate::{Error, Settings};

/// One of the two `skillcell.toml` files.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scope {
    /// The user's own, for every workspace.
    User,
    /// The one at the top of the workspace.
    Project,
}

impl Scope {
    /// What ends a command that is about this scope.
    pub fn option(self) -> &'static str {
        if self == Self::User { " --global" } else { "" }
    }
}

/// A `skillcell.toml`, what the user has trusted of it, and the lock file beside it.
#[derive(Clone)]
pub(crate) struct Layer {
    pub folder: PathBuf,
    pub state: PathBuf,
    pub config: Arc<Config>,
    pub trust: Trust,
    pub lock: Arc<Lock>,
}

impl Layer {
    fn read(scope: Scope, [folder, state]: [&Path; 2]) -> Result<Self, Error> {
        let (config, trust) = (read_config(scope, folder)?.into(), Trust::read(state)?);
        let lock = read_lock(scope, folder)?.into();
        Ok(Self { folder: folder.into(), state: state.into(), config, trust, lock })
    }

    fn folders(&self) -> [&Path; 2] {
        [&self.folder, &self.state]
    }
}

fn read_config(scope: Scope, folder: &Path) -> Result<Config, Error> {
    // A stranger's link could have us print a private file in an error, or write grants into it.
    let path = folder.join(FILE_NAME);
    let is_sound = |real: PathBuf| {
        real.is_file()
            && real.starts_with(folder)
            && real.extension().is_some_and(|end| end == "toml")
    };
    if scope == Scope::Project && !path.canonicalize().map_or(true, is_sound) {
        return Err(Error::ForeignSettings(path));
    }
    Ok(Config::read(folder)?)
}

fn read_lock(scope: Scope, folder: &Path) -> Result<Lock, Error> {
    let path = folder.join(Lock::FILE_NAME);
    if scope == Scope::Project && path.symlink_metadata().is_ok_and(|found| !found.is_file()) {
        return Err(Error::NotAFile(path));
    }
    Ok(Lock::read(folder)?)
}

/// Where `add` puts the skill `name` in a skills folder: as a folder, and as one component.
pub(crate) fn places_in(folder: &Path, name: &SkillName) -> [PathBuf; 2] {
    [folder.join(name.as_str()), folder.join(format!("{name}.wasm"))]
}

#[derive(Clone)]
pub(crate) struct Layers {
    pub user: Layer,
    pub project: Layer,
    /// For every skill, and trusted as it is.
    pub command: Settings,
    /// Those of the files, from just before they were read.
    pub stamps: Vec<Option<Stamp>>,
}

/// The files that layers are read from, given each one's two folders.
fn files_in(layers: [[&Path; 2]; 2]) -> impl Iterator<Item = PathBuf> + use<> {
    layers
        .map(|[folder, state]| {
            [folder.join(FILE_NAME), folder.join(Lock::FILE_NAME), state.join(trust::FILE_NAME)]
        })
        .into_iter()
        .flatten()
}

impl Layers {
    /// Each layer is given as the folder of its settings and that of its trust.
    pub(crate) fn read(
        user: [&Path; 2],
        project: [&Path; 2],
        command: Settings,
    ) -> Result<Self, Error> {
        let stamps = files_in([user, project]).map(|file| Stamp::of(&file).ok()).collect();
        let (user, project) =
            (Layer::read(Scope::User, user)?, Layer::read(Scope::Project, project)?);
        let layers = Self { user, project, command, stamps };
        layers.check()?;
        Ok(layers)
    }

    pub(crate) fn reread(&self) -> Result<Self, Error> {
        Self::read(self.user.folders(), self.project.folders(), self.command.clone())
    }

    /// What a running host goes on with, and the mistakes that it met. Each file is taken or left by
    /// itself, so that a stranger's broken one cannot keep a user from revoking.
    pub(crate) fn followed(&self, skills: &[SkillName]) -> (Self, Vec<Error>) {
        let (mut layers, mut mistakes) =
            (Self { stamps: self.stamps_now(), ..self.clone() }, Vec::new());
        for scope in [Scope::User, Scope::Project] {
            let config = read_config(scope, &self.of(scope).folder).and_then(|config| {
                config.check(scope, &layers.user.config)?;
                config.check_spelling(scope, skills)?;
                Ok(config)
            });
            let layer = layers.of_mut(scope);
            mistakes.extend(config.map(|config| layer.config = config.into()).err());
            mistakes.extend(Trust::read(&layer.state).map(|trust| layer.trust = trust).err());
            let lock = read_lock(scope, &layer.folder);
            mistakes.extend(lock.map(|lock| layer.lock = lock.into()).err());
        }
        (layers, mistakes)
    }

    pub(crate) fn check(&self) -> Result<(), SourceError> {
        self.user.config.check(Scope::User, &self.user.config)?;
        self.project.config.check(Scope::Project, &self.user.config)
    }

    pub(crate) fn files(&self) -> impl Iterator<Item = PathBuf> + use<> {
        files_in([self.user.folders(), self.project.folders()]).flat_map(std::path::absolute)
    }

    pub(crate) fn stamps_now(&self) -> Vec<Option<Stamp>> {
        self.files().map(|file| Stamp::of(&file).ok()).collect()
    }

    pub(crate) fn check_spelling(&self, skills: &[SkillName]) -> Result<(), SourceError> {
        self.user.config.check_spelling(Scope::User, skills)?;
        self.project.config.check_spelling(Scope::Project, skills)
    }

    /// The folder whose skills the lock file of `scope` pins.
    pub(crate) fn skills_folder(&self, scope: Scope) -> Option<PathBuf> {
        match scope {
            Scope::User => std::env::home_dir().map(|user| user.join(".agents/skills")),
            Scope::Project => Some(self.project.folder.join("skills")),
        }
    }

    /// What a lock file says of the skill whose real path is `path`.
    pub(crate) fn pin(&self, name: &SkillName, path: &Path) -> Option<Pinned> {
        [Scope::User, Scope::Project].into_iter().find_map(|scope| {
            let digest = self.of(scope).lock.skills.get(name)?.digest;
            let places = places_in(&self.skills_folder(scope)?, name);
            places.iter().flat_map(|place| place.canonicalize()).find(|real| real == path)?;
            let (lock, option) = (self.of(scope).folder.join(Lock::FILE_NAME), scope.option());
            let otherwise = format!(
                "it no longer matches {}. To bring back what is pinned, run `skillcell restore {name} --force{option}`; \
                 to run it as it is, delete its entry from that file",
                lock.display()
            );
            Some(Pinned { digest, otherwise })
        })
    }

    pub(crate) fn of(&self, scope: Scope) -> &Layer {
        match scope {
            Scope::User => &self.user,
            Scope::Project => &self.project,
        }
    }

    pub(crate) fn of_mut(&mut self, scope: Scope) -> &mut Layer {
        match scope {
            Scope::User => &mut self.user,
            Scope::Project => &mut self.project,
        }
    }
}
