//! A conversation, in no provider's format.
//!
//! History only grows, and what is in it never changes. Each request is thus a prefix of the next,
//! which providers' caches and signed reasoning both depend on.

use serde_json::{Map, Value};

/// Fields that only the provider understands. They are sent back to it as they came.
pub type Opaque = Map<String, Value>;

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq)]
pub enum Message {
    /// What the user said, or a notice from the loop.
    User(String),
    /// What the model replied.
    Assistant(Vec<Block>),
    /// A result for each call in the reply before it, in the same order.
    Results(Vec<ToolResult>),
}

/// A part of a model's reply.
#[derive(Clone, Debug, PartialEq)]
pub enum Block {
    /// Text for the user.
    Text(String),
    /// A request to call a tool.
    Call(ToolCall),
    /// Something of the provider's own, such as a signature over its reasoning.
    Opaque(Opaque),
}

/// A model's request to call a tool.
///
/// In a fresh reply, any field may be nonsense. In history the id is unique, the name is one that
/// providers accept and the arguments are a JSON object.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ToolCall {
    /// Pairs the call with its result.
    pub id: String,
    /// The tool, by the name that the model was offered.
    pub name: String,
    /// The input, as JSON text.
    pub arguments: String,
    /// Whatever else the provider attached.
    pub opaque: Opaque,
}

/// What a model is told of a call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The [`ToolCall::id`] that this answers.
    pub call: String,
    /// The outcome, in brief.
    pub text: String,
}

/// All the text in a reply.
pub(crate) fn text_of(blocks: &[Block]) -> String {
    let texts = blocks.iter().filter_map(|block| match block {
        Block::Text(text) => Some(text.as_str()),
        Block::Call(_) | Block::Opaque(_) => None,
    });
    texts.collect()
}
