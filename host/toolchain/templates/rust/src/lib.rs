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
    let is_long = |word: &&str| word.chars().count() >= min_length;
    Ok(text.split_whitespace().filter(is_long).count())
}

skill! {
    tools: [count],
    wants: { read: ["**"] },
}
