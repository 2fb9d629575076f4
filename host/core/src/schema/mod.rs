//! Checking JSON against a schema, with errors that name the field.

mod inline;

use jsonschema::error::ValidationErrorKind;
use jsonschema::paths::LocationSegment;
use jsonschema::{PatternOptions, ValidationError, Validator};
use serde_json::Value;

use crate::{Failure, did_you_mean};

/// How many problems one message lists.
const PROBLEMS_SHOWN: usize = 5;

/// Finding every problem makes an error of each wrong value, and each alternative that fails takes
/// a copy of its value. These bound the [`Schema::weight`] of that.
const MAX_WEIGHT_FOR_ALL_PROBLEMS: usize = 1 << 16;
const MAX_WEIGHT_OF_COPIES: usize = 1 << 21;
/// How much text weighs as much as a value.
const TEXT_BYTES: usize = 64;

/// A compiled JSON Schema.
pub struct Schema {
    validator: Validator,
    fields: Vec<String>,
    alternatives: usize,
}

/// A schema that cannot be used.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SchemaError(String);

impl Schema {
    /// Compiles `schema`, which may come from a stranger: references never leave the document,
    /// patterns match in linear time, and one that would be costly to check is refused.
    pub fn compile(schema: &Value) -> Result<Self, SchemaError> {
        let schema = &inline::inline(schema).map_err(SchemaError)?;
        let validator = jsonschema::options()
            .offline()
            .with_pattern_options(PatternOptions::regex().size_limit(256 << 10))
            .build(schema)
            .map_err(|error| SchemaError(format!("{error:.300}")))?;
        let properties = schema["properties"].as_object().into_iter();
        let fields = properties.flat_map(|all| all.keys().cloned()).collect();
        Ok(Self { validator, fields, alternatives: alternatives(schema) })
    }

    /// Whether `schema` is cheap enough to check with. This is far quicker than compiling it.
    pub fn is_affordable(schema: &Value) -> bool {
        inline::inline(schema).is_ok()
    }

    /// About how much memory `value` takes, in units of one small value.
    pub fn weight(value: &Value) -> usize {
        let field = |(name, field): (&String, _)| name.len() / TEXT_BYTES + Self::weight(field);
        1 + match value {
            Value::String(text) => text.len() / TEXT_BYTES,
            Value::Array(items) => items.iter().map(Self::weight).sum(),
            Value::Object(fields) => fields.iter().map(field).sum(),
            _ => 0,
        }
    }

    /// Checks `value`. The failure is `invalid-input`, and names each field at fault.
    pub fn check(&self, value: &Value) -> Result<(), Failure> {
        if self.validator.is_valid(value) {
            return Ok(());
        }
        let weight = Self::weight(value);
        let copies = weight.saturating_mul(self.alternatives);
        let explain = |error| self.explain(&error);
        let problems: Vec<_> = if copies > MAX_WEIGHT_OF_COPIES {
            vec!["the input does not fit the tool's schema, and is too large to say where".into()]
        } else if weight + copies > MAX_WEIGHT_FOR_ALL_PROBLEMS {
            self.validator.validate(value).err().into_iter().map(explain).collect()
        } else {
            self.validator.iter_errors(value).take(PROBLEMS_SHOWN).map(explain).collect()
        };
        Err(Failure::invalid_input(problems.join("; ")))
    }

    fn explain(&self, error: &ValidationError<'_>) -> String {
        let field = field_of(error);
        let inside = |name: &str| match field.as_str() {
            "" => format!("`{name:.80}`"),
            field => format!("`{field}.{name:.80}`"),
        };
        match error.kind() {
            ValidationErrorKind::Required { property } => {
                let name = inside(property.as_str().unwrap_or_default());
                format!("the field {name} is missing")
            }
            ValidationErrorKind::AdditionalProperties { unexpected } if !unexpected.is_empty() => {
                let known = self.fields.iter().filter(|_| field.is_empty());
                let hint = did_you_mean(&unexpected[0], known.map(String::as_str));
                format!("there is no field {}{hint}", inside(&unexpected[0]))
            }
            ValidationErrorKind::AnyOf { context }
                if let Some(cause) = intended_branch(error, context) =>
            {
                self.explain(cause)
            }
            _ => {
                let problem = error.masked_with(sketch(error.instance()));
                match field.as_str() {
                    "" => format!("the input: {problem}"),
                    field => format!("the field `{field}`: {problem}"),
                }
            }
        }
    }
}

/// How many branches all the `anyOf` and `oneOf` in a schema have.
fn alternatives(schema: &Value) -> usize {
    let own = ["anyOf", "oneOf"].map(|keyword| schema[keyword].as_array().map_or(0, Vec::len));
    let lists = schema.as_array().into_iter().flatten();
    let within = lists.chain(schema.as_object().into_iter().flat_map(|all| all.values()));
    within.map(alternatives).chain(own).sum()
}

/// What is wrong by the one branch of an `anyOf` that takes an object or a list like this.
fn intended_branch<'a>(
    error: &ValidationError<'_>,
    branches: &'a [Vec<ValidationError<'static>>],
) -> Option<&'a ValidationError<'static>> {
    let wrong_type = |cause: &ValidationError<'_>| {
        matches!(cause.kind(), ValidationErrorKind::Type { .. })
            && cause.instance_path() == error.instance_path()
    };
    let mut fitting = branches.iter().filter(|causes| !causes.iter().any(wrong_type));
    match (&**error.instance(), fitting.next(), fitting.next()) {
        (Value::Object(_) | Value::Array(_), Some(causes), None) => causes.first(),
        _ => None,
    }
}

/// The place of an error as people write it, such as `rows[2].name`.
fn field_of(error: &ValidationError<'_>) -> String {
    let segments = error.instance_path().into_iter();
    let path: String = segments
        .map(|segment| match segment {
            LocationSegment::Property(name) => format!(".{name:.80}"),
            LocationSegment::Index(index) => format!("[{index}]"),
        })
        .collect();
    path.strip_prefix('.').unwrap_or(&path).to_owned()
}

/// Stands for a value in a message, which must stay short however large the value is.
fn sketch(value: &Value) -> String {
    match value {
        Value::Array(_) => "the list".into(),
        Value::Object(_) => "the object".into(),
        Value::String(text) if text.len() > 60 => format!("\"{text:.40}…\""),
        scalar => scalar.to_string(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn problem(value: Value) -> String {
        let schema = json!({
            "type": "object",
            "required": ["path"],
            "additionalProperties": false,
            "properties": {
                "path": { "type": "string" },
                "rows": { "items": { "properties": { "n": { "type": "integer" } } } },
            },
        });
        let schema = Schema::compile(&schema).unwrap();
        schema.check(&value).unwrap_err().message
    }

    #[test]
    fn errors_name_the_field() {
        assert_eq!(problem(json!({})), "the field `path` is missing");
        assert_eq!(
            problem(json!({ "path": "a", "rows": [{ "n": 1 }, { "n": "x" }] })),
            r#"the field `rows[1].n`: "x" is not of type "integer""#
        );
        assert_eq!(
            problem(json!({ "path": "a", "row": [] })),
            "there is no field `row`; did you mean `rows`?"
        );
    }

    #[test]
    fn a_huge_value_gives_a_short_message() {
        let message = problem(json!({ "path": "a", "rows": [{ "n": "x".repeat(1 << 20) }] }));
        assert!(message.len() < 200, "{} bytes", message.len());
    }

    #[test]
    fn a_huge_value_is_not_copied_for_each_of_many_alternatives() {
        let schema =
            Schema::compile(&json!({ "anyOf": vec![json!({ "type": "null" }); 500] })).unwrap();
        let problem = |bytes| schema.check(&"x".repeat(bytes).into()).unwrap_err().message;
        assert!(problem(100_000).contains("anyOf"));
        assert!(problem(1_000_000).contains("too large to say where"));
    }

    #[test]
    fn references_are_followed_and_recursion_is_checked_to_its_first_repeat() {
        let node =
            json!({ "required": ["n"], "properties": { "default": { "$ref": "#/$defs/node" } } });
        let schema =
            Schema::compile(&json!({ "$ref": "#/$defs/node", "$defs": { "node": node } })).unwrap();
        assert!(schema.check(&json!({ "n": 1, "default": { "n": 2 } })).is_ok());
        assert_eq!(schema.check(&json!({})).unwrap_err().message, "the field `n` is missing");
    }

    #[test]
    fn a_schema_that_would_take_long_to_check_is_refused() {
        let chain = |length: usize, link: fn(Value) -> Value| {
            let links =
                (0..length).map(|at| link(json!({ "$ref": format!("#/$defs/{}", at + 1) })));
            let links = links.chain([json!({ "type": "string" })]).enumerate();
            let defs = Value::from_iter(links.map(|(at, link)| (at.to_string(), link)));
            Schema::compile(&json!({ "$ref": "#/$defs/0", "$defs": defs }))
        };
        assert!(chain(5, |next| json!({ "anyOf": [next, next] })).is_ok());
        assert!(chain(20, |next| json!({ "anyOf": [next, next] })).is_err());
        assert!(chain(20_000, |next| next).is_err());
    }

    #[test]
    fn references_never_leave_the_document() {
        assert!(Schema::compile(&json!({ "$ref": "file:///etc/hostname" })).is_err());
    }
}
