//! Whether data fits the schema that was listed for it.
//!
//! A skill chooses both, and checking runs in the host, beyond the call's limits. So the effort is
//! weighed first: the size of the data, times how much of the schema can apply to one value.

use std::collections::HashMap;
use std::sync::Arc;

use jsonschema::Validator;
use parking_lot::RwLock;
use serde_json::Value;
use skillcell_core::Schema;

use super::portable::portable;

/// A second or two.
const MAX_EFFORT: usize = 1 << 28;
/// To explain itself, each alternative that fails takes a copy of the data.
const MAX_EFFORT_TO_EXPLAIN: usize = 1 << 16;

/// Each schema is compiled at its first use.
#[derive(Default)]
pub(crate) struct Checks(RwLock<HashMap<usize, Arc<Check>>>);

impl Checks {
    /// How `data` differs from `schema`, if it does.
    pub(crate) fn mismatch(&self, schema: &Arc<Value>, data: &Value) -> Option<String> {
        let key = Arc::as_ptr(schema).addr();
        let known = self.0.read().get(&key).cloned();
        let check = known.unwrap_or_else(|| {
            let check = Arc::new(Check::new(schema.clone()));
            self.0.write().insert(key, check.clone());
            check
        });
        check.mismatch(data)
    }

    /// Drops the schemas of tools that are gone.
    pub(crate) fn forget_unused(&self) {
        self.0.write().retain(|_, check| Arc::strong_count(&check.source) > 1);
    }
}

struct Check {
    /// Its address is the key, which no other schema can have while this is held.
    source: Arc<Value>,
    validator: Option<Validator>,
    breadth: usize,
}

impl Check {
    fn new(source: Arc<Value>) -> Self {
        let listed = portable(&source).into();
        let validator = jsonschema::options().offline().build(&listed).ok();
        Self { source, validator, breadth: breadth(&listed) }
    }

    fn mismatch(&self, data: &Value) -> Option<String> {
        let effort = Schema::weight(data).saturating_mul(self.breadth);
        let Some(validator) = self.validator.as_ref().filter(|_| effort <= MAX_EFFORT) else {
            return Some("it could not be checked against so intricate a schema".into());
        };
        if effort > MAX_EFFORT_TO_EXPLAIN {
            return (!validator.is_valid(data)).then(|| "it is too large to say where".into());
        }
        let error = validator.validate(data).err()?;
        let (place, problem) = (error.instance_path().to_string(), error.masked().to_string());
        Some(format!("at `data{place:.200}`: {problem:.300}"))
    }
}

/// The most steps that a portable schema can take for any one value, at whatever depth.
fn breadth(schema: &Value) -> usize {
    let list = |keyword: &str| schema[keyword].as_array().into_iter().flatten();
    let fields = || schema["properties"].as_object().into_iter().flat_map(|all| all.values());
    let rest = ["items", "additionalProperties"].into_iter().filter_map(|key| schema.get(key));
    let own = 1 + list("enum").count() + list("required").count() + fields().count();
    let beside: usize = list("anyOf").chain(list("allOf")).map(breadth).sum();
    let within = fields().chain(list("prefixItems")).chain(rest).map(breadth).max();
    own + beside + within.unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn the_effort_of_checking_and_explaining_is_bounded() {
        let alternatives = vec![json!({ "type": "boolean" }); 500];
        let check = Check::new(json!({ "items": { "anyOf": alternatives } }).into());
        assert!(check.mismatch(&json!([true, 1])).unwrap().starts_with("at `data/1`"));
        assert!(check.mismatch(&json!(["x".repeat(1 << 20)])).unwrap().contains("too large"));
        assert_eq!(check.mismatch(&vec![true; 500_000].into()), None);
        assert!(check.mismatch(&vec![true; 600_000].into()).unwrap().contains("not be checked"));
    }

    #[test]
    fn a_check_lasts_as_long_as_its_tool() {
        let (checks, schema) = (Checks::default(), Arc::new(json!({ "type": "integer" })));
        assert!(checks.mismatch(&schema, &json!("one")).is_some());
        checks.forget_unused();
        assert_eq!(checks.0.read().len(), 1);
        drop(schema);
        checks.forget_unused();
        assert_eq!(checks.0.read().len(), 0);
    }
}
