//! What a value is expected to be.

use std::collections::BTreeMap;

use regex::Regex;
use serde_json::{Map, Value, json};
use skillcell_core::Digest;

use super::{Mismatch, diff};

#[derive(Debug)]
pub(super) enum Pattern {
    /// Neither a list nor a table.
    Exactly(Value),
    Contains(String),
    Matches(Regex),
    /// A part is some of the items, in their order.
    List {
        items: Vec<Self>,
        is_part: bool,
    },
    Table {
        fields: BTreeMap<String, Self>,
        is_part: bool,
    },
}

impl From<Value> for Pattern {
    fn from(value: Value) -> Self {
        match value {
            Value::Array(items) => {
                Self::List { items: items.into_iter().map(Self::from).collect(), is_part: false }
            }
            Value::Object(fields) => {
                let fields = fields.into_iter().map(|(key, field)| (key, field.into())).collect();
                Self::Table { fields, is_part: false }
            }
            other => Self::Exactly(other),
        }
    }
}

impl Pattern {
    /// How `actual` differs, if it does.
    pub(super) fn check(&self, what: impl Into<String>, actual: &Value) -> Option<Mismatch> {
        let expected = self.nearest(actual);
        (expected != *actual)
            .then(|| Mismatch { what: what.into(), diff: diff::between(&expected, actual) })
    }

    /// `actual` wherever that fits, and elsewhere what was expected, so that a diff of the two shows
    /// only what is wrong.
    fn nearest(&self, actual: &Value) -> Value {
        let is_text = |test: &dyn Fn(&str) -> bool| actual.as_str().is_some_and(test);
        match self {
            Self::Exactly(own) if is_same_number(own, actual) => actual.clone(),
            Self::Exactly(own) => own.clone(),
            Self::Contains(part) if is_text(&|text| text.contains(part)) => actual.clone(),
            Self::Contains(part) => json!({ "$contains": part }),
            Self::Matches(regex) if is_text(&|text| regex.is_match(text)) => actual.clone(),
            Self::Matches(regex) => json!({ "$matches": regex.as_str() }),
            Self::List { items, is_part: false } => {
                items.iter().enumerate().map(|(at, item)| item.nearest(&actual[at])).collect()
            }
            Self::List { items, is_part: true } => {
                let fits = |all: &Vec<Value>| {
                    let mut rest = all.iter();
                    items.iter().all(|item| rest.any(|one| item.nearest(one) == *one))
                };
                if actual.as_array().is_some_and(fits) {
                    return actual.clone();
                }
                let items: Value = items.iter().map(|item| item.nearest(&Value::Null)).collect();
                json!({ "$contains": items })
            }
            Self::Table { fields, is_part } => {
                let kept = actual.as_object().into_iter().flatten();
                let kept = kept.filter(|(key, _)| *is_part || fields.contains_key(*key));
                let mut nearest: Map<_, _> =
                    kept.map(|(key, field)| (key.clone(), field.clone())).collect();
                nearest.extend(
                    fields.iter().map(|(key, own)| (key.clone(), own.nearest(&actual[key]))),
                );
                nearest.into()
            }
        }
    }
}

/// Languages differ in whether they write 3 or 3.0.
fn is_same_number(one: &Value, other: &Value) -> bool {
    (one.is_f64() || other.is_f64()) && one.as_f64() == other.as_f64()
}

/// Bytes as a pattern sees them: their text, or else words that differ whenever they do.
pub(super) fn shown(bytes: Vec<u8>) -> Value {
    let text = String::from_utf8(bytes).unwrap_or_else(|error| {
        let bytes = error.as_bytes();
        format!("{} bytes that are not UTF-8, with the digest {}", bytes.len(), Digest::of(bytes))
    });
    text.into()
}
