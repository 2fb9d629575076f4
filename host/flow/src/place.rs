//! Where a value stands in a flow file, and mistakes that point there.

use std::fmt;
use std::ops::Range;

use skillcell_core::{Source, SourceError};
use toml::Spanned;
use toml::de::{DeTable, DeValue};

/// The keys that lead to a value, such as `steps.write.input.path`.
#[derive(Clone, Debug)]
pub(crate) struct Place(Vec<String>);

impl Place {
    pub(crate) fn top(key: &str) -> Self {
        Self(vec![key.into()])
    }

    pub(crate) fn join(&self, key: impl ToString) -> Self {
        Self(self.0.iter().cloned().chain([key.to_string()]).collect())
    }

    pub(crate) fn mistake(&self, message: impl Into<String>) -> Mistake {
        Mistake { place: self.clone(), excerpt: None, message: message.into() }
    }

    /// Parses `text` again, so that only a flow with a mistake pays for positions.
    fn span_in(&self, text: &str) -> Option<Range<usize>> {
        let document = DeTable::parse(text).ok()?;
        let root = Spanned::new(document.span(), DeValue::Table(document.into_inner()));
        let value = self.0.iter().try_fold(&root, |value, key| match value.get_ref() {
            DeValue::Array(items) => items.get(key.parse::<usize>().ok()?),
            table => table.get(key.as_str()),
        })?;
        Some(value.span())
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.join("."))
    }
}

/// Something wrong with a flow that shows before it runs.
#[derive(Debug)]
pub(crate) struct Mistake {
    place: Place,
    excerpt: Option<String>,
    message: String,
}

impl Mistake {
    /// Narrows the mistake to this part of a string, which may have many lines.
    pub(crate) fn at(self, excerpt: &str) -> Self {
        Self { excerpt: Some(excerpt.into()), ..self }
    }

    pub(crate) fn show(self, source: &Source) -> SourceError {
        let value = self.place.span_in(source.text()).unwrap_or_default();
        // An excerpt that was written with escapes is not found, and the whole value is shown.
        let excerpt = self.excerpt.and_then(|excerpt| {
            let start = value.start + source.text()[value.clone()].find(&excerpt)?;
            Some(start..start + excerpt.len())
        });
        source.error(excerpt.unwrap_or(value), &self.message)
    }
}
