//! Anthropic Messages, as for a current model.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::prompt::{Checked, Part, Prompt, fields, image, list, name, require, string};
use super::provider::{Asked, Dialect, OUTPUT_TOKENS, Sent, event, header};
use super::reply::{Trouble, Turn, halves};

const OPTIONAL: &str = "cache_control container diagnostics inference_geo metadata output_config \
    service_tier speed stop_sequences stream system thinking tool_choice tools";
const OPTIONAL_OF_TOOL: &str = "allowed_callers cache_control defer_loading description \
    eager_input_streaming input_examples strict type";
const THINKING: &str = "Let me think.";

pub(super) struct Messages;

impl Dialect for Messages {
    fn key<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        header(headers, "x-api-key")
    }

    fn read(&self, headers: &HeaderMap, body: &Value) -> Checked<Prompt> {
        let version = header(headers, "anthropic-version");
        require(version == Some("2023-06-01"), "anthropic-version: header is required")?;
        fields(body, "model max_tokens messages", OPTIONAL)?;
        require(body["stream"] == true, "stream: this stand-in only streams")?;
        require(body["max_tokens"].as_u64() > Some(0), "max_tokens: expected a positive integer")?;
        let is_forced = matches!(body["tool_choice"]["type"].as_str(), Some("any" | "tool"));
        require(!is_forced, "tool_choice: this model does not support forced tool use")?;

        let mut prompt = Prompt::default();
        for tool in list(body, "tools")? {
            fields(tool, "name input_schema", OPTIONAL_OF_TOOL)?;
            let is_plain = ["oneOf", "allOf", "anyOf"].map(|key| tool["input_schema"].get(key));
            require(is_plain == [None; 3], "input_schema: no oneOf, allOf or anyOf at the top")?;
            prompt.push_tool(tool, "input_schema", is_marked(tool)?)?;
        }
        for block in blocks(body, "system")? {
            prompt.push(Part::System(text(&block)?), is_marked(&block)?);
        }
        let messages = list(body, "messages")?;
        let ends = [messages.first(), messages.last()];
        let is_users = ends.iter().all(|end| end.is_some_and(|end| end["role"] != "assistant"));
        require(is_users, "messages: the first and the last must be the user's")?;
        for message in messages {
            fields(message, "role content", "")?;
            let (role, blocks) = (string(message, "role")?, blocks(message, "content")?);
            require(!blocks.is_empty(), "messages: all messages must have non-empty content")?;
            for block in blocks {
                prompt.push(part(&role, &block)?, is_marked(&block)?);
            }
        }
        prompt.marks.extend(is_marked(body)?.then_some(prompt.parts.len() - 1));
        require(
            prompt.marks.len() <= 4,
            "A maximum of 4 blocks with cache_control may be provided",
        )?;
        Ok(prompt)
    }

    fn thought(&self, serial: usize) -> String {
        [THINKING, &signature(serial)].join("\0")
    }

    fn write(&self, turn: &Turn, asked: &Asked<'_>) -> Sent {
        let deltas = |kind: &str, key: &str, text: &str| {
            halves(text).map(|half| json!({ "type": kind, key: half })).to_vec()
        };
        let mut blocks = Vec::new();
        if turn.thinks {
            let mut deltas = deltas("thinking_delta", "thinking", THINKING);
            deltas.push(json!({ "type": "signature_delta", "signature": signature(asked.serial) }));
            blocks.push((json!({ "type": "thinking", "thinking": "", "signature": "" }), deltas));
        }
        if let Some(text) = &turn.text {
            blocks
                .push((json!({ "type": "text", "text": "" }), deltas("text_delta", "text", text)));
        }
        for (index, call) in turn.calls.iter().enumerate() {
            let id = asked.call_id(turn, index);
            let start = json!({ "type": "tool_use", "id": id, "name": call.name, "input": {} });
            blocks.push((start, deltas("input_json_delta", "partial_json", &call.arguments)));
        }

        let usage = json!({
            "input_tokens": asked.usage.input - asked.usage.read - asked.usage.written,
            "cache_read_input_tokens": asked.usage.read,
            "cache_creation_input_tokens": asked.usage.written,
            "output_tokens": 1,
        });
        let message = json!({
            "id": format!("msg_{:04}", asked.serial), "type": "message", "role": "assistant",
            "model": asked.body["model"], "content": [], "stop_reason": null, "usage": usage,
        });
        let mut events =
            vec![json!({ "type": "message_start", "message": message }), json!({ "type": "ping" })];
        for (index, (start, deltas)) in blocks.into_iter().enumerate() {
            let of_block =
                |kind: &str, key: &str, value| json!({ "type": kind, "index": index, key: value });
            events.push(of_block("content_block_start", "content_block", start));
            events.extend(
                deltas.into_iter().map(|delta| of_block("content_block_delta", "delta", delta)),
            );
            events.push(json!({ "type": "content_block_stop", "index": index }));
        }
        events.push(json!({
            "type": "message_delta",
            "delta": { "stop_reason": if turn.calls.is_empty() { "end_turn" } else { "tool_use" } },
            "usage": { "input_tokens": null, "output_tokens": OUTPUT_TOKENS },
        }));
        events.push(json!({ "type": "message_stop" }));
        Sent::Events(events.into_iter().map(event).collect())
    }

    fn refuse(&self, trouble: &Trouble) -> Sent {
        let (status, body) = error(trouble);
        Sent::Json(status, body)
    }

    fn fail(&self, trouble: &Trouble) -> String {
        event(error(trouble).1)
    }
}

fn signature(serial: usize) -> String {
    format!("Eq{serial:04}+/==")
}

fn error(trouble: &Trouble) -> (u16, Value) {
    let (status, kind, message) = match trouble {
        Trouble::Invalid(problem) => (400, "invalid_request_error", problem.clone()),
        Trouble::BadKey => (401, "authentication_error", "invalid x-api-key".into()),
        Trouble::RateLimit => (429, "rate_limit_error", "Rate limit exceeded".into()),
        Trouble::Overloaded => (529, "overloaded_error", "Overloaded".into()),
        Trouble::Overflow { tokens, window } => {
            let message = format!("prompt is too long: {tokens} tokens > {window} maximum");
            (400, "invalid_request_error", message)
        }
    };
    (status, json!({ "type": "error", "error": { "type": kind, "message": message } }))
}

/// A string is short for one text block.
fn blocks(value: &Value, key: &str) -> Checked<Vec<Value>> {
    match value[key].as_str() {
        Some(text) => Ok(vec![json!({ "type": "text", "text": text })]),
        None => list(value, key).map(Vec::from),
    }
}

fn part(role: &str, block: &Value) -> Checked<Part> {
    Ok(match (role, &*string(block, "type")?) {
        ("system", "text") => Part::System(text(block)?),
        ("user", "text") => Part::User(text(block)?),
        ("user", "image") => Part::Image(picture(block)?),
        ("user", "tool_result") => {
            fields(
                block,
                "type tool_use_id",
                "cache_control content is_error status toolset_name",
            )?;
            let content = blocks(block, "content")?;
            let (images, texts): (Vec<_>, Vec<_>) =
                content.iter().partition(|block| block["type"] == "image");
            Part::Result {
                id: string(block, "tool_use_id")?,
                text: texts.into_iter().map(text).collect::<Checked<_>>()?,
                images: images.into_iter().map(picture).collect::<Checked<_>>()?,
            }
        }
        ("assistant", "text") => Part::Assistant(text(block)?),
        ("assistant", "thinking") => {
            fields(block, "type thinking signature", "")?;
            Part::Thought([string(block, "thinking")?, string(block, "signature")?].join("\0"))
        }
        ("assistant", "tool_use") => {
            fields(block, "type id name input", "cache_control caller toolset_name")?;
            require(block["input"].is_object(), "input: Input should be a valid dictionary")?;
            let arguments = block["input"].to_string();
            Part::Call { id: name(block, "id")?, name: name(block, "name")?, arguments }
        }
        (role, kind) => return Err(format!("a `{kind}` block cannot be in a `{role}` message")),
    })
}

fn text(block: &Value) -> Checked<String> {
    fields(block, "type text", "cache_control citations")?;
    let text = string(block, "text")?;
    require(!text.trim().is_empty(), "text content blocks must be non-empty").map(|()| text)
}

fn picture(block: &Value) -> Checked<String> {
    fields(block, "type source", "cache_control transformations")?;
    let source = &block["source"];
    fields(source, "type media_type data", "")?;
    image(&string(source, "media_type")?, &string(source, "data")?)
}

fn is_marked(block: &Value) -> Checked<bool> {
    let mark = &block["cache_control"];
    if !mark.is_null() {
        fields(mark, "type", "ttl")?;
        require(mark["type"] == "ephemeral", "cache_control.type: Input should be 'ephemeral'")?;
    }
    Ok(!mark.is_null())
}
