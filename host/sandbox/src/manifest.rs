//! What a skill offers and asks for.

use std::collections::HashSet;
use std::fmt;

use serde::{Deserialize, Serialize};
use skillcell_core::{ToolSpec, check_name};

/// What a skill says of itself, or what its exports show.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// What kind of component it is.
    pub kind: SkillKind,
    /// Its version, in whatever form it likes.
    pub version: String,
    /// What it is for.
    pub description: String,
    /// The access that it asks for. This grants nothing.
    pub wants: Wants,
    /// Its tools, by their bare names.
    pub tools: Vec<ToolSpec>,
    /// The functions that it exports which cannot be tools.
    pub not_offered: Vec<NotOffered>,
}

/// Where a skill's tools come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SkillKind {
    /// It describes them itself, through `skillcell:skill/tools`.
    #[default]
    Skill,
    /// They are the functions that it exports.
    Component,
    /// It is a WASI command: they are `run`, and any other functions that it exports.
    Command,
    /// It has no component: it is a `SKILL.md`, perhaps with scripts.
    Instructions,
}

impl fmt::Display for SkillKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// An exported function that cannot be a tool.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct NotOffered {
    /// Its name in the component, such as `acme:shop/orders#open`.
    pub name: String,
    /// Why not.
    pub reason: String,
}

impl fmt::Display for NotOffered {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "`{}`: {}", self.name, self.reason)
    }
}

/// The part of a manifest that a skill's `describe` decides.
#[derive(Deserialize)]
struct Described {
    #[serde(default)]
    version: String,
    #[serde(default)]
    description: String,
    #[serde(default)]
    wants: Wants,
    tools: Vec<ToolSpec>,
}

/// The access that a skill asks for, in the terms of a grant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wants {
    /// Globs to read.
    pub read: Vec<String>,
    /// Globs to write.
    pub write: Vec<String>,
    /// Hosts to reach.
    pub net: Vec<String>,
    /// Environment variables to see.
    pub env: Vec<String>,
    /// Secrets to use.
    pub secrets: Vec<String>,
}

impl Manifest {
    /// Reads what a skill's `describe` returned.
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        let Described { version, description, wants, tools } =
            serde_json::from_str(json).map_err(|error| error.to_string())?;
        let mut names = HashSet::new();
        for ToolSpec { name, input_schema, .. } in &tools {
            check_name(name).map_err(|error| error.to_string())?;
            if !names.insert(name) {
                return Err(format!("it has two tools called `{name}`"));
            } else if !input_schema.is_object() {
                return Err(format!("the input schema of `{name}` is not an object"));
            }
        }
        Ok(Self { version, description, wants, tools, ..Self::default() })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skill_cannot_describe_what_the_host_decides() {
        let json =
            r#"{"tools": [], "kind": "command", "not_offered": [{"name": "a", "reason": "b"}]}"#;
        let manifest = Manifest::parse(json).unwrap();
        assert_eq!((manifest.kind, manifest.not_offered), (SkillKind::Skill, vec![]));
    }
}
