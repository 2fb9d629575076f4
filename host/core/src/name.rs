//! The names of skills and tools.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Digest;

/// The longest tool name that every provider accepts.
const NAME_LIMIT: usize = 64;
/// Stands between a skill's name and its tool's.
const SEPARATOR: &str = "__";

/// A skill's name: safe as a file name, in a shell command, and as the start of `SKILL__TOOL`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct SkillName(Arc<str>);

impl SkillName {
    /// The name as text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// The name by which models and flows know this skill's `tool`.
    pub fn qualify(&self, tool: &str) -> String {
        [self.as_str(), SEPARATOR, tool].concat()
    }
}

impl FromStr for SkillName {
    type Err = InvalidName;

    fn from_str(name: &str) -> Result<Self, InvalidName> {
        check_name(name).map(|()| Self(name.into()))
    }
}

impl TryFrom<String> for SkillName {
    type Error = InvalidName;

    fn try_from(name: String) -> Result<Self, InvalidName> {
        name.parse()
    }
}

impl std::borrow::Borrow<str> for SkillName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

/// Text that cannot name a skill or a tool.
#[derive(Debug, thiserror::Error)]
#[error(
    "`{0:.80}` is not a usable name: use up to 64 ASCII letters, digits, `-` and single `_`, \
     with a letter or digit at each end"
)]
pub struct InvalidName(String);

/// Checks the name of a skill, or of a tool within its skill.
pub fn check_name(name: &str) -> Result<(), InvalidName> {
    let plain = |c: char| c.is_ascii_alphanumeric();
    let valid = name.len() <= 64
        && name.starts_with(plain)
        && name.ends_with(plain)
        && name.chars().all(|c| plain(c) || c == '-' || c == '_')
        && !name.contains(SEPARATOR);
    valid.then_some(()).ok_or_else(|| InvalidName(name.into()))
}

/// Splits `SKILL__TOOL` into its two names.
pub fn split_tool_name(name: &str) -> Option<(&str, &str)> {
    name.split_once(SEPARATOR)
}

/// `name` if every model's provider accepts it, or else a name like it that is the same in every
/// process.
pub fn acceptable_name(name: &str) -> String {
    let allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if (1..=NAME_LIMIT).contains(&name.len()) && name.chars().all(allowed) {
        return name.into();
    }
    let suffix = format!("_{:.8}", Digest::of(name).to_string());
    name.chars()
        .filter(|&c| allowed(c))
        .take(NAME_LIMIT - suffix.len())
        .chain(suffix.chars())
        .collect()
}

/// The end of a message about the unknown name `wrong`: "; did you mean `right`?" or, when no
/// candidate is near, the candidates themselves if they are few.
pub fn did_you_mean<'a>(wrong: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    let wrong = wrong.chars().take(130).collect::<String>().to_lowercase();
    let candidates: Vec<_> = candidates.into_iter().collect();
    let likeness = |name: &str| {
        let name = name.to_lowercase();
        let bare = split_tool_name(&name).map_or(&*name, |(_, tool)| tool);
        let score = |name| strsim::normalized_damerau_levenshtein(&wrong, name);
        score(&name).max(score(bare))
    };
    let scored = candidates.iter().map(|name| (likeness(name), name));
    match scored.rev().max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((score, name)) if score >= 0.55 => format!("; did you mean `{name}`?"),
        Some(_) if candidates.len() <= 20 => format!("; choose from {}", candidates.join(", ")),
        _ => String::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_would_be_ambiguous_or_unsafe_are_refused() {
        for name in ["a", "pdf-tools", "word_count2"] {
            assert!(check_name(name).is_ok(), "{name}");
        }
        for name in ["", "a__b", "a_", "-a", "a b", "..", "é", &"a".repeat(65)] {
            assert!(check_name(name).is_err(), "{name}");
        }
    }

    #[test]
    fn the_nearest_name_is_suggested_or_else_all_of_them() {
        let names = ["files__read", "files__write"];
        let hint = |wrong| did_you_mean(wrong, names);
        assert_eq!(hint("files__raed"), "; did you mean `files__read`?");
        assert_eq!(hint("write"), "; did you mean `files__write`?");
        assert_eq!(hint("zzz"), "; choose from files__read, files__write");
    }
}
