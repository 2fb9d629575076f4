//! What a skill offers and asks for.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};
use skillcell_core::{ToolSpec, check_name};

/// What a skill says of itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Its version, in whatever form it likes.
    #[serde(default)]
    pub version: String,
    /// What it is for.
    #[serde(default)]
    pub description: String,
    /// The access that it asks for. This grants nothing.
    #[serde(default)]
    pub wants: Wants,
    /// Its tools, by their bare names.
    pub tools: Vec<ToolSpec>,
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
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        let manifest: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let mut names = HashSet::new();
        for ToolSpec { name, input_schema, .. } in &manifest.tools {
            check_name(name).map_err(|error| error.to_string())?;
            if !names.insert(name) {
                return Err(format!("it has two tools called `{name}`"));
            } else if !input_schema.is_object() {
                return Err(format!("the input schema of `{name}` is not an object"));
            }
        }
        Ok(manifest)
    }
}
