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

mod config;
mod error;
mod home;
mod host;
mod permits;

pub use config::{Settings, Size, Timeout};
pub use error::Error;
pub use home::Home;
pub use host::{Builder, Host};
pub use skillcell_agent as agent;
pub use skillcell_catalog::{CatalogError, Origin, Permit, Skill};
pub use skillcell_core::*;
pub use skillcell_flow::Flow;
pub use skillcell_sandbox::{Limits, Manifest, Wants};
pub use skillcell_workspace::Glob;
