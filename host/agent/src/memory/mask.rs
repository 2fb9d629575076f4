//! Masking: old results give way to the number by which `recall` brings them back.

use serde::Deserialize;

use super::draft::Draft;
use super::{compress, transcript};
use crate::Conversation;
use crate::builtin::{self, RECALL};
use crate::history::ToolResult;

/// A result of no more bytes than this is about as short as its mask.
const SHORT: usize = 100;

#[derive(Clone, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Mask {
    /// The results of so many of the latest steps stay.
    keep: usize,
    /// So do those of at most this many bytes.
    over: usize,
}

impl Default for Mask {
    fn default() -> Self {
        Self { keep: 3, over: 300 }
    }
}

impl Mask {
    pub(super) fn apply(&self, draft: &mut Draft) {
        draft.change_old_results(self.keep, |result, conversation| {
            let is_large = result.text.len() > self.over.max(SHORT) || !result.images.is_empty();
            if is_large && !compress::is_digest(result) {
                hide(result, conversation);
            }
        });
    }
}

pub(super) fn hide(result: &mut ToolResult, conversation: &mut Conversation) {
    let images = if result.images.is_empty() { "" } else { ", without its images" };
    let id = put_away(result, conversation);
    result.text = format!("[put away; `{RECALL}` with id {id} gives it{images}]");
}

/// Leaves the first `bytes` of it, and no image.
pub(super) fn cut(result: &mut ToolResult, bytes: usize, conversation: &mut Conversation) {
    if result.text.len() > bytes.max(SHORT) {
        let id = put_away(result, conversation);
        let whole = transcript::whole(result, conversation.kept());
        let shown = whole.floor_char_boundary(bytes);
        result.text = [&whole[..shown], &builtin::more(id, shown, whole.len())].concat();
    } else if !result.images.is_empty() {
        hide(result, conversation);
    }
}

/// Sees that its whole text is kept, once, and gives the number of that. Its images are dropped.
pub(super) fn put_away(result: &mut ToolResult, conversation: &mut Conversation) -> usize {
    result.images.clear();
    *result.kept.get_or_insert_with(|| conversation.keep(result.text.as_str()))
}
