//! Naming a Python package, in the part of PEP 508 that can mean nothing but a package on an index.

use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};

use super::marker;

const MAX_LENGTH: usize = 500;

static SYNTAX: LazyLock<Regex> = LazyLock::new(|| {
    let name = "[A-Za-z0-9](?:[A-Za-z0-9._-]*[A-Za-z0-9])?";
    let bound = "(?:[<>]=?|[=!~]=) *v?[0-9][A-Za-z0-9.*+!]*";
    let (extras, bounds) = (r"\[([A-Za-z0-9._, -]*)\]", format!("{bound}(?: *, *{bound})*"));
    Regex::new(&format!(r"^({name}) *(?:{extras})? *\(?({bounds})?\)? *(?:;([ -~]*))?$"))
        .expect("it is a valid pattern")
});

/// A package's name, with any extras, versions and marker. It is never a URL, a path or an option.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Requirement {
    pub(super) name: String,
    pub(super) extras: Vec<String>,
    pub(super) versions: String,
    marker: String,
}

/// Text that is not a [`Requirement`].
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0:.100}` is not a package's name with optional versions; URLs, paths and options are not taken"
)]
pub struct InvalidRequirement(String);

impl Requirement {
    /// The package's name, in its one spelling.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether it is needed in the sandbox, by a package that was asked for with `extras`.
    pub(super) fn applies(&self, extras: &[String]) -> bool {
        let mut extras = extras.iter().map(String::as_str).chain([""]);
        self.marker.is_empty() || extras.any(|extra| marker::holds(&self.marker, extra))
    }
}

/// The one spelling of a package's name, as in PEP 503.
pub(super) fn normal(name: &str) -> String {
    let words = name.trim().split(['-', '_', '.']).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_lowercase()
}

impl FromStr for Requirement {
    type Err = InvalidRequirement;

    fn from_str(text: &str) -> Result<Self, InvalidRequirement> {
        let parts = SYNTAX.captures(text.trim()).filter(|_| text.len() <= MAX_LENGTH);
        let parts = parts.ok_or_else(|| InvalidRequirement(text.into()))?;
        let part = |index| parts.get(index).map_or("", |part| part.as_str());
        Ok(Self {
            name: normal(part(1)),
            extras: part(2).split(',').map(normal).filter(|extra| !extra.is_empty()).collect(),
            versions: part(3).replace(' ', ""),
            marker: part(4).trim().into(),
        })
    }
}

impl fmt::Display for Requirement {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { name, extras, versions, marker } = self;
        let extras =
            if extras.is_empty() { String::new() } else { format!("[{}]", extras.join(",")) };
        let semicolon = if marker.is_empty() { "" } else { "; " };
        write!(f, "{name}{extras}{versions}{semicolon}{marker}")
    }
}

impl TryFrom<String> for Requirement {
    type Error = InvalidRequirement;

    fn try_from(text: String) -> Result<Self, InvalidRequirement> {
        text.parse()
    }
}

impl From<Requirement> for String {
    fn from(requirement: Requirement) -> Self {
        requirement.to_string()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_packages_on_an_index_can_be_named() {
        let plain = |text: &str| text.parse::<Requirement>().map(String::from).ok();
        assert_eq!(plain("A_b.c [x, Y] (>= 1.0, <2)").unwrap(), "a-b-c[x,y]>=1.0,<2");
        assert_eq!(plain("a.tar.gz").unwrap(), "a-tar-gz");
        for text in ["", "-e .", "./a", "a @ https://x/a.zip", "git+https://x", "a --pre", "a\nb"] {
            assert_eq!(plain(text), None, "{text}");
        }
    }

    #[test]
    fn markers_are_judged_for_the_sandbox() {
        let applies = |marker| {
            format!("a; {marker}").parse::<Requirement>().unwrap().applies(&["fast".into()])
        };
        assert!(applies("python_version >= '3.9' and (os_name == 'nt' or extra == \"fast\")"));
        assert!(applies("sys_platform != 'win32' and 'java' not in sys_platform"));
        assert!(!applies("python_version < '3.12' or extra == 'test'"));
        assert!(!applies("python_full_version == '3.13.*'") && !applies("(("));
    }
}
