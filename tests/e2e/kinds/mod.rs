//! Components that know nothing of skillcell: plain ones, and commands.

mod commands;
mod confinement;
mod generate;
mod plain;
mod round_trip;
mod signatures;

use serde_json::Value;
use skillcell::{Context, Host, Outcome};

use crate::harness::World;

const PLAIN: &[u8] = include_bytes!("../../guests/built/plain.wasm");
const COMMANDS: [&str; 2] = ["p1", "p2"];

/// A world with the guests `plain`, `p1` and `p2`.
fn world_with(files: &[(&str, &str)]) -> World {
    let world = World::with(files);
    world.install("plain.wasm", PLAIN);
    world.install("p1.wasm", include_bytes!("../../guests/built/command-p1.wasm"));
    world.install("p2.wasm", include_bytes!("../../guests/built/command-p2.wasm"));
    world
}

async fn call(host: &Host, skill: &str, tool: &str, input: Value) -> Outcome {
    host.call(skill, tool, input, &Context::new()).await
}

/// What `show --json` says of a skill.
fn show(world: &World, skill: &str) -> Value {
    world.run(&["show", skill, "--json"]).succeeded().json()
}

/// One field of each object in a list.
fn each<'a>(list: &'a Value, field: &str) -> Vec<&'a str> {
    list.as_array().unwrap().iter().map(|item| item[field].as_str().unwrap()).collect()
}
