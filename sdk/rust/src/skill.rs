//! A set of tools, with the two operations that a host needs.

use serde::Serialize;
use serde_json::{Value, json};

use crate::{Failure, Outcome, Result, tool::Tool};

/// The type of the static `SKILL` that [`skill!`](crate::skill!) defines.
///
/// A native test calls it to cover what a direct call of the function skips: defaults, field names
/// and the shape of the data. No sandbox is involved, and the input's schema is not checked.
pub struct Skill {
    #[doc(hidden)]
    pub name: &'static str,
    #[doc(hidden)]
    pub version: &'static str,
    #[doc(hidden)]
    pub description: &'static str,
    #[doc(hidden)]
    pub wants: Wants,
    #[doc(hidden)]
    pub tools: &'static [Tool],
}

impl Skill {
    /// The manifest that a host would get: the tools, their schemas, and the access wanted.
    pub fn manifest(&self) -> Value {
        json!({
            "name": self.name,
            "version": self.version,
            "description": self.description,
            "wants": self.wants,
            "tools": Value::from_iter(self.tools.iter().map(Tool::manifest)),
        })
    }

    /// Calls a tool through JSON, as a host would.
    pub fn call(&self, tool: &str, input: Value) -> Result<Outcome<Value>> {
        let outcome = self.call_text(tool, &input.to_string())?;
        Ok(outcome.try_map(|data| serde_json::from_str(&data))?)
    }

    pub(crate) fn call_text(&self, name: &str, input: &str) -> Result<Outcome<String>> {
        let Some(tool) = self.tools.iter().find(|tool| tool.name == name) else {
            let names = Vec::from_iter(self.tools.iter().map(|tool| tool.name)).join(", ");
            let skill = self.name;
            return Err(Failure::not_found(format!(
                "{skill} has no tool `{name}`; it has {names}"
            )));
        };
        (tool.call)(input)
    }
}

/// The access that a skill asks the user to grant.
#[derive(Serialize)]
#[doc(hidden)]
pub struct Wants {
    pub read: &'static [&'static str],
    pub write: &'static [&'static str],
    pub net: &'static [&'static str],
    pub env: &'static [&'static str],
    pub secrets: &'static [&'static str],
}

impl Wants {
    pub const NONE: Self = Self { read: &[], write: &[], net: &[], env: &[], secrets: &[] };
}
