//! A flow as it is written.

use std::num::NonZeroUsize;

use indexmap::IndexMap;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Value, json};
use skillcell_core::{Source, SourceError};

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct FlowFile {
    #[serde(default)]
    pub(crate) description: String,
    pub(crate) concurrency: Option<NonZeroUsize>,
    pub(crate) output: Option<Json>,
    #[serde(default)]
    pub(crate) inputs: IndexMap<String, Input>,
    #[serde(default)]
    pub(crate) steps: IndexMap<String, StepEntry>,
}

impl FlowFile {
    pub(crate) fn read(source: &Source) -> Result<Self, SourceError> {
        // A multi-line string keeps the file's line endings, which must not reach a report.
        // An error is taken from the text as written, where its position is right.
        toml::from_str(&source.text().replace("\r\n", "\n")).or_else(|_| source.toml())
    }

    /// The JSON Schema of the flow's input.
    pub(crate) fn input_schema(&self) -> Value {
        let required = self.inputs.iter().filter(|(_, input)| input.default.is_none());
        json!({
            "type": "object",
            "properties": self.inputs,
            "required": required.map(|(name, _)| name).collect::<Vec<_>>(),
            "additionalProperties": false,
        })
    }
}

/// One of a flow's inputs. Serialized, it is that input's JSON Schema.
#[derive(Deserialize, Serialize)]
#[serde(deny_unknown_fields, expecting = "a table such as { default = \"notes\" }")]
pub(crate) struct Input {
    #[serde(skip_serializing_if = "Option::is_none")]
    r#type: Option<Type>,
    #[serde(skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) default: Option<Json>,
}

#[derive(Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
enum Type {
    String,
    Integer,
    Number,
    Boolean,
    Array,
    Object,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with the step's `tool` and `input`")]
pub(crate) struct StepEntry {
    pub(crate) tool: String,
    pub(crate) input: Option<Json>,
    pub(crate) for_each: Option<Json>,
    #[serde(default)]
    pub(crate) needs: Vec<String>,
}

/// A TOML value as a tool will see it: dates and times, which JSON lacks, become text.
#[derive(Serialize)]
pub(crate) struct Json(pub(crate) Value);

impl<'de> Deserialize<'de> for Json {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        fn convert(value: toml::Value) -> Value {
            match value {
                toml::Value::Datetime(date) => date.to_string().into(),
                toml::Value::Array(items) => items.into_iter().map(convert).collect(),
                toml::Value::Table(all) => all.into_iter().map(|(k, v)| (k, convert(v))).collect(),
                scalar => json!(scalar),
            }
        }
        toml::Value::deserialize(from).map(convert).map(Self)
    }
}
