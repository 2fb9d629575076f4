//! An outcome as a model sees it: only what helps it to choose its next step.

use serde::Serialize;
use serde_json::Value;
use skillcell_core::{Attachment, Change, Content, Denial, Outcome, Status};

use crate::history::{Image, ToolResult};
use crate::menu::Order;
use crate::weight::BYTES_PER_TOKEN;
use crate::{Conversation, builtin};

/// Of any one result, however large the window.
const MOST_BYTES: usize = 32 << 10;
/// Half of a skill's instructions would be worse than none. They come in pages that fit this.
const MOST_OF_INSTRUCTIONS: usize = 64 << 10;
/// Of one step's results. Each takes as much room as a page of text.
const MOST_IMAGES: usize = 4;

/// The fields that may be long come last, where a cut falls.
#[derive(Serialize)]
struct Brief<'a> {
    #[serde(flatten)]
    status: Status,
    #[serde(skip_serializing_if = "str::is_empty")]
    message: &'a str,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    denied: &'a [Denial],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    next: &'a [String],
    #[serde(skip_serializing_if = "Vec::is_empty")]
    attachments: Vec<String>,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    changes: &'a [Change],
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    discarded: &'a [Change],
    #[serde(skip_serializing_if = "Value::is_null")]
    data: &'a Value,
}

/// How much of one result a model with this window is shown.
pub(crate) fn page_bytes(window: u64) -> usize {
    ((window.saturating_mul(BYTES_PER_TOKEN) / 8) as usize).min(MOST_BYTES)
}

/// The results of one step, which together take at most a quarter of the `window`. One that is cut
/// is kept whole in the conversation.
pub(crate) fn results(
    orders: &[Order],
    outcomes: &[Outcome],
    conversation: &mut Conversation,
    window: u64,
    sees: bool,
) -> Vec<ToolResult> {
    let mut images_left = if sees { MOST_IMAGES } else { 0 };
    let whole = |(order, outcome): (&Order, &Outcome)| {
        let (text, images) = match outcome.data.as_str() {
            // It is JSON already, which would be escaped a second time.
            Some(page) if order.name() == builtin::RECALL => (page.into(), Vec::new()),
            _ => brief(outcome, &mut images_left),
        };
        ToolResult {
            call: order.id.clone(),
            text,
            images,
            failed: outcome.error().is_some(),
            kept: None,
        }
    };
    let mut results: Vec<_> = orders.iter().zip(outcomes).map(whole).collect();

    // The shortest come first, and leave the others what they do not need.
    let mut shortest_first: Vec<_> = orders.iter().zip(&mut results).collect();
    shortest_first.sort_by_key(|(_, result)| result.text.len());
    let mut room = (window.saturating_mul(BYTES_PER_TOKEN) / 4) as usize;
    for ((order, result), sharing) in shortest_first.into_iter().zip((1..=orders.len()).rev()) {
        let guide = order.guide().filter(|_| !result.failed);
        let most = match guide {
            Some(_) => MOST_OF_INSTRUCTIONS,
            None if order.name() == builtin::RECALL => usize::MAX,
            None => page_bytes(window),
        };
        let (shown, total) =
            (result.text.floor_char_boundary(most.min(room / sharing)), result.text.len());
        room -= shown;
        if shown < total || guide.is_some() {
            let id = conversation.keep(result.text.as_str());
            result.text = [&result.text[..shown], &builtin::more(id, shown, total)].concat();
            result.kept = Some(id);
            if let Some(skill) = guide {
                conversation
                    .change_notes(|notes| notes.guides.entry(skill.into()).or_default().push(id));
            }
        }
    }
    results
}

fn brief(outcome: &Outcome, images_left: &mut usize) -> (String, Vec<Image>) {
    let Outcome { status, message, denied, next, attachments, changes, discarded, data, .. } =
        outcome;
    let mut images = Vec::new();
    let describe = |Attachment { media_type, content }: &Attachment| match content {
        Content::Bytes(bytes) => match (*images_left > 0).then(|| Image::of(bytes)).flatten() {
            Some(image) => {
                *images_left -= 1;
                images.push(image);
                format!("{media_type}, shown")
            }
            None => format!("{media_type}, {} bytes, not shown", bytes.len()),
        },
        Content::Path(path) => format!("{media_type} at {path}, not shown"),
    };
    let attachments = attachments.iter().map(describe).collect();
    let brief =
        Brief { status: *status, message, denied, next, attachments, changes, discarded, data };
    (serde_json::to_string(&brief).expect("every key is a string"), images)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_usage_and_bytes_are_left_out_and_only_a_real_image_is_shown() {
        let mut outcome = Outcome::success(1.into());
        for bytes in [vec![0; 1 << 20], b"\x89PNG".into(), b"\x89PNG".into()] {
            outcome.attachments.push(Attachment {
                media_type: "image/png".into(),
                content: Content::Bytes(bytes),
            });
        }
        let (text, images) = brief(&outcome, &mut 1);
        let attachments = r#"["image/png, 1048576 bytes, not shown","image/png, shown","image/png, 4 bytes, not shown"]"#;
        assert_eq!(text, format!(r#"{{"status":"success","attachments":{attachments},"data":1}}"#));
        assert_eq!(images.len(), 1);
    }
}
