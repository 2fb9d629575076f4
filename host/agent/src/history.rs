//! A conversation, in no provider's format.
//!
//! Between compactions history only grows, and what is in it never changes. Each request is thus a prefix of the next,
//! which providers' caches and signed reasoning both depend on.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Fields that only the provider understands. They are sent back to it as they came.
pub type Opaque = Map<String, Value>;

/// One entry of a conversation.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Message {
    /// What the user said.
    User(Said),
    /// What the loop told the model. Providers send it as the user's.
    Notice(String),
    /// What the model replied.
    Assistant(Vec<Block>),
    /// A result for each call in the reply before it, in the same order.
    Results(Vec<ToolResult>),
}

/// A user's words, and any images that go with them.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[expect(missing_docs, reason = "the names say it")]
pub struct Said {
    pub text: String,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
}

impl<T: Into<String>> From<T> for Said {
    fn from(text: T) -> Self {
        Self { text: text.into(), images: Vec::new() }
    }
}

/// An image that every provider takes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image {
    /// `image/png`, `image/jpeg`, `image/gif` or `image/webp`.
    pub media_type: String,
    /// Its bytes, as they are sent.
    pub base64: String,
}

impl Image {
    /// The largest that is sent: 5 MB once encoded.
    pub const MAX_BYTES: usize = 3_750_000;

    /// It goes by the bytes, since one image under a wrong type would fail every later request.
    pub fn of(bytes: &[u8]) -> Option<Self> {
        let kind = match bytes {
            _ if bytes.len() > Self::MAX_BYTES => return None,
            [0x89, b'P', b'N', b'G', ..] => "png",
            [0xff, 0xd8, 0xff, ..] => "jpeg",
            [b'G', b'I', b'F', b'8', ..] => "gif",
            [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "webp",
            _ => return None,
        };
        Some(Self { media_type: format!("image/{kind}"), base64: BASE64_STANDARD.encode(bytes) })
    }
}

/// A part of a model's reply.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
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
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    /// Pairs the call with its result.
    pub id: String,
    /// The tool, by the name that the model was offered.
    pub name: String,
    /// The input, as JSON text.
    pub arguments: String,
    /// Whatever else the provider attached.
    #[serde(default, skip_serializing_if = "Opaque::is_empty")]
    pub opaque: Opaque,
}

/// What a model is told of a call.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ToolResult {
    /// The [`ToolCall::id`] that this answers.
    pub call: String,
    /// The outcome, in brief.
    pub text: String,
    /// Its attached images.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub images: Vec<Image>,
    /// Whether the call failed.
    pub failed: bool,
    /// The number under which the whole is kept, if `text` is only a part.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub kept: Option<usize>,
}

/// The calls in a reply.
pub(crate) fn calls_of(blocks: &[Block]) -> impl Iterator<Item = &ToolCall> {
    blocks.iter().filter_map(|block| match block {
        Block::Call(call) => Some(call),
        Block::Text(_) | Block::Opaque(_) => None,
    })
}

/// All the text in a reply.
pub(crate) fn text_of(blocks: &[Block]) -> String {
    let texts = blocks.iter().filter_map(|block| match block {
        Block::Text(text) => Some(text.as_str()),
        Block::Call(_) | Block::Opaque(_) => None,
    });
    texts.collect()
}
