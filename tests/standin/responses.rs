//! OpenAI Responses, as for a current model that stores nothing.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::prompt::{Checked, Part, Prompt, fields, image_at, list, name, require, string};
use super::provider::{Asked, Dialect, OUTPUT_TOKENS, Sent, event};
use super::reply::{Trouble, Turn, halves};

const OPTIONAL: &str = "background context_management include instructions max_output_tokens \
    max_tool_calls metadata moderation parallel_tool_calls prompt_cache_key prompt_cache_options \
    prompt_cache_retention reasoning safety_identifier service_tier store stream stream_options \
    text tool_choice tools top_logprobs truncation user";
const MARK: &str = "prompt_cache_breakpoint";
/// In an item's id, before the id of the reasoning that it came with.
const AFTER: &str = "_after_";

pub(super) struct Responses;

impl Dialect for Responses {
    fn read(&self, _: &HeaderMap, body: &Value) -> Checked<Prompt> {
        fields(body, "model input", OPTIONAL)?;
        let is_enough = body["max_output_tokens"].as_u64().is_none_or(|most| most >= 16);
        require(is_enough, "max_output_tokens: expected a value >= 16")?;
        let is_short = body["prompt_cache_key"].as_str().is_none_or(|key| key.len() <= 64);
        require(is_short, "prompt_cache_key: string too long")?;

        let mut prompt = Prompt::default();
        for tool in list(body, "tools")? {
            fields(tool, "type name parameters strict", "description defer_loading output_schema")?;
            let is_closed = tool["parameters"]["additionalProperties"] == false;
            require(
                tool["strict"] == false || is_closed,
                "strict: additionalProperties must be false",
            )?;
            prompt.push_tool(tool, "parameters", false)?;
        }
        if let Some(instructions) = body["instructions"].as_str() {
            prompt.push(Part::System(instructions.into()), false);
        }
        let items = list(body, "input")?;
        require(!items.is_empty(), "input: expected a non-empty list")?;
        let mut reasoning = "";
        for (at, item) in items.iter().enumerate() {
            let id = item["id"].as_str().unwrap_or_default();
            let is_orphan = id.split_once(AFTER).is_some_and(|(_, own)| own != reasoning);
            require(!is_orphan, "an item was provided without its required 'reasoning' item")?;
            if item["type"] == "reasoning" {
                let is_followed = items.get(at + 1).is_some_and(|next| {
                    next["type"] == "function_call" || next["role"] == "assistant"
                });
                require(is_followed, "reasoning was provided without its required following item")?;
                reasoning = id;
            }
            read_item(item, &mut prompt)?;
        }
        Ok(prompt)
    }

    fn thought(&self, serial: usize) -> String {
        thought(&reasoning(serial))
    }

    fn write(&self, turn: &Turn, asked: &Asked<'_>) -> Sent {
        let Asked { body, usage, serial } = *asked;
        let suffix = if turn.thinks { format!("{AFTER}rs_{serial:04}") } else { String::new() };
        let mut items = Vec::from_iter(turn.thinks.then(|| reasoning(serial)));
        items.extend(turn.text.iter().map(|text| {
            json!({
                "type": "message", "id": format!("msg_{serial:04}{suffix}"), "status": "completed",
                "role": "assistant",
                "phase": if turn.calls.is_empty() { "final_answer" } else { "commentary" },
                "content": [{ "type": "output_text", "text": text, "annotations": [] }],
            })
        }));
        items.extend(turn.calls.iter().enumerate().map(|(index, call)| {
            json!({
                "type": "function_call", "id": format!("fc_{serial:04}_{index}{suffix}"),
                "status": "completed", "call_id": asked.call_id(turn, index),
                "name": call.name, "arguments": call.arguments,
            })
        }));
        let mut response = json!({
            "id": format!("resp_{serial:04}"), "object": "response", "created_at": 0,
            "model": body["model"], "status": "in_progress", "output": [], "usage": null,
            "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        });
        let mut events = vec![json!({ "type": "response.created", "response": response })];
        events.extend(items.iter().enumerate().flat_map(|(index, item)| events_of(index, item)));

        (response["status"], response["output"]) = ("completed".into(), items.into());
        response["usage"] = json!({
            "input_tokens": usage.input, "output_tokens": OUTPUT_TOKENS,
            "total_tokens": usage.input + OUTPUT_TOKENS,
            "input_tokens_details": { "cached_tokens": usage.read, "cache_write_tokens": usage.written },
            "output_tokens_details": { "reasoning_tokens": 0 },
        });
        if body["stream"] != true {
            return Sent::Json(200, response);
        }
        events.push(json!({ "type": "response.completed", "response": response }));
        events.iter_mut().enumerate().for_each(|(at, event)| event["sequence_number"] = at.into());
        Sent::Events(events.into_iter().map(event).collect())
    }

    fn refuse(&self, trouble: &Trouble) -> Sent {
        match trouble {
            // It is found only after the stream has begun.
            Trouble::Overflow { .. } => Sent::Events(self.fail(trouble)),
            _ => Sent::Json(error(trouble).0, error(trouble).1),
        }
    }

    fn fail(&self, trouble: &Trouble) -> String {
        let error = &error(trouble).1["error"];
        let error = json!({ "code": error["code"], "message": error["message"] });
        let response = json!({ "status": "failed", "error": error, "output": [], "usage": null });
        event(json!({ "type": "response.failed", "response": response }))
    }
}

/// Chat Completions has the same.
pub(super) fn error(trouble: &Trouble) -> (u16, Value) {
    const INVALID: &str = "invalid_request_error";
    let (status, kind, code, message) = match trouble {
        Trouble::Invalid(problem) => (400, INVALID, "invalid_value", problem.as_str()),
        Trouble::BadKey => (401, INVALID, "invalid_api_key", "Incorrect API key provided"),
        Trouble::RateLimit => (429, "tokens", "rate_limit_exceeded", "Rate limit reached"),
        Trouble::Overloaded => (503, "server_error", "server_error", "The server is overloaded"),
        Trouble::Overflow { .. } => {
            let message = "Your input exceeds the context window of this model";
            (400, INVALID, "context_length_exceeded", message)
        }
    };
    (status, json!({ "error": { "message": message, "type": kind, "param": null, "code": code } }))
}

fn reasoning(serial: usize) -> Value {
    let (id, sealed) = (format!("rs_{serial:04}"), format!("gAAAA{serial:04}=="));
    json!({ "type": "reasoning", "id": id, "summary": [], "encrypted_content": sealed })
}

fn thought(item: &Value) -> String {
    format!("{}{}{}", item["id"], item["summary"], item["encrypted_content"])
}

fn events_of(index: usize, item: &Value) -> Vec<Value> {
    let mut begun = item.clone();
    let (kind, text) = match item["type"].as_str() {
        Some("message") => {
            begun["content"] = json!([]);
            ("response.output_text.delta", item["content"][0]["text"].as_str())
        }
        Some("function_call") => {
            begun["arguments"] = "".into();
            ("response.function_call_arguments.delta", item["arguments"].as_str())
        }
        // Only that of the finished item can be sent back.
        _ => {
            begun["encrypted_content"] = "gAAAA".into();
            ("", None)
        }
    };
    let whole =
        |kind: &str, item: &Value| json!({ "type": kind, "output_index": index, "item": item });
    let deltas = text.into_iter().flat_map(halves).map(
        |half| json!({ "type": kind, "output_index": index, "item_id": item["id"], "delta": half }),
    );
    let events = [whole("response.output_item.added", &begun)].into_iter().chain(deltas);
    events.chain([whole("response.output_item.done", item)]).collect()
}

fn read_item(item: &Value, prompt: &mut Prompt) -> Checked {
    match item["type"].as_str().unwrap_or("message") {
        "message" => {
            fields(item, "role content", "type id status phase")?;
            let role = string(item, "role")?;
            require(
                role == "assistant" || item["phase"].is_null(),
                "phase: only for an assistant",
            )?;
            for (part, is_marked) in content(item, "content", &role)? {
                prompt.push(part, is_marked);
            }
        }
        "reasoning" => {
            fields(item, "type id summary", "content encrypted_content status")?;
            prompt.push(Part::Thought(thought(item)), false);
        }
        "function_call" => {
            fields(item, "type call_id name arguments", "id status caller namespace")?;
            let (id, name) = (string(item, "call_id")?, name(item, "name")?);
            require(id.len() <= 64, "call_id: string too long")?;
            prompt.push(Part::Call { id, name, arguments: string(item, "arguments")? }, false);
        }
        "function_call_output" => {
            fields(item, "type call_id output", "id status caller name namespace")?;
            let (mut text, mut images, mut is_marked) = (String::new(), Vec::new(), false);
            for (part, has_mark) in content(item, "output", "user")? {
                is_marked |= has_mark;
                match part {
                    Part::User(more) => text += &more,
                    Part::Image(image) => images.push(image),
                    _ => unreachable!("a user has no other parts"),
                }
            }
            prompt.push(Part::Result { id: string(item, "call_id")?, text, images }, is_marked);
        }
        kind => return Err(format!("type: invalid value '{kind}'")),
    }
    Ok(())
}

/// The parts under `key`, and whether each has a breakpoint.
fn content(item: &Value, key: &str, role: &str) -> Checked<Vec<(Part, bool)>> {
    let (said, kind): (fn(String) -> Part, _) = match role {
        "system" | "developer" => (Part::System, "input_text"),
        "user" => (Part::User, "input_text"),
        "assistant" => (Part::Assistant, "output_text"),
        _ => return Err(format!("role: invalid value '{role}'")),
    };
    if let Some(text) = item[key].as_str() {
        return Ok(vec![(said(text.into()), false)]);
    }
    let read = |block: &Value| {
        let part = if block["type"] == kind {
            fields(
                block,
                "type text",
                if role == "assistant" { "annotations logprobs" } else { MARK },
            )?;
            said(string(block, "text")?)
        } else {
            require(block["type"] == "input_image" && role == "user", "type: invalid content")?;
            fields(block, "type image_url", "detail prompt_cache_breakpoint")?;
            Part::Image(image_at(&string(block, "image_url")?)?)
        };
        let mark = &block[MARK];
        require(mark.is_null() || mark["mode"] == "explicit", "mode: expected 'explicit'")?;
        Ok((part, !mark.is_null()))
    };
    list(item, key)?.iter().map(read).collect()
}
