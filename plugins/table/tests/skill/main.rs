//! Calls the skill through JSON, as a host would, on files in a temporary folder.

mod reading;
mod tools;
mod writing;

use std::fs;

use serde_json::{Value, json};
use skillcell_sdk::{FailureKind, Outcome, Result};
use tempfile::TempDir;

/// A table on disk.
struct Given {
    folder: TempDir,
    name: &'static str,
}

fn file(name: &'static str, content: impl AsRef<[u8]>) -> Given {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join(name), content).unwrap();
    Given { folder, name }
}

fn csv(content: impl AsRef<[u8]>) -> Given {
    file("in.csv", content)
}

impl Given {
    fn call(&self, tool: &str, mut input: Value) -> Result<Outcome<Value>> {
        input["path"] = json!(self.folder.path().join(self.name));
        table::SKILL.call(tool, input)
    }

    fn rows(&self, tool: &str, input: Value) -> Value {
        self.call(tool, input).unwrap().data["rows"].take()
    }

    /// One column of the result.
    fn column(&self, name: &str, tool: &str, input: Value) -> Value {
        self.rows(tool, input).as_array().unwrap().iter().map(|row| row[name].clone()).collect()
    }

    /// The text that the tool writes to `output`.
    fn written(&self, output: &str, tool: &str, mut input: Value) -> String {
        let output = self.folder.path().join(output);
        input["output"] = json!(output);
        let outcome = self.call(tool, input).unwrap();
        assert_eq!(outcome.data["output"], json!(output));
        fs::read_to_string(output).unwrap()
    }

    fn converted(&self, output: &str) -> String {
        self.written(output, "convert", json!({}))
    }

    #[track_caller]
    fn assert_refused(&self, tool: &str, input: Value, mentions: &[&str]) {
        let failure = self.call(tool, input).unwrap_err();
        assert_eq!(failure.kind, FailureKind::InvalidInput);
        for mention in mentions {
            assert!(failure.message.contains(mention), "no {mention:?} in: {failure}");
        }
    }
}

/// Input for `group` that sums column `n`, with any other `options`.
fn sum_of_n(mut options: Value) -> Value {
    options["aggregates"] = json!([{"op": "sum", "column": "n"}]);
    options
}
