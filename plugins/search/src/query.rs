//! The words that a ranked search looks for.

use skillcell_sdk::{Failure, Result};

use crate::words::{self, Characters};

/// Every word of a matching line is compared with each of these, so there must be few.
const MAX_TERMS: usize = 100;

/// The distinct words of a query. A term is known by its index.
pub struct Query<'a> {
    terms: Vec<&'a str>,
}

impl<'a> Query<'a> {
    pub fn new(text: &'a str) -> Result<Self> {
        let mut terms = Vec::<&str>::new();
        words::split(text, Characters::OnlyAlone, |word| {
            if terms.len() <= MAX_TERMS && !terms.iter().any(|term| words::same(term, word)) {
                terms.push(word);
            }
        });
        match terms.len() {
            0 => Err(Failure::invalid_input("`query` has no words; to find symbols, use `regex`")),
            1..=MAX_TERMS => Ok(Self { terms }),
            _ => Err(Failure::invalid_input(format!(
                "`query` has more than {MAX_TERMS} words; keep those that matter most"
            ))),
        }
    }

    pub fn term_count(&self) -> usize {
        self.terms.len()
    }

    /// A pattern for the lines that may hold a term. Words have nothing in them to escape.
    pub fn pattern(&self) -> String {
        self.terms.join("|")
    }

    /// Adds to each term's count the times that it occurs in `text`.
    pub fn count(&self, text: &[u8], counts: &mut [u32]) {
        words::split(&String::from_utf8_lossy(text), Characters::All, |word| {
            if let Some(term) = self.terms.iter().position(|term| words::same(term, word)) {
                counts[term] += 1;
            }
        });
    }
}
