//! The vocabulary that every other part of skillcell shares.
//!
//! Start with [`Tool`]: everything callable is one. A call takes JSON and a [`Context`], and ends in
//! an [`Outcome`]. What happens on the way is told to the context's [`Observer`] as [`Event`]s.
//! What holds for every tool, whatever its kind, is in [`policy`].

mod budget;
mod context;
mod digest;
pub mod directory;
mod event;
mod failure;
mod loopback;
mod name;
mod outcome;
mod parts;
pub mod policy;
mod schema;
mod source;
mod stamp;
mod tool;

pub use async_trait::async_trait;
pub use tokio_util::sync::CancellationToken;
pub use ulid::Ulid as Id;

pub use budget::{Allowance, Budget, Hold, Spent, Tokens};
pub use context::{Console, Context, StepKey};
pub use digest::Digest;
pub use event::{Event, Level, Observer};
pub use failure::{ErrorKind, Failure};
pub use loopback::{is_loopback, is_loopback_host};
pub use name::{
    InvalidName, SkillName, acceptable_name, check_name, did_you_mean, split_tool_name,
};
pub use outcome::{
    Attachment, Capability, Change, ChangeKind, Content, Denial, Grant, LogLine, Outcome, Output,
    Status, Usage,
};
pub use parts::Parts;
pub use schema::{Schema, SchemaError};
pub use source::{Source, SourceError};
pub use stamp::Stamp;
pub use tool::{Effects, Guide, Hints, ReadSet, Record, Tool, ToolSpec, Toolbox};
