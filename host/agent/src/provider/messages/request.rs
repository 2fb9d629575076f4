//! A request on the wire. It borrows the history, which is sent again at every step.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillcell_core::ToolSpec;

use crate::Request;
use crate::history::{Block, Image, Message, Opaque, ToolCall, ToolResult};
use crate::provider::link::Link;
use crate::provider::shape::{CachePoints, Piece, parameters, pieces};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    stream: bool,
    max_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    output_config: Option<Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    system: Vec<Marked<'a>>,
    messages: Vec<Turn<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn new(link: &'a Link, request: Request<'a>) -> Self {
        let points = CachePoints::of(link, request);
        let shown = |text, images| pieces(link, text, images).map(Part::from);
        let mut system: Vec<_> = shown(request.system, &[]).map(Marked::from).collect();
        mark(&mut system, points.is_some());

        let mut messages = Vec::<Turn<'_>>::new();
        for (index, message) in request.history.iter().enumerate() {
            let role = if matches!(message, Message::Assistant(_)) { "assistant" } else { "user" };
            // Results and whatever follows them make one turn, with the results first.
            let mut turn = messages.pop_if(|turn| turn.role == role).unwrap_or(Turn::of(role));
            match message {
                Message::User(said) => turn.add(shown(&said.text, &said.images)),
                Message::Notice(text) => turn.add(shown(text, &[])),
                Message::Assistant(blocks) => turn.add(blocks.iter().filter_map(Part::said)),
                Message::Results(all) => turn.add(all.iter().map(|one| Part::result(link, one))),
            }
            mark(&mut turn.content, points.as_ref().is_some_and(|points| points.follow(index)));
            messages.push(turn);
        }
        Self {
            model: &link.name,
            stream: true,
            max_tokens: link.profile.max_output,
            output_config: link.settings.effort.as_ref().map(|effort| json!({ "effort": effort })),
            tools: request.tools.iter().map(Tool::from).collect(),
            system,
            messages,
        }
    }
}

#[derive(Serialize)]
struct Turn<'a> {
    role: &'static str,
    content: Vec<Marked<'a>>,
}

impl<'a> Turn<'a> {
    fn of(role: &'static str) -> Self {
        Self { role, content: Vec::new() }
    }

    fn add(&mut self, parts: impl Iterator<Item = Part<'a>>) {
        self.content.extend(parts.map(Marked::from));
    }
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    part: Part<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    cache_control: Option<CacheControl>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "lowercase")]
enum CacheControl {
    Ephemeral,
}

impl<'a> From<Part<'a>> for Marked<'a> {
    fn from(part: Part<'a>) -> Self {
        Self { part, cache_control: None }
    }
}

fn mark(content: &mut [Marked<'_>], is_point: bool) {
    if is_point && let Some(last) = content.last_mut() {
        last.cache_control = Some(CacheControl::Ephemeral);
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text {
        text: &'a str,
    },
    Image {
        source: Source<'a>,
    },
    ToolUse {
        id: &'a str,
        name: &'a str,
        input: &'a RawValue,
        #[serde(flatten)]
        opaque: &'a Opaque,
    },
    ToolResult {
        tool_use_id: &'a str,
        content: Vec<Part<'a>>,
        #[serde(skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
    },
    #[serde(untagged)]
    Opaque(&'a Opaque),
}

impl<'a> Part<'a> {
    fn said(block: &'a Block) -> Option<Self> {
        match block {
            Block::Text(text) => Some(Self::Text { text }),
            Block::Call(ToolCall { id, name, arguments, opaque }) => {
                let input = serde_json::from_str(arguments).or_else(|_| serde_json::from_str("{}"));
                Some(Self::ToolUse { id, name, input: input.ok()?, opaque })
            }
            Block::Opaque(fields) => fields.contains_key("type").then_some(Self::Opaque(fields)),
        }
    }

    fn result(link: &Link, result: &'a ToolResult) -> Self {
        let content = pieces(link, &result.text, &result.images).map(Self::from).collect();
        Self::ToolResult { tool_use_id: &result.call, content, is_error: result.failed }
    }
}

impl<'a> From<Piece<'a>> for Part<'a> {
    fn from(piece: Piece<'a>) -> Self {
        match piece {
            Piece::Text(text) => Self::Text { text },
            Piece::Image(Image { media_type, base64 }) => {
                Self::Image { source: Source { media_type, data: base64 } }
            }
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "base64")]
struct Source<'a> {
    media_type: &'a str,
    data: &'a str,
}

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: Cow<'a, Value>,
}

impl<'a> From<&'a ToolSpec> for Tool<'a> {
    fn from(ToolSpec { name, description, input_schema, .. }: &'a ToolSpec) -> Self {
        Self { name, description, input_schema: parameters(input_schema) }
    }
}
