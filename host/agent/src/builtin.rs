//! The agent's own tools.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::{Value, json};
use skillcell_core::{Context, ErrorKind, Failure, Hints, Outcome, Tool, ToolSpec, policy};

use crate::conversation::Kept;
use crate::menu::Order;
use crate::{Conversation, weight};

pub(crate) const TODO: &str = "todo";
const PIN: &str = "pin";
pub(crate) const RECALL: &str = "recall";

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
    tool(TODO, description, schema, |input| {
        let items = input["items"].as_array().into_iter().flatten();
        let (done, open): (Vec<_>, Vec<_>) = items.partition(|item| item["done"] == true);
        let next = open.first().map(|item| &item["text"]);
        Outcome::success(json!({ "done": done.len(), "open": open.len(), "next": next }))
    })
}

pub(crate) fn pin() -> Arc<dyn Tool> {
    let schema = json!({
        "type": "object",
        "properties": { "fact": { "type": "string", "minLength": 1 } },
        "required": ["fact"],
    });
    tool(PIN, "Keep one short fact in view, however long the task gets.", schema, |_| {
        Outcome::success(Value::Null)
    })
}

/// Gives `page` bytes at a time of what has been kept.
pub(crate) fn recall(kept: Kept, page: usize) -> Arc<dyn Tool> {
    let number = json!({ "type": "integer", "minimum": 0 });
    let schema = json!({ "type": "object", "properties": { "id": number, "offset": number }, "required": ["id"] });
    tool(RECALL, "Read more of a result that was cut or put away.", schema, move |input| {
        let [id, offset] =
            ["id", "offset"].map(|key| input[key].as_f64().unwrap_or_default() as usize);
        let Some(text) = kept.get(id) else {
            return Failure::not_found(format!("no result is kept as {id}; make its call again"))
                .into();
        };
        let start = text.floor_char_boundary(offset);
        let end = text.floor_char_boundary(start.saturating_add(page));
        Outcome::success([&text[start..end], &more(id, end, text.len())].concat().into())
    })
}

/// Says how to read on from `shown`, if anything is left.
pub(crate) fn more(id: usize, shown: usize, total: usize) -> String {
    match shown < total {
        true => format!(
            "\n[cut after {shown} of {total} bytes; `{RECALL}` with id {id} and offset {shown} gives more]"
        ),
        false => String::new(),
    }
}

/// Puts what `todo` and `pin` were given in the notes. Those are in every request after a compaction,
/// so a call that would make them too large for the `window` fails.
pub(crate) fn take_notes(
    orders: &[Order],
    outcomes: &mut [Outcome],
    conversation: &mut Conversation,
    window: u64,
) {
    for (order, outcome) in
        orders.iter().zip(outcomes).filter(|(_, outcome)| outcome.error().is_none())
    {
        let (mut todo, mut pinned) = match order.name() {
            TODO | PIN => (conversation.notes().todo.clone(), conversation.notes().pinned.clone()),
            _ => continue,
        };
        if order.name() == TODO {
            todo = serde_json::from_value(order.input["items"].clone()).unwrap_or_default();
        } else {
            let fact = order.input["fact"].as_str().unwrap_or_default().to_owned();
            pinned.extend((!pinned.contains(&fact)).then_some(fact));
        }
        let texts = todo.iter().map(|item| &item.text).chain(&pinned);
        if texts.map(|text| weight::of_text(text)).sum::<u64>() > window / 8 {
            let message =
                "your plan and pinned facts would be too long; shorten the plan, or use a file";
            *outcome = Failure::new(ErrorKind::TooLarge, message).into();
        } else {
            conversation.change_notes(|notes| (notes.todo, notes.pinned) = (todo, pinned));
        }
    }
}

/// Takes the place of a tool for a call that cannot be made, which is then reported like any other.
pub(crate) fn refusal(name: &str, failure: Failure) -> Arc<dyn Tool> {
    tool(name, "", json!({}), move |_| failure.clone().into())
}

pub(crate) fn tool(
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
