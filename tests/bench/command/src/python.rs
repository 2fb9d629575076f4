//! Python scripts through a running server, beside the native interpreter of the same minor version.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use measure::{bounded, faster, race};
use serde_json::{Value, json};

use crate::client::Client;
use crate::place::{Place, output_of};

const SCRIPTS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/python");
const HEAVY: [&str; 5] = ["compute", "csv", "json", "regex", "xml"];
const VERSION: &str = "import sys; print(sys.version_info[:2])";
const HEAVY_GOAL: f64 = 3.0;

pub fn scripts(skillcell: &Path) -> Result<()> {
    let native = std::env::var_os("NATIVE_PYTHON").context("start this with scripts/bench")?;
    let place = Place::new(skillcell)?;
    let skill = place.workspace.join("skills/jobs");
    std::fs::create_dir(&skill)?;
    std::fs::write(skill.join("SKILL.md"), "---\nname: jobs\ndescription: Jobs to time.\n---\n")?;
    for name in HEAVY.map(heavy).into_iter().chain(["small.py".into()]) {
        std::fs::copy(Path::new(SCRIPTS).join(&name), skill.join(&name))?;
    }

    // This builds the interpreter, for which pip may need the settings in the real home.
    let (mut ours, mut theirs) = (place.command(&["exec", "python"]), Command::new(&native));
    ours.envs(std::env::home_dir().map(|home| ("HOME", home))).args(["-c", VERSION]);
    theirs.args(["-c", VERSION]);
    ensure!(output_of(ours)? == output_of(theirs)?, "the two Pythons are of different versions");

    let client = Client::start(place.command(&["mcp"]))?;
    let mut rivals = Rivals { client, native: native.into(), skill };
    let [own, peer] = rivals.race("small.py", 101)?;
    faster("Small Python script over MCP", own, ("native CPython", peer), 2.0);

    let mut ratios = Vec::new();
    for job in HEAVY {
        let [own, peer] = rivals.race(&heavy(job), 3)?;
        eprintln!("{job}: {own:.1?}, and natively {peer:.1?}");
        ratios.push((own.div_duration_f64(peer), job));
    }
    ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
    let [_, _, (median, _), _, (worst, job)] = ratios[..] else { unreachable!("there are five") };
    let figures = format!("median {median:.2}× native's time; worst {worst:.2}× ({job})");
    let goal = format!("median at most {HEAVY_GOAL}×");
    bounded("Five heavy Python jobs", figures, &goal, median <= HEAVY_GOAL);
    rivals.client.finish()
}

fn heavy(job: &str) -> String {
    format!("heavy_{job}.py")
}

struct Rivals {
    client: Client,
    native: PathBuf,
    skill: PathBuf,
}

impl Rivals {
    /// Our time and the native one. Every run must print the same.
    fn race(&mut self, script: &str, rounds: usize) -> Result<[Duration; 2]> {
        let native = || {
            let mut command = Command::new(&self.native);
            command.arg(self.skill.join(script));
            output_of(command)
        };
        let expected = native()?;
        let params = json!({ "name": "jobs__run", "arguments": { "script": script } }).to_string();
        let mut ours = || {
            let start = Instant::now();
            let response: Value = serde_json::from_str(self.client.ask("tools/call", &params)?)?;
            let (time, reply) = (start.elapsed(), &response["result"]["structuredContent"]);
            ensure!(reply["status"] == "success" && reply["data"]["stdout"] == expected, "{reply}");
            Ok(time)
        };
        let mut theirs = || {
            let start = Instant::now();
            ensure!(native()? == expected, "{script} does not always print the same");
            Ok(start.elapsed())
        };
        race(rounds, [&mut ours, &mut theirs])
    }
}
