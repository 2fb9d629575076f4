//! JSON Schemas for a model to read: self-contained, and with nothing that it can do without.

use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::transform_subschemas};
use serde_json::{Value, json};

pub(crate) fn input<T: JsonSchema>() -> Schema {
    let mut schema = generate::<T>(SchemaSettings::draft2020_12().for_deserialize());
    // Only a flattened struct's doc comment can end up here, and that is not about the tool.
    schema.remove("description");
    // Some providers refuse an object schema that lacks the key.
    schema.ensure_object().entry("properties").or_insert(json!({}));
    schema
}

pub(crate) fn output<T: JsonSchema>() -> Schema {
    generate::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn generate<T: JsonSchema>(mut settings: SchemaSettings) -> Schema {
    settings.meta_schema = None;
    settings.inline_subschemas = true;
    settings.with_transform(tidy).into_generator().into_root_schema_for::<T>()
}

fn tidy(schema: &mut Schema) {
    transform_subschemas(&mut tidy, schema);
    let Some(keywords) = schema.as_object_mut() else { return };
    // A number's format is only the name of its Rust type.
    let is_number = keywords.get("type").is_some_and(|types| {
        let name = types.get(0).unwrap_or(types);
        name == "integer" || name == "number"
    });
    keywords.retain(|keyword, value| match keyword.as_str() {
        "title" => false,
        "format" => !is_number,
        "default" => !value.is_null(),
        _ => true,
    });
    if let Some(Value::String(description)) = keywords.get_mut("description") {
        *description = unwrap_lines(description);
    }
    merge_choices(schema);
}

/// Turns a `oneOf` of documented strings into an `enum`, which small models follow far better.
/// What each string means moves to the description.
fn merge_choices(schema: &mut Schema) -> Option<()> {
    let mut names = Vec::new();
    let mut lines = Vec::from_iter(description(schema.as_value()).map(String::from));
    for choice in schema.get("oneOf")?.as_array()? {
        if choice.get("type")? != "string" {
            return None;
        }
        if let Some(name) = choice.get("const") {
            names.push(name.clone());
            lines.extend(description(choice).map(|meaning| format!("- {name}: {meaning}")));
        } else {
            names.extend_from_slice(choice.get("enum")?.as_array()?);
        }
    }
    schema.remove("oneOf");
    schema.insert("type".into(), "string".into());
    schema.insert("enum".into(), names.into());
    if !lines.is_empty() {
        schema.insert("description".into(), lines.join("\n").into());
    }
    Some(())
}

fn description(schema: &Value) -> Option<&str> {
    schema.get("description")?.as_str()
}

/// Joins the hard-wrapped lines of a doc comment. Paragraphs, lists, tables and code keep theirs.
pub(crate) fn unwrap_lines(comment: &str) -> String {
    let mut text = String::new();
    let (mut in_code, mut in_paragraph) = (false, false);
    for line in comment.lines() {
        let words = line.trim();
        let is_fence = words.starts_with("```");
        let is_prose = !in_code && !is_fence && !words.is_empty();
        let after_number = words.trim_start_matches(|c: char| c.is_ascii_digit());
        let is_item = ["- ", "* ", ". ", "|"].iter().any(|mark| after_number.starts_with(mark));
        text.push(if in_paragraph && is_prose && !is_item { ' ' } else { '\n' });
        text.push_str(if in_code && !is_fence { line } else { words });
        in_code ^= is_fence;
        in_paragraph = is_prose;
    }
    text.trim().into()
}
