//! How a run ends: with the tool `output`, or with a model that will not call it.

use std::ops::ControlFlow::{self, Break, Continue};
use std::sync::Arc;

use serde_json::{Value, json};
use skillcell_core::{Failure, Outcome, Schema, SchemaError, Status, Tool};

use crate::menu::Order;
use crate::{Stop, builtin};

/// The tool that ends a run. Its data is the answer.
pub(crate) const OUTPUT: &str = "output";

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

/// The value in `text` that fits: all of it, its last fenced block, or else the last in its prose, as a
/// model may first show a draft. Failing that, what is wrong.
pub(crate) fn find_json(text: &str, schema: &Schema) -> Result<Value, String> {
    let fenced =
        text.rsplit("```").nth(1).map(|block| block.trim_start_matches(char::is_alphabetic));
    let whole = [text].into_iter().chain(fenced).flat_map(serde_json::from_str::<Value>);
    let mut wrong = "it holds no JSON".to_owned();
    for value in whole {
        match schema.check(&value) {
            Ok(()) => return Ok(value),
            Err(failure) => wrong = failure.message,
        }
    }
    let (mut found, mut rest) = (None, text);
    while let Some(start) = rest.find(['{', '[']) {
        let (bracketed, after) = rest[start..].split_at(extent(&rest[start..]));
        rest = after;
        match serde_json::from_str::<Value>(bracketed) {
            // Such as the box of a list of tasks.
            Ok(value) if value == json!([]) || value == json!({}) => {}
            Ok(value) => match schema.check(&value) {
                Ok(()) => found = Some(value),
                Err(failure) => wrong = failure.message,
            },
            Err(error) if bracketed.contains('"') => wrong = format!("it is not JSON: {error}"),
            Err(_) => {}
        }
    }
    found.ok_or(wrong)
}

/// How far it is to the end of the bracket that starts `text`. What is within a broken value is
/// never taken for the answer.
fn extent(text: &str) -> usize {
    let (mut depth, mut is_quoted, mut bytes) = (0, false, text.bytes().enumerate());
    while let Some((at, byte)) = bytes.next() {
        match (byte, is_quoted) {
            (b'"', _) => is_quoted = !is_quoted,
            (b'\\', true) => drop(bytes.next()),
            (b'{' | b'[', false) => depth += 1,
            (b'}' | b']', false) if depth == 1 => return at + 1,
            (b'}' | b']', false) => depth -= 1,
            _ => {}
        }
    }
    text.len()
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

    /// Their text as the answer, if that can be one.
    pub(crate) fn settle(&self, answer: &Answer) -> Option<Outcome> {
        let is_answer = answer.schema.is_none() && !self.texts.is_empty();
        is_answer.then(|| Outcome::success(self.texts.join("\n\n").into()))
    }

    /// The run's outcome after such a reply, or what to tell the model.
    pub(crate) fn judge(
        &mut self,
        answer: &Answer,
        text: Option<String>,
        stop: Stop,
    ) -> ControlFlow<Outcome, String> {
        let schema = answer.schema.as_deref().map(|(_, schema)| schema);
        let wrong = match schema.zip(text.as_deref()).map(|(schema, text)| find_json(text, schema))
        {
            Some(Ok(value)) if stop == Stop::Finished => return Break(Outcome::success(value)),
            parsed => parsed.and_then(Result::err),
        };
        let text = text.filter(|text| !self.texts.contains(text));
        self.texts.extend(text);

        if stop == Stop::Finished && self.reminded < answer.reminders {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_value_is_taken_from_prose() {
        let find = |schema: Value, text| find_json(text, &Schema::compile(&schema).unwrap());
        let broken = r#"Here: {"name": "a", "kids": [{"name": "b"}],}"#;
        assert!(find(json!({ "required": ["name"] }), broken).unwrap_err().contains("not JSON"));
        assert_eq!(find(json!({ "type": "array" }), r#"["a]"] and - [ ] more"#), Ok(json!(["a]"])));
        assert_eq!(find(json!({ "type": "integer" }), "It is:\n```json\n7\n```"), Ok(json!(7)));
    }
}
