//! Putting a reply together from the events of a stream.
//!
//! An item is taken only once it is done: before that, its `encrypted_content` may be incomplete.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::Value;
use skillcell_core::Tokens;

use crate::history::{Block, Opaque, ToolCall};
use crate::provider::link::{Assemble, Progress, trim};
use crate::{Reply, Stop};

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Event {
    #[serde(rename = "response.output_text.delta", alias = "response.refusal.delta")]
    Text { delta: String },
    #[serde(rename = "response.output_item.done")]
    Item { output_index: Option<usize>, item: Opaque },
    #[serde(rename = "response.completed")]
    Completed { response: Summary },
    #[serde(rename = "response.incomplete")]
    Incomplete { response: Summary },
    #[serde(rename = "error", alias = "response.failed")]
    Error,
    #[serde(other)]
    Other,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Summary {
    output: Option<Vec<Opaque>>,
    usage: Value,
    incomplete_details: Value,
}

/// The reply so far.
#[derive(Default)]
pub(super) struct Draft {
    items: BTreeMap<usize, Opaque>,
    stop: Stop,
    tokens: Tokens,
}

impl Assemble for Draft {
    fn take(&mut self, data: &str) -> serde_json::Result<Progress> {
        Ok(match serde_json::from_str(data)? {
            Event::Text { delta } => Progress::Text(delta),
            Event::Item { output_index, item } => {
                self.items.insert(output_index.unwrap_or(self.items.len()), item);
                Progress::NONE
            }
            Event::Completed { response } => self.end(response, Stop::Finished),
            Event::Incomplete { response } => {
                let is_filtered = response.incomplete_details["reason"] == "content_filter";
                self.end(response, if is_filtered { Stop::Filtered } else { Stop::TokenLimit })
            }
            Event::Error => Progress::Error,
            Event::Other => Progress::NONE,
        })
    }

    fn finish(mut self) -> Reply {
        let mut blocks = Vec::new();
        for mut item in self.items.into_values() {
            item.retain(|_, value| !value.is_null());
            match item.get("type").and_then(Value::as_str) {
                Some("function_call") => blocks.push(Block::Call(call(item))),
                Some("message") => {
                    let content = item.shift_remove("content").unwrap_or_default();
                    if content
                        .as_array()
                        .into_iter()
                        .flatten()
                        .any(|part| part["type"] == "refusal")
                    {
                        self.stop = Stop::Filtered;
                    }
                    blocks.extend([Block::Opaque(item), Block::Text(text(&content))]);
                }
                _ => blocks.push(Block::Opaque(item)),
            }
        }
        trim(&mut blocks);
        Reply { blocks, stop: self.stop, tokens: self.tokens }
    }
}

impl Draft {
    fn end(&mut self, Summary { output, usage, .. }: Summary, stop: Stop) -> Progress {
        // An item that was cut short may be nowhere else.
        for (index, item) in output.into_iter().flatten().enumerate() {
            self.items.entry(index).or_insert(item);
        }
        let count = |path| usage.pointer(path).and_then(Value::as_u64).unwrap_or(0);
        self.tokens = Tokens {
            input: count("/input_tokens"),
            cached: count("/input_tokens_details/cached_tokens"),
            written: count("/input_tokens_details/cache_write_tokens"),
            output: count("/output_tokens"),
        };
        self.stop = stop;
        Progress::End
    }
}

fn call(mut opaque: Opaque) -> ToolCall {
    let [_, id, name, arguments] =
        ["type", "call_id", "name", "arguments"].map(|field| match opaque.shift_remove(field) {
            Some(Value::String(text)) => text,
            _ => String::new(),
        });
    ToolCall { id, name, arguments, opaque }
}

fn text(content: &Value) -> String {
    let parts = content.as_array().into_iter().flatten();
    parts.filter_map(|part| part["text"].as_str().or(part["refusal"].as_str())).collect()
}
