//! The agent against a stand-in server, over real HTTP.

mod conversation;
mod course;
mod harness;
mod server;
mod setup;
mod transport;
