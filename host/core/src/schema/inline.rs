//! Writes a schema out without references, which makes its size the cost of checking with it.
//!
//! Checking runs in the host, beyond a call's limits, and forty definitions that each name the next
//! twice would never finish. A definition that contains itself accepts anything where it repeats:
//! from there on the tool's own parsing is the check.

use serde_json::{Map, Value, json};

/// The costs below allow about 2,000 subschemas, or 64 patterns.
const BUDGET: usize = 200_000;
const SUBSCHEMA: usize = 100;
const PATTERN: usize = 3_000;
/// Each of these can double the work on the schemas beside it.
const UNEVALUATED: usize = 30_000;
const MAX_DEPTH: usize = 64;

pub(super) fn inline(schema: &Value) -> Result<Value, String> {
    Inliner { root: schema, within: vec!["#"], budget: BUDGET }.schema(schema, 0)
}

struct Inliner<'a> {
    root: &'a Value,
    /// The references being written out.
    within: Vec<&'a str>,
    budget: usize,
}

impl<'a> Inliner<'a> {
    /// Takes a schema or a list of them. Anything else is a keyword's plain value.
    fn schema(&mut self, schema: &'a Value, depth: usize) -> Result<Value, String> {
        if depth > MAX_DEPTH {
            return Err(format!("it is nested more than {MAX_DEPTH} deep"));
        }
        let keywords = match schema {
            Value::Object(keywords) => keywords,
            Value::Array(items) => {
                return items.iter().map(|item| self.schema(item, depth + 1)).collect();
            }
            plain => return self.data(plain),
        };
        self.spend(SUBSCHEMA)?;
        let mut inlined = Map::new();
        for (keyword, value) in keywords {
            self.spend(
                keyword.len() / 8
                    + match keyword.as_str() {
                        "pattern" => PATTERN,
                        "patternProperties" => PATTERN * value.as_object().map_or(0, Map::len),
                        "unevaluatedProperties" | "unevaluatedItems" => UNEVALUATED,
                        _ => 1,
                    },
            )?;
            let value = match (keyword.as_str(), value) {
                (
                    "$ref" | "$defs" | "definitions" | "$id" | "description" | "default"
                    | "examples",
                    _,
                ) => continue,
                ("$dynamicRef" | "$recursiveRef", _) => {
                    return Err(format!("`{keyword}` is not supported"));
                }
                ("const" | "enum" | "dependentRequired", data) => self.data(data)?,
                (
                    "properties" | "patternProperties" | "dependentSchemas" | "dependencies",
                    Value::Object(named),
                ) => {
                    let inline = |(name, schema): (&String, _)| {
                        self.spend(name.len() / 8)?;
                        Ok((name.clone(), self.schema(schema, depth + 1)?))
                    };
                    named.iter().map(inline).collect::<Result<_, String>>()?
                }
                (_, value) => self.schema(value, depth + 1)?,
            };
            inlined.insert(keyword.clone(), value);
        }
        if let Some(reference) = keywords.get("$ref") {
            let target = self.follow(reference, depth + 1)?;
            if let Value::Array(all) = inlined.entry("allOf").or_insert(json!([])) {
                all.push(target);
            }
        }
        Ok(inlined.into())
    }

    fn follow(&mut self, reference: &'a Value, depth: usize) -> Result<Value, String> {
        let name = reference.as_str().unwrap_or_default();
        if self.within.contains(&name) {
            return Ok(json!({}));
        }
        let target = name.strip_prefix('#').and_then(|pointer| self.root.pointer(pointer));
        let target =
            target.ok_or_else(|| format!("`{name:.80}` does not point into the schema itself"))?;
        self.within.push(name);
        let inlined = self.schema(target, depth);
        self.within.pop();
        inlined
    }

    fn data(&mut self, data: &Value) -> Result<Value, String> {
        self.spend(1 + data.to_string().len() / 8).map(|()| data.clone())
    }

    fn spend(&mut self, cost: usize) -> Result<(), String> {
        self.budget = self
            .budget
            .checked_sub(cost)
            .ok_or("it is too large with its references written out")?;
        Ok(())
    }
}
