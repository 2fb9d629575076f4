//! The agent against a stand-in server, over real HTTP.

mod conversation;
mod course;
mod harness;
mod memory;
mod server;
mod setup;
#[path = "../../../../tests/standin/mod.rs"]
mod standin;
mod strictness;
mod transport;
