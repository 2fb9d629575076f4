//! The Model Context Protocol, on rmcp.

pub mod client;
pub mod server;
