//! `[agents.NAME]`, `[models."PROVIDER/NAME"]` and `[embeddings]`.

use std::num::NonZeroU64;

use serde::Deserialize;
use serde_json::Value;
use skillcell_agent::Memory;
use toml::Spanned;

use super::{Dollars, Timeout};

/// An agent, as under `[agents.NAME]`. What is left out is not changed.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub(crate) struct AgentSettings {
    pub prompt: Option<String>,
    pub model: Option<Spanned<ModelName>>,
    pub fallbacks: Option<Vec<Spanned<ModelName>>>,
    pub helper: Option<Spanned<ModelName>>,
    pub tools: Option<Vec<Spanned<String>>>,
    pub approve: Vec<Spanned<String>>,
    pub memory: Option<Memory>,
    pub budget: BudgetSettings,
    pub schema: Option<Spanned<SchemaSetting>>,
    pub depth: Option<u32>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table such as { steps = 50, dollars = 2 }")]
pub(crate) struct BudgetSettings {
    pub steps: Option<NonZeroU64>,
    pub tokens: Option<NonZeroU64>,
    pub dollars: Option<Dollars>,
    pub time: Option<Timeout>,
}

/// How the long-term memory is searched by meaning, as under `[embeddings]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with a `model`")]
pub(crate) struct Embeddings {
    pub model: Spanned<ModelName>,
}

#[derive(Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct ModelName(pub String);

impl TryFrom<String> for ModelName {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        match name.split_once('/') {
            Some((provider, model)) if !provider.is_empty() && !model.is_empty() => {
                match name.contains(char::is_whitespace) {
                    true => Err(format!("the model's name {name:?} holds a space")),
                    false => Ok(Self(name)),
                }
            }
            _ => Err(format!("`{name}` is not of the form PROVIDER/NAME, such as `ollama/qwen3`")),
        }
    }
}

/// A JSON Schema, written as a table or as JSON in a string.
#[derive(Debug, Deserialize)]
#[serde(try_from = "Value")]
pub(crate) struct SchemaSetting(pub Value);

impl TryFrom<Value> for SchemaSetting {
    type Error = String;

    fn try_from(value: Value) -> Result<Self, String> {
        match value {
            Value::Object(_) => Ok(Self(value)),
            Value::String(text) => serde_json::from_str(&text)
                .map(Self)
                .map_err(|error| format!("the schema is not valid JSON: {error}")),
            _ => Err("write the schema as a table, or as JSON in a string".into()),
        }
    }
}
