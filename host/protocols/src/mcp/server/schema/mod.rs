//! Schemas as clients get them. They come from strangers, and a client that cannot parse or compile
//! one of them refuses the whole list.

mod checks;
mod portable;

use rmcp::model::{JsonObject, object};
use serde_json::{Value, json};

pub(super) use self::checks::Checks;
use self::portable::{is_sound, portable};

/// The schema of a tool's arguments, or `None` if no object could fit it.
pub(super) fn input(schema: &Value) -> Option<JsonObject> {
    let mut listed = match schema {
        Value::Object(keywords) if is_sound(schema) => keywords.clone(),
        _ => portable(schema),
    };
    match listed.insert("type".into(), "object".into()) {
        Some(Value::String(own)) if own != "object" => return None,
        Some(Value::Array(own)) if !own.contains(&"object".into()) => return None,
        _ => {}
    }
    // MCP wants an object for each field, where JSON Schema also takes `true` and `false`.
    let fields = listed.get_mut("properties").and_then(Value::as_object_mut);
    for field in fields.into_iter().flat_map(|fields| fields.values_mut()) {
        if let Value::Bool(allowed) = *field {
            *field = if allowed { json!({}) } else { json!({ "not": {} }) };
        }
    }
    Some(listed)
}

/// The schema of a reply whose `data` fits `data`.
pub(super) fn output(data: &Value) -> JsonObject {
    let status = json!({ "type": "string", "enum": ["success", "partial", "waiting", "error"] });
    let mut schema = json!({
        "type": "object",
        "properties": { "status": status, "message": { "type": "string" } },
        "required": ["status"],
    });
    schema["properties"]["data"] = portable(data).into();
    object(schema)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn listed(schema: Value) -> Option<Value> {
        input(&schema).map(Value::from)
    }

    #[test]
    fn an_input_schema_is_changed_no_more_than_mcp_needs() {
        let rich = json!({
            "type": "object",
            "$defs": { "word": { "type": "string", "pattern": "^a" } },
            "properties": { "type": { "$ref": "#/$defs/word", "default": { "type": 1 } } },
        });
        assert_eq!(listed(rich.clone()), Some(rich));
        assert_eq!(listed(json!({})), Some(json!({ "type": "object" })));
        assert_eq!(
            listed(json!({ "type": ["object", "null"], "properties": { "any": true } })),
            Some(json!({ "type": "object", "properties": { "any": {} } }))
        );
        assert_eq!(listed(json!({ "type": "string" })), None);
    }

    #[test]
    fn an_unsound_input_schema_keeps_what_is_sound_in_it() {
        let deep = (0..120).fold(json!(0), |inner, _| json!([inner]));
        for (keyword, value) in [
            ("type", json!("text")),
            ("required", json!(true)),
            ("$ref", json!("#/nowhere")),
            ("properties", json!([])),
            ("$ref", json!("#/properties/n/minimum")),
            ("contains", json!({ "type": "text" })),
            ("uniqueItems", json!("yes")),
            ("multipleOf", json!(0)),
            ("examples", json!("one")),
            ("dependentRequired", json!({ "a": "b" })),
            ("default", deep),
            ("description", json!("x".repeat(1 << 20))),
        ] {
            let schema = json!({ "properties": { "n": { "minimum": 1, keyword: value } } });
            let kept = json!({ "type": "object", "properties": { "n": { "minimum": 1 } } });
            assert_eq!(listed(schema), Some(kept), "{keyword}");
        }
    }

    #[test]
    fn an_output_schema_needs_nothing_outside_itself_and_only_loosens() {
        let node = json!({ "properties": { "next": { "$ref": "#/$defs/node" } } });
        let schema = json!({
            "$id": "urn:taken",
            "$defs": { "node": node },
            "oneOf": [
                { "$ref": "#/$defs/node", "description": "A chain" },
                { "type": "string", "format": "date", "pattern": "(?i)x" },
                { "prefixItems": [{ "const": 1 }], "items": false },
                { "patternProperties": { "^x": {} }, "additionalProperties": false },
            ],
        });
        let expected = json!({ "anyOf": [
            { "properties": { "next": {} }, "description": "A chain" },
            { "type": "string" },
            { "prefixItems": [{ "const": 1 }] },
            {},
        ] });
        assert_eq!(output(&schema)["properties"]["data"], expected);
    }

    #[test]
    fn references_that_multiply_give_a_small_schema_that_compiles() {
        let link = |at: usize| {
            let next = json!({ "$ref": format!("#/$defs/{}", at + 1) });
            (at.to_string(), json!({ "anyOf": [next, next, next] }))
        };
        let schema = json!({ "$ref": "#/$defs/0", "$defs": Value::from_iter((0..40).map(link)) });
        assert!(Value::from(output(&schema)).to_string().len() < 100_000);
        assert_eq!(Checks::default().mismatch(&schema.into(), &json!(1)), None);
    }
}
