//! How a run ends: with the tool `output`, or with a model that will not call it.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use serde_json::{Deserializer, Value, json};
use skillcell_core::{Context, Failure, Outcome, Schema, SchemaError, Spent, Status, Tool};

use crate::menu::Order;
use crate::{Stop, builtin};

/// The tool that ends a run. Its data is the answer.
const OUTPUT: &str = "output";
/// At how many brackets of a text JSON is looked for. Each look may read to its end.
const LOOKS: usize = 100;

/// What counts as an answer.
#[derive(Clone)]
pub(crate) struct Answer {
    schema: Option<Arc<(Value, Schema)>>,
    pub reminders: u32,
}

impl Default for Answer {
    fn default() -> Self {
        Self { schema: None, reminders: 2 }
    }
}

impl Answer {
    pub(crate) fn set_schema(&mut self, schema: Value) -> Result<(), SchemaError> {
        let compiled = Schema::compile(&schema)?;
        self.schema = Some((schema, compiled).into());
        Ok(())
    }

    pub(crate) fn schema(&self) -> Option<&Value> {
        self.schema.as_ref().map(|schema| &schema.0)
    }

    pub(crate) fn tool(&self) -> Arc<dyn Tool> {
        let mut answer = self.schema().cloned().unwrap_or_else(|| json!({ "type": "string" }));
        nest(&mut answer);
        let schema =
            json!({ "type": "object", "properties": { "answer": answer }, "required": ["answer"] });
        let description = "Give the user your final answer. This ends the task.";
        builtin::tool(OUTPUT, description, schema, |mut input| {
            Outcome::success(input["answer"].take())
        })
    }

    /// Models often write the value as text, or leave out the `answer` around it.
    pub(crate) fn mend(&self, order: &mut Order) {
        let Some((_, schema)) = self.schema.as_deref().filter(|_| order.name() == OUTPUT) else {
            return;
        };
        let meant = match order.input.get("answer") {
            Some(answer) if schema.check(answer).is_ok() => None,
            Some(answer) => answer.as_str().and_then(|text| find_json(text, schema).ok()),
            None => schema.check(&order.input).is_ok().then(|| order.input.take()),
        };
        meant.into_iter().for_each(|answer| order.input = json!({ "answer": answer }));
    }
}

/// Makes a schema's references hold for its place as the property `answer`.
fn nest(schema: &mut Value) {
    match schema {
        Value::Array(items) => items.iter_mut().for_each(nest),
        Value::Object(fields) => {
            if let Some(Value::String(target)) = fields.get_mut("$ref")
                && (target == "#" || target.starts_with("#/"))
            {
                target.insert_str(1, "/properties/answer");
            }
            fields.retain(|key, value| !(matches!(&**key, "$schema" | "$id") && value.is_string()));
            fields.values_mut().for_each(nest);
        }
        _ => {}
    }
}

/// The last value in `text` that fits, as a model may first show a draft. Failing that, what is wrong.
pub(crate) fn find_json(text: &str, schema: &Schema) -> Result<Value, String> {
    let (mut found, mut wrong, mut rest) = (None, "it holds no JSON".to_owned(), text.trim());
    for _ in 0..LOOKS {
        let mut values = Deserializer::from_str(rest).into_iter::<Value>();
        let value = values.next().and_then(Result::ok);
        let is_whole = rest == text.trim() && values.byte_offset() == rest.len();
        let read = match value.filter(|value| is_whole || value.is_object() || value.is_array()) {
            Some(value) => {
                match schema.check(&value) {
                    Ok(()) => found = Some(value),
                    Err(failure) => wrong = failure.message,
                }
                values.byte_offset()
            }
            None => rest.ceil_char_boundary(1),
        };
        let Some(next) = rest[read..].find(['{', '[']) else { break };
        rest = &rest[read + next..];
    }
    found.ok_or(wrong)
}

/// The answer given to `output`, if there is one and all calls beside it worked. Otherwise it may
/// claim work that was not done, and it is sent back.
pub(crate) fn take(orders: &[Order], outcomes: &mut [Outcome]) -> Option<Value> {
    let any_failed = outcomes.iter().any(|outcome| outcome.error().is_some());
    for (order, outcome) in orders.iter().zip(outcomes) {
        if order.name() == OUTPUT && outcome.error().is_none() {
            if !any_failed {
                return Some(outcome.data.take());
            }
            *outcome = Failure::failed("another call failed; see to it, then answer again").into();
        }
    }
    None
}

/// The replies that called no tool.
#[derive(Default)]
pub(crate) struct Unanswered {
    /// Since the last call.
    texts: Vec<String>,
    reminded: u32,
}

impl Unanswered {
    /// The model has gone on with its work, so what it said was no answer.
    pub(crate) fn set_aside(&mut self) {
        self.texts.clear();
    }

    /// The run's outcome after such a reply, or what to tell the model.
    pub(crate) fn judge(
        &mut self,
        answer: &Answer,
        text: Option<String>,
        stop: Stop,
        cx: &Context,
    ) -> ControlFlow<Outcome, String> {
        let schema = answer.schema.as_deref().map(|(_, schema)| schema);
        let wrong = match schema.zip(text.as_deref()).map(|(schema, text)| find_json(text, schema))
        {
            Some(Ok(value)) if stop == Stop::Finished => return Break(Outcome::success(value)),
            parsed => parsed.and_then(Result::err),
        };
        let text = text.filter(|text| !self.texts.contains(text));
        self.texts.extend(text);

        let step = Spent { steps: 1, ..Spent::default() };
        let can_ask = cx.budget.as_ref().is_none_or(|budget| budget.hold(step).is_ok());
        if stop == Stop::Finished && self.reminded < answer.reminders && can_ask {
            self.reminded += 1;
            let wrong = wrong.map(|wrong| format!("That is not the answer's form: {wrong}. "));
            return Continue(format!(
                "{}If the task is done, call `{OUTPUT}` with your whole answer. If not, go on with it.",
                wrong.unwrap_or_default()
            ));
        }
        let cause = match stop {
            Stop::Finished => None,
            Stop::TokenLimit => Some("the model's token limit"),
            Stop::Filtered => Some("the provider's content filter"),
        };
        let (text, failed) =
            (self.texts.join("\n\n"), |why: String| Outcome::from(Failure::failed(why)));
        Break(match (cause, schema) {
            (None, _) if text.is_empty() => failed("the model's reply was empty".into()),
            (Some(cause), _) if text.is_empty() => failed(format!("{cause} left no answer")),
            (None, None) => Outcome::success(text.into()),
            (Some(cause), None) => {
                let message = format!("{cause} cut the answer short");
                Outcome { status: Status::Partial, message, ..Outcome::success(text.into()) }
            }
            (_, Some(_)) => {
                let why = wrong.unwrap_or_else(|| "it is cut short or missing".into());
                Outcome {
                    data: text.into(),
                    ..failed(format!("the model's answer does not fit the schema: {why}"))
                }
            }
        })
    }
}
