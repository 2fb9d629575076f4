//! Why a skill's files cannot be had.

use std::fmt::Display;
use std::io;

/// Why a skill cannot be fetched or read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum FetchError {
    #[error("{0}")]
    Refused(String),
    #[error("it has no SKILL.md and no .wasm file{}", at(.0))]
    NoSkill(String),
    #[error(
        "it holds {} skills; choose one with `--path`, as in `--path {}`:\n{}",
        .0.len(),
        .0[0],
        lines(.0)
    )]
    Several(Vec<String>),
    #[error("it has a file named {0:.200?}, which would not stay within the skill's folder")]
    Escapes(String),
    #[error("it has more than {0}, which is the most that a skill may have")]
    TooLarge(&'static str),
    #[error("`{program}` is not installed, and {needed_for} needs it")]
    NoProgram { program: &'static str, needed_for: &'static str },
    #[error("{program} failed: {said}")]
    Program { program: &'static str, said: String },
    #[error("it is not a sound zip archive: {0}")]
    Archive(#[from] zip::result::ZipError),
    #[error(transparent)]
    Io(#[from] io::Error),
}

impl FetchError {
    pub(crate) fn refused(why: impl Display) -> Self {
        Self::Refused(why.to_string())
    }
}

fn at(path: &str) -> String {
    if path.is_empty() { String::new() } else { format!(" at `{path}`") }
}

fn lines(paths: &[String]) -> String {
    paths.iter().map(|path| path.escape_debug().to_string()).collect::<Vec<_>>().join("\n")
}
