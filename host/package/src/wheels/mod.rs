//! Pure-Python wheels for one skill, unpacked in its own folder.
//!
//! Pip only downloads, one wheel at a time. Left to follow dependencies, it would build any that a
//! wheel names by URL, which runs a stranger's `setup.py`, and would give up on a package for needing
//! one that is built in.

mod declared;
mod marker;
mod requirement;

use std::collections::{BTreeMap, BTreeSet, HashSet, VecDeque};
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;

use serde::Serialize;
use skillcell_core::Digest;

use self::requirement::normal;
pub use self::requirement::{InvalidRequirement, Requirement};
use crate::program::{Program, private_folder};
use crate::unpack::{Archive, Unpacker};
use crate::{FetchError, Package, SearchPath};

pub(crate) const FOLDER: &str = ".wheels";
const PYTHON_VERSION: &str = "3.14";
const PIP: Program = Program { name: "pip", file: "python3", needed_for: "fetching wheels" };
const MAX_PACKAGES: usize = 100;

/// The packages in the interpreter, each with the module that it provides.
pub(crate) const BUILT_IN: [(&str, &str); 11] = [
    ("certifi", "certifi"),
    ("charset-normalizer", "charset_normalizer"),
    ("defusedxml", "defusedxml"),
    ("et-xmlfile", "et_xmlfile"),
    ("idna", "idna"),
    ("openpyxl", "openpyxl"),
    ("pypdf", "pypdf"),
    ("pyyaml", "yaml"),
    ("requests", "requests"),
    ("tzdata", "tzdata"),
    ("urllib3", "urllib3"),
];
/// These publish only native wheels, whose Python works without the native part.
const NATIVE_IS_OPTIONAL: [&str; 1] = ["markupsafe"];
const PURE: &str = "--implementation=py --abi=none --platform=any";
const NATIVE: &str = "--implementation=cp --platform=manylinux2014_x86_64";

/// What came of fetching a skill's wheels.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Wheels {
    /// The digest of each one that was unpacked, by the name of its file.
    pub installed: BTreeMap<String, Digest>,
    /// Why each of the other packages was left out.
    pub missing: BTreeMap<String, String>,
}

impl Wheels {
    /// Unpacks in `skill` the packages that are `named`, those that it declares, and those that they
    /// need. Of two requirements for one package, the first chooses the version. Given the files of
    /// the wheels that are `pinned`, it takes only their packages, at their versions.
    pub(crate) fn install(
        skill: &Package,
        named: &BTreeSet<Requirement>,
        pinned: Option<&[String]>,
        programs: &SearchPath,
    ) -> Result<Self, FetchError> {
        let (mut wheels, folder) = (Self::default(), skill.path().join(FOLDER));
        let mut queue = VecDeque::from_iter(named.iter().cloned());
        queue.extend(wheels.parse(declared::declared(skill), &[]));
        let (mut unpacker, mut seen, mut tried) = (Unpacker::new(&folder), HashSet::new(), 0);
        while let Some(wanted) = queue.pop_front() {
            let Requirement { name, extras, .. } = &wanted;
            if BUILT_IN.iter().any(|(own, _)| own == name)
                || wheels.missing.contains_key(name)
                || !seen.insert((name.clone(), extras.clone()))
            {
                continue;
            } else if metadata(&folder, name).is_none() {
                let Some(wanted) = pinned.map_or(Some(wanted.clone()), |all| as_pinned(name, all))
                else {
                    continue;
                };
                tried += 1;
                if tried > MAX_PACKAGES {
                    return Err(FetchError::TooLarge("100 packages"));
                }
                tracing::info!("Fetching the package {name}");
                let downloads = private_folder()?;
                match download(&wanted, downloads.path(), programs) {
                    Ok(wheel) => wheels.unpack(&wheel, &mut unpacker)?,
                    Err(why) => _ = wheels.missing.insert(name.clone(), why),
                }
            }
            let metadata = metadata(&folder, name).unwrap_or_default();
            let headers = metadata.lines().take_while(|line| !line.is_empty());
            let needs = headers.filter_map(|line| line.strip_prefix("Requires-Dist:"));
            queue.extend(wheels.parse(needs.map(|need| need.trim().into()), extras));
            if seen.len() > 10 * MAX_PACKAGES || queue.len() > 100 * MAX_PACKAGES {
                return Err(FetchError::TooLarge("1,000 requirements"));
            }
        }
        Ok(wheels)
    }

    /// The name of the package in the wheel called `file`.
    pub fn package_of(file: &str) -> String {
        normal(file.split('-').next().unwrap_or(file))
    }

    /// Those of `texts` that are requirements, and apply.
    fn parse(
        &mut self,
        texts: impl IntoIterator<Item = String>,
        extras: &[String],
    ) -> Vec<Requirement> {
        let parse = |text: String| {
            let why = "only a package's name and versions are taken, and no URL, path or option";
            text.parse().inspect_err(|_| _ = self.missing.insert(text.clone(), why.into())).ok()
        };
        texts
            .into_iter()
            .filter_map(parse)
            .filter(|one: &Requirement| one.applies(extras))
            .collect()
    }

    fn unpack(&mut self, wheel: &Path, into: &mut Unpacker) -> Result<(), FetchError> {
        let place = |path: &str| match path.split_once('/') {
            _ if path.ends_with(".so") => None,
            Some((top, rest)) if top.ends_with(".data") => {
                rest.strip_prefix("purelib/").map(Into::into)
            }
            _ => Some(path.into()),
        };
        let name = wheel.file_name().unwrap_or_default().to_string_lossy();
        Archive::open(File::open(wheel)?)
            .and_then(|mut archive| into.add_archive(&mut archive, place))
            .map_err(|error| FetchError::refused(format!("the wheel {name}: {error}")))?;
        self.installed.insert(name.into(), Digest::of_reader(File::open(wheel)?)?);
        Ok(())
    }
}

/// Whether a skill's file at `path` is part of a wheel.
pub(crate) fn holds(path: &str) -> bool {
    Path::new(path).starts_with(FOLDER)
}

/// The package `name` at the version of its wheel among `files`.
fn as_pinned(name: &str, files: &[String]) -> Option<Requirement> {
    let file = files.iter().find(|file| Wheels::package_of(file) == name)?;
    format!("{name}=={}", file.split('-').nth(1)?).parse().ok()
}

/// The `METADATA` of the package `name`, if it is in `folder`.
fn metadata(folder: &Path, name: &str) -> Option<String> {
    let is_its = |entry: &fs::DirEntry| {
        let own = entry.file_name().to_string_lossy().into_owned();
        own.ends_with(".dist-info") && Wheels::package_of(&own) == name
    };
    let about = fs::read_dir(folder).ok()?.flatten().find(is_its)?;
    Some(String::from_utf8_lossy(&fs::read(about.path().join("METADATA")).ok()?).into())
}

/// Has pip fetch one wheel, from the index that the user has set it up with. Its temporary files
/// go in the empty `folder` too, where they count towards its bound.
fn download(wanted: &Requirement, folder: &Path, programs: &SearchPath) -> Result<PathBuf, String> {
    let tags = if NATIVE_IS_OPTIONAL.contains(&&*wanted.name) { NATIVE } else { PURE };
    let mut pip = PIP.command(programs).map_err(|error| error.to_string())?;
    pip.args(["-I", "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--dest=wheel"])
        .args(["--quiet", "--no-input", "--disable-pip-version-check", "--retries=1"])
        .arg("--no-cache-dir")
        .args(["--python-version", PYTHON_VERSION])
        .args(tags.split(' '))
        .arg(format!("{}{}", wanted.name, wanted.versions))
        .env("TMPDIR", folder)
        .stdin(Stdio::null());
    let wheel = PIP.run(&mut pip, folder).and_then(|_| {
        let first = fs::read_dir(folder.join("wheel"))?.next();
        Ok(first.unwrap_or(Err(io::ErrorKind::NotFound.into()))?.path())
    });
    wheel.map_err(|error| match error {
        FetchError::Program { said, .. } if said.contains("Retrying") => {
            "pip cannot reach its index".into()
        }
        FetchError::Program { said, .. } if said.contains("No matching distribution") => {
            format!("the index has no pure-Python wheel of {}{}", wanted.name, wanted.versions)
        }
        FetchError::Program { said, .. } => {
            format!("pip failed: {}", said.lines().last().unwrap_or_default())
        }
        error => error.to_string(),
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_built_in_packages_are_the_interpreters() {
        let pins = include_str!("../../../../plugins/python/packages.txt").lines();
        let names: Vec<_> = pins.filter_map(|line| Some(line.split_once("==")?.0)).collect();
        assert_eq!(names, super::BUILT_IN.map(|(name, _)| name));
    }
}
