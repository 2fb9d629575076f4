//! Times the command beside its peers, in one run. `scripts/bench` builds what it needs and starts it.

mod agent;
mod call;
mod client;
mod idle_server;
mod loading;
mod memory;
mod place;
mod python;
mod round_trip;
#[path = "../../../standin/mod.rs"]
mod standin;

use std::path::Path;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let first = args.next().context("start this with scripts/bench")?;
    let skillcell = match first.as_str() {
        memory::OPTION => return memory::report_peak(args),
        idle_server::OPTION => return idle_server::serve(),
        path => Path::new(path),
    };
    let parts: &[measure::Part<'_>] = &[
        ("command", &|| call::whole_process(skillcell)),
        ("mcp", &|| round_trip::stdio(skillcell)),
        ("arrival", &|| loading::arrival(skillcell)),
        ("listing", &|| loading::many_skills(skillcell)),
        ("python", &|| python::scripts(skillcell)),
        ("agent", &|| agent::steps(skillcell)),
    ];
    measure::run(parts, args)
}
