//! Rows and cells as they stream past, and their packed form for the tools that must keep them.

use std::fmt::Display;

use skillcell_sdk::{Failure, Result};

/// Receives each row of a table in turn.
pub type Visit<'v> = &'v mut dyn FnMut(&Row) -> Result<()>;

/// One cell for each column, borrowed from the reader.
pub struct Row<'a> {
    pub cells: &'a [Cell<'a>],
    pub place: Place<'a>,
}

/// Where a row starts, for messages.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    /// `None` for inline rows, whose `line` is their position in the list.
    pub path: Option<&'a str>,
    pub line: u64,
}

impl Place<'_> {
    pub fn invalid(self, problem: impl Display) -> Failure {
        Failure::invalid_input(match self.path {
            Some(path) => format!("{path}, line {}: {problem}", self.line),
            None => format!("`rows`, row {}: {problem}", self.line),
        })
    }
}

#[derive(Clone, Copy)]
pub struct Cell<'a> {
    pub text: &'a str,
    pub syntax: Syntax,
}

/// How a cell was written, which decides what it becomes in JSON.
#[derive(Clone, Copy, PartialEq)]
pub enum Syntax {
    /// A field of CSV or TSV. It has no type but its column's.
    Field,
    String,
    /// The source text of a JSON number, boolean, list or object.
    Json,
    Null,
    /// A key that this row's object lacks.
    Absent,
}

impl<'a> Cell<'a> {
    pub const NULL: Self = Self { text: "", syntax: Syntax::Null };
    pub const ABSENT: Self = Self { text: "", syntax: Syntax::Absent };

    /// Appends the text and one closing byte, so a packed row is no larger than its line of CSV.
    pub fn pack(self, packed: &mut Vec<u8>) {
        packed.extend_from_slice(self.text.as_bytes());
        packed.push(NEVER_IN_UTF8 + self.syntax as u8);
    }

    /// Packs the cell so that equal values give equal bytes, however an empty one was written.
    pub fn pack_identity(self, packed: &mut Vec<u8>) {
        if self.text.is_empty() { Self::NULL } else { self }.pack(packed);
    }

    pub fn unpack(packed: &'a [u8]) -> impl Iterator<Item = Self> {
        use Syntax::{Absent, Field, Json, Null, String};
        packed.split_inclusive(|&byte| byte >= NEVER_IN_UTF8).map(|cell| {
            let (closing, text) = cell.split_last().expect("a packed cell has a closing byte");
            Self {
                text: str::from_utf8(text).expect("the cell was packed from a string"),
                syntax: [Field, String, Json, Null, Absent][usize::from(closing - NEVER_IN_UTF8)],
            }
        })
    }
}

/// No text holds this byte or any above it.
const NEVER_IN_UTF8: u8 = 0xF8;

/// A cell's text in quotes, cut to a length that suits a message.
pub fn excerpt(text: &str) -> String {
    match text.char_indices().nth(60) {
        Some((end, _)) => format!("\"{}…\"", &text[..end]),
        None => format!("\"{text}\""),
    }
}
