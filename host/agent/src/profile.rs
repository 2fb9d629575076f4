//! What differs between models, as data.

use serde::{Deserialize, Serialize};
use skillcell_core::{Spent, Tokens};

/// What the loop needs to know of a model.
#[derive(Clone, Debug, PartialEq)]
pub struct Profile {
    /// The most tokens in a request and its reply together.
    pub window: u64,
    /// The most tokens that are asked for in one reply.
    pub max_output: u64,
    /// `None` if it is not known, which is not the same as free.
    pub price: Option<Price>,
    /// What replaces `price` for a long request.
    pub long_price: Option<LongPrice>,
    /// Whether it takes images.
    pub images: bool,
}

impl Default for Profile {
    fn default() -> Self {
        Self { window: 32_768, max_output: 4096, price: None, long_price: None, images: false }
    }
}

/// US dollars for a million tokens.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Price {
    /// Sent, and neither read from the cache nor written to it.
    pub input: f64,
    /// Received.
    pub output: f64,
    /// Read from the cache. The default is `input`.
    pub cached: Option<f64>,
    /// Written to the cache. The default is `input`.
    pub written: Option<f64>,
}

impl Price {
    pub(crate) fn is_valid(self) -> bool {
        let parts = [Some(self.input), Some(self.output), self.cached, self.written];
        parts.into_iter().flatten().all(|part| part.is_finite() && part >= 0.0)
    }
}

/// The price of all of a request that is long, and of its reply.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct LongPrice {
    /// It holds when more tokens than this are sent.
    pub above: u64,
    /// What they then cost.
    pub price: Price,
}

impl Profile {
    /// What a request of this size costs.
    pub fn cost(&self, tokens: Tokens) -> Spent {
        let dollars = |Price { input, output, cached, written }| {
            let plain = tokens.input.saturating_sub(tokens.cached.saturating_add(tokens.written));
            let parts = [
                (plain, input),
                (tokens.cached, cached.unwrap_or(input)),
                (tokens.written, written.unwrap_or(input)),
                (tokens.output, output),
            ];
            parts.into_iter().map(|(count, price)| count as f64 * price / 1e6).sum()
        };
        let long = self.long_price.filter(|long| tokens.input > long.above);
        let price = long.map(|long| long.price).or(self.price);
        Spent { steps: 0, tokens, dollars: price.map_or(0.0, dollars), unpriced: price.is_none() }
    }
}
