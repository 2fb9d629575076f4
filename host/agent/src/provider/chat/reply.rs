//! Putting a reply together from the chunks of a stream.
//!
//! Every field is optional, since for each there is a server that omits it or sends `null`.

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use skillcell_core::Tokens;

use crate::history::{Block, Opaque, ToolCall};
use crate::provider::link::{Assemble, Progress};
use crate::{Reply, Stop};

#[derive(Deserialize)]
struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Value>,
    error: Option<IgnoredAny>,
}

impl Chunk {
    fn is_error(&self) -> bool {
        let failed = |choice: &Choice| choice.finish_reason.as_deref() == Some("error");
        self.error.is_some() || self.choices.iter().flatten().any(failed)
    }
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
}

#[derive(Default, Deserialize)]
struct Delta {
    content: Option<String>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    tool_calls: Option<Vec<CallDelta>>,
    extra_content: Option<Value>,
}

#[derive(Deserialize)]
struct CallDelta {
    index: Option<u64>,
    id: Option<String>,
    function: Option<FunctionDelta>,
    /// Named so that it is not taken for an opaque field.
    #[serde(rename = "type")]
    _type: Option<IgnoredAny>,
    #[serde(flatten)]
    opaque: Opaque,
}

#[derive(Default, Deserialize)]
struct FunctionDelta {
    name: Option<String>,
    arguments: Option<Value>,
}

/// The reply so far.
#[derive(Default)]
pub(super) struct Draft {
    text: String,
    reasoning: String,
    /// Each with the `index` that the server gave it.
    calls: Vec<(Option<u64>, ToolCall)>,
    opaque: Opaque,
    stop: Stop,
    tokens: Tokens,
}

impl Assemble for Draft {
    fn take(&mut self, data: &str) -> serde_json::Result<Progress> {
        // Nothing else marks the end: some servers give no `finish_reason`.
        if data.trim() == "[DONE]" {
            return Ok(Progress::End);
        }
        let chunk: Chunk = serde_json::from_str(data)?;
        Ok(if chunk.is_error() { Progress::Error } else { Progress::Text(self.add(chunk).into()) })
    }

    fn finish(mut self) -> Reply {
        if !self.reasoning.is_empty() {
            self.opaque.insert("reasoning_content".into(), self.reasoning.into());
        }
        let text = (!self.text.is_empty()).then_some(Block::Text(self.text));
        let opaque = (!self.opaque.is_empty()).then_some(Block::Opaque(self.opaque));
        let calls = self.calls.into_iter().map(|(_, call)| Block::Call(call));
        let blocks = text.into_iter().chain(calls).chain(opaque).collect();
        Reply { blocks, stop: self.stop, tokens: self.tokens }
    }
}

impl Draft {
    /// Takes in a chunk, and gives the text that it added.
    fn add(&mut self, chunk: Chunk) -> &str {
        let known = self.text.len();
        if let Some(usage) = chunk.usage {
            // Servers that send this more than once send running totals.
            let count = |path| usage.pointer(path).and_then(Value::as_u64).unwrap_or(0);
            let input = count("/prompt_tokens");
            self.tokens = Tokens {
                input,
                cached: count("/prompt_tokens_details/cached_tokens"),
                written: count("/prompt_tokens_details/cache_write_tokens"),
                // Gemini counts reasoning in the total alone.
                output: count("/completion_tokens")
                    .max(count("/total_tokens").saturating_sub(input)),
            };
        }
        for Choice { delta, finish_reason } in chunk.choices.into_iter().flatten() {
            let delta = delta.unwrap_or_default();
            if delta.refusal.as_ref().is_some_and(|refusal| !refusal.is_empty()) {
                self.stop = Stop::Filtered;
            }
            self.text.extend(delta.content.into_iter().chain(delta.refusal));
            self.reasoning.extend(delta.reasoning_content);
            self.opaque.extend(delta.extra_content.map(|extra| ("extra_content".into(), extra)));
            delta.tool_calls.into_iter().flatten().for_each(|call| self.add_call(call));
            match finish_reason.as_deref() {
                Some("length") => self.stop = Stop::TokenLimit,
                // The last two are from servers that gave up in mid-reply.
                Some("content_filter" | "abort" | "insufficient_system_resource") => {
                    self.stop = Stop::Filtered
                }
                _ => {}
            }
        }
        &self.text[known..]
    }

    fn add_call(&mut self, CallDelta { index, id, function, mut opaque, .. }: CallDelta) {
        let FunctionDelta { name, arguments } = function.unwrap_or_default();
        let arguments = match arguments {
            Some(Value::String(text)) => text,
            whole => whole.map(|object| object.to_string()).unwrap_or_default(),
        };
        opaque.retain(|_, value| !value.is_null());
        let (id, name) = (id.unwrap_or_default(), name.unwrap_or_default());
        let piece = ToolCall { id, name, arguments, opaque };

        let latest = self.calls.iter_mut().rfind(|(known, call)| match index {
            Some(_) => *known == index,
            None => piece.id.is_empty() || piece.id == call.id,
        });
        match latest {
            Some((_, call)) if continues(call, &piece, index.is_some()) => merge(call, piece),
            _ => self.calls.push((index, piece)),
        }
    }
}

/// Whether `piece` is more of `call`, rather than the start of another.
///
/// No one field settles it. Some servers give all calls the same index or id, or none, while others
/// repeat the id and the name with every piece.
fn continues(call: &ToolCall, piece: &ToolCall, indexed: bool) -> bool {
    if piece.name.is_empty() || call.name.is_empty() {
        return true;
    }
    let same = piece.name == call.name && (piece.id.is_empty() || piece.id == call.id);
    let whole = || serde_json::from_str::<IgnoredAny>(&call.arguments).is_ok();
    same && ((indexed && piece.arguments.is_empty()) || !(call.arguments.ends_with('}') && whole()))
}

fn merge(call: &mut ToolCall, piece: ToolCall) {
    if call.id.is_empty() {
        call.id = piece.id;
    }
    if call.name.is_empty() {
        call.name = piece.name;
    }
    call.arguments += &piece.arguments;
    call.opaque.extend(piece.opaque);
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    type Piece<'a> = (Option<u64>, &'a str, &'a str, &'a str);

    /// Pieces of index, id, name and arguments, put together as `name arguments`.
    fn calls(pieces: &[Piece<'_>]) -> Vec<String> {
        let mut draft = Draft::default();
        for (index, id, name, arguments) in pieces {
            let function = json!({ "name": name, "arguments": arguments });
            let delta = json!({ "index": index, "id": id, "function": function });
            draft.add_call(serde_json::from_value(delta).unwrap());
        }
        draft.calls.iter().map(|(_, call)| format!("{} {}", call.name, call.arguments)).collect()
    }

    #[test]
    fn calls_are_told_apart_however_a_server_marks_them() {
        let (zero, one) = (Some(0), Some(1));
        let streams: [&[Piece<'_>]; 6] = [
            &[
                (zero, "a", "f", "{"),
                (one, "b", "f", "{ "),
                (zero, "", "", "}"),
                (one, "", "", "}"),
            ],
            &[
                (None, "a", "f", "{"),
                (None, "b", "f", "{ "),
                (None, "a", "", "}"),
                (None, "", "", "}"),
            ],
            &[(None, "", "f", "{}"), (None, "", "f", ""), (None, "", "", "{ }")],
            &[(zero, "a", "f", "{}"), (zero, "b", "f", ""), (zero, "", "", "{ }")],
            &[(zero, "a", "f", "{}"), (zero, "a", "f", "{ }")],
            &[
                (zero, "a", "f", "{"),
                (zero, "a", "f", "}"),
                (zero, "a", "f", ""),
                (one, "a", "f", "{ }"),
            ],
        ];
        for stream in streams {
            assert_eq!(calls(stream), ["f {}", "f { }"], "{stream:?}");
        }
    }
}
