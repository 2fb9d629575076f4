//! Which files and folders are skills, and what each is called.

use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use skillcell_core::SkillName;
use skillcell_package::{Card, is_wasm};

use crate::{CatalogError, bundled};

/// Where a skill comes from, by the real path of its file or folder.
#[derive(Clone, Eq)]
pub enum Origin {
    /// It is part of skillcell: this component, or else the Python interpreter.
    Bundled(Option<&'static [u8]>),
    /// It is one component.
    File(PathBuf),
    /// It is a folder with a `SKILL.md`, a component or both. It sees a copy as `/skill`.
    Folder(PathBuf),
}

impl Origin {
    /// Its file or folder, unless it is bundled.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Bundled(_) => None,
            Self::File(path) | Self::Folder(path) => Some(path),
        }
    }
}

/// Every scan compares origins, and must not read the bundled skills to do so.
impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Bundled(own), Self::Bundled(other)) => {
                own.map(<[u8]>::as_ptr) == other.map(<[u8]>::as_ptr)
            }
            _ => self.path() == other.path(),
        }
    }
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.path().unwrap_or(Path::new("bundled")).display().fmt(f)
    }
}

impl fmt::Debug for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Whether this entry of a folder makes that a skill's.
pub(crate) fn marks_skill(path: &Path) -> bool {
    is_component(path)
        || path.file_name().is_some_and(|name| name.eq_ignore_ascii_case(Card::FILE_NAME))
}

/// The name of the skill at `path`, which is that of its file or folder.
pub(crate) fn name_of(path: &Path) -> Result<SkillName, CatalogError> {
    let name = match path.file_name() {
        Some(_) if !path.is_dir() => path.file_stem().map(ToOwned::to_owned),
        Some(name) => Some(name.into()),
        None => path.canonicalize().ok().and_then(|real| Some(real.file_name()?.into())),
    };
    let why = match name.unwrap_or_default().to_string_lossy().parse::<SkillName>() {
        Ok(name) if bundled::is_reserved(name.as_str()) => {
            format!("the name `{name}` is kept for a bundled skill; rename it")
        }
        Ok(name) => return Ok(name),
        Err(error) => error.to_string(),
    };
    Err(CatalogError::unusable(path, why))
}

pub(crate) fn origin_of(path: &Path) -> Result<Origin, CatalogError> {
    let real = path.canonicalize().map_err(|error| CatalogError::unusable(path, error))?;
    match (real.is_file(), real.is_dir()) {
        (true, _) => Ok(Origin::File(real)),
        (_, true) => Ok(Origin::Folder(real)),
        _ => Err(CatalogError::unusable(path, "it is neither a file nor a folder")),
    }
}

/// A skill reads its `real` folder with no grant, so that must be nothing more than a skill's folder.
pub(crate) fn check_folder(
    found_at: &Path,
    real: &Path,
    workspace: &Path,
    private: &[PathBuf],
) -> Result<(), CatalogError> {
    let overlaps = |own: &PathBuf| {
        own.canonicalize().is_ok_and(|own| own.starts_with(real) || real.starts_with(own))
    };
    let why = if workspace.starts_with(real) || private.iter().any(overlaps) {
        "its folder holds the workspace or skillcell's own files; name its .wasm file instead"
    } else if is_within(found_at, workspace) && found_at != real {
        "a project cannot link to a skill's folder; pass the folder above the real one with --skills"
    } else {
        return Ok(());
    };
    Err(CatalogError::unusable(found_at, why))
}

/// Whether `path` is written as a place in `folder`, wherever its links lead.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.iter().all(|name| name != ".."))
}

/// A link that leads nowhere counts, as when its target is being rebuilt.
pub(crate) fn is_component(path: &Path) -> bool {
    is_wasm(path) && path.metadata().map_or(true, |found| found.is_file())
}

/// Editors and copying tools leave hidden files beside the real ones.
pub(crate) fn visible_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut paths = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        if !entry.file_name().as_encoded_bytes().starts_with(b".") {
            paths.push(entry.path());
        }
    }
    paths.sort();
    Ok(paths)
}
