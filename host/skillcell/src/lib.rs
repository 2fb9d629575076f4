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

mod archive;
mod config;
mod error;
mod granting;
mod history;
mod home;
mod host;
mod permits;
mod trust;

pub use config::{Settings, Size, Timeout};
pub use error::Error;
pub use granting::Grants;
pub use home::Home;
pub use host::{Builder, Host};
pub use permits::Scope;
pub use skillcell_agent as agent;
pub use skillcell_catalog::{CatalogError, Identity, Origin, Permit, Skill};
pub use skillcell_core::*;
pub use skillcell_flow::Flow;
pub use skillcell_journal::{Call, Provenance, Run};
pub use skillcell_sandbox::{HostGrant, Limits, Manifest, Wants};
pub use skillcell_workspace::Glob;
