//! A first skill.

use skillcell_sdk::{Context, Result, skill, tool};

/// Counts the words in a file.
#[tool(read_only)]
fn count(
    /// The file to read.
    path: &str,
    /// Leave out words shorter than this.
    #[default(1)]
    min_length: usize,
) -> Result<usize> {
    let text = std::fs::read_to_string(path).context(path)?;
    Ok(text.split_whitespace().filter(|word| word.chars().count() >= min_length).count())
}

skill!(count);
