//! Each tool, called through JSON in a temporary workspace.

mod change;
mod edit;
mod find;
mod read;

use files::SKILL;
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
fn is_cut_short(tool: &str, input: Value, advice: &str) -> Value {
    let outcome = SKILL.call(tool, input).unwrap();
    assert_eq!((outcome.status, &outcome.data["truncated"]), (Status::Partial, &json!(true)));
    assert!(outcome.message.contains(advice), "{}", outcome.message);
    outcome.data
}

#[track_caller]
fn fails(tool: &str, input: Value, kind: FailureKind, words: &str) {
    let failure = SKILL.call(tool, input).unwrap_err();
    assert!(failure.kind == kind && failure.message.contains(words), "{failure:?}");
}

fn content(path: &str) -> String {
    std::fs::read_to_string(path).unwrap()
}
