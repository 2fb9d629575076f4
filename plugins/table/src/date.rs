//! Dates and times, for ordering. Those that start with the year need no help; others need a format.

use chrono::format::{Parsed, StrftimeItems, parse, parse_and_remainder};
use chrono::{DateTime, NaiveTime, Utc};

/// A moment in time. One written without an offset is taken as UTC.
pub struct Moment(DateTime<Utc>);

impl Moment {
    /// Reads `text` by a `strftime` format if one is given and fits, or else as ISO 8601.
    pub fn parse(text: &str, format: Option<&str>) -> Option<Self> {
        let parts = format.and_then(|it| parse_by_format(text, it)).or_else(|| parse_iso(text))?;
        let time = match parts.hour_mod_12() {
            Some(_) => parts.to_naive_time().ok()?,
            None => NaiveTime::MIN,
        };
        let local = parts.to_naive_date().ok()?.and_time(time);
        let utc = parts.to_fixed_offset().map_or(Some(local), |it| local.checked_sub_offset(it))?;
        Some(Self(utc.and_utc()))
    }

    /// Appends bytes that order as the moments do.
    pub fn write_key(&self, key: &mut Vec<u8>) {
        // Every date there is lies within six bytes of seconds from the earliest.
        let seconds = self.0.timestamp() - DateTime::<Utc>::MIN_UTC.timestamp();
        key.extend_from_slice(&seconds.to_be_bytes()[2..]);
        key.extend_from_slice(&self.0.timestamp_subsec_nanos().to_be_bytes());
    }
}

fn parse_by_format(text: &str, format: &str) -> Option<Parsed> {
    let mut parts = Parsed::new();
    parse(&mut parts, text, StrftimeItems::new(format)).ok()?;
    Some(parts)
}

/// Reads a date, then as much of a time and an offset as there is.
fn parse_iso(text: &str) -> Option<Parsed> {
    // Without four digits of year, 01-02-03 could be any of three days.
    let date = match text.as_bytes().get(..5)? {
        [.., b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'-'] => "%Y-%m-%d",
        [.., b'0'..=b'9', b'0'..=b'9', b'0'..=b'9', b'/'] => "%Y/%m/%d",
        _ => return None,
    };
    let (mut parts, mut rest) = (Parsed::new(), text);
    let mut take = |format| {
        !rest.is_empty()
            && parse_and_remainder(&mut parts, rest, StrftimeItems::new(format))
                .map(|after| rest = after)
                .is_ok()
    };
    if take(date) && (take("T%H:%M") || take(" %H:%M")) {
        take(":%S%.f");
        take(" %#z");
    }
    rest.is_empty().then_some(parts)
}

/// Whether `text` starts like a date in any common spelling, and so must not be ordered as text.
pub fn looks_like_date(text: &str) -> bool {
    const MONTHS: [&[u8]; 12] = [
        b"jan", b"feb", b"mar", b"apr", b"may", b"jun", b"jul", b"aug", b"sep", b"oct", b"nov",
        b"dec",
    ];
    let is_month = |part: &[u8]| {
        part.get(..3).is_some_and(|start| MONTHS.iter().any(|it| it.eq_ignore_ascii_case(start)))
    };
    let is_figure = |part: &[u8]| part.iter().all(u8::is_ascii_digit);

    let text = text.as_bytes();
    // Most text can be turned away by its first bytes.
    if text.len() < 6 || !(text[0].is_ascii_digit() || is_month(text)) {
        return false;
    }
    let mut parts = text
        .split(|byte| matches!(byte, b'-' | b'/' | b'.' | b',' | b' ' | b'T'))
        .filter(|part| !part.is_empty());
    let (Some(a), Some(b), Some(c)) = (parts.next(), parts.next(), parts.next()) else {
        return false;
    };
    let is_day_or_month = |part: &[u8]| (part.len() <= 2 && is_figure(part)) || is_month(part);
    let is_year = |part: &[u8]| part.len() == 4 && is_figure(part);
    // With points, a year of two digits is more likely the end of a version number.
    let is_short_year = || c.len() == 2 && is_figure(c) && (text.contains(&b'/') || is_month(b));
    is_day_or_month(b)
        && ((is_year(a) && is_day_or_month(c))
            || (is_day_or_month(a) && (is_year(c) || is_short_year())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_iso_8601_at_any_precision() {
        let midnight = Moment::parse("2024-01-31", None).unwrap().0;
        for text in [
            "2024/1/31",
            "2024-01-31 00:00",
            "2024-01-31T00:00:00.000Z",
            "2024-01-31T05:30:00+05:30",
            "2024-01-30 19:00:00 -0500",
        ] {
            assert_eq!(Moment::parse(text, None).map(|it| it.0), Some(midnight), "{text}");
        }
    }

    #[test]
    fn does_not_guess() {
        for text in ["01-02-03", "1/2/2024", "2024-02-30", "2024-01-31 9:00 PM", "2024-01-31T25:00"]
        {
            assert!(Moment::parse(text, None).is_none(), "{text}");
        }
    }
}
