//! Guessing how many tokens something will take. The loop corrects the guess by what providers report.

use serde_json::Value;
use skillcell_core::ToolSpec;

use crate::history::{Block, Image, Message, Opaque};

/// Prose has about four bytes to a token, and JSON and Chinese about three.
pub(crate) const BYTES_PER_TOKEN: u64 = 3;
/// What a role and its markers take.
const PART: u64 = 8;
/// Providers scale an image down to about this.
pub(crate) const IMAGE: u64 = 1600;

pub(crate) fn of_text(text: &str) -> u64 {
    PART + text.len() as u64 / BYTES_PER_TOKEN
}

pub(crate) fn of_history(history: &[Message]) -> u64 {
    history.iter().map(of_message).sum()
}

pub(crate) fn of_message(message: &Message) -> u64 {
    let shown = |text: &str, images: &[Image]| of_text(text) + IMAGE * images.len() as u64;
    let block = |block: &Block| match block {
        Block::Text(text) => of_text(text),
        Block::Call(call) => {
            of_text(&call.name) + of_text(&call.arguments) + of_opaque(&call.opaque)
        }
        Block::Opaque(fields) => of_opaque(fields),
    };
    match message {
        Message::User(said) => shown(&said.text, &said.images),
        Message::Notice(text) => of_text(text),
        Message::Assistant(blocks) => blocks.iter().map(block).sum(),
        Message::Results(all) => all.iter().map(|result| shown(&result.text, &result.images)).sum(),
    }
}

pub(crate) fn of_tools(tools: &[ToolSpec]) -> u64 {
    let tool =
        |spec: &ToolSpec| of_text(&spec.description) + of_text(&spec.input_schema.to_string());
    tools.iter().map(tool).sum()
}

fn of_opaque(fields: &Opaque) -> u64 {
    fields.values().filter_map(Value::as_str).map(of_text).sum()
}
