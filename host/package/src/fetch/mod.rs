//! Bringing a skill from its source into a temporary folder. None of its code runs.

mod choice;
mod git;
mod web;

use std::collections::BTreeSet;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Cursor, Seek};
use std::path::Path;

use tempfile::TempDir;

use self::choice::{COMPONENT, Choice};
use self::git::Commit;
use crate::program::private_folder;
use crate::registry::{self, Content, Pulled};
use crate::source::{Place, Repository};
use crate::unpack::{self, Archive, Unpacker};
use crate::{FetchError, Package, Requirement, SearchPath, SkillSource, Tree, Wheels, wheels};

/// A skill that has been fetched. Its files go when this is dropped.
pub struct Fetched {
    /// Its files.
    pub package: Package,
    /// What its source calls it, which may be no usable name.
    pub name: String,
    /// The commit, or the digest of the OCI manifest.
    pub revision: Option<String>,
    /// The public key that signed it.
    pub signer: Option<String>,
    /// The links that were left out, for leading to no file of the skill.
    pub left_out: Vec<String>,
    /// The files of a folder that were left out, for having the names of credentials.
    pub credentials: Vec<String>,
    _folder: TempDir,
}

impl SkillSource {
    /// Fetches the one skill that is at `path` in the source. A registry's must be signed by `signer`.
    ///
    /// A folder is someone's place of work, and not something that they have packed to hand out, so
    /// what `is_credential` stays there.
    pub async fn fetch(
        &self,
        path: &str,
        signer: Option<&str>,
        is_credential: fn(&str) -> bool,
        programs: SearchPath,
    ) -> Result<Fetched, FetchError> {
        let (path, commit) = (path.to_owned(), self.commit.clone());
        let fetched = match self.place.clone() {
            Place::Local(from) => blocking(move || from_disk(&from, &path, is_credential)).await?,
            Place::Git(repository) => {
                blocking(move || from_git(&repository, commit.as_deref(), &path, &programs)).await?
            }
            Place::Web(url) => {
                let bytes = Cursor::new(web::download(&url).await?);
                blocking(move || from_file(bytes, stem(url.path()), &path)).await?
            }
            Place::Registry(reference) => {
                let pulled = registry::pull(&reference, signer).await;
                let Pulled { name, content, manifest_digest, signer } =
                    pulled.map_err(FetchError::refused)?;
                let (Content::Component(bytes) | Content::Archive(bytes)) = content;
                let fetched = blocking(move || from_file(Cursor::new(bytes), "", &path)).await?;
                Fetched { name, revision: Some(manifest_digest), signer, ..fetched }
            }
        };
        if signer.is_some() && fetched.signer.as_deref() != signer {
            return Err(FetchError::refused("it is not signed by the key in the lock file"));
        }
        Ok(fetched)
    }
}

impl Fetched {
    /// Adds the wheels of the packages that are `named`, and of those that the skill declares. Given
    /// the files of those that are `pinned`, it takes no other packages or versions.
    pub async fn with_wheels(
        mut self,
        named: BTreeSet<Requirement>,
        pinned: Option<Vec<String>>,
        programs: SearchPath,
    ) -> Result<(Self, Wheels), FetchError> {
        if !self.package.is_folder() && !named.is_empty() {
            return Err(FetchError::refused("it is one component, which has no use for wheels"));
        }
        blocking(move || {
            // Wheels come from the index alone, so that the lock file and `update` account for them.
            let shipped = self.package.path().join(wheels::FOLDER);
            if shipped.is_dir() {
                std::fs::remove_dir_all(shipped)?;
                self.package = Package::read(self.package.path())?;
            }
            let wheels = Wheels::install(&self.package, &named, pinned.as_deref(), &programs)?;
            self.package = Package::read(self.package.path())?;
            Ok((self, wheels))
        })
        .await
    }

    /// Has `fill` write the files of `choice`, from a source that is called `name`.
    fn unpack(
        choice: &Choice,
        name: &str,
        fill: impl FnOnce(&mut Unpacker) -> Result<(), FetchError>,
    ) -> Result<Self, FetchError> {
        let folder = private_folder()?;
        let mut unpacker = Unpacker::new(folder.path());
        fill(&mut unpacker)?;
        let left_out = unpacker.finish()?;
        let package = match choice {
            Choice::Folder(_) => Package::read(folder.path())?,
            Choice::Component(_) => Package::read(&folder.path().join(COMPONENT))?,
        };
        let name = choice.name().unwrap_or(name).into();
        let (revision, signer, credentials) = Default::default();
        Ok(Self { package, name, revision, signer, left_out, credentials, _folder: folder })
    }

    /// Archives and repositories are often called such things as `main` or `tides-1.2`.
    fn named_by_card(mut self) -> Self {
        let name = self.package.card().map(|card| card.name);
        self.name =
            name.filter(|name| skillcell_core::check_name(name).is_ok()).unwrap_or(self.name);
        self
    }
}

fn from_disk(
    from: &Path,
    path: &str,
    is_credential: fn(&str) -> bool,
) -> Result<Fetched, FetchError> {
    let from = from.canonicalize()?;
    let name = from.file_name().unwrap_or_default().to_string_lossy();
    if name.eq_ignore_ascii_case(crate::Card::FILE_NAME) && from.is_file() {
        return from_disk(from.parent().expect("a file is in a folder"), path, is_credential);
    } else if from.is_file() {
        return from_file(BufReader::new(File::open(&from)?), stem(&name), path);
    }
    if is_credential(&name) {
        return Err(FetchError::refused("it is a folder of credentials"));
    }
    // A collection may be larger than a skill is allowed to be.
    let below = unpack::checked(path)?.map(|path| from.join(path));
    if let Some(below) = below.filter(|below| below.is_dir()) {
        // The path may come from a stranger's lock file, in which only the source is checked.
        if !below.canonicalize()?.starts_with(&from) {
            return Err(FetchError::refused(format!(
                "`{path:.200}` is a link that leads out of it"
            )));
        }
        return from_disk(&below, "", is_credential);
    }
    let tree = Tree::read(&from)?;
    let choice = Choice::among(tree.paths(), path)?;
    let mut credentials = Vec::new();
    let mut place = |path: &str| {
        let place = choice.place(path).filter(|place| !wheels::holds(place))?;
        if is_credential(&place) {
            credentials.push(place);
            return None;
        }
        Some(place)
    };
    let fetched = Fetched::unpack(&choice, &name, |into| {
        for (path, place) in tree.paths().filter_map(|path| Some((path, place(path)?))) {
            into.add(&place, 0, &*tree.contents(path)?)?;
        }
        let entries = tree.folders().iter().chain([&from]).flat_map(fs::read_dir).flatten();
        for link in entries.flatten().map(|entry| entry.path()).filter(|path| path.is_symlink()) {
            let path = link.strip_prefix(&from).ok().and_then(Path::to_str);
            if let Some(place) = path.and_then(&mut place) {
                into.add(&place, unpack::LINK, link.read_link()?.as_os_str().as_encoded_bytes())?;
            }
        }
        Ok(())
    })?;
    Ok(Fetched { credentials, ..fetched })
}

/// A component or an archive, whatever its name says.
fn from_file(mut file: impl BufRead + Seek, name: &str, path: &str) -> Result<Fetched, FetchError> {
    let start = file.fill_buf()?;
    if start.starts_with(b"\0asm") {
        let choice = Choice::Component(String::new());
        return Fetched::unpack(&choice, name, |into| into.add(COMPONENT, 0, file));
    } else if !start.starts_with(b"PK") {
        return Err(FetchError::refused(
            "it is neither WebAssembly nor a zip archive; for a git repository, start its URL with `git+`",
        ));
    }
    let mut archive = Archive::open(file)?;
    let choice = Choice::among(archive.paths(), path)?;
    Fetched::unpack(&choice, name, |into| into.add_archive(&mut archive, |path| choice.place(path)))
        .map(Fetched::named_by_card)
}

fn from_git(
    repository: &Repository,
    commit: Option<&str>,
    path: &str,
    programs: &SearchPath,
) -> Result<Fetched, FetchError> {
    let commit = Commit::fetch(repository, commit, programs)?;
    let choice = Choice::among(commit.paths(), if path.is_empty() { &commit.path } else { path })?;
    let fetched =
        Fetched::unpack(&choice, stem(&repository.url), |into| commit.unpack(&choice, into))?;
    let fetched = if choice.name().is_none() { fetched.named_by_card() } else { fetched };
    Ok(Fetched { revision: Some(commit.id), ..fetched })
}

/// The last name in `path`, up to its first dot.
fn stem(path: &str) -> &str {
    let name = path.trim_end_matches('/').rsplit(['/', ':']).next().unwrap_or_default();
    name.split('.').next().unwrap_or_default()
}

async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T, FetchError> + Send + 'static,
) -> Result<T, FetchError> {
    tokio::task::spawn_blocking(work).await.map_err(std::io::Error::from)?
}
