//! Write a skillcell skill as plain Rust functions.
//!
//! ```
#![doc = include_str!("../examples/words.rs")]
//! # fn main() {}
//! ```
//!
//! Build it as a `cdylib` for `wasm32-wasip2`. Files are plain [`std::fs`], relative to the
//! workspace. Start reading at [`macro@tool`], then [`Outcome`] and [`Failure`] for what a tool
//! returns, and [`Skill`] for testing without a host.

#[cfg(target_family = "wasm")]
mod component;
mod failure;
mod host;
#[cfg(feature = "http")]
pub mod http;
mod input;
mod outcome;
mod schema;
mod skill;
mod tool;

pub use failure::{Context, Failure, FailureKind, Result};
pub use host::{log, progress};
pub use outcome::{Attachment, Content, Outcome, Status};
pub use skill::Skill;
pub use skillcell_sdk_macros::{data, skill, tool};
pub use {schemars, serde, serde_json};

/// What the macros' output names. It may change in any release.
#[doc(hidden)]
pub mod __private {
    #[cfg(target_family = "wasm")]
    pub use crate::component::{bindings, call, wit};
    pub use crate::input::parse;
    pub use crate::skill::Wants;
    pub use crate::tool::{Hints, Tool, reply, schemas};
}
