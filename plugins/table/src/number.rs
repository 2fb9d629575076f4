//! Numbers as people write them, held as views of their text so that no digit is ever lost.

use std::fmt::Write;

use rust_decimal::Decimal;
use serde::Deserialize;

/// The character between a number's whole part and its fraction.
#[derive(Clone, Copy, Deserialize, PartialEq)]
pub enum Mark {
    #[serde(rename = ".")]
    Point,
    #[serde(rename = ",")]
    Comma,
}

const UNITS: [char; 6] = ['$', '€', '£', '¥', '₹', '%'];

/// Spreadsheets and JavaScript round whole numbers that are longer than this.
const SAFE_DIGITS: usize = 15;

#[derive(Clone, Copy)]
pub struct Number<'a> {
    negative: bool,
    /// Digits, with any thousands separators still among them.
    whole: &'a str,
    fraction: &'a str,
    exponent: i16,
    /// A currency or percent sign beside the digits.
    pub unit: Option<char>,
    /// Written with `+` or in brackets.
    decorated: bool,
}

/// Whether `text` is a number with either decimal mark.
pub fn is_number(text: &str) -> bool {
    Number::parse(text, Mark::Point).or_else(|| Number::parse(text, Mark::Comma)).is_some()
}

impl<'a> Number<'a> {
    pub fn parse(text: &'a str, mark: Mark) -> Option<Self> {
        let first = *text.as_bytes().first()?;
        if first.is_ascii_alphabetic() {
            return None;
        }
        let (text, sign, unit) = strip_sign_and_unit(text);
        let (whole, rest) = split_whole(text, mark)?;
        let (fraction, rest) = match (mark, rest.as_bytes().first()) {
            (Mark::Point, Some(b'.')) | (Mark::Comma, Some(b',')) => {
                Some(split_digits(&rest[1..])).filter(|(digits, _)| !digits.is_empty())?
            }
            _ => ("", rest),
        };
        let exponent = match rest {
            "" => 0,
            _ => {
                rest.strip_prefix(['e', 'E'])?.parse().ok().filter(|e| (-999..=999).contains(e))?
            }
        };
        let (negative, decorated) =
            (matches!(sign, Some('-' | '(')), matches!(sign, Some('+' | '(')));
        let number = Self { negative, whole, fraction, exponent, unit, decorated };
        (!whole.is_empty() || !fraction.is_empty()).then_some(number)
    }

    /// Whether the spelling says more than the value, as in `007`, `+4930123`, `555 123 456`, `$5`
    /// or a long id, so that rewriting it as a plain number would lose something.
    pub fn needs_its_spelling(&self) -> bool {
        let is_whole = self.fraction.is_empty() && self.exponent == 0;
        self.decorated
            || self.unit.is_some()
            || (self.whole.len() > 1 && self.whole.starts_with('0'))
            || (is_whole && self.whole.len() > SAFE_DIGITS)
            || (is_whole && self.whole.as_bytes().contains(&b' '))
    }

    /// Appends the number as JSON spells it.
    pub fn write_plain(&self, plain: &mut String) {
        if self.negative {
            plain.push('-');
        }
        match self.whole {
            "" => plain.push('0'),
            whole => plain.extend(whole.bytes().filter(u8::is_ascii_digit).map(char::from)),
        }
        if !self.fraction.is_empty() {
            plain.push('.');
            plain.push_str(self.fraction);
        }
        if self.exponent != 0 {
            write!(plain, "e{}", self.exponent).expect("a string takes any text");
        }
    }

    /// Appends bytes that order as the numbers do, exactly and at any length.
    pub fn write_key(&self, key: &mut Vec<u8>) {
        const NEGATIVE: u8 = 1;
        const ZERO: u8 = 2;
        const POSITIVE: u8 = 3;

        let start = key.len();
        key.extend([if self.negative { NEGATIVE } else { POSITIVE }, 0, 0]);
        key.extend(self.digits().skip_while(|&digit| digit == b'0'));
        let significant = key.len() - start - 3;
        if significant == 0 {
            key.truncate(start);
            return key.push(ZERO);
        }
        let magnitude = significant as i64 - self.scale();
        let biased = (magnitude + 0x8000).clamp(0, 0xFFFF) as u16;
        key[start + 1..start + 3].copy_from_slice(&biased.to_be_bytes());
        while key.pop_if(|digit| *digit == b'0').is_some() {}
        key.push(0);
        if self.negative {
            reverse_order(&mut key[start + 1..]);
        }
    }

    /// The exact value, if it fits in 28 digits.
    pub fn to_decimal(self) -> Option<Decimal> {
        let padding = usize::try_from(-self.scale()).unwrap_or(0);
        let mut digits = self.digits().chain(std::iter::repeat_n(b'0', padding));
        // WebAssembly multiplies 128 bits in software, and most numbers end within 64.
        let head = digits.by_ref().take(18).fold(0, |n, digit| n * 10 + u64::from(digit - b'0'));
        let units = digits.try_fold(i128::from(head), |n, digit| {
            n.checked_mul(10)?.checked_add(i128::from(digit - b'0'))
        })?;
        let scale = u32::try_from(self.scale()).unwrap_or(0);
        Decimal::try_from_i128_with_scale(if self.negative { -units } else { units }, scale).ok()
    }

    /// The nearest float.
    pub fn to_f64(self, scratch: &mut String) -> f64 {
        scratch.clear();
        self.write_plain(scratch);
        scratch.parse().expect("a plain number is a valid float")
    }

    fn digits(&self) -> impl Iterator<Item = u8> {
        self.whole.bytes().filter(u8::is_ascii_digit).chain(self.fraction.bytes())
    }

    /// How many of the digits lie right of the true decimal point.
    fn scale(&self) -> i64 {
        self.fraction.len() as i64 - i64::from(self.exponent)
    }
}

/// Makes a key order backwards. It works because no key is the beginning of another.
pub fn reverse_order(key: &mut [u8]) {
    key.iter_mut().for_each(|byte| *byte = !*byte);
}

/// Returns the bare figure, its sign (`(` for an accountant's brackets) and its unit.
fn strip_sign_and_unit(text: &str) -> (&str, Option<char>, Option<char>) {
    if let [b'0'..=b'9', .., b'0'..=b'9'] | [b'0'..=b'9'] = text.as_bytes() {
        return (text, None, None);
    }
    let (text, sign) = strip_sign(text);
    let unit =
        text.chars().next().into_iter().chain(text.chars().next_back()).find(|c| UNITS.contains(c));
    let Some(unit) = unit else { return (text, sign, None) };
    let text = text.strip_prefix(unit).or(text.strip_suffix(unit)).unwrap_or(text).trim();
    let (text, sign) = if sign.is_none() { strip_sign(text) } else { (text, sign) };
    (text, sign, Some(unit))
}

fn strip_sign(text: &str) -> (&str, Option<char>) {
    if let Some(rest) = text.strip_prefix(['-', '−']).or_else(|| text.strip_suffix('-')) {
        (rest, Some('-'))
    } else if let Some(rest) = text.strip_prefix('+') {
        (rest, Some('+'))
    } else if let Some(rest) = text.strip_prefix('(').and_then(|rest| rest.strip_suffix(')')) {
        (rest, Some('('))
    } else {
        (text, None)
    }
}

/// Splits off the whole part. Thousands must be grouped properly, so that `1,5` is never 15.
fn split_whole(text: &str, mark: Mark) -> Option<(&str, &str)> {
    let (first, mut rest) = split_digits(text);
    let separator = match (rest.chars().next(), mark) {
        (Some(c @ ','), Mark::Point)
        | (Some(c @ '.'), Mark::Comma)
        | (Some(c @ (' ' | '\u{A0}' | '\u{202F}' | '\'' | '’')), _) => c,
        _ => return Some((first, rest)),
    };
    if !(1..=3).contains(&first.len()) || first.starts_with('0') {
        return None;
    }
    while let Some(after) = rest.strip_prefix(separator) {
        let group;
        (group, rest) = split_digits(after);
        // India writes 12,34,567.
        let is_lakh = group.len() == 2 && separator == ',' && rest.starts_with(',');
        if group.len() != 3 && !is_lakh {
            return None;
        }
    }
    Some(text.split_at(text.len() - rest.len()))
}

fn split_digits(text: &str) -> (&str, &str) {
    text.split_at(text.bytes().take_while(u8::is_ascii_digit).count())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn plain(text: &str, mark: Mark) -> Option<String> {
        let mut plain = String::new();
        Number::parse(text, mark)?.write_plain(&mut plain);
        Some(plain)
    }

    fn key(text: &str) -> Vec<u8> {
        let mut key = Vec::new();
        Number::parse(text, Mark::Point).unwrap().write_key(&mut key);
        key
    }

    #[test]
    fn reads_the_usual_spellings() {
        for text in ["-1,234.50", "−1 234.50", "-1'234.50", "(1234.50)", "1234.50-", "$-1,234.50"]
        {
            assert_eq!(plain(text, Mark::Point).as_deref(), Some("-1234.50"), "{text}");
        }
        assert_eq!(plain("1.234,5 €", Mark::Comma).as_deref(), Some("1234.5"));
        assert_eq!(plain("12,34,567", Mark::Point).as_deref(), Some("1234567"));
        assert_eq!(plain(".5E+3", Mark::Point).as_deref(), Some("0.5e3"));
    }

    #[test]
    fn refuses_what_only_resembles_a_number() {
        for text in
            ["-", "$", "1,5", "0,123", "1.2.3", "1.", "1e", "--1", "2024-01-31", "5 kg", "NaN"]
        {
            assert_eq!(plain(text, Mark::Point), None, "{text}");
        }
    }

    #[test]
    fn keys_order_as_numbers_do() {
        let rising = [
            "-1e300",
            "-10",
            "-9.5",
            "-9",
            "-0.01",
            "0",
            "1e-300",
            "0.1",
            "0.11",
            "9",
            "10",
            "123456789012345678901234567890",
            "123456789012345678901234567891",
        ];
        assert!(rising.map(key).is_sorted_by(|a, b| a < b));
        assert_eq!(key("1,500.00"), key("1.5e3"));
        assert_eq!(key("-0.0"), key("0"));
    }
}
