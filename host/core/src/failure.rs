//! The ways in which a call can fail.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Why a call failed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum ErrorKind {
    /// The input does not fit the tool.
    InvalidInput,
    /// The skill, the tool or something that the input names does not exist.
    NotFound,
    /// The call needs access that was not granted.
    Denied,
    /// The tool ran, and could not do its job.
    Failed,
    /// The guest crashed.
    Trap,
    /// The guest computed for longer than its fuel allows.
    OutOfFuel,
    /// The call passed its deadline.
    Timeout,
    /// The guest asked for more memory than its limit.
    OutOfMemory,
    /// The input, the result or the writes passed their limit.
    TooLarge,
    /// Someone else changed what the call had read or written, and it could not be run again.
    Conflict,
    /// The caller stopped the call.
    Cancelled,
    /// Something that the call needs cannot be reached now.
    Unavailable,
    /// The run has spent its budget.
    OverBudget,
}

impl fmt::Display for ErrorKind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A kind of error, with a message that says what happened, to what, and what to do next.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    /// For programs.
    pub kind: ErrorKind,
    /// For people and models.
    pub message: String,
}

impl Failure {
    /// A failure of any kind.
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        let message = message.into();
        Self { kind, message }
    }

    /// A failure of kind [`ErrorKind::InvalidInput`].
    pub fn invalid_input(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidInput, message)
    }

    /// A failure of kind [`ErrorKind::NotFound`].
    pub fn not_found(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::NotFound, message)
    }

    /// A failure of kind [`ErrorKind::Failed`].
    pub fn failed(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Failed, message)
    }
}
