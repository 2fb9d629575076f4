//! Reading a git repository's objects. Nothing is checked out, so no hook, filter, attribute or
//! submodule has a say.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};

use skillcell_core::is_loopback;
use tempfile::TempDir;
use url::Url;

use super::choice::Choice;
use crate::program::{Program, private_folder};
use crate::source::{Repository, Within};
use crate::unpack::{self, Unpacker};
use crate::{FetchError, SearchPath};

const GIT: Program = Program { name: "git", file: "git", needed_for: "adding from a repository" };
const REMOTE: &str = "skillcell";
const FILTER: &str = "--filter=blob:none";
const MAX_LISTING: u64 = 64 << 20;
const SETTINGS: [&str; 6] = [
    "core.hooksPath=/dev/null",
    "fetch.negotiationAlgorithm=noop",
    "fetch.unpackLimit=1",
    "gc.auto=0",
    "maintenance.auto=false",
    "init.defaultBranch=main",
];
/// A hook that runs skillcell has these set, for its own repository.
const LOCAL_VARIABLES: [&str; 5] =
    ["GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_OBJECT_DIRECTORY", "GIT_COMMON_DIR", "GIT_NAMESPACE"];

/// One commit of a repository, in a bare repository of our own.
pub(super) struct Commit<'a> {
    git: Git<'a>,
    pub id: String,
    /// The path that the URL gave.
    pub path: String,
    blobs: Vec<Blob>,
}

struct Blob {
    path: String,
    mode: u32,
    id: String,
}

struct Git<'a> {
    url: &'a str,
    programs: &'a SearchPath,
    folder: TempDir,
}

impl<'a> Commit<'a> {
    /// Fetches its trees. Its files come later, if the server allows, and only those of one skill.
    pub(super) fn fetch(
        repository: &'a Repository,
        commit: Option<&str>,
        programs: &'a SearchPath,
    ) -> Result<Self, FetchError> {
        let mut git = Git::init(&repository.url, programs)?;
        let (reference, path) = match &repository.within {
            Within::Parted { reference, path } => (reference.as_str(), path.as_str()),
            Within::Joined(page) => git.part(page)?,
        };
        let wanted = [commit.unwrap_or(if reference.is_empty() { "HEAD" } else { reference })];
        // A git that fetches what it lacks by itself can be made to start processes without end.
        let can_filter = git.text(&["--no-lazy-fetch", "version"]).is_ok();
        let options = Vec::from_iter(["--depth=1"].into_iter().chain(can_filter.then_some(FILTER)));
        match git.fetch(&options, wanted) {
            Err(FetchError::Program { said, .. }) if said.contains("dumb http") => {
                git = Git::init(&repository.url, programs)?;
                git.fetch(&[], wanted)
            }
            fetched => fetched,
        }?;
        let id = git.text(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?.trim().to_owned();
        let listing = git.text(&["ls-tree", "-r", "-z", &id])?;
        let blobs = listing.split('\0').filter_map(Blob::parse).collect();
        Ok(Self { git, id, path: path.into(), blobs })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.blobs.iter().map(|blob| blob.path.as_str())
    }

    pub(super) fn unpack(&self, choice: &Choice, into: &mut Unpacker) -> Result<(), FetchError> {
        let placed = self.blobs.iter().filter_map(|blob| Some((choice.place(&blob.path)?, blob)));
        let placed: Vec<_> = placed.collect();
        if placed.len() > unpack::MAX_FILES {
            return Err(unpack::TOO_MANY_FILES);
        }
        let ids = || placed.iter().map(|(_, blob)| blob.id.as_str());
        let objects =
            self.git.text(&["rev-list", "--quiet", "--objects", "--missing=print", &self.id])?;
        let missing: HashSet<_> =
            objects.lines().filter_map(|line| line.strip_prefix('?')).collect();
        if ids().any(|id| missing.contains(id)) {
            self.git.fetch(&[FILTER], ids().filter(|id| missing.contains(id)))?;
        }
        // Each blob comes after a line that ends with its size, and before a newline.
        let mut contents = BufReader::new(self.git.run(&["cat-file", "--batch"], ids())?);
        for (path, blob) in &placed {
            let mut about = String::new();
            contents.read_line(&mut about)?;
            let size = about.split_whitespace().nth(2).and_then(|size| size.parse().ok());
            let size = size.ok_or_else(|| FetchError::refused(format!("it lacks {path:?}")))?;
            let mut body = contents.by_ref().take(size);
            into.add(path, blob.mode, &mut body)?;
            std::io::copy(&mut body, &mut std::io::sink())?;
            contents.skip_until(b'\n')?;
        }
        Ok(())
    }
}

impl Blob {
    /// Reads `MODE TYPE ID\tPATH`. A submodule is of another type.
    fn parse(line: &str) -> Option<Self> {
        let (about, path) = line.split_once('\t')?;
        let (mode, id) = about.split_once(" blob ")?;
        Some(Self { path: path.into(), mode: u32::from_str_radix(mode, 8).ok()?, id: id.into() })
    }
}

impl<'g> Git<'g> {
    fn init(url: &'g str, programs: &'g SearchPath) -> Result<Self, FetchError> {
        let git = Self { url, programs, folder: private_folder()? };
        git.text(&["init", "--bare", "--template="])?;
        Ok(git)
    }

    /// Parts `REF/PATH` after the longest branch or tag that it starts with, or else after a commit.
    fn part<'a>(&self, page: &'a str) -> Result<(&'a str, &'a str), FetchError> {
        let listing = self.text(&["ls-remote", "--heads", "--tags", REMOTE])?;
        let names = listing.lines().filter_map(|line| line.splitn(3, '/').nth(2));
        let fits = |name: &&str| {
            page.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let end = names.filter(fits).map(str::len).max().or_else(|| page.find('/'));
        Ok(page.split_at(end.unwrap_or(page.len())))
    }

    fn text(&self, args: &[&str]) -> Result<String, FetchError> {
        let mut bytes = Vec::new();
        if self.run(args, [])?.take(MAX_LISTING).read_to_end(&mut bytes)? as u64 == MAX_LISTING {
            return Err(FetchError::refused("the repository has too many files to list"));
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn fetch<'a>(
        &self,
        options: &[&str],
        wanted: impl IntoIterator<Item = &'a str>,
    ) -> Result<(), FetchError> {
        let fetch = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules", "--stdin"];
        self.run(&[&fetch[..], options, &[REMOTE]].concat(), wanted).map(drop)
    }

    fn run<'a>(
        &self,
        args: &[&str],
        input: impl IntoIterator<Item = &'a str>,
    ) -> Result<File, FetchError> {
        let mut stdin = tempfile::tempfile()?;
        input.into_iter().try_for_each(|line| writeln!(stdin, "{line}"))?;
        stdin.rewind()?;
        let url = Url::parse(self.url).ok();
        let is_near = url.as_ref().is_some_and(is_loopback);
        let remote = format!("remote.{REMOTE}.url={}", self.url);
        let local =
            format!("remote.{REMOTE}.uploadpack=git -c uploadpack.allowFilter=true upload-pack");
        let own = [Some(&*remote), self.url.starts_with("file:").then_some(&*local)];
        let mut command = GIT.command(self.programs)?;
        let settings = SETTINGS.into_iter().chain(own.into_iter().flatten());
        command.args(settings.flat_map(|setting| ["-c", setting])).args(args).stdin(stdin);
        command.env("GIT_DIR", self.folder.path()).env("GIT_NO_LAZY_FETCH", "1").env("LC_ALL", "C");
        command.env(
            "GIT_ALLOW_PROTOCOL",
            if is_near { "https:ssh:http:git" } else { "https:ssh:file" },
        );
        for variable in LOCAL_VARIABLES {
            command.env_remove(variable);
        }
        GIT.run(&mut command, self.folder.path()).map_err(|mut error| {
            // Git hides a password, but not a token that stands as the user.
            if let (FetchError::Program { said, .. }, Some(url)) = (&mut error, url)
                && url.scheme() != "ssh"
                && !url.username().is_empty()
            {
                *said = said.replace(&format!("{}@", url.username()), "");
            }
            error
        })
    }
}
