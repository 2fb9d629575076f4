//! A call over MCP, from its request to its response.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Result, ensure};
use measure::{no_slower, race};
use serde_json::json;

use crate::client::{Client, echo};
use crate::idle_server;
use crate::place::{Place, output_of};

const CALLS: u32 = 1_000;

pub fn stdio(skillcell: &Path) -> Result<()> {
    let place = Place::new(skillcell)?;
    place.install("workload")?;
    output_of(place.command(&["list"]))?;
    let mut idle = Command::new(std::env::current_exe()?);
    idle.arg(idle_server::OPTION);
    let [mut ours, mut idle] = [Client::start(place.command(&["mcp"]))?, Client::start(idle)?];
    ours.count_tools()?;

    let note = "The parcel left the depot on time, and should reach the shop before the weekend.";
    let order = json!({ "id": 4711, "note": note, "tags": ["north", "express", "fragile"],
        "paid": true, "total": 129.5, "shop": "Harbour Street" });
    let params = echo("workload", order);
    let time = |client: &mut Client, expected: &str| {
        let start = Instant::now();
        for _ in 0..CALLS {
            ensure!(client.ask("tools/call", &params)?.contains(expected));
        }
        Ok(start.elapsed() / CALLS)
    };
    let [own, peer] =
        race(31, [&mut || time(&mut ours, note), &mut || time(&mut idle, "content")])?;
    no_slower("Small call over MCP on stdio", own, ("an rmcp server doing nothing", peer), 1.0);
    ours.finish().and(idle.finish())
}
