//! From a skill's source to its component, in each language that has an SDK.
//!
//! Start with [`Project`], a folder of source, which the user's [`Toolchains`] build. All that
//! differs between languages is in `language`, where each has one file. Building runs native
//! programs on the source, with the user's rights.

mod component;
mod embedded;
mod error;
mod job;
mod language;
mod need;
mod packages;
mod project;
mod toolchains;

pub use error::ToolchainError;
pub use language::languages;
pub use need::Finding;
pub use project::{Artifact, Project};
pub use toolchains::{Readiness, Toolchains};

type Result<T> = std::result::Result<T, ToolchainError>;
