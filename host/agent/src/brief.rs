//! An outcome as a model sees it: only what helps it to choose its next step.

use serde::Serialize;
use serde_json::Value;
use skillcell_core::{Attachment, Change, Content, Denial, Outcome, Status};

/// Some 2,500 tokens, which leaves room for the tools and the task in a window of 8,000.
pub(crate) const LIMIT: usize = 8 << 10;
/// Half of a skill's instructions would be worse than none. They come in pages that fit this.
pub(crate) const LIMIT_OF_INSTRUCTIONS: usize = 64 << 10;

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

pub(crate) fn brief(outcome: &Outcome, limit: usize) -> String {
    let Outcome { status, message, denied, next, attachments, changes, discarded, data, .. } =
        outcome;
    let attachments = attachments.iter().map(describe).collect();
    let brief =
        Brief { status: *status, message, denied, next, attachments, changes, discarded, data };
    let text = serde_json::to_string(&brief).expect("every key is a string");
    if text.len() <= limit {
        return text;
    }
    let (shown, total) = (&text[..text.floor_char_boundary(limit)], text.len());
    format!("{shown}\n[cut after {} of {total} bytes; ask for a smaller part]", shown.len())
}

fn describe(Attachment { media_type, content }: &Attachment) -> String {
    match content {
        Content::Bytes(bytes) => format!("{media_type}, {} bytes, not shown", bytes.len()),
        Content::Path(path) => format!("{media_type} at {path}, not shown"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ids_usage_and_bytes_are_left_out() {
        let mut outcome = Outcome::success(1.into());
        let content = Content::Bytes(vec![0; 1 << 20]);
        outcome.attachments.push(Attachment { media_type: "image/png".into(), content });
        assert_eq!(
            brief(&outcome, LIMIT),
            r#"{"status":"success","attachments":["image/png, 1048576 bytes, not shown"],"data":1}"#
        );
    }

    #[test]
    fn only_a_result_over_the_limit_is_cut_and_it_says_so() {
        let of = |text: String| brief(&Outcome::success(text.into()), LIMIT);
        let room = LIMIT - of(String::new()).len();
        assert_eq!(of("x".repeat(room)).len(), LIMIT);
        assert!(of("x".repeat(room + 1)).contains("[cut after 8192 of 8193 bytes"));
        assert!(of(format!("x{}", "é".repeat(LIMIT))).contains("é\n[cut after 8191 of"));
    }
}
