//! Files that users write, and errors that show the line at fault.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use serde::de::DeserializeOwned;

const MAX_BYTES: u64 = 16 << 20;

/// The text of a file, with the name that messages call it by.
#[derive(Clone, Debug)]
pub struct Source {
    name: String,
    text: String,
}

/// A mistake in a file. It is displayed with the line that holds it.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct SourceError(String);

impl Source {
    /// Text that is in memory already.
    pub fn new(name: impl Into<String>, text: impl Into<String>) -> Self {
        let (name, text) = (name.into(), text.into());
        Self { name, text }
    }

    /// Reads a UTF-8 file.
    pub fn read(path: &Path) -> Result<Self, SourceError> {
        let name = path.display().to_string();
        match File::open(path).and_then(|file| io::read_to_string(file.take(MAX_BYTES + 1))) {
            Ok(text) if text.len() as u64 > MAX_BYTES => {
                Err(SourceError(format!("{name} is over 16 MiB")))
            }
            Ok(text) => Ok(Self { name, text }),
            Err(error) => Err(SourceError(format!("cannot read {name}: {error}"))),
        }
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// Parses the text as TOML.
    pub fn toml<T: DeserializeOwned>(&self) -> Result<T, SourceError> {
        toml::from_str(&self.text)
            .map_err(|error| self.error(error.span().unwrap_or_default(), error.message()))
    }

    /// An error about these bytes of the text.
    pub fn error(&self, span: Range<usize>, message: &str) -> SourceError {
        let snippet = Snippet::source(&self.text)
            .path(&self.name)
            .annotation(AnnotationKind::Primary.span(span));
        let title = Level::ERROR.no_name().primary_title(message);
        SourceError(Renderer::plain().render(&[title.element(snippet)]))
    }
}
