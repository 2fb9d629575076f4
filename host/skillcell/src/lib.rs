//! Runs AI-agent skills as sandboxed WebAssembly components, on a folder that people also work in.
//!
//! Start with [`Host`]. Whatever the `skillcell` command does, it does through this library.
//!
//! ```no_run
//! use serde_json::json;
//! use skillcell::{Context, Host};
//!
//! # async fn example() -> Result<(), skillcell::Error> {
//! let host = Host::builder().workspace("notes").open()?;
//! let outcome = host.call("search", "ranked", json!({ "query": "budget" }), &Context::new()).await;
//! println!("{}", outcome.data);
//! # Ok(())
//! # }
//! ```
//!
//! A program that loads strangers' skills should start its `main` with [`isolate_compiler`].

mod agents;
mod archive;
pub mod authoring;
pub mod cases;
mod config;
mod conversations;
mod error;
mod follow;
mod granting;
mod history;
mod home;
mod host;
mod installing;
mod layers;
pub mod mcp;
mod permits;
pub mod publishing;
mod remembering;
mod servers;
mod toolbox;
mod trust;
mod user;

pub use agents::{AgentOptions, Proposal};
pub use config::{Dollars, Settings, Size, Timeout};
pub use error::Error;
pub use granting::Grants;
pub use home::Home;
pub use host::{Builder, Host};
pub use installing::{Addition, Candidate, Changes, Edits, InstallError, Summary};
pub use layers::Scope;
pub use remembering::Found;
pub use servers::Server;
pub use skillcell_agent as agent;
pub use skillcell_catalog::{CatalogError, Identity, Origin, Permit, Skill};
pub use skillcell_core::*;
pub use skillcell_flow::Flow;
pub use skillcell_journal::{Call, Logged, Note, Provenance, Run, Thread};
pub use skillcell_package::{Card, FetchError, Needs, Pin, Requirement, SkillSource, Wheels};
pub use skillcell_sandbox::{
    HostGrant, Limits, Manifest, NotOffered, SkillKind, Wants, isolate_compiler,
};
pub use skillcell_workspace::Glob;
