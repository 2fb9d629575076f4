//! Reading a git repository's objects. Nothing is checked out, so no hook, filter, attribute or
//! submodule has a say.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Seek, Write};
use std::process::{Command, Stdio};

use tempfile::TempDir;
use url::Url;

use super::choice::Choice;
use crate::FetchError;
use crate::program::Program;
use crate::source::{Repository, Within, is_loopback};
use crate::unpack::{self, Unpacker};

const GIT: Program = Program { name: "git", needed_for: "adding from a repository" };
const MAX_LISTING: u64 = 64 << 20;
const SETTINGS: [&str; 5] = [
    "core.hooksPath=/dev/null",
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
    size: u64,
}

struct Git<'a> {
    url: &'a str,
    folder: TempDir,
}

impl<'a> Commit<'a> {
    pub(super) fn fetch(repository: &'a Repository) -> Result<Self, FetchError> {
        let git = Git { url: &repository.url, folder: tempfile::tempdir()? };
        git.text(&["init", "--bare", "--template="])?;
        let (reference, path) = match &repository.within {
            Within::Parted { reference, path } => (reference.as_str(), path.as_str()),
            Within::Joined(page) => git.part(page)?,
        };
        let reference = if reference.is_empty() { "HEAD" } else { reference };
        let fetch = |depth| {
            let options = ["fetch", "--quiet", "--no-tags", "--no-recurse-submodules"];
            git.text(&[&options[..], depth, &["--", git.url, reference]].concat())
        };
        match fetch(&["--depth=1"]) {
            Err(FetchError::Program { said, .. }) if said.contains("dumb http") => fetch(&[]),
            fetched => fetched,
        }?;
        let id = git.text(&["rev-parse", "--verify", "FETCH_HEAD^{commit}"])?.trim().to_owned();
        let listing = git.text(&["ls-tree", "-r", "-l", "-z", &id])?;
        let blobs = listing.split('\0').filter_map(Blob::parse).collect();
        Ok(Self { git, id, path: path.into(), blobs })
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &str> {
        self.blobs.iter().map(|blob| blob.path.as_str())
    }

    pub(super) fn unpack(&self, choice: &Choice, into: &mut Unpacker) -> Result<(), FetchError> {
        let placed = self.blobs.iter().filter_map(|blob| Some((choice.place(&blob.path)?, blob)));
        let placed: Vec<_> = placed.collect();
        let sizes = placed.iter().map(|(_, blob)| blob.size);
        if placed.len() > unpack::MAX_FILES {
            return Err(unpack::TOO_MANY_FILES);
        } else if sizes.fold(0, u64::saturating_add) > unpack::MAX_BYTES {
            return Err(unpack::TOO_MANY_BYTES);
        }
        let mut ids = tempfile::tempfile()?;
        placed.iter().try_for_each(|(_, blob)| writeln!(ids, "{}", blob.id))?;
        ids.rewind()?;
        // Each blob comes after a line about it, and before a newline.
        let mut contents = BufReader::new(self.git.run(&["cat-file", "--batch"], ids.into())?);
        for (path, blob) in placed {
            contents.skip_until(b'\n')?;
            let mut body = contents.by_ref().take(blob.size);
            into.add(&path, blob.mode, &mut body)?;
            std::io::copy(&mut body, &mut std::io::sink())?;
            contents.skip_until(b'\n')?;
        }
        Ok(())
    }
}

impl Blob {
    /// Reads `MODE TYPE ID SIZE\tPATH`. A submodule has no size.
    fn parse(line: &str) -> Option<Self> {
        let (about, path) = line.split_once('\t')?;
        let [mode, _, id, size] = about.split_whitespace().collect::<Vec<_>>().try_into().ok()?;
        let (mode, size) = (u32::from_str_radix(mode, 8).ok()?, size.parse().ok()?);
        Some(Self { path: path.into(), mode, id: id.into(), size })
    }
}

impl Git<'_> {
    /// Parts `REF/PATH` after the longest branch or tag that it starts with, or else after a commit.
    fn part<'a>(&self, page: &'a str) -> Result<(&'a str, &'a str), FetchError> {
        let listing = self.text(&["ls-remote", "--heads", "--tags", "--", self.url])?;
        let names = listing.lines().filter_map(|line| line.splitn(3, '/').nth(2));
        let fits = |name: &&str| {
            page.strip_prefix(name).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        };
        let end = names.filter(fits).map(str::len).max().or_else(|| page.find('/'));
        Ok(page.split_at(end.unwrap_or(page.len())))
    }

    fn text(&self, args: &[&str]) -> Result<String, FetchError> {
        let mut bytes = Vec::new();
        if self.run(args, Stdio::null())?.take(MAX_LISTING).read_to_end(&mut bytes)? as u64
            == MAX_LISTING
        {
            return Err(FetchError::refused("the repository has too many files to list"));
        }
        Ok(String::from_utf8_lossy(&bytes).into())
    }

    fn run(&self, args: &[&str], stdin: Stdio) -> Result<File, FetchError> {
        let url = Url::parse(self.url).ok();
        let is_near = url.as_ref().is_some_and(is_loopback);
        let mut command = Command::new("git");
        command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).args(args).stdin(stdin);
        command.env("GIT_DIR", self.folder.path()).env("LC_ALL", "C");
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
