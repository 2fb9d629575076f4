//! Messages, one to a line. rmcp's own reader drops a request that it cannot parse, or that is too
//! long and has its `id` last, and the client then waits for ever.

use std::{io, mem};

use rmcp::ErrorData;
use rmcp::model::{
    CallToolRequest, ClientJsonRpcMessage, JsonRpcMessage, JsonRpcRequest, RequestId,
    ServerJsonRpcMessage,
};
use serde::Deserialize;
use serde_json::Value;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader};

use super::MAX_MESSAGE;

/// As much as a pipe holds.
const READ_BYTES: usize = 64 << 10;
const OUTLINE_BYTES: usize = 4 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub(super) enum Line {
    Message(ClientJsonRpcMessage),
    /// The answer to a request that could not be read.
    Refused(ServerJsonRpcMessage),
    /// Nobody waits for an answer to it.
    Noise,
}

pub(super) struct Lines<R> {
    input: BufReader<R>,
    line: Vec<u8>,
    /// What is kept of a line that has passed the limit.
    overlong: Option<Outline>,
}

impl<R: AsyncRead + Unpin> Lines<R> {
    pub(super) fn new(input: R) -> Self {
        let input = BufReader::with_capacity(READ_BYTES, input);
        Self { input, line: Vec::new(), overlong: None }
    }

    /// `None` at the end of the input. Dropping this future loses nothing.
    pub(super) async fn next(&mut self) -> io::Result<Option<Line>> {
        loop {
            let room = MAX_MESSAGE + 1 - self.line.len();
            (&mut self.input).take(room as u64).read_until(b'\n', &mut self.line).await?;
            if self.line.len() <= MAX_MESSAGE || self.line.ends_with(b"\n") {
                break;
            }
            self.overlong.get_or_insert_default().extend(&self.line);
            self.line.clear();
        }
        let line = mem::take(&mut self.line);
        Ok(match self.overlong.take() {
            Some(mut outline) => {
                outline.extend(&line);
                let why = format!("the message is over {} MiB; send less", MAX_MESSAGE >> 20);
                Some(outline.refuse(ErrorData::invalid_request(why, None)))
            }
            None if line.is_empty() => None,
            None => Some(parse(line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&line))),
        })
    }
}

fn parse(line: &[u8]) -> Line {
    let error = match message(line) {
        Ok(message) => return Line::Message(message),
        Err(error) if error.is_data() => ErrorData::invalid_request("Invalid request", None),
        // JSON's grammar allows half a surrogate pair, any number, and nesting without end.
        Err(error) => ErrorData::parse_error(format!("cannot read the message: {error}"), None),
    };
    let mut outline = Outline::default();
    outline.extend(line);
    outline.refuse(error)
}

/// rmcp copies a message several times to find its kind, which takes longer than a small call. So a
/// call is read as what it says it is, and its arguments are carried past.
fn message(line: &[u8]) -> serde_json::Result<ClientJsonRpcMessage> {
    let mut json: Value = serde_json::from_slice(line)?;
    if json["method"] != "tools/call" {
        return serde_json::from_value(json);
    }
    let arguments = json.get_mut("params").and_then(|params| params.get_mut("arguments"));
    let arguments = arguments.and_then(Value::as_object_mut).map(mem::take);
    match JsonRpcRequest::<CallToolRequest>::deserialize(&json) {
        Ok(JsonRpcRequest { id, mut request, .. }) => {
            request.params.arguments = arguments;
            Ok(JsonRpcMessage::request(request.into(), id))
        }
        Err(_) => serde_json::from_value(json),
    }
}

/// The top level of some JSON: `{"id":1,"params":{}}` for `{"id":1,"params":{"a":[2]}}`.
#[derive(Default)]
struct Outline {
    kept: Vec<u8>,
    depth: usize,
    in_text: bool,
    is_escaped: bool,
}

impl Outline {
    fn extend(&mut self, json: &[u8]) {
        for &byte in json {
            let before = self.depth;
            match byte {
                _ if self.is_escaped => self.is_escaped = false,
                b'\\' => self.is_escaped = true,
                b'"' => self.in_text = !self.in_text,
                _ if self.in_text => {}
                b'{' | b'[' => self.depth += 1,
                b'}' | b']' => self.depth = self.depth.saturating_sub(1),
                _ if byte.is_ascii_whitespace() => continue,
                _ => {}
            }
            if before.min(self.depth) <= 1 && self.kept.len() < OUTLINE_BYTES {
                self.kept.push(byte);
            }
        }
    }

    fn refuse(self, error: ErrorData) -> Line {
        let id = match serde_json::from_slice(&self.kept) {
            Ok(Value::Object(top)) if top.contains_key("method") && top.contains_key("id") => {
                RequestId::deserialize(&top["id"]).ok()
            }
            // A batch, which MCP no longer has.
            Ok(Value::Array(_)) => None,
            _ => return Line::Noise,
        };
        Line::Refused(ServerJsonRpcMessage::error(error, id))
    }
}
