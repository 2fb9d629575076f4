//! The MCP client, against servers that are real processes.

mod calls;
mod harness;
mod lives;
mod peer;
