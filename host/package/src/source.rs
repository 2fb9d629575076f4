//! Where a skill is fetched from, as people write it.

use std::fmt;
use std::path::{Path, PathBuf};
use std::str::FromStr;

use skillcell_core::is_loopback;
use url::Url;

use crate::registry::Reference;
use crate::{FetchError, is_wasm};

/// Parts of the names of query parameters that carry credentials.
const SECRET_WORDS: [&str; 8] =
    ["token", "key", "sig", "secret", "auth", "credential", "password", "jwt"];
/// Every `/OWNER/NAME` on these hosts is a repository.
const FORGES: [&str; 4] = ["github.com", "gitlab.com", "codeberg.org", "bitbucket.org"];

/// Where a skill is fetched from. It is displayed without credentials, in a form that parses again.
#[derive(Clone)]
pub struct SkillSource {
    pub(crate) place: Place,
    /// The commit to take from a repository, wherever its ref has moved.
    pub(crate) commit: Option<String>,
    shown: String,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Place {
    Local(PathBuf),
    Web(Url),
    Git(Repository),
    Registry(String),
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Repository {
    pub url: String,
    pub within: Within,
}

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Within {
    /// `#REF:PATH`, where either may be empty.
    Parted { reference: String, path: String },
    /// The `REF/PATH` of a web page. A ref may have slashes, so only the repository can part them.
    Joined(String),
}

impl SkillSource {
    /// The same source as it is written in a lock file in `base`, whatever the current folder is.
    pub fn seen_from(mut self, base: &Path) -> Result<Self, FetchError> {
        if let Place::Local(path) = &mut self.place {
            *path = path.canonicalize()?;
            let within = path.strip_prefix(base).map(|rest| Path::new(".").join(rest));
            self.shown = within.as_ref().unwrap_or(path).display().to_string();
        }
        Ok(self)
    }

    /// The source that a lock file in `base` names.
    pub fn in_lock(text: &str, base: &Path) -> Result<Self, FetchError> {
        let mut source: Self = text.parse()?;
        if let Place::Local(path) = &mut source.place {
            *path = base.join(&*path);
        }
        Ok(source)
    }

    /// The same source as it was at `revision`: a commit, or the digest of an OCI manifest. Other
    /// kinds of source have only what is there now.
    pub fn at(mut self, revision: &str) -> Result<Self, FetchError> {
        let id = revision.strip_prefix("sha256:").unwrap_or(revision);
        if !matches!(id.len(), 40 | 64) || !id.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Err(FetchError::refused(
                "its revision is neither a whole commit id nor a digest",
            ));
        }
        match &mut self.place {
            Place::Git(_) => self.commit = Some(id.into()),
            Place::Registry(text) => {
                *text =
                    text.parse::<Reference>().map_err(FetchError::refused)?.with_digest(revision);
            }
            Place::Local(_) | Place::Web(_) => {}
        }
        Ok(self)
    }

    /// Whether it is on this machine, and not known to be within `folder`.
    pub fn is_local_outside(&self, folder: &Path) -> bool {
        match &self.place {
            Place::Local(path) => path.canonicalize().is_ok_and(|real| !real.starts_with(folder)),
            Place::Git(repository) => repository.url.to_ascii_lowercase().starts_with("file:"),
            Place::Web(_) | Place::Registry(_) => false,
        }
    }
}

impl FromStr for SkillSource {
    type Err = FetchError;

    fn from_str(text: &str) -> Result<Self, FetchError> {
        let as_written = |place| Ok(Self { place, commit: None, shown: text.into() });
        let (address, fragment) = text.split_once('#').unwrap_or((text, ""));
        let scheme = text.split_once("://").map(|(scheme, _)| scheme);
        match scheme.filter(|scheme| !scheme.contains('/')) {
            _ if text.is_empty() || text.contains(char::is_control) => {
                Err(FetchError::refused("a source is a path or a URL, on one line"))
            }
            Some("oci") => {
                text.parse::<Reference>().map_err(FetchError::refused)?;
                as_written(Place::Registry(text.into()))
            }
            Some(_) => from_url(address, fragment, text.contains('#')),
            None if is_scp_like(address) => as_written(repository(address, parted(fragment))?),
            None => as_written(Place::Local(text.into())),
        }
    }
}

impl fmt::Display for SkillSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.shown)
    }
}

/// Whether nobody between here and there can change what `url` answers.
pub(crate) fn is_secure(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "ssh" | "file")
        || (matches!(url.scheme(), "http" | "git") && is_loopback(url))
}

/// Whether the server at `from` may send us on to `to`: never to plain HTTP elsewhere, and never
/// from elsewhere to this machine.
pub(crate) fn may_lead(from: &Url, to: &Url) -> bool {
    match is_loopback(to) {
        true => is_loopback(from) && matches!(to.scheme(), "http" | "https"),
        false => to.scheme() == "https",
    }
}

fn from_url(address: &str, fragment: &str, has_fragment: bool) -> Result<SkillSource, FetchError> {
    let prefix = if address.starts_with("git+") { "git+" } else { "" };
    let mut url = Url::parse(&address[prefix.len()..]).map_err(FetchError::refused)?;
    if !is_secure(&url) {
        return Err(FetchError::refused(
            "a URL must be https://, ssh://, file:// or oci://; plain HTTP works only on loopback",
        ));
    }
    let mut shown = format!("{prefix}{}", without_credentials(url.clone()));
    let path = url.path().trim_end_matches('/').to_owned();
    let is_forge = url.host_str().is_some_and(|host| FORGES.contains(&host));
    let is_file = is_wasm(&path) || [".zip", ".skill"].iter().any(|end| path.ends_with(end));
    let is_git = !prefix.is_empty()
        || !url.scheme().starts_with("http")
        || path.ends_with(".git")
        || (has_fragment && !is_file)
        || (is_forge && path.matches('/').count() == 2);
    let place = if let Some((home, page)) = page_of(&path).filter(|_| is_forge || !is_file) {
        url.set_path(home);
        url.set_query(None);
        repository(url.as_str(), Within::Joined(decoded(page)))?
    } else if let Some(file) = url.to_file_path().ok().filter(|_| is_file && url.scheme() == "file")
    {
        Place::Local(file)
    } else if is_git {
        url.set_query(None);
        shown.extend(has_fragment.then(|| format!("#{fragment}")));
        repository(url.as_str(), parted(fragment))?
    } else {
        Place::Web(url)
    };
    Ok(SkillSource { place, commit: None, shown })
}

/// Parts `/OWNER/NAME/tree/REF/PATH`, or GitLab's form of it, into the repository and the rest.
fn page_of(path: &str) -> Option<(&str, &str)> {
    let after_name = || Some(path.split_at(path.match_indices('/').nth(2)?.0));
    let (home, rest) =
        path.find("/-/").map(|at| (&path[..at], &path[at + 2..])).or_else(after_name)?;
    Some((home, rest.strip_prefix("/tree/").or_else(|| rest.strip_prefix("/blob/"))?))
}

fn decoded(path: &str) -> String {
    percent_encoding::percent_decode_str(path).decode_utf8_lossy().into()
}

fn parted(fragment: &str) -> Within {
    let (reference, path) = fragment.split_once(':').unwrap_or((fragment, ""));
    Within::Parted { reference: reference.into(), path: path.into() }
}

fn repository(url: &str, within: Within) -> Result<Place, FetchError> {
    let (Within::Parted { reference: start, .. } | Within::Joined(start)) = &within;
    if start.starts_with(['-', '+', '^']) || start.contains([':', '*']) {
        return Err(FetchError::refused(format!("`{start}` is no branch, tag or commit")));
    }
    Ok(Place::Git(Repository { url: url.into(), within }))
}

/// `USER@HOST:PATH`, with nothing that git could take for an option or a transport.
fn is_scp_like(text: &str) -> bool {
    let is_word = |word: &str| {
        word.starts_with(|c: char| c.is_ascii_alphanumeric())
            && word.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
    };
    text.split_once(':').is_some_and(|(login, path)| {
        login.split_once('@').is_some_and(|(user, host)| is_word(user) && is_word(host))
            && !path.starts_with([':', '-'])
    })
}

fn without_credentials(mut url: Url) -> Url {
    // These fail only for a URL that cannot have a user.
    let _ = url.set_password(None);
    if url.scheme() != "ssh" {
        let _ = url.set_username("");
    }
    let is_public = |pair: &&str| {
        let name = pair.split('=').next().unwrap_or_default().to_lowercase();
        !SECRET_WORDS.iter().any(|word| name.contains(word))
    };
    let query = url.query().unwrap_or_default().split('&').filter(is_public);
    let query = query.collect::<Vec<_>>().join("&");
    url.set_query(Some(&*query).filter(|query| !query.is_empty()));
    url
}

#[cfg(test)]
mod tests;
