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
/// How many attachments are sent. An empty one costs a skill nothing.
const ATTACHMENTS: usize = 1000;

impl Server {
    /// `spec` is that of the tool called, if one was.
    pub(super) fn reply(&self, outcome: Outcome, spec: Option<&ToolSpec>) -> CallToolResult {
        let mut reply = self.account(&outcome);
        let (is_error, schema) =
            (outcome.error().is_some(), spec.and_then(|spec| spec.output_schema.as_ref()));
        let Outcome { id, data, attachments, .. } = outcome;

        if attachments.len() > ATTACHMENTS {
            reply.insert("more_attachments".into(), (attachments.len() - ATTACHMENTS).into());
        }
        let (mut content, mut paths) = (Vec::new(), Vec::new());
        for (index, attachment) in attachments.into_iter().take(ATTACHMENTS).enumerate() {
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
        let Outcome { id, status, message, next, changes, discarded, effects, denied, .. } =
            outcome;
        let mut reply = object(json!(status));
        if !message.is_empty() {
            reply.insert("message".into(), message.as_str().into());
        }
        if !denied.is_empty() {
            add(&mut reply, "denied", denied);
            add(&mut reply, "to_grant_ask_the_user_to_run", &(self.remedies)(outcome));
        }
        for (key, changes) in [("changes", changes), ("discarded", discarded)] {
            if !changes.is_empty() {
                let (shown, rest) = changes.split_at(changes.len().min(SHOWN));
                reply.insert("id".into(), id.to_string().into());
                add(&mut reply, key, shown);
                reply
                    .extend((!rest.is_empty()).then(|| (format!("more_{key}"), rest.len().into())));
            }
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

fn embed(mut media_type: String, bytes: Vec<u8>, uri: String) -> ContentBlock {
    media_type.make_ascii_lowercase();
    match (media_type.split_once('/'), image_type(&bytes)) {
        (Some(("image", _)), Some(real)) => {
            return ContentBlock::image(BASE64_STANDARD.encode(bytes), real);
        }
        // Clients take a resource of such a type for an image too.
        (Some(("image", "png" | "jpeg" | "gif" | "webp")), None) => {
            media_type = "application/octet-stream".into();
        }
        (Some(("audio", _)), _) => {
            return ContentBlock::audio(BASE64_STANDARD.encode(bytes), media_type);
        }
        _ => {}
    }
    let resource = match String::from_utf8(bytes) {
        Ok(text) if !text.contains('\0') => ResourceContents::text(text, uri),
        Ok(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary), uri),
        Err(binary) => ResourceContents::blob(BASE64_STANDARD.encode(binary.as_bytes()), uri),
    };
    ContentBlock::resource(resource.with_mime_type(media_type))
}

/// Providers refuse a whole conversation that has an image of any other kind, or a mislabelled one.
fn image_type(bytes: &[u8]) -> Option<&'static str> {
    match bytes {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use skillcell_core::Tool;

    use super::*;
    use crate::mcp::server::Selection;

    #[test]
    fn an_image_goes_by_its_bytes_and_not_its_label() {
        let sent =
            |label: &str, bytes: &[u8]| json!(embed(label.into(), bytes.into(), "a:b".into()));
        assert_eq!(sent("Image/PNG", b"\xff\xd8\xff\xe0")["mimeType"], "image/jpeg");
        assert_eq!(
            sent("image/png", b"<html>")["resource"]["mimeType"],
            "application/octet-stream"
        );
        assert_eq!(sent("image/svg+xml", b"<svg/>")["resource"]["mimeType"], "image/svg+xml");
    }

    #[tokio::test]
    async fn attachments_past_the_limit_are_counted() {
        let server = Server::new(Arc::new(Vec::<Arc<dyn Tool>>::new()), Selection::default());
        let empty = Attachment { media_type: String::new(), content: Content::Bytes(Vec::new()) };
        let attachments = vec![empty; ATTACHMENTS + 2];
        let result = server.reply(Outcome { attachments, ..Outcome::success(json!(1)) }, None);
        assert_eq!(result.content.len(), 1 + ATTACHMENTS);
        assert!(result.content[0].as_text().unwrap().text.contains(r#""more_attachments":2"#));
    }
}
