//! The `parse` input: options that settle how a table is read, where the file alone does not.

use schemars::{Schema, SchemaGenerator, json_schema};
use serde::de::Error;
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value, json};

use crate::format::Format;
use crate::number::Mark;

/// The schema leaves these out, since every tool would repeat them in every model request.
/// A message that asks for one must therefore show what to set it to.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Parse {
    pub format: Option<Format>,
    pub delimiter: Option<char>,
    /// The line with the column names, or 0 for none.
    pub header_line: Option<u64>,
    /// How many rows at the end of CSV or TSV are not data, such as totals.
    pub footer_rows: Option<usize>,
    pub decimal: Option<Mark>,
    /// A `strftime` format, for dates that are not like 2024-01-31.
    pub date_format: Option<String>,
    /// Values that count as empty among numbers and dates, such as "n/a".
    pub missing: Vec<String>,
    /// Columns to treat as text although they look like numbers or dates.
    pub text: Vec<String>,
}

pub fn schema(_: &mut SchemaGenerator) -> Schema {
    json_schema!({"type": "object"})
}

/// Tries each option alone first, because the SDK's errors name only the outermost field.
pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Parse, D::Error> {
    let options = Option::<Map<String, Value>>::deserialize(deserializer)?.unwrap_or_default();
    for (key, value) in &options {
        Parse::deserialize(json!({key: value}))
            .map_err(|error| Error::custom(format_args!("`{key}`: {error}")))?;
    }
    Parse::deserialize(Value::Object(options)).map_err(Error::custom)
}
