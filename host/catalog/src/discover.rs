//! Which files and folders are skills, and what each is called.

use std::borrow::Cow;
use std::fmt;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use skillcell_core::SkillName;

use crate::{CatalogError, bundled};

/// Far above the largest interpreter, and it keeps a stray huge file out of memory.
const MAX_COMPONENT_BYTES: u64 = 256 << 20;

/// Where a skill comes from, by the real path of its file or folder.
#[derive(Clone, PartialEq, Eq)]
pub enum Origin {
    /// It is part of skillcell.
    Bundled(&'static [u8]),
    /// It is one component.
    File(PathBuf),
    /// It is a folder, which it also sees as `/skill`.
    Folder {
        /// The folder.
        folder: PathBuf,
        /// The one component directly in it.
        component: PathBuf,
    },
}

impl Origin {
    /// Its file or folder, unless it is bundled.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Self::Bundled(_) => None,
            Self::File(path) | Self::Folder { folder: path, .. } => Some(path),
        }
    }

    pub(crate) fn read(&self) -> io::Result<Cow<'static, [u8]>> {
        let file = match self {
            Self::Bundled(bytes) => return Ok(Cow::Borrowed(bytes)),
            Self::File(component) | Self::Folder { component, .. } => File::open(component)?,
        };
        let size = file.metadata()?.len();
        if size > MAX_COMPONENT_BYTES {
            return Err(io::Error::other(format!("it is over {} MiB", MAX_COMPONENT_BYTES >> 20)));
        }
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(MAX_COMPONENT_BYTES).read_to_end(&mut bytes)?;
        Ok(bytes.into())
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

/// The entries of a skills folder that are meant as skills. A folder that is missing has none.
pub(crate) fn candidates(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let is_skill = |path: &PathBuf| match path.is_dir() {
        true => components_in(path).is_ok_and(|found| !found.is_empty()),
        false => is_component(path),
    };
    match visible_entries(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        entries => Ok(entries?.into_iter().filter(is_skill).collect()),
    }
}

/// The skill at `path`, which is named after it.
pub(crate) fn identify(path: &Path) -> Result<(SkillName, Origin), CatalogError> {
    let unusable = |why: String| CatalogError::Unusable { skill: path.display().to_string(), why };
    let real = path.canonicalize().map_err(|error| unusable(error.to_string()))?;
    let (name, origin) = if real.is_dir() {
        let found = components_in(&real).map_err(|error| unusable(error.to_string()))?;
        let [component] = <[_; 1]>::try_from(found).map_err(|found| {
            unusable(format!("a skill's folder needs one .wasm file, and it has {}", found.len()))
        })?;
        let name = path.file_name().or(real.file_name()).map(ToOwned::to_owned);
        (name, Origin::Folder { folder: real, component })
    } else if real.is_file() {
        (path.file_stem().map(ToOwned::to_owned), Origin::File(real))
    } else {
        return Err(unusable("it is neither a file nor a folder".into()));
    };
    let name = name.unwrap_or_default();
    match name.to_string_lossy().parse::<SkillName>() {
        Ok(name) if bundled::is_reserved(name.as_str()) => {
            Err(unusable(format!("the name `{name}` is kept for a bundled skill; rename it")))
        }
        Ok(name) => Ok((name, origin)),
        Err(error) => Err(unusable(error.to_string())),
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
    Err(CatalogError::Unusable { skill: found_at.display().to_string(), why: why.into() })
}

/// Whether `path` is written as a place in `folder`, wherever its links lead.
pub(crate) fn is_within(path: &Path, folder: &Path) -> bool {
    path.strip_prefix(folder).is_ok_and(|rest| rest.iter().all(|name| name != ".."))
}

fn components_in(folder: &Path) -> io::Result<Vec<PathBuf>> {
    Ok(visible_entries(folder)?.into_iter().filter(|path| is_component(path)).collect())
}

fn is_component(path: &Path) -> bool {
    path.extension().is_some_and(|end| end.eq_ignore_ascii_case("wasm")) && path.is_file()
}

/// Editors and copying tools leave hidden files beside the real ones.
fn visible_entries(folder: &Path) -> io::Result<Vec<PathBuf>> {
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
