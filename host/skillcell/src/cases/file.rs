//! `cases.toml`, as it is written.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};
use skillcell_core::{ErrorKind, Source, SourceError, did_you_mean};
use skillcell_sandbox::HostGrant;
use skillcell_workspace::Glob;
use toml::Spanned;

use super::values::Values;
use crate::{Error, Settings};

/// A file of cases.
pub struct Cases {
    path: PathBuf,
    source: Source,
    /// The file's folder, which no fixture's path or link can leave.
    fixtures: Dir,
    /// Each with its line.
    cases: Vec<(Case, usize)>,
    filter: String,
}

/// A value that may have such forms as `{ "$json" = "null" }` in it.
pub(super) type Written = Spanned<toml::Value>;
pub(super) type Table<T> = BTreeMap<Spanned<String>, T>;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct File {
    #[serde(default)]
    case: Vec<Spanned<Case>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, as under [[case]]")]
pub(super) struct Case {
    pub name: Spanned<String>,
    pub tool: Spanned<String>,
    pub input: Option<Written>,
    #[serde(default)]
    pub files: Table<Written>,
    pub grants: Option<Grants>,
    pub limits: Option<Spanned<Settings>>,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub http: Vec<Exchange>,
    #[serde(default)]
    pub expect: Expect,
}

#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of `read`, `write` and `net`")]
pub(super) struct Grants {
    pub read: Vec<Glob>,
    pub write: Vec<Glob>,
    pub net: Vec<HostGrant>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { data = 3 }")]
pub(super) struct Expect {
    pub status: Option<Spanned<Status>>,
    pub error: Option<ErrorKind>,
    pub message: Option<Written>,
    pub data: Option<Written>,
    pub next: Option<Written>,
    pub attachments: Option<Written>,
    pub logs: Option<Written>,
    pub progress: Option<Written>,
    pub stdout: Option<Written>,
    pub stderr: Option<Written>,
    pub denied: Option<Written>,
    pub changes: Option<Written>,
    pub files: Table<Written>,
}

#[derive(Clone, Copy, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Status {
    Success,
    Partial,
    Error,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table, as under [[case.http]]")]
pub(super) struct Exchange {
    pub method: Option<Spanned<String>>,
    pub url: Spanned<String>,
    #[serde(default)]
    pub expect: Request,
    #[serde(default)]
    pub reply: Reply,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table of `headers`, `body` and `json`")]
pub(super) struct Request {
    pub headers: Table<Written>,
    pub body: Option<Written>,
    pub json: Option<Written>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { body = \"…\" }")]
pub(super) struct Reply {
    pub status: Option<Spanned<u16>>,
    pub headers: Table<Spanned<String>>,
    pub body: Option<Written>,
    pub json: Option<Written>,
}

impl Cases {
    /// What the file is called, unless the user names another.
    pub const FILE_NAME: &str = "cases.toml";

    /// Reads the `cases.toml` in a skill's folder, or beside its file.
    pub fn of(skill: &Path) -> Result<Self, Error> {
        let found = skill.metadata().map_err(|cause| Error::File { path: skill.into(), cause })?;
        let path = match found.is_dir() {
            true => skill.join(Self::FILE_NAME),
            false => skill.with_file_name(Self::FILE_NAME),
        };
        let path = path.strip_prefix(".").unwrap_or(&path);
        // A stranger's link could have us print a private file in an error.
        match path.symlink_metadata() {
            Ok(found) if found.is_file() => Self::read(path),
            Ok(_) => Err(Error::NotAFile(path.into())),
            Err(_) => Err(Error::NoCases(path.into())),
        }
    }

    /// Reads any file of cases. Its fixtures are in its own folder.
    pub fn read(path: &Path) -> Result<Self, Error> {
        // Text of several lines must mean the same in every checkout.
        let text = Source::read(path)?.text().replace("\r\n", "\n");
        let source = Source::new(path.display().to_string(), text);
        refuse_null(&source)?;
        let File { case: written } = source.toml()?;
        if written.is_empty() {
            let message =
                "there are no cases; each starts with [[case]], and has a `name` and a `tool`";
            return Err(source.error(0..0, message).into());
        }

        let (mut names, mut cases, mut line, mut counted) = (HashSet::new(), Vec::new(), 1, 0);
        for case in written {
            let (start, case) = (case.span().start, case.into_inner());
            if !names.insert(case.name.get_ref().clone()) {
                return Err(source.error(case.name.span(), "an earlier case has this name").into());
            }
            line += source.text()[counted..start].matches('\n').count();
            counted = start;
            cases.push((case, line));
        }
        let folder = Path::new(".").join(path).with_file_name("");
        let fixtures = Dir::open_ambient_dir(&folder, cap_std::ambient_authority())
            .map_err(|cause| Error::File { path: folder, cause })?;
        Ok(Self { path: path.into(), source, fixtures, cases, filter: String::new() })
    }

    /// Has only the cases run whose names contain `filter`. There must be one.
    pub fn only(self, filter: String) -> Result<Self, Error> {
        let cases = Self { filter, ..self };
        if cases.count() == 0 {
            let names = cases.all().map(|case| case.name.get_ref().as_str());
            let hint = did_you_mean(&cases.filter, names);
            return Err(Error::NoSuchCase { path: cases.path, filter: cases.filter, hint });
        }
        Ok(cases)
    }

    /// Where the file is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many cases are to run.
    pub fn count(&self) -> usize {
        self.chosen().count()
    }

    pub(super) fn all(&self) -> impl Iterator<Item = &Case> {
        self.cases.iter().map(|(case, _)| case)
    }

    pub(super) fn chosen(&self) -> impl Iterator<Item = (&Case, usize)> {
        let all = self.cases.iter().map(|(case, line)| (case, *line));
        all.filter(|(case, _)| case.name.get_ref().contains(&self.filter))
    }

    /// A reader for the values of one case.
    pub(super) fn values(&self) -> Values<'_> {
        Values::new(&self.source, &self.fixtures)
    }
}

/// Whoever knows JSON will write `null`, and the parser would only tell them to quote it.
fn refuse_null(source: &Source) -> Result<(), SourceError> {
    let span = source.text().parse::<toml::Table>().err().and_then(|error| error.span());
    match span.filter(|span| source.text().get(span.clone()) == Some("null")) {
        Some(span) => Err(source.error(span, r#"TOML has no null; write { "$json" = "null" }"#)),
        None => Ok(()),
    }
}
