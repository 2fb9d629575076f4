//! Sums and means that are exact wherever 28 digits can hold them.

use rust_decimal::Decimal;

use crate::number::Number;

/// The digits of a mean, as many as a float or a spreadsheet can carry unchanged.
const MEAN_DIGITS: u32 = 15;

#[derive(Default)]
pub struct Sum {
    exact: Decimal,
    /// The values too large or too small for `exact`.
    inexact: f64,
    count: u32,
}

impl Sum {
    pub fn add(&mut self, number: Number) {
        self.count += 1;
        match number.to_decimal().and_then(|value| self.exact.checked_add(value)) {
            Some(exact) => self.exact = exact,
            None => self.inexact += number.to_f64(&mut String::new()),
        }
    }

    /// The sum as a JSON number, or `None` if there was nothing to add.
    pub fn total(&self) -> Option<String> {
        match self.count {
            0 => None,
            _ if self.inexact == 0.0 => Some(self.exact.to_string()),
            _ => Some(float(self.to_f64())),
        }
    }

    pub fn mean(&self) -> Option<String> {
        if self.inexact != 0.0 {
            return Some(float(self.to_f64() / f64::from(self.count)));
        }
        let mean = self.exact.checked_div(self.count.into())?;
        Some(mean.round_sf(MEAN_DIGITS).unwrap_or(mean).normalize().to_string())
    }

    fn to_f64(&self) -> f64 {
        self.exact.as_f64() + self.inexact
    }
}

/// Spells a float as a JSON number, rounded so that the noise of binary arithmetic does not show.
/// JSON has no infinity, so a result beyond the range of floats is the string `"inf"`.
pub fn float(value: f64) -> String {
    let rounded = format!("{value:.*e}", MEAN_DIGITS as usize - 1).parse().unwrap_or(value);
    match serde_json::Number::from_f64(rounded) {
        Some(number) => number.to_string().trim_end_matches(".0").to_owned(),
        None => format!("\"{value}\""),
    }
}
