//! The part of JSON Schema that every client compiles, and that all read alike.

use std::collections::HashSet;

use rmcp::model::JsonObject;
use serde_json::Value;

/// Roughly the bytes that one schema may come to. Each value in it counts as [`VALUE`] more.
const BUDGET: usize = 128 << 10;
const VALUE: usize = 16;
/// Keeps a schema to 1,000 parts.
const SUBSCHEMA: usize = 128;
/// Some clients parse no JSON that is nested more than 128 deep, the message's own levels included.
const MAX_DEPTH: usize = 48;
const TYPES: [&str; 7] = ["array", "boolean", "integer", "null", "number", "object", "string"];

/// Whether `root` can be passed on as it is: it is not huge, each standard keyword has a value
/// of the right shape, and each reference leads to a schema within it.
pub(super) fn is_sound(root: &Value) -> bool {
    Budget(BUDGET).admits(root, 0) && is_schema(root, root)
}

fn is_schema(schema: &Value, root: &Value) -> bool {
    let Value::Object(keywords) = schema else { return schema.is_boolean() };
    let sound = |schema| is_schema(schema, root);
    keywords.iter().all(|(keyword, value)| match keyword.as_str() {
        "$ref" => target(value, root).is_some_and(|to| to.is_object() || to.is_boolean()),
        "properties" | "patternProperties" | "dependentSchemas" | "$defs" | "definitions" => {
            value.as_object().is_some_and(|named| named.values().all(sound))
        }
        "allOf" | "anyOf" | "oneOf" | "prefixItems" => {
            value.as_array().is_some_and(|all| !all.is_empty() && all.iter().all(sound))
        }
        "items"
        | "additionalProperties"
        | "not"
        | "if"
        | "then"
        | "else"
        | "contains"
        | "propertyNames"
        | "unevaluatedItems"
        | "unevaluatedProperties"
        | "contentSchema" => sound(value),
        "dependentRequired" | "dependencies" => value.as_object().is_some_and(|named| {
            named.values().all(|names| is_well_formed("required", names) == Some(true))
        }),
        "pattern" | "format" | "contentMediaType" | "$schema" | "$id" | "$anchor" | "$comment" => {
            value.is_string()
        }
        "uniqueItems" | "deprecated" | "readOnly" | "writeOnly" => value.is_boolean(),
        "minProperties" | "maxProperties" | "minContains" | "maxContains" => value.is_u64(),
        "multipleOf" => value.as_f64().is_some_and(|factor| factor > 0.0),
        "examples" => value.is_array(),
        // Few clients know these.
        "$dynamicRef" | "$dynamicAnchor" | "$recursiveRef" | "$recursiveAnchor" | "$vocabulary" => {
            false
        }
        plain => is_well_formed(plain, value).unwrap_or(true),
    })
}

/// `None` unless `keyword` is portable and holds no schemas.
fn is_well_formed(keyword: &str, value: &Value) -> Option<bool> {
    let are_distinct = |allowed: fn(&str) -> bool| {
        let mut seen = HashSet::new();
        let is_new = |name| allowed(name) && seen.insert(name);
        let names = value.as_array().map(|all| all.iter().map(Value::as_str).collect());
        names.flatten().is_some_and(|names: Vec<_>| names.into_iter().all(is_new))
    };
    Some(match keyword {
        "type" => match value.as_str() {
            Some(name) => TYPES.contains(&name),
            None => value.get(0).is_some() && are_distinct(|name| TYPES.contains(&name)),
        },
        "required" => are_distinct(|_| true),
        "enum" => value.get(0).is_some(),
        "const" => true,
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" => value.is_number(),
        "minLength" | "maxLength" | "minItems" | "maxItems" => value.is_u64(),
        "title" | "description" | "contentEncoding" => value.is_string(),
        _ => return None,
    })
}

fn target<'a>(reference: &Value, root: &'a Value) -> Option<&'a Value> {
    root.pointer(reference.as_str()?.strip_prefix('#')?)
}

/// A schema that accepts all that `root` does. References are written out up to their first repeat,
/// and whatever is malformed, too large or not portable is left out. Patterns and formats are, since
/// each language has its own dialect.
pub(super) fn portable(root: &Value) -> JsonObject {
    Writer { root, within: Vec::new(), budget: Budget(BUDGET) }.schema(root, 0)
}

struct Writer<'a> {
    root: &'a Value,
    /// The schemas being written out.
    within: Vec<&'a Value>,
    budget: Budget,
}

impl<'a> Writer<'a> {
    fn schema(&mut self, schema: &'a Value, depth: usize) -> JsonObject {
        let is_repeat = self.within.iter().any(|outer| std::ptr::eq(*outer, schema));
        let Some(keywords) = schema.as_object() else { return JsonObject::new() };
        if is_repeat || depth > MAX_DEPTH || !self.budget.spend(SUBSCHEMA + keywords.len()) {
            return JsonObject::new();
        }
        self.within.push(schema);
        let referred = keywords.get("$ref").and_then(|reference| target(reference, self.root));
        let mut written = referred.map(|to| self.schema(to, depth + 1)).unwrap_or_default();
        for (keyword, value) in keywords {
            let Some(value) = self.keyword(keyword, value, keywords, depth + 1) else { continue };
            // Alternatives that were loosened may overlap.
            let keyword = if keyword == "oneOf" { "anyOf" } else { keyword };
            written.entry(keyword).or_insert(value);
        }
        if keywords.contains_key("properties") && !written.contains_key("properties") {
            written.remove("additionalProperties");
        }
        self.within.pop();
        written
    }

    fn keyword(
        &mut self,
        keyword: &str,
        value: &'a Value,
        beside: &JsonObject,
        depth: usize,
    ) -> Option<Value> {
        let has = |other| beside.contains_key(other);
        match (keyword, value) {
            // These are read together, so none can be mixed with a reference's, or stay where its
            // partner is left out or unknown to older drafts.
            ("additionalProperties" | "items" | "properties" | "prefixItems", _) if has("$ref") => {
                None
            }
            ("additionalProperties", _) if has("patternProperties") => None,
            ("items", _) if has("prefixItems") => None,
            ("additionalProperties", Value::Bool(_)) => Some(value.clone()),
            ("additionalProperties" | "items", Value::Object(_)) => {
                Some(self.schema(value, depth).into())
            }
            ("properties", Value::Object(fields)) => {
                let names = fields.keys().map(|name| VALUE + name.len()).sum();
                let fits = self.budget.spend(names);
                let field =
                    |(name, field): (&String, _)| (name.clone(), self.schema(field, depth + 1));
                fits.then(|| fields.iter().map(field).collect())
            }
            ("allOf" | "anyOf" | "oneOf" | "prefixItems", Value::Array(all)) => {
                let fits = !all.is_empty() && self.budget.spend(VALUE * all.len());
                fits.then(|| all.iter().map(|one| self.schema(one, depth + 1)).collect())
            }
            _ => (is_well_formed(keyword, value)? && self.budget.admits(value, depth))
                .then(|| value.clone()),
        }
    }
}

struct Budget(usize);

impl Budget {
    fn spend(&mut self, cost: usize) -> bool {
        self.0.checked_sub(cost).map(|left| self.0 = left).is_some()
    }

    fn admits(&mut self, value: &Value, depth: usize) -> bool {
        (depth <= MAX_DEPTH && self.spend(VALUE))
            && match value {
                Value::String(text) => self.spend(text.len()),
                Value::Array(items) => items.iter().all(|item| self.admits(item, depth + 1)),
                Value::Object(fields) => (fields.iter())
                    .all(|(name, field)| self.spend(name.len()) && self.admits(field, depth + 1)),
                _ => true,
            }
    }
}
