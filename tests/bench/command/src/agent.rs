//! The time that an agent's loop takes for each step, beside the OpenAI Agents SDK's.
//!
//! A stand-in for the Responses API answers at once, and times from its side: from a reply being
//! ready to the next request having arrived. So neither start-up nor its own work counts.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use measure::{bounded, faster, median, race};
use serde_json::json;

use crate::place::{Place, output_of};
use crate::standin::{Api, Exchange, KEY, Reply, StandIn};

const API: Api = Api::Responses;
const PEER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/agents-sdk/peer.py");
const TASK: &str = "Read the notes.";
const LINE: &str = "Some words of a note.";
const STEPS: usize = 50;
/// Few enough for the default budget, and each adds so many calls to the history.
const GROWING: (usize, usize) = (96, 8);
/// How many steps make one point of the growth.
const SPAN: usize = 11;

pub fn steps(skillcell: &Path) -> Result<()> {
    let python = std::env::var_os("AGENTS_PYTHON").context("start this with scripts/bench")?;
    let place = Place::new(skillcell)?;
    std::fs::write(place.workspace.join("note.txt"), format!("{LINE}\n").repeat(10))?;
    // This compiles the bundled skills.
    output_of(place.command(&["list"]))?;
    let ours =
        |url: &str| place.command(&["agent", TASK, "--model", API.model(), "--base-url", url]);

    // The peer takes its model, its instructions and its tools from our first request.
    let (long, first) = (run(ours, GROWING)?, place.workspace.with_file_name("first.json"));
    std::fs::write(&first, &long[0].request.body)?;
    let theirs = |url: &str| {
        let mut command = Command::new(&python);
        command.args([PEER, TASK, url]).arg(&first).current_dir(&place.workspace);
        command
    };
    let [own, peer] = race(
        5,
        [&mut || Ok(per_step(&run(ours, (STEPS, 1))?)), &mut || {
            Ok(per_step(&run(theirs, (STEPS, 1))?))
        }],
    )?;
    faster("One step of a 50-step agent that reads a file", own, ("OpenAI Agents SDK", peer), 10.0);

    let point = |start: usize| {
        let span = &long[start..=start + SPAN];
        (per_step(span), span[SPAN / 2].request.body.len() as f64 / 1000.0)
    };
    let [(early, small), (late, large)] = [long.len() / 8, long.len() - 1 - SPAN].map(point);
    let (slower, larger) = (late.div_duration_f64(early), large / small);
    let work = format!(
        "A step of {} calls, as the request grows from {small:.0} to {large:.0} kB",
        GROWING.1
    );
    let figures = format!("from {early:.1?} to {late:.1?}: {slower:.1}×");
    bounded(&work, figures, &format!("at most {larger:.1}×"), slower <= larger);
    Ok(())
}

/// Has an agent take `steps` steps, each but the last with `calls` calls.
fn run(agent: impl Fn(&str) -> Command, (steps, calls): (usize, usize)) -> Result<Vec<Exchange>> {
    let read = Reply::calls(vec![("files__read", json!({ "path": "note.txt" })); calls]);
    let script = vec![read.thinking(); steps - 1].into_iter().chain([Reply::output("Done.")]);
    let server = StandIn::scripted(API, script);
    let mut command = agent(&server.base_url);
    command.env(API.key_variable(), KEY).env("no_proxy", "127.0.0.1");
    ensure!(output_of(command)? == "Done.\n");

    let requests = server.requests();
    let results = requests.last().context("no request came")?.results();
    let read = results.iter().filter(|text| text.contains(LINE)).count();
    ensure!(read == (steps - 1) * calls, "the last request has {read} of the results");
    Ok(server.exchanges())
}

fn per_step(exchanges: &[Exchange]) -> Duration {
    median(
        exchanges.array_windows().map(|[one, next]| next.request.arrived - one.answered).collect(),
    )
}
