//! WIT's numbers in JSON, where a reader may hold every number in a 64-bit float.

use std::ops::RangeInclusive;

use serde_json::Value;

/// Integers beyond this are written as strings of digits. A larger number may already have been
/// rounded on its way here, so it is refused.
pub(super) const MAX_SAFE_INTEGER: i128 = (1 << 53) - 1;
/// The largest `f32`, as it is written.
pub(super) const MAX_F32: f64 = 3.4028235e38;
/// The floats that JSON has no number for, under the names that JavaScript gives them.
pub(super) const NON_FINITE: [(&str, f64); 3] =
    [("NaN", f64::NAN), ("Infinity", f64::INFINITY), ("-Infinity", f64::NEG_INFINITY)];

/// The values of an integer type.
pub(super) fn range(bytes: u32, signed: bool) -> RangeInclusive<i128> {
    let count = 1 << (8 * bytes);
    if signed { -count / 2..=count / 2 - 1 } else { 0..=count - 1 }
}

pub(super) fn read_integer(json: &Value, range: &RangeInclusive<i128>) -> Option<i128> {
    let integer = match json {
        Value::Number(number) => {
            let whole = number.as_f64().filter(|number| number.fract() == 0.0)?;
            Some(whole as i128)
                .filter(|whole| (-MAX_SAFE_INTEGER..=MAX_SAFE_INTEGER).contains(whole))
        }
        Value::String(digits) if *range.end() > MAX_SAFE_INTEGER => {
            digits.parse().ok().filter(|integer: &i128| integer.to_string() == *digits)
        }
        _ => None,
    };
    integer.filter(|integer| range.contains(integer))
}

pub(super) fn read_f64(json: &Value) -> Option<f64> {
    let named = || NON_FINITE.iter().find(|(name, _)| json == name).map(|(_, float)| *float);
    json.as_f64().or_else(named)
}

pub(super) fn read_f32(json: &Value) -> Option<f32> {
    let wide = read_f64(json).filter(|wide| !wide.is_finite() || wide.abs() <= MAX_F32)?;
    // A cast would round a second time, and so miss some floats, such as 7.038531e-26.
    format!("{wide:e}").parse().ok()
}

/// The name of a float that is not finite.
pub(super) fn name_of(float: f64) -> Option<&'static str> {
    let same = |named: f64| named == float || named.is_nan() && float.is_nan();
    NON_FINITE.iter().find(|(_, named)| same(*named)).map(|(name, _)| *name)
}

/// A regular expression for just the integers of a 64-bit `range`, each written in its one way.
pub(super) fn pattern(range: &RangeInclusive<i128>) -> String {
    let most = range.end().to_string();
    let positive =
        format!("[1-9][0-9]{{0,{}}}|{}", most.len() - 2, no_greater(most.as_bytes(), b'1'));
    match range.start() {
        0 => format!("^(0|{positive})$"),
        least => format!("^(0|-?({positive})|{least})$"),
    }
}

/// Matches as many digits as `most` has, no greater than it, of which the first is at least `least`.
fn no_greater(most: &[u8], least: u8) -> String {
    let [first, rest @ ..] = most else { unreachable!("a number has digits") };
    let [low, below, first] = [least, first - 1, *first].map(char::from);
    match rest.len() {
        0 => format!("[{low}-{first}]"),
        _ if first == low => format!("{first}{}", no_greater(rest, b'0')),
        left => format!("([{low}-{below}][0-9]{{{left}}}|{first}{})", no_greater(rest, b'0')),
    }
}

#[cfg(test)]
mod tests {
    use regex::Regex;

    use super::*;

    #[test]
    fn the_pattern_ends_exactly_where_the_range_does() {
        for range in [range(8, false), range(8, true)] {
            let pattern = Regex::new(&pattern(&range)).unwrap();
            let steps = (0..21).flat_map(|power| (-9..=9).map(move |n| n * 10_i128.pow(power)));
            for integer in steps.flat_map(|step| [step, range.start() + step, range.end() + step]) {
                assert_eq!(
                    pattern.is_match(&integer.to_string()),
                    range.contains(&integer),
                    "{integer}"
                );
            }
            for text in ["", "-", "-0", "01", "+1", "1.0", " 1"] {
                assert!(
                    !pattern.is_match(text) && read_integer(&text.into(), &range).is_none(),
                    "{text}"
                );
            }
        }
    }
}
