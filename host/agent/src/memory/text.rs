//! Cutting, quoting and measuring text.

use crate::reinforce::abridged;
use crate::weight::BYTES_PER_TOKEN;

const GAP: &str = " […] ";

/// All that a model might read as the end of a line.
fn is_break(c: char) -> bool {
    matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}')
}

pub(super) fn quoted(text: &str) -> String {
    let lines = text.split(is_break).filter(|line| !line.trim().is_empty());
    lines.map(|line| format!("> {line}")).collect::<Vec<_>>().join("\n")
}

pub(super) fn one_line(text: &str, bytes: usize) -> String {
    abridged(text, bytes).replace(is_break, " ")
}

/// The start and the end of `text`, in at most `bytes`.
pub(super) fn ends(text: &str, bytes: usize) -> String {
    if text.len() <= bytes {
        return text.into();
    }
    let Some(half) = bytes.checked_sub(GAP.len()).map(|both| both / 2) else {
        return String::new();
    };
    let (head, tail) = (text.floor_char_boundary(half), text.ceil_char_boundary(text.len() - half));
    [&text[..head], GAP, &text[tail..]].concat()
}

pub(super) fn bytes_of(weight: u64) -> usize {
    weight.saturating_mul(BYTES_PER_TOKEN) as usize
}

/// Takes `weight` from `room` if it fits.
pub(super) fn take(room: &mut u64, weight: u64) -> bool {
    room.checked_sub(weight).map(|left| *room = left).is_some()
}
