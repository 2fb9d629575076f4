//! A request on the wire. It borrows the history, which is sent again at every step.

use std::borrow::Cow;

use serde::{Serialize, Serializer};
use serde_json::{Value, json};
use skillcell_core::ToolSpec;

use crate::Request;
use crate::history::{self, Block, Image, Opaque, ToolCall, ToolResult, text_of};
use crate::provider::link::Link;
use crate::provider::shape::{DataUrl, Piece, parameters, pieces};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    stream: bool,
    stream_options: Value,
    /// Ollama ignores the newer `max_completion_tokens`.
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u64>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn new(link: &'a Link, request: Request<'a>) -> Self {
        let mut body = Self {
            model: &link.name,
            stream: true,
            stream_options: json!({ "include_usage": true }),
            // With no limit known, the server's own is better than a guess.
            max_tokens: link.settings.max_output.map(|_| link.profile.max_output),
            reasoning_effort: link.settings.effort.as_deref(),
            tools: request.tools.iter().map(Tool::from).collect(),
            messages: vec![Message::System { content: request.system }],
        };
        for message in request.history {
            match message {
                history::Message::User(said) => body.tell(link, &said.text, &said.images),
                history::Message::Notice(text) => body.tell(link, text, &[]),
                history::Message::Assistant(blocks) => body.messages.push(blocks.as_slice().into()),
                history::Message::Results(all) => {
                    body.messages.extend(all.iter().map(Message::from));
                    // A tool's message holds only text, and nothing may come between two of them.
                    for one in
                        all.iter().filter(|one| link.profile.images && !one.images.is_empty())
                    {
                        let label = format!("The images of the call {}:", one.call);
                        let images = one.images.iter().map(|image| Piece::Image(image).into());
                        body.show(
                            link,
                            [Part::Text { text: label.into() }].into_iter().chain(images),
                        );
                    }
                }
            }
        }
        body
    }

    fn tell(&mut self, link: &Link, text: &'a str, images: &'a [Image]) {
        self.show(link, pieces(link, text, images).map(Part::from));
    }

    fn show(&mut self, link: &Link, parts: impl Iterator<Item = Part<'a>>) {
        match self.messages.last_mut() {
            Some(Message::User { content }) if link.settings.alternate == Some(true) => {
                content.extend(parts);
            }
            _ => self.messages.push(Message::User { content: parts.collect() }),
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    Text { text: Cow<'a, str> },
    ImageUrl { image_url: Location<'a> },
}

#[derive(Serialize)]
struct Location<'a> {
    url: DataUrl<'a>,
}

impl<'a> From<Piece<'a>> for Part<'a> {
    fn from(piece: Piece<'a>) -> Self {
        match piece {
            Piece::Text(text) => Self::Text { text: text.into() },
            Piece::Image(image) => Self::ImageUrl { image_url: Location { url: DataUrl(image) } },
        }
    }
}

/// Text alone goes as a string, which is all that some servers take.
fn plainly<S: Serializer>(parts: &[Part<'_>], serializer: S) -> Result<S::Ok, S::Error> {
    if let [Part::Text { text }] = parts {
        return text.serialize(serializer);
    }
    let texts = parts.iter().map(|part| match part {
        Part::Text { text } => Some(&**text),
        Part::ImageUrl { .. } => None,
    });
    match texts.collect::<Option<Vec<_>>>() {
        Some(texts) => texts.join("\n\n").serialize(serializer),
        None => parts.serialize(serializer),
    }
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Message<'a> {
    System {
        content: &'a str,
    },
    User {
        #[serde(serialize_with = "plainly")]
        content: Vec<Part<'a>>,
    },
    Assistant {
        content: Option<String>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<Call<'a>>,
        #[serde(flatten)]
        opaque: Opaque,
    },
    Tool {
        tool_call_id: &'a str,
        content: &'a str,
    },
}

impl<'a> From<&'a [Block]> for Message<'a> {
    fn from(blocks: &'a [Block]) -> Self {
        let (mut tool_calls, mut opaque) = (Vec::new(), Opaque::new());
        for block in blocks {
            match block {
                Block::Text(_) => {}
                Block::Call(call) => tool_calls.push(call.into()),
                // It is a block of another API, where the model had the same name.
                Block::Opaque(fields) if fields.contains_key("type") => {}
                Block::Opaque(fields) => opaque.extend(fields.clone()),
            }
        }
        let content = Some(text_of(blocks)).filter(|text| !text.is_empty());
        Self::Assistant { content, tool_calls, opaque }
    }
}

impl<'a> From<&'a ToolResult> for Message<'a> {
    fn from(result: &'a ToolResult) -> Self {
        Self::Tool { tool_call_id: &result.call, content: &result.text }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Call<'a> {
    id: &'a str,
    function: Invocation<'a>,
    #[serde(flatten)]
    opaque: Option<&'a Opaque>,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> From<&'a ToolCall> for Call<'a> {
    fn from(ToolCall { id, name, arguments, opaque }: &'a ToolCall) -> Self {
        // With an id of its own, it is from a model of the same name on another API.
        let opaque = Some(opaque).filter(|opaque| !opaque.contains_key("id"));
        Self { id, function: Invocation { name, arguments }, opaque }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "lowercase")]
enum Tool<'a> {
    Function { name: &'a str, description: &'a str, parameters: Cow<'a, Value> },
}

impl<'a> From<&'a ToolSpec> for Tool<'a> {
    fn from(ToolSpec { name, description, input_schema, .. }: &'a ToolSpec) -> Self {
        Self::Function { name, description, parameters: parameters(input_schema) }
    }
}
