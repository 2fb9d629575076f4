//! An outcome as a tool's result.
//!
//! Some clients show their model only the structured content, and others only the text. So each of
//! them holds all that the model needs: they are the same object, with the tool's result as `data`.

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ResourceContents, object};
use serde::Serialize;
use serde_json::{Value, json};
use skillcell_core::{Attachment, Content, Outcome, ToolSpec};

use super::Server;

/// How many changes, and how many tools to call next, are named.
const SHOWN: usize = 100;
/// Providers refuse a whole request that has an image of any other kind.
const IMAGES: [&str; 4] = ["image/png", "image/jpeg", "image/gif", "image/webp"];

impl Server {
    /// `spec` is that of the tool called, if one was.
    pub(super) fn reply(&self, outcome: Outcome, spec: Option<&ToolSpec>) -> CallToolResult {
        let mut reply = self.account(&outcome);
        let (is_error, schema) =
            (outcome.error().is_some(), spec.and_then(|spec| spec.output_schema.as_ref()));
        let Outcome { id, data, attachments, .. } = outcome;

        let (mut content, mut paths) = (Vec::new(), Vec::new());
        for (index, attachment) in attachments.into_iter().enumerate() {
            match attachment {
                Attachment { media_type, content: Content::Bytes(bytes) } => {
                    content.push(embed(media_type, bytes, format!("skillcell:{id}/{index}")));
                }
                in_workspace => paths.push(in_workspace),
            }
        }
        add(&mut reply, "attachments", &paths);

        if !data.is_null() {
            // The call's writes have landed, so this is no error, and the data may still be of use.
            let mismatch = schema.and_then(|schema| self.offer.checks.mismatch(schema, &data));
            let key = if mismatch.is_some() { "data_unlike_schema" } else { "data" };
            reply.extend(mismatch.map(|how| ("mismatch".into(), how.into())));
            reply.insert(key.into(), data);
        }

        // A client that prefers structured content may drop the attachments for it.
        let is_structured = schema.is_some() || content.is_empty();
        let text = serde_json::to_string(&reply).expect("a JSON value can be written");
        content.insert(0, ContentBlock::text(text));
        let mut result = CallToolResult::success(content);
        result.structured_content = is_structured.then(|| Value::Object(reply));
        result.is_error = Some(is_error);
        result
    }

    /// What a call did and lacked. It comes before the data, where a client's cut will spare it.
    fn account(&self, outcome: &Outcome) -> JsonObject {
        let Outcome { id, status, message, next, changes, effects, denied, .. } = outcome;
        let mut reply = object(json!(status));
        if !message.is_empty() {
            reply.insert("message".into(), message.as_str().into());
        }
        if !denied.is_empty() {
            add(&mut reply, "denied", denied);
            add(&mut reply, "to_grant_ask_the_user_to_run", &(self.remedies)(outcome));
        }
        if !changes.is_empty() {
            let (shown, rest) = changes.split_at(changes.len().min(SHOWN));
            reply.insert("id".into(), id.to_string().into());
            add(&mut reply, "changes", shown);
            reply.extend((!rest.is_empty()).then(|| ("more_changes".into(), rest.len().into())));
        }
        add(&mut reply, "effects", effects);
        let selection = self.offer.selection();
        let offered = next.iter().filter(|tool| selection.allows(tool)).take(SHOWN);
        let next: Vec<_> = offered.map(|tool| selection.public_name(tool)).collect();
        add(&mut reply, "next", &next);
        reply
    }
}

fn add(reply: &mut JsonObject, key: &str, items: &[impl Serialize]) {
    if !items.is_empty() {
        reply.insert(key.into(), json!(items));
    }
}

fn embed(media_type: String, bytes: Vec<u8>, uri: String) -> ContentBlock {
    if IMAGES.contains(&media_type.as_str()) {
        return ContentBlock::image(BASE64_STANDARD.encode(bytes), media_type);
    } else if media_type.starts_with("audio/") {
        return ContentBlock::audio(BASE64_STANDARD.encode(bytes), media_type);
    }
    let resource = match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => ResourceContents::text(text, uri),
        Ok(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary), uri),
        Err(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), uri),
    };
    ContentBlock::resource(resource.with_mime_type(media_type))
}
