//! From a call's JSON to a tool's typed input.
//!
//! The host has checked the input against its schema, so nearly every call ends at the first parse.
//! What follows a failure reuses that parser, since a second one would be compiled for each tool.

use serde::de::DeserializeOwned;
use serde_json::{Map, Value};

use crate::{Failure, Result};

/// From here on, a float may be a rounded form of the integer that was written.
const INEXACT: f64 = (1u64 << f64::MANTISSA_DIGITS) as f64;

/// Parses a tool's input, taking `1.0` for an integer as JSON Schema does.
pub fn parse<Input: DeserializeOwned>(json: &str) -> Result<Input> {
    serde_json::from_str(json).or_else(|_| {
        let input = mend(json)?;
        serde_json::from_str(&input.to_string()).map_err(|error| {
            explain(error, &input, |json| serde_json::from_str::<Input>(json).err())
        })
    })
}

#[cold]
fn mend(json: &str) -> Result<Value> {
    let mut input = serde_json::from_str(json).map_err(Failure::invalid_input)?;
    make_integers(&mut input);
    Ok(input)
}

fn make_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(make_integers),
        Value::Object(fields) => fields.values_mut().for_each(make_integers),
        _ => {
            if let Some(whole) = value.as_f64().filter(|n| n.fract() == 0.0 && n.abs() < INEXACT) {
                *value = (whole as i64).into();
            }
        }
    }
}

/// Names the field that `error` is about, which serde does not, by trying parts of the input.
#[cold]
fn explain(
    error: serde_json::Error,
    input: &Value,
    check: fn(&str) -> Option<serde_json::Error>,
) -> Failure {
    let complaint = without_position(error);
    let is_named = complaint.starts_with("missing field") || complaint.starts_with("unknown field");
    let Some(fields) = input.as_object().filter(|_| !is_named) else {
        return Failure::invalid_input(complaint);
    };
    let complaint_with = |keep: &dyn Fn(&String) -> bool| {
        let mut part = Map::clone(fields);
        part.retain(|name, _| keep(name));
        check(&Value::Object(part).to_string()).map(without_position)
    };
    let culprit = fields.keys().find(|&field| {
        complaint_with(&|name| name == field).as_ref() == Some(&complaint)
            // A flattened field is not looked at while a required one is missing.
            || complaint_with(&|name| name != field).is_none()
    });
    match culprit {
        Some(field) => Failure::invalid_input(format!("`{field}`: {complaint}")),
        None => Failure::invalid_input(complaint),
    }
}

/// The line and column are in text that the caller never saw.
fn without_position(error: serde_json::Error) -> String {
    let position = format!(" at line {} column {}", error.line(), error.column());
    error.to_string().trim_end_matches(&position).into()
}
