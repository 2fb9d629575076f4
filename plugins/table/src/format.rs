//! File formats, and the extensions that name them.

use std::path::Path;

use serde::Deserialize;

/// Each read or write of a file is a call to the host, so they are few and large.
pub const BUFFER_BYTES: usize = 1 << 20;

/// A format that can be both read and written.
#[derive(Clone, Copy, Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Csv,
    Tsv,
    Json,
    Jsonl,
}

impl Format {
    pub fn of(path: &str) -> Option<Self> {
        match extension(path).as_str() {
            "csv" => Some(Self::Csv),
            "tsv" | "tab" => Some(Self::Tsv),
            "json" => Some(Self::Json),
            "jsonl" | "ndjson" => Some(Self::Jsonl),
            _ => None,
        }
    }
}

pub fn is_markdown(path: &str) -> bool {
    matches!(extension(path).as_str(), "md" | "markdown")
}

fn extension(path: &str) -> String {
    Path::new(path).extension().unwrap_or_default().to_string_lossy().to_ascii_lowercase()
}

/// Whether `text` needs a leading apostrophe to keep a spreadsheet from running it.
///
/// Apostrophes already there are looked past, so that adding one on writing and dropping one on
/// reading gives back every value as it was.
pub fn is_formula(text: &str) -> bool {
    let text = text.trim_start_matches('\'').trim_ascii_start();
    text.len() > 1 && text.starts_with(['=', '+', '-', '@']) && !crate::number::is_number(text)
}
