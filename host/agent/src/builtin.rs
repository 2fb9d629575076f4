//! The agent's own tools.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use skillcell_core::{Context, Failure, Hints, Outcome, Tool, ToolSpec, policy};

/// The tool that ends a run. Its data is the answer.
pub(crate) const OUTPUT: &str = "output";

pub(crate) fn output() -> Arc<dyn Tool> {
    let schema = json!({
        "type": "object",
        "properties": { "answer": { "type": "string" } },
        "required": ["answer"],
    });
    let description = "Give the user your final answer. This ends the task.";
    tool(OUTPUT, description, schema, |mut input| Outcome::success(input["answer"].take()))
}

/// Keeps nothing: the list is the input of the latest call, where model and observers both see it.
pub(crate) fn todo() -> Arc<dyn Tool> {
    let item = json!({
        "type": "object",
        "properties": { "text": { "type": "string" }, "done": { "type": "boolean" } },
        "required": ["text"],
    });
    let schema = json!({
        "type": "object",
        "properties": { "items": { "type": "array", "items": item } },
        "required": ["items"],
    });
    let description = "Keep a plan for a long task. Send the whole list each time.";
    tool("todo", description, schema, |input| {
        let items = input["items"].as_array().into_iter().flatten();
        let (done, open): (Vec<_>, Vec<_>) = items.partition(|item| item["done"] == true);
        let next = open.first().map(|item| &item["text"]);
        Outcome::success(json!({ "done": done.len(), "open": open.len(), "next": next }))
    })
}

/// Takes the place of a tool for a call that cannot be made, which is then reported like any other.
pub(crate) fn refusal(name: &str, failure: Failure) -> Arc<dyn Tool> {
    tool(name, "", json!({}), move |_| failure.clone().into())
}

fn tool(
    name: &str,
    description: &str,
    input_schema: Value,
    function: impl Fn(Value) -> Outcome + Send + Sync + 'static,
) -> Arc<dyn Tool> {
    let spec = ToolSpec {
        name: name.into(),
        description: description.into(),
        input_schema: input_schema.into(),
        output_schema: None,
        hints: Hints { read_only: true, destructive: false, idempotent: true },
    };
    policy::standard(Builtin { spec, function })
}

struct Builtin<F> {
    spec: ToolSpec,
    function: F,
}

#[async_trait]
impl<F: Fn(Value) -> Outcome + Send + Sync> Tool for Builtin<F> {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, _: &Context) -> Outcome {
        (self.function)(input)
    }
}
