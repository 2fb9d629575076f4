//! Turns as plain text. Each line has one speaker, so no tool can write a line of the user's.

use std::sync::Arc;

use super::text::one_line;
use super::turn::Turn;
use crate::conversation::Kept;
use crate::history::{ToolResult, text_of};

/// With at most `bytes` of any one text. Given `kept`, results that were put away are read from it.
pub(super) fn of(turn: &Turn, bytes: usize, kept: Option<&Kept>) -> String {
    let step = match turn {
        Turn::User(_, said) => return format!("User: {}\n", one_line(&said.text, bytes)),
        Turn::Step(step) => step,
    };
    let text = Some(text_of(&step.blocks)).filter(|text| !text.is_empty());
    let text = text.map(|text| format!("Agent: {}\n", one_line(&text, bytes)));
    let calls = step.calls().map(|(call, result)| {
        let whole = kept.map_or_else(|| result.text.as_str().into(), |kept| whole(result, kept));
        let (input, whole) = (one_line(&call.arguments, bytes), one_line(&whole, bytes));
        let verb = if result.failed { "failed" } else { "gave" };
        format!("Call: {} {input} {verb}: {whole}\n", call.name)
    });
    text.into_iter().chain(calls).collect()
}

/// The text of `result` before anything was cut from it.
pub(super) fn whole(result: &ToolResult, kept: &Kept) -> Arc<str> {
    result.kept.and_then(|id| kept.get(id)).unwrap_or_else(|| result.text.as_str().into())
}

/// Packs `texts` into pages of at most `bytes`. One that is longer than a page takes several.
pub(super) fn pages(texts: impl IntoIterator<Item = String>, bytes: usize) -> Vec<String> {
    let mut pages = Vec::<String>::new();
    for text in texts {
        match pages.last_mut() {
            Some(page) if page.len() + text.len() <= bytes => *page += &text,
            _ => {
                let mut rest = text.as_str();
                while !rest.is_empty() {
                    let page;
                    (page, rest) = rest.split_at(rest.floor_char_boundary(bytes.max(4)));
                    pages.push(page.into());
                }
            }
        }
    }
    pages
}
