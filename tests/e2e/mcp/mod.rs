//! `skillcell mcp`, as its clients see it.

mod client;
mod guides;
mod http;
mod offer;
mod peers;
mod python;
mod replacing;
mod results;
mod stdio;

use crate::harness::World;

/// The newest revision that has a handshake, and the one that has none.
const REVISIONS: [&str; 2] = [OLD, NEW];
const OLD: &str = "2025-11-25";
const NEW: &str = "2026-07-28";

const CONFORMANCE: &[u8] = include_bytes!("../../guests/built/conformance.wasm");

/// A world that has the `conformance` guest too.
fn with_fixture() -> World {
    let world = World::new();
    world.install("conformance.wasm", CONFORMANCE);
    world
}
