//! What an author must install.

use std::path::PathBuf;

use serde::Serialize;

/// A program, or a part of one, and how to tell that it is there.
pub(crate) struct Need {
    /// As in "this needs …".
    pub what: &'static str,
    /// The names that the program may have. The first that is fit is used.
    pub programs: &'static [&'static str],
    /// The arguments that make it print its version, or whatever else `is_fit` judges.
    pub probe: &'static [&'static str],
    pub is_fit: fn(printed: &str) -> bool,
    /// The command that installs it.
    pub install: &'static str,
}

/// Whether one thing that a language needs is installed.
#[derive(Clone, Debug, Serialize)]
pub struct Finding {
    /// What is needed.
    pub what: &'static str,
    /// The program, if one that is fit was found.
    pub program: Option<PathBuf>,
    /// What that says of itself, which is usually its version.
    pub found: Option<String>,
    /// The command that installs it.
    pub install: &'static str,
}

/// Whether the first version number in `printed` is `major.minor` or later.
pub(crate) fn is_at_least(printed: &str, major: u32, minor: u32) -> bool {
    let version = printed.trim_start_matches(|c: char| !c.is_ascii_digit());
    let numbers =
        version.split(|c: char| !c.is_ascii_digit()).map_while(|part| part.parse::<u32>().ok());
    numbers.take(2).ge([major, minor])
}

/// The command for this system.
pub(crate) const fn brew_or(brew: &'static str, elsewhere: &'static str) -> &'static str {
    if cfg!(target_os = "macos") { brew } else { elsewhere }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn versions_are_compared_as_numbers() {
        for printed in ["go version go1.24rc1 linux/amd64", "v1.100.0", "cargo 2.0.0 (f2d3)"] {
            assert!(is_at_least(printed, 1, 24), "{printed}");
        }
        for printed in ["go1.9.30", "0.99", "1", "unknown", ""] {
            assert!(!is_at_least(printed, 1, 24), "{printed}");
        }
    }
}
