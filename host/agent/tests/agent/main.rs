//! The agent against a stand-in server, over real HTTP.

mod apis;
mod canned;
mod conversation;
mod course;
mod harness;
mod memory;
mod retries;
mod server;
mod setup;
#[path = "../../../../tests/standin/mod.rs"]
mod standin;
mod strictness;
mod transport;
mod wire;
