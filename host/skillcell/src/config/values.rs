//! Amounts as people write them, in a file and on the command line alike.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use bytesize::ByteSize;
use serde::{Deserialize, Deserializer, de::Error};

/// A time with its unit, such as `2s`, `500ms` or `1m 30s`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Timeout(pub Duration);

/// A number of bytes with its unit, such as `64MiB` or `1GB`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size(pub u64);

/// An amount of US dollars above 0, such as `0.50` or `$2`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Dollars(pub f64);

impl FromStr for Dollars {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let amount = text.strip_prefix('$').unwrap_or(text).parse::<f64>().ok();
        amount
            .filter(|amount| amount.is_finite() && *amount > 0.0)
            .map(Self)
            .ok_or_else(|| format!("`{text}` is not an amount of dollars above 0, such as 0.50"))
    }
}

impl FromStr for Timeout {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let time = humantime::parse_duration(text).ok().filter(|time| !time.is_zero());
        time.map(Self).ok_or_else(|| format!("`{text}` is not a time such as \"2s\" or \"500ms\""))
    }
}

impl FromStr for Size {
    type Err = String;

    /// A bare number is refused: whoever writes `memory = 64` does not mean bytes.
    fn from_str(text: &str) -> Result<Self, String> {
        let size = text.parse::<ByteSize>().ok().filter(|_| text.ends_with(char::is_alphabetic));
        size.map(|size| Self(size.0))
            .ok_or_else(|| format!("`{text}` is not a size such as \"64MiB\""))
    }
}

impl fmt::Display for Timeout {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        humantime::format_duration(self.0).fmt(f)
    }
}

impl fmt::Display for Size {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&ByteSize(self.0).to_string().replace(".0 ", " "))
    }
}

impl<'de> Deserialize<'de> for Timeout {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        parse(from)
    }
}

impl<'de> Deserialize<'de> for Size {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        parse(from)
    }
}

impl<'de> Deserialize<'de> for Dollars {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        parse(from)
    }
}

/// A value of any type gets the message that shows how to write it.
fn parse<'de, T: FromStr<Err = String>, D: Deserializer<'de>>(from: D) -> Result<T, D::Error> {
    let value = toml::Value::deserialize(from)?;
    value.as_str().map_or_else(|| value.to_string().parse(), str::parse).map_err(D::Error::custom)
}
