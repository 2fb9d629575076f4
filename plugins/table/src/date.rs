//! Dates and times, for ordering. ISO 8601 needs no help; any other spelling needs a format.

use jiff::civil::DateTime;
use jiff::fmt::{strtime, temporal::Pieces};
use jiff::tz::Offset;

/// A moment, counted from the earliest date there is. One without an offset is taken as UTC.
pub struct Moment {
    seconds: i64,
    nanoseconds: i32,
}

impl Moment {
    /// Reads `text` by a `strftime` format if one is given and fits, or else as ISO 8601.
    pub fn parse(text: &str, format: Option<&str>) -> Option<Self> {
        let (date, time, offset) = match format.and_then(|it| strtime::parse(it, text).ok()) {
            Some(parts) => (parts.to_date().ok()?, parts.to_time().ok(), parts.offset()),
            None => {
                let parts = Pieces::parse(text).ok()?;
                (parts.date(), parts.time(), parts.to_numeric_offset())
            }
        };
        let elapsed = date.to_datetime(time.unwrap_or_default()).duration_since(DateTime::MIN);
        let seconds = elapsed.as_secs() - i64::from(offset.unwrap_or(Offset::UTC).seconds());
        Some(Self { seconds, nanoseconds: elapsed.subsec_nanos() })
    }

    /// Appends bytes that order as the moments do.
    pub fn write_key(&self, key: &mut Vec<u8>) {
        // Twenty thousand years of seconds fit in the low five bytes.
        key.extend_from_slice(&self.seconds.max(0).to_be_bytes()[3..]);
        key.extend_from_slice(&self.nanoseconds.to_be_bytes());
    }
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
