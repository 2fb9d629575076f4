//! A request on the wire. It borrows the history, which is sent again at every step.

use std::borrow::Cow;

use serde::Serialize;
use serde_json::{Value, json};
use skillcell_core::ToolSpec;

use crate::Request;
use crate::history::{Block, Image, Message, Opaque, ToolCall};
use crate::provider::link::Link;
use crate::provider::shape::{CachePoints, DataUrl, Piece, parameters, pieces};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    stream: bool,
    store: bool,
    max_output_tokens: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning: Option<Value>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_options: Option<Mode>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    input: Vec<Item<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn new(link: &'a Link, request: Request<'a>) -> Self {
        let points = CachePoints::of(link, request);
        // Not as `instructions`, which can carry no cache point.
        let system = content(link, request.system, &[], points.is_some());
        let mut input = vec![Item::Message { role: "developer", content: system }];
        for (index, message) in request.history.iter().enumerate() {
            let is_point = points.as_ref().is_some_and(|points| points.follow(index));
            let user = |text, images| Item::Message {
                role: "user",
                content: content(link, text, images, is_point),
            };
            match message {
                Message::User(said) => input.push(user(&said.text, &said.images)),
                Message::Notice(text) => input.push(user(text, &[])),
                Message::Assistant(blocks) => input.extend(said(blocks)),
                Message::Results(all) => input.extend(all.iter().zip(1..).map(|(one, nth)| {
                    let output =
                        content(link, &one.text, &one.images, is_point && nth == all.len());
                    Item::FunctionCallOutput { call_id: &one.call, output }
                })),
            }
        }
        Self {
            model: &link.name,
            stream: true,
            store: false,
            max_output_tokens: link.profile.max_output,
            reasoning: link.settings.effort.as_ref().map(|effort| json!({ "effort": effort })),
            prompt_cache_options: (link.settings.cache_points == Some(true))
                .then_some(Mode::Explicit),
            tools: request.tools.iter().map(Tool::from).collect(),
            input,
        }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Item<'a> {
    Message {
        role: &'static str,
        content: Vec<Marked<'a>>,
    },
    /// A text of the model's whose id is not known.
    #[serde(rename = "message")]
    Text {
        role: &'static str,
        content: &'a str,
    },
    FunctionCall {
        call_id: &'a str,
        name: &'a str,
        arguments: &'a str,
        #[serde(flatten)]
        opaque: Option<&'a Opaque>,
    },
    FunctionCallOutput {
        call_id: &'a str,
        output: Vec<Marked<'a>>,
    },
    #[serde(untagged)]
    Output {
        #[serde(flatten)]
        header: &'a Opaque,
        content: [OutputText<'a>; 1],
    },
    #[serde(untagged)]
    Opaque(&'a Opaque),
}

/// The items of a reply. A message is kept as its header, with its id and `phase`, and then its text.
fn said(blocks: &[Block]) -> impl Iterator<Item = Item<'_>> {
    // A call's own id ties it to its reasoning, and is refused once a compaction has dropped that.
    let is_whole = blocks.iter().any(|block| matches!(block, Block::Opaque(_)));
    let mut header = None;
    blocks.iter().filter_map(move |block| match (block, header.take()) {
        (Block::Opaque(fields), _) if fields.get("type")? == "message" => {
            header = Some(fields);
            None
        }
        (Block::Opaque(fields), _) => Some(Item::Opaque(fields)),
        (Block::Text(text), Some(header)) => {
            Some(Item::Output { header, content: [OutputText { text, annotations: [] }] })
        }
        (Block::Text(content), None) => Some(Item::Text { role: "assistant", content }),
        (Block::Call(ToolCall { id, name, arguments, opaque }), _) => Some(Item::FunctionCall {
            call_id: id,
            name,
            arguments,
            opaque: is_whole.then_some(opaque),
        }),
    })
}

fn content<'a>(link: &Link, text: &'a str, images: &'a [Image], is_point: bool) -> Vec<Marked<'a>> {
    let part = |piece| match piece {
        Piece::Text(text) => Part::InputText { text },
        Piece::Image(image) => Part::InputImage { image_url: DataUrl(image), detail: "auto" },
    };
    let unmarked = |part| Marked { part, prompt_cache_breakpoint: None };
    let mut content: Vec<_> = pieces(link, text, images).map(part).map(unmarked).collect();
    if is_point && let Some(last) = content.last_mut() {
        last.prompt_cache_breakpoint = Some(Mode::Explicit);
    }
    content
}

#[derive(Serialize)]
struct Marked<'a> {
    #[serde(flatten)]
    part: Part<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    prompt_cache_breakpoint: Option<Mode>,
}

#[derive(Serialize)]
#[serde(tag = "mode", rename_all = "lowercase")]
enum Mode {
    Explicit,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Part<'a> {
    InputText { text: &'a str },
    InputImage { image_url: DataUrl<'a>, detail: &'static str },
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "output_text")]
struct OutputText<'a> {
    text: &'a str,
    annotations: [(); 0],
}

#[derive(Serialize)]
#[serde(tag = "type", rename = "function")]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    parameters: Cow<'a, Value>,
    /// Strict mode would make every optional parameter required.
    strict: bool,
}

impl<'a> From<&'a ToolSpec> for Tool<'a> {
    fn from(ToolSpec { name, description, input_schema, .. }: &'a ToolSpec) -> Self {
        Self { name, description, parameters: parameters(input_schema), strict: false }
    }
}
