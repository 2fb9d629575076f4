//! Two values as a diff that fits on a screen, however large they are.

use std::borrow::Cow;
use std::time::Duration;

use serde_json::Value;
use similar::TextDiff;

const MAX_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 240;
/// After this long, the diff is no longer the shortest.
const PATIENCE: Duration = Duration::from_secs(1);

pub(super) fn between(expected: &Value, actual: &Value) -> String {
    let [expected, actual] = match (expected, actual) {
        (Value::String(expected), Value::String(actual))
            if [expected, actual].iter().any(|text| text.trim_end().contains('\n')) =>
        {
            [expected, actual].map(|text| Cow::from(text.as_str()))
        }
        _ => [expected, actual].map(|value| format!("{value:#}\n").into()),
    };
    let alike =
        expected.bytes().zip(actual.bytes()).take_while(|(one, other)| one == other).count();
    let column =
        expected.as_bytes()[..alike].iter().rev().take_while(|&&byte| byte != b'\n').count();

    let diff = TextDiff::configure().timeout(PATIENCE).diff_lines(&*expected, &*actual);
    let diff = diff.unified_diff().to_string();
    // A first header says nothing, and a later one marks a gap.
    let mut lines = diff.split_terminator('\n').skip(1);
    let mut shown: Vec<_> = lines.by_ref().take(MAX_LINES).map(|line| clip(line, column)).collect();
    shown.extend(
        Some(lines.count()).filter(|&more| more > 0).map(|more| format!("and {more} more lines")),
    );
    shown.join("\n")
}

/// The mark of a long line, and the part of it around `column`.
fn clip(line: &str, column: usize) -> String {
    if line.len() <= MAX_LINE_BYTES {
        return line.into();
    }
    let (mark, text) = line.split_at(1);
    let start = text.floor_char_boundary(column.min(text.len()).saturating_sub(MAX_LINE_BYTES / 2));
    let end = text.floor_char_boundary(start + MAX_LINE_BYTES);
    let [before, after] = [start > 0, end < text.len()].map(|is_cut| if is_cut { "…" } else { "" });
    format!("{mark}{before}{}{after} ({} bytes)", &text[start..end], text.len())
}
