//! One skills folder and its lock file, changed so that a running host never sees half a skill.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{CWD, RenameFlags, renameat_with};
use rustix::io::Errno;
use skillcell_core::{Digest, SkillName};
use skillcell_package::{Lock, Package, Pin};
use tempfile::TempDir;

use super::{Edits, InstallError};
use crate::config::replace_file;
use crate::layers::{Layers, places_in};
use crate::{Error, Scope};

const ATTRIBUTES: &str = ".gitattributes";

pub(super) struct Shelf {
    pub scope: Scope,
    pub folder: PathBuf,
    lock: Lock,
    lock_path: PathBuf,
}

impl Shelf {
    pub(super) fn of(layers: &Layers, scope: Scope) -> Result<Self, Error> {
        let (layer, folder) = (layers.of(scope), layers.skills_folder(scope).ok_or(Error::NoHome)?);
        let link = [folder.clone(), folder.join(ATTRIBUTES)].into_iter().find(|at| at.is_symlink());
        if let Some(link) = link.filter(|_| scope == Scope::Project) {
            return Err(InstallError::Link(link).into());
        }
        let (lock, lock_path) = (Lock::clone(&layer.lock), layer.folder.join(Lock::FILE_NAME));
        Ok(Self { scope, folder, lock, lock_path })
    }

    /// The folder that paths in the lock file are relative to.
    pub(super) fn base(&self) -> &Path {
        self.lock_path.parent().expect("it is in a folder")
    }

    pub(super) fn pin(&self, name: &SkillName) -> Result<&Pin, InstallError> {
        let missing =
            || InstallError::NotAdded { name: name.clone(), lock: self.lock_path.clone() };
        self.lock.skills.get(name).ok_or_else(missing)
    }

    pub(super) fn place_of(&self, name: &SkillName) -> Option<PathBuf> {
        places_in(&self.folder, name).into_iter().find(|path| path.symlink_metadata().is_ok())
    }

    pub(super) fn place_for(&self, name: &SkillName, package: &Package) -> PathBuf {
        let [folder, file] = places_in(&self.folder, name);
        if package.is_folder() { folder } else { file }
    }

    /// The skill of this name, if there is one that `add` could have put there. It makes no links.
    pub(super) fn installed(&self, name: &SkillName) -> Option<Package> {
        Package::read(&self.place_of(name).filter(|path| !path.is_symlink())?).ok()
    }

    pub(super) fn holds(&self, name: &SkillName, digest: Digest) -> bool {
        self.installed(name).and_then(|package| package.digest().ok()) == Some(digest)
    }

    /// Fails if deleting the skill would lose anything but what was `pinned`.
    pub(super) fn check_edits(
        &self,
        name: &SkillName,
        pinned: Option<Digest>,
        edits: Edits,
    ) -> Result<(), Error> {
        let Some(path) = self.place_of(name).filter(|_| edits == Edits::Keep) else {
            return Ok(());
        };
        let (path, how) = match pinned {
            None => (path, "was not put there by `skillcell add`"),
            Some(digest) if !self.holds(name, digest) => {
                (path, "has been edited since it was added")
            }
            Some(_) => match Package::read(&path).and_then(|package| package.stray()) {
                Ok(Some(stray)) => (stray, "is no part of the skill, and would go with it"),
                none => return none.map(drop).map_err(|cause| self.failed(cause)),
            },
        };
        Err(InstallError::Edited { path, how }.into())
    }

    /// Changes a pin, and no file of the skill.
    pub(super) fn repin(&self, name: &SkillName, pin: &Pin) -> Result<(), Error> {
        self.save(&self.lock_with(name, pin)).map_err(|cause| self.failed(cause))
    }

    /// Installs `package` in the place of whatever has its name.
    pub(super) fn put(&self, name: &SkillName, package: &Package, pin: &Pin) -> Result<(), Error> {
        let (path, lock) = (self.place_for(name, package), self.lock_with(name, pin));
        // A lock file whose pins stay the same is not rewritten.
        let save = |new: &Lock| if lock == self.lock { Ok(()) } else { self.save(new) };
        let put = || {
            let (staging, earlier) = (self.staging()?, self.place_of(name));
            let (new, old) = (staging.path().join("new"), staging.path().join("old"));
            if package.copy_to(&new)? != pin.digest {
                return Err(io::Error::other("the fetched files changed before they were copied"));
            }
            self.keep_line_endings(name, package.is_folder())?;
            let Some(earlier) = earlier else {
                // A pin without its skill is harmless, and `restore` completes it.
                save(&lock)?;
                return fs::rename(&new, &path).inspect_err(|_| _ = save(&self.lock));
            };
            let is_exchanged = earlier == path && exchange(&new, &path)?;
            if !is_exchanged {
                fs::rename(&earlier, &old)?;
                fs::rename(&new, &path).inspect_err(|_| _ = fs::rename(&old, &earlier))?;
            }
            File::open(&self.folder)?.sync_all().and_then(|()| save(&lock)).inspect_err(|_| {
                _ = match is_exchanged {
                    true => exchange(&new, &path).map(drop),
                    false => fs::rename(&path, &new).and_then(|()| fs::rename(&old, &earlier)),
                }
            })
        };
        put().map_err(|cause| self.failed(cause))
    }

    /// Deletes the skill, and then its pin.
    pub(super) fn take(&self, name: &SkillName) -> Result<(), Error> {
        let take = || {
            if let Some(path) = self.place_of(name) {
                let staging = self.staging()?;
                fs::rename(path, staging.path().join("old"))?;
            }
            let mut lock = self.lock.clone();
            lock.skills.remove(name).map_or(Ok(()), |_| self.save(&lock))?;
            self.keep_line_endings(name, false)
        };
        take().map_err(|cause| self.failed(cause))
    }

    pub(super) fn failed(&self, cause: io::Error) -> Error {
        Error::File { path: self.folder.clone(), cause }
    }

    /// A folder on the same filesystem, which the catalog passes over for being hidden.
    fn staging(&self) -> io::Result<TempDir> {
        fs::create_dir_all(&self.folder)?;
        tempfile::Builder::new().prefix(".staging").tempdir_in(&self.folder)
    }

    fn lock_with(&self, name: &SkillName, pin: &Pin) -> Lock {
        let mut lock = self.lock.clone();
        lock.skills.insert(name.clone(), pin.clone());
        lock
    }

    fn save(&self, lock: &Lock) -> io::Result<()> {
        replace_file(&self.lock_path, lock.text().as_bytes())
    }

    /// Tells git whether to leave a project's skill as it is. Otherwise a clone with `core.autocrlf`
    /// would not match the lock file.
    fn keep_line_endings(&self, name: &SkillName, keep: bool) -> io::Result<()> {
        let (path, rule) = (self.folder.join(ATTRIBUTES), format!("/{name}/** -text"));
        let text = match fs::read_to_string(&path) {
            _ if self.scope == Scope::User => return Ok(()),
            Err(error) if error.kind() == io::ErrorKind::NotFound => String::new(),
            text => text?,
        };
        if text.lines().any(|line| line == rule) == keep {
            return Ok(());
        }
        let lines = text.lines().filter(|line| *line != rule).chain(keep.then_some(&*rule));
        match lines.flat_map(|line| [line, "\n"]).collect::<String>() {
            text if text.is_empty() => fs::remove_file(path),
            text => replace_file(&path, text.as_bytes()),
        }
    }
}

/// Swaps two paths in one step, and says whether their filesystem can.
fn exchange(one: &Path, other: &Path) -> io::Result<bool> {
    match renameat_with(CWD, one, CWD, other, RenameFlags::EXCHANGE) {
        Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => Ok(false),
        result => Ok(result.map(|()| true)?),
    }
}
