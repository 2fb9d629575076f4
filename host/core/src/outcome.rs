//! How a call ended: the one shape that every tool returns.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{ErrorKind, Failure, Id, Level, ReadSet, SkillName, Spent};

/// The result of a call, with what it changed, was denied and used.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Outcome {
    /// Names this call.
    pub id: Id,
    /// Whether it worked.
    #[serde(flatten)]
    pub status: Status,
    /// The result.
    #[serde(skip_serializing_if = "Value::is_null")]
    pub data: Value,
    /// A sentence for the caller. After a failure, what went wrong.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub message: String,
    /// Tools worth calling next.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub next: Vec<String>,
    /// Images and other results that are not JSON.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub attachments: Vec<Attachment>,
    /// What changed in the workspace or, in a dry run, would have.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub changes: Vec<Change>,
    /// What a command had written when it exited with a code other than 0. None of it has landed,
    /// but it is held under this call's id, to be applied like a dry run.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub discarded: Vec<Change>,
    /// In a dry run, the changes as a unified diff.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub diff: String,
    /// What it did outside the workspace, which nothing can take back, such as `POST https://…`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub effects: Vec<String>,
    /// What the call tried and was refused, even if it then succeeded.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub denied: Vec<Denial>,
    /// What the guest printed and logged.
    #[serde(skip_serializing_if = "Output::is_empty")]
    pub output: Output,
    /// What the call used.
    pub usage: Usage,
    /// What its requests to models cost, if it could make any.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub spent: Option<Box<Spent>>,
    /// Whether a commit landed. It may have changed nothing but a skill's `/data`.
    #[serde(skip)]
    pub committed: bool,
    /// What the call read, if it read anything.
    #[serde(skip)]
    pub reads: Option<Arc<dyn ReadSet>>,
}

impl Outcome {
    /// A successful outcome with a new id.
    pub fn success(data: Value) -> Self {
        Self { id: Id::generate(), data, ..Self::default() }
    }

    /// Turns this into a failure of the same call: its results go, and what it used stays.
    #[must_use]
    pub fn ended_by(self, failure: Failure) -> Self {
        let Self { id, effects, denied, output, usage, spent, reads, .. } = self;
        Self { id, effects, denied, output, usage, spent, reads, ..failure.into() }
    }

    /// The kind of error, if the call failed.
    pub fn error(&self) -> Option<ErrorKind> {
        match self.status {
            Status::Error { kind } => Some(kind),
            Status::Success | Status::Partial | Status::Waiting => None,
        }
    }
}

impl From<Failure> for Outcome {
    fn from(Failure { kind, message }: Failure) -> Self {
        Self { status: Status::Error { kind }, message, ..Self::success(Value::Null) }
    }
}

/// Whether a call worked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(tag = "status", content = "error", rename_all = "lowercase")]
pub enum Status {
    /// It did its job.
    #[default]
    Success,
    /// It did part of its job, and the message says what is missing.
    Partial,
    /// It needs an answer before it can go on.
    Waiting,
    /// It failed.
    Error {
        /// Why.
        kind: ErrorKind,
    },
}

/// A result that is not JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Attachment {
    /// Such as `image/png`.
    pub media_type: String,
    /// The bytes, or where to find them.
    #[serde(flatten)]
    pub content: Content,
}

/// The substance of an [`Attachment`].
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Content {
    /// The bytes themselves, as base64 in JSON.
    Bytes(#[serde(with = "base64_text")] Vec<u8>),
    /// A file in the workspace.
    Path(String),
}

/// One path that a call changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Change {
    /// Relative to the workspace. A folder's path ends in `/`.
    pub path: String,
    /// What became of it.
    pub kind: ChangeKind,
}

/// What became of a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[expect(missing_docs, reason = "the names say it")]
pub enum ChangeKind {
    Created,
    Modified,
    Deleted,
}

/// Access that a call tried to use and did not have.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Denial {
    /// The kind of grant that was missing.
    pub capability: Capability,
    /// The path or host.
    pub target: String,
    /// The grant that would allow it, if any could.
    #[serde(skip)]
    pub remedy: Option<Grant>,
}

/// One thing that the user can let one skill do.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Grant {
    /// Who may.
    pub skill: SkillName,
    /// The kind of grant.
    pub capability: Capability,
    /// A glob, a host or a name, as `skillcell.toml` takes it.
    pub value: String,
}

impl Denial {
    /// How many a call reports. A guest that probes in a loop must not fill its outcome.
    const MAX: usize = 100;

    /// Adds this to a call's denials, unless it is there already or they are many.
    pub fn add_to(self, denied: &mut Vec<Self>) {
        if denied.len() < Self::MAX && !denied.contains(&self) {
            denied.push(self);
        }
    }
}

/// A kind of grant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Capability {
    /// Reading files.
    Read,
    /// Writing files, which includes reading them.
    Write,
    /// Sending HTTP requests.
    Net,
    /// Seeing an environment variable.
    Env,
    /// Having a secret put into requests.
    Secret,
}

/// What a guest printed and logged, up to its limit.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Output {
    /// Its standard output.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stdout: String,
    /// Its standard error.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub stderr: String,
    /// Its log.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub logs: Vec<LogLine>,
    /// How many bytes came past the limit and were not kept.
    #[serde(skip_serializing_if = "is_zero")]
    pub dropped_bytes: u64,
}

impl Output {
    /// Whether the guest was silent.
    pub fn is_empty(&self) -> bool {
        *self == Self::default()
    }
}

/// One line of a guest's log.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LogLine {
    /// How much it matters.
    pub level: Level,
    /// The text, as the guest wrote it.
    pub message: String,
}

/// What a call used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// About one unit for each WebAssembly instruction.
    pub fuel: u64,
    /// The guest's memory at its largest.
    pub memory_bytes: u64,
    /// Time from the call to its outcome.
    pub micros: u64,
}

impl Usage {
    /// Counts a part of the work: fuel adds up and memory is the largest. Parts may overlap in
    /// time, so that is left to the caller.
    pub fn include(&mut self, part: Usage) {
        self.fuel = self.fuel.saturating_add(part.fuel);
        self.memory_bytes = self.memory_bytes.max(part.memory_bytes);
    }
}

macro_rules! display_as_in_json {
    ($($type:ty),*) => {$(
        impl std::fmt::Display for $type {
            fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                self.serialize(f)
            }
        }
    )*};
}
display_as_in_json!(Capability, ChangeKind, Level);

fn is_zero(count: &u64) -> bool {
    *count == 0
}

mod base64_text {
    use base64::prelude::{BASE64_STANDARD, Engine};
    use serde::{Deserialize, Deserializer, Serializer, de::Error};

    pub(super) fn serialize<S: Serializer>(bytes: &[u8], to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&BASE64_STANDARD.encode(bytes))
    }

    pub(super) fn deserialize<'de, D: Deserializer<'de>>(from: D) -> Result<Vec<u8>, D::Error> {
        let text = String::deserialize(from)?;
        BASE64_STANDARD.decode(text).map_err(D::Error::custom)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn a_failure_has_the_documented_json_shape_and_reads_back() {
        let mut outcome = Outcome::from(Failure::new(ErrorKind::OutOfFuel, "spent"));
        outcome.attachments.push(Attachment {
            media_type: "image/png".into(),
            content: Content::Bytes(b"hi".to_vec()),
        });
        let json = serde_json::to_value(&outcome).unwrap();
        let expected = json!({
            "id": outcome.id.to_string(),
            "status": "error",
            "error": { "kind": "out-of-fuel" },
            "message": "spent",
            "attachments": [{ "media_type": "image/png", "bytes": "aGk=" }],
            "usage": { "fuel": 0, "memory_bytes": 0, "micros": 0 },
        });
        assert_eq!(json, expected);

        let back: Outcome = serde_json::from_value(json).unwrap();
        assert_eq!(back.error(), Some(ErrorKind::OutOfFuel));
        assert_eq!(back.attachments, outcome.attachments);
    }
}
