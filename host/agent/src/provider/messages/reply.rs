//! Putting a reply together from the events of a stream.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::Error;
use serde_json::Value;
use skillcell_core::Tokens;

use crate::history::{Block, Opaque, ToolCall};
use crate::provider::link::{Assemble, Progress, trim};
use crate::{Reply, Stop};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Event {
    MessageStart {
        message: Start,
    },
    ContentBlockStart {
        index: u64,
        content_block: Opening,
    },
    ContentBlockDelta {
        index: u64,
        delta: Delta,
    },
    MessageDelta {
        delta: Ending,
        usage: Option<Usage>,
    },
    MessageStop,
    Error,
    #[serde(other)]
    Other,
}

#[derive(Deserialize)]
struct Start {
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Ending {
    stop_reason: Option<String>,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Opening {
    Text {
        #[serde(default)]
        text: String,
    },
    ToolUse {
        #[serde(default)]
        id: String,
        #[serde(default)]
        name: String,
        #[serde(default)]
        input: Opaque,
        #[serde(flatten)]
        opaque: Opaque,
    },
    #[serde(untagged)]
    Opaque(Opaque),
}

#[derive(Deserialize)]
#[serde(tag = "type")]
enum Delta {
    #[serde(rename = "text_delta")]
    Text { text: String },
    #[serde(rename = "input_json_delta")]
    Input { partial_json: String },
    #[serde(rename = "thinking_delta")]
    Thinking { thinking: String },
    #[serde(rename = "signature_delta")]
    Signature { signature: String },
    #[serde(other)]
    Other,
}

/// Running totals, of which an event may give only some.
#[derive(Clone, Copy, Default, Deserialize)]
struct Usage {
    input_tokens: Option<u64>,
    cache_read_input_tokens: Option<u64>,
    cache_creation_input_tokens: Option<u64>,
    output_tokens: Option<u64>,
}

/// The reply so far.
#[derive(Default)]
pub(super) struct Draft {
    blocks: BTreeMap<u64, Block>,
    stop: Stop,
    /// Its `input` is without what was read or written, as the provider counts it.
    tokens: Tokens,
}

impl Assemble for Draft {
    fn take(&mut self, data: &str) -> serde_json::Result<Progress> {
        match serde_json::from_str(data)? {
            Event::MessageStart { message } => self.count(message.usage.unwrap_or_default()),
            Event::ContentBlockStart { index, content_block } => {
                return Ok(self.open(index, content_block));
            }
            Event::ContentBlockDelta { index, delta } => {
                let block = self.blocks.get_mut(&index).ok_or_else(|| Error::custom("no block"))?;
                return Ok(extend(block, delta));
            }
            Event::MessageDelta { delta, usage } => {
                self.count(usage.unwrap_or_default());
                self.stop = delta.stop_reason.as_deref().map_or(self.stop, stop);
            }
            Event::MessageStop => return Ok(Progress::End),
            Event::Error => return Ok(Progress::Error),
            Event::Other => {}
        }
        Ok(Progress::NONE)
    }

    fn finish(self) -> Reply {
        let Self { blocks, stop, mut tokens } = self;
        tokens.input = tokens.input.saturating_add(tokens.cached).saturating_add(tokens.written);
        let mut blocks = blocks.into_values().collect();
        trim(&mut blocks);
        Reply { blocks, stop, tokens }
    }
}

impl Draft {
    fn open(&mut self, index: u64, opening: Opening) -> Progress {
        let (block, progress) = match opening {
            Opening::Text { text } => (Block::Text(text.clone()), Progress::Text(text)),
            Opening::ToolUse { id, name, input, mut opaque } => {
                // Anthropic sends the input in deltas, and some gateways whole.
                let whole = (!input.is_empty()).then(|| Value::Object(input).to_string());
                opaque.retain(|_, value| !value.is_null());
                let call = ToolCall { id, name, arguments: whole.unwrap_or_default(), opaque };
                (Block::Call(call), Progress::NONE)
            }
            Opening::Opaque(fields) => (Block::Opaque(fields), Progress::NONE),
        };
        self.blocks.insert(index, block);
        progress
    }

    fn count(&mut self, usage: Usage) {
        let Tokens { input, cached, written, output } = self.tokens;
        self.tokens = Tokens {
            input: usage.input_tokens.unwrap_or(input),
            cached: usage.cache_read_input_tokens.unwrap_or(cached),
            written: usage.cache_creation_input_tokens.unwrap_or(written),
            output: usage.output_tokens.unwrap_or(output),
        };
    }
}

fn extend(block: &mut Block, delta: Delta) -> Progress {
    match (block, delta) {
        (Block::Text(whole), Delta::Text { text }) => {
            *whole += &text;
            return Progress::Text(text);
        }
        (Block::Call(call), Delta::Input { partial_json }) => call.arguments += &partial_json,
        (Block::Opaque(fields), Delta::Thinking { thinking }) => {
            if let Value::String(whole) = fields.entry("thinking").or_insert("".into()) {
                *whole += &thinking;
            }
        }
        (Block::Opaque(fields), Delta::Signature { signature }) => {
            fields.insert("signature".into(), signature.into());
        }
        _ => {}
    }
    Progress::NONE
}

fn stop(reason: &str) -> Stop {
    match reason {
        // A paused turn is whole as far as it goes, and the loop asks for the rest.
        "end_turn" | "tool_use" | "stop_sequence" | "pause_turn" => Stop::Finished,
        "max_tokens" | "model_context_window_exceeded" => Stop::TokenLimit,
        // `refusal`, `schema_enforcement_failed` and any that is new: its calls must not run.
        _ => Stop::Filtered,
    }
}
