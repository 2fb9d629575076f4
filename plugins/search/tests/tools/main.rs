//! Each tool, called through JSON in a temporary workspace.

mod ranked;
mod regex;
mod scope;

use search::SKILL;
use serde_json::{Value, json};
use skillcell_sdk::{FailureKind, Status};
use tree::testing::workspace;

#[track_caller]
fn succeeds(tool: &str, input: Value) -> Value {
    let outcome = SKILL.call(tool, input).unwrap();
    assert_eq!(outcome.status, Status::Success, "{}", outcome.message);
    outcome.data
}

#[track_caller]
fn fails(tool: &str, input: Value, kind: FailureKind, words: &str) {
    let failure = SKILL.call(tool, input).unwrap_err();
    assert!(failure.kind == kind && failure.message.contains(words), "{failure:?}");
}

fn paths(results: &Value) -> Vec<String> {
    let results = results.as_array().unwrap();
    results.iter().map(|result| result["path"].as_str().unwrap().into()).collect()
}
