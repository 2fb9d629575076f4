//! Chat Completions, with the rules of OpenAI's and Gemini's signatures on calls.

use axum::http::HeaderMap;
use serde_json::{Value, json};

use super::prompt::{Checked, Part, Prompt, fields, image_at, list, name, require, string};
use super::provider::{Asked, Dialect, OUTPUT_TOKENS, Sent};
use super::reply::{Trouble, Turn, halves};
use super::responses::error;

const OPTIONAL: &str = "frequency_penalty logit_bias logprobs max_completion_tokens max_tokens \
    metadata n parallel_tool_calls presence_penalty prompt_cache_key reasoning_effort \
    response_format seed service_tier stop store stream stream_options temperature tool_choice \
    tools top_logprobs top_p user verbosity";

pub(super) struct Chat;

impl Dialect for Chat {
    fn read(&self, _: &HeaderMap, body: &Value) -> Checked<Prompt> {
        fields(body, "model messages", OPTIONAL)?;
        require(body["stream"] == true, "stream: this stand-in only streams")?;
        let mut prompt = Prompt::default();
        for tool in filled(body, "tools")? {
            fields(tool, "type function", "")?;
            fields(&tool["function"], "name", "description parameters strict")?;
            prompt.push_tool(&tool["function"], "parameters", false)?;
        }
        for message in filled(body, "messages")? {
            prompt.parts.extend(read_message(message)?);
        }
        Ok(prompt)
    }

    fn thought(&self, serial: usize) -> String {
        extra_content(serial).to_string()
    }

    fn write(&self, turn: &Turn, asked: &Asked<'_>) -> Sent {
        let Asked { body, usage, serial } = *asked;
        let mut deltas = vec![json!({ "role": "assistant", "content": "" })];
        let texts = turn.text.iter().flat_map(|text| halves(text));
        deltas.extend(texts.map(|half| json!({ "content": half })));
        for (index, call) in turn.calls.iter().enumerate() {
            let mut start = json!({
                "index": index, "id": asked.call_id(turn, index), "type": "function",
                "function": { "name": call.name, "arguments": "" },
            });
            if turn.thinks && index == 0 {
                start["extra_content"] = extra_content(serial);
            }
            let rest = halves(&call.arguments)
                .map(|half| json!({ "index": index, "function": { "arguments": half } }));
            deltas.extend(
                [start].into_iter().chain(rest).map(|call| json!({ "tool_calls": [call] })),
            );
        }
        let chunk = |delta: Value, reason: Option<&str>| json!({ "choices": [{ "index": 0, "delta": delta, "finish_reason": reason }] });
        let mut chunks: Vec<_> = deltas.into_iter().map(|delta| chunk(delta, None)).collect();
        chunks.push(chunk(
            json!({}),
            Some(if turn.calls.is_empty() { "stop" } else { "tool_calls" }),
        ));
        if body["stream_options"]["include_usage"] == true {
            let usage = json!({
                "prompt_tokens": usage.input, "completion_tokens": OUTPUT_TOKENS,
                "prompt_tokens_details": { "cached_tokens": usage.read },
            });
            chunks.push(json!({ "choices": [], "usage": usage }));
        }
        Sent::Events(chunks.iter().map(data).chain([data("[DONE]")]).collect())
    }

    fn refuse(&self, trouble: &Trouble) -> Sent {
        let (status, body) = error(trouble);
        Sent::Json(status, body)
    }

    fn fail(&self, trouble: &Trouble) -> String {
        data(error(trouble).1)
    }
}

fn data(data: impl std::fmt::Display) -> String {
    format!("data: {data}\n\n")
}

fn extra_content(serial: usize) -> Value {
    json!({ "google": { "thought_signature": format!("Cq{serial:04}==") } })
}

/// A list that may be absent, but not empty.
fn filled<'a>(value: &'a Value, key: &str) -> Checked<&'a [Value]> {
    require(value[key] != json!([]), &format!("{key}: empty array"))?;
    list(value, key)
}

fn read_message(message: &Value) -> Checked<Vec<Part>> {
    let (said, required, optional): (fn(String) -> Part, _, _) = match &*string(message, "role")? {
        "system" | "developer" => (Part::System, "role content", "name"),
        "user" => (Part::User, "role content", "name"),
        "assistant" => (Part::Assistant, "role", "content name refusal tool_calls"),
        "tool" => {
            fields(message, "role content tool_call_id", "")?;
            let (id, text) = (string(message, "tool_call_id")?, string(message, "content")?);
            return Ok(vec![Part::Result { id, text, images: Vec::new() }]);
        }
        role => return Err(format!("role: invalid value '{role}'")),
    };
    fields(message, required, optional)?;
    let read = |block: &Value| match block["type"].as_str() {
        Some("text") => fields(block, "type text", "").and(string(block, "text")).map(said),
        Some("image_url") if message["role"] == "user" => {
            fields(&block["image_url"], "url", "detail")?;
            image_at(&string(&block["image_url"], "url")?).map(Part::Image)
        }
        _ => Err("type: invalid content".into()),
    };
    let mut parts = match &message["content"] {
        Value::Null => Vec::new(),
        Value::String(text) => Vec::from_iter((!text.is_empty()).then(|| said(text.clone()))),
        _ => filled(message, "content")?.iter().map(read).collect::<Checked<_>>()?,
    };
    for call in filled(message, "tool_calls")? {
        fields(call, "id type function", "extra_content")?;
        let (id, function) = (string(call, "id")?, &call["function"]);
        require(id.len() <= 40, "id: string too long")?;
        fields(function, "name arguments", "")?;
        let arguments = string(function, "arguments")?;
        let is_object =
            serde_json::from_str(&arguments).is_ok_and(|input: Value| input.is_object());
        require(is_object, "arguments: expected a JSON object")?;
        parts.extend(call.get("extra_content").map(|extra| Part::Thought(extra.to_string())));
        parts.push(Part::Call { id, name: name(function, "name")?, arguments });
    }
    require(!parts.is_empty(), "content: must be non-empty").map(|()| parts)
}
