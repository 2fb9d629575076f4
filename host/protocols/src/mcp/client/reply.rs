//! A server's answer as an outcome.

use std::collections::HashSet;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, STANDARD_NO_PAD};
use rmcp::model::{CallToolResult, ContentBlock, ResourceContents, ServerResult};
use serde::de::IgnoredAny;
use serde_json::Value;
use skillcell_core::{Attachment, Content, ErrorKind, Failure, Outcome, Status};

use super::fault::Fault;
use super::secrets::Secrets;

pub(super) fn outcome(result: ServerResult, secrets: &Secrets) -> Result<Outcome, Fault> {
    let what = match result {
        ServerResult::CallToolResult(result) => return Ok(convert(result, secrets)),
        // This is how rmcp reads a result with no content.
        ServerResult::EmptyResult(_) | ServerResult::TaskAckResult(_) => {
            return Ok(Outcome::success(Value::Null));
        }
        ServerResult::InputRequiredResult(_) => {
            "has a question for the user or a model, which skillcell cannot pass on"
        }
        _ => "answered with something that is not a tool's result",
    };
    Err(Fault::new(ErrorKind::Failed, what))
}

fn convert(result: CallToolResult, secrets: &Secrets) -> Outcome {
    let mut parts = Parts::default();
    result.content.into_iter().for_each(|block| parts.add(block));
    let Parts { mut texts, attachments, unread } = parts;

    let mut outcome = match result.structured_content {
        data if result.is_error == Some(true) => {
            let text = (!texts.is_empty()).then(|| texts.join("\n"));
            let text = text.or(data.map(|data| data.to_string()));
            Failure::failed(text.unwrap_or("the tool failed, and did not say why".into())).into()
        }
        Some(data) => {
            // Servers repeat the data as text, for older clients.
            let mut strings = HashSet::new();
            gather(&data, &mut strings);
            texts.retain(|text| {
                !strings.contains(text.as_str())
                    && serde_json::from_str::<IgnoredAny>(text).is_err()
            });
            Outcome { message: texts.join("\n"), ..Outcome::success(data) }
        }
        None if texts.is_empty() => Outcome::success(Value::Null),
        None => Outcome::success(texts.join("\n").into()),
    };
    if unread > 0 && outcome.error().is_none() {
        let note = format!("{unread} of the answer's parts could not be decoded\n");
        outcome.status = Status::Partial;
        outcome.message.insert_str(0, &note);
    }
    Outcome { message: secrets.scrub(outcome.message.trim_end()), attachments, ..outcome }
}

fn gather<'a>(value: &'a Value, strings: &mut HashSet<&'a str>) {
    match value {
        Value::String(text) => drop(strings.insert(text)),
        Value::Array(items) => items.iter().for_each(|item| gather(item, strings)),
        Value::Object(fields) => fields.values().for_each(|field| gather(field, strings)),
        _ => {}
    }
}

#[derive(Default)]
struct Parts {
    texts: Vec<String>,
    attachments: Vec<Attachment>,
    unread: usize,
}

impl Parts {
    fn add(&mut self, block: ContentBlock) {
        match block {
            ContentBlock::Text(text) => self.texts.push(text.text),
            ContentBlock::Image(image) => self.attach(image.mime_type, &image.data),
            ContentBlock::Audio(audio) => self.attach(audio.mime_type, &audio.data),
            ContentBlock::ResourceLink(link) => {
                self.texts.push(format!("{}: {}", link.name, link.uri))
            }
            ContentBlock::Resource(embedded) => match embedded.resource {
                ResourceContents::TextResourceContents { text, .. } => self.texts.push(text),
                ResourceContents::BlobResourceContents { mime_type, blob, .. } => {
                    self.attach(mime_type.unwrap_or("application/octet-stream".into()), &blob);
                }
                _ => self.unread += 1,
            },
            _ => self.unread += 1,
        }
    }

    fn attach(&mut self, media_type: String, base64: &str) {
        match STANDARD.decode(base64).or_else(|_| STANDARD_NO_PAD.decode(base64)) {
            Ok(bytes) => {
                self.attachments.push(Attachment { media_type, content: Content::Bytes(bytes) });
            }
            Err(_) => self.unread += 1,
        }
    }
}
