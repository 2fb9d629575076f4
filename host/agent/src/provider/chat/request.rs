//! A request on the wire. It borrows the history, which is sent again at every step.

use serde::Serialize;
use serde_json::{Value, json};
use skillcell_core::ToolSpec;

use crate::Request;
use crate::history::{self, Block, Opaque, ToolCall, ToolResult, text_of};

#[derive(Serialize)]
pub(super) struct Body<'a> {
    model: &'a str,
    stream: bool,
    stream_options: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<Tool<'a>>,
    messages: Vec<Message<'a>>,
}

impl<'a> Body<'a> {
    pub(super) fn new(model: &'a str, request: Request<'a>) -> Self {
        let mut messages = vec![Message::System { content: request.system }];
        for message in request.history {
            match message {
                history::Message::User(history::Said { text: content, .. })
                | history::Message::Notice(content) => messages.push(Message::User { content }),
                history::Message::Assistant(blocks) => messages.push(blocks.as_slice().into()),
                history::Message::Results(all) => messages.extend(all.iter().map(Message::from)),
            }
        }
        let tools = request.tools.iter().map(Tool::from).collect();
        let stream_options = json!({ "include_usage": true });
        Self { model, stream: true, stream_options, tools, messages }
    }
}

#[derive(Serialize)]
#[serde(tag = "role", rename_all = "lowercase")]
enum Message<'a> {
    System {
        content: &'a str,
    },
    User {
        content: &'a str,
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
    opaque: &'a Opaque,
}

#[derive(Serialize)]
struct Invocation<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> From<&'a ToolCall> for Call<'a> {
    fn from(ToolCall { id, name, arguments, opaque }: &'a ToolCall) -> Self {
        Self { id, function: Invocation { name, arguments }, opaque }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", content = "function", rename_all = "lowercase")]
enum Tool<'a> {
    Function { name: &'a str, description: &'a str, parameters: &'a Value },
}

impl<'a> From<&'a ToolSpec> for Tool<'a> {
    fn from(ToolSpec { name, description, input_schema, .. }: &'a ToolSpec) -> Self {
        Self::Function { name, description, parameters: input_schema }
    }
}
