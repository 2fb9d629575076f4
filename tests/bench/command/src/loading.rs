//! Skills that have just arrived, and many that have been seen before.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use measure::{bounded, median, race};

use crate::client::{Client, echo};
use crate::memory;
use crate::place::{Place, output_of};

const SKILLS: usize = 500;
const TOOLS_OF_EACH: usize = 5;

/// The client acts as an assistant does: it waits for the notice, lists the tools, and calls one.
pub fn arrival(skillcell: &Path) -> Result<()> {
    let place = Place::new(skillcell)?;
    output_of(place.command(&["list"]))?;
    let mut command = place.command(&["mcp", "--list", "all"]);
    command.env("SKILLCELL_LOG", "skillcell_sandbox::compiler=debug").stderr(Stdio::piped());
    let mut client = Client::start(command)?;
    let mut log = BufReader::new(client.server.stderr.take().context("no log")?).lines();
    client.count_tools()?;

    let (mut compiling, mut beyond) = (Vec::new(), Vec::new());
    for name in (0..15).map(|round| format!("arrival{round}")) {
        std::thread::sleep(Duration::from_millis(300));
        let start = Instant::now();
        place.install(&name)?;
        client.read_until("list_changed")?;
        ensure!(client.ask("tools/list", "{}")?.contains(&name));
        ensure!(client.ask("tools/call", &echo(&name, "arrived".into()))?.contains("arrived"));
        let whole = start.elapsed();
        let compiled = time_of_span(&log.next().context("the log has ended")??)?;
        compiling.push(compiled);
        beyond.push(whole - compiled);
    }
    let (compiling, beyond) = (median(compiling), median(beyond));
    bounded(
        "From a file's arrival to its first answer over MCP",
        format!("{compiling:.0?} to compile, and {beyond:.0?}"),
        "compile time and 100 ms",
        beyond <= Duration::from_millis(100),
    );
    client.finish()
}

/// From a line that ends in `time.busy=1.2ms time.idle=340ms`.
fn time_of_span(line: &str) -> Result<Duration> {
    let times = line.split(' ').filter_map(|word| word.strip_prefix("time.")?.split_once('='));
    let times = times.map(|(_, time)| humantime::parse_duration(&time.replace('µ', "u")));
    Ok(times.sum::<Result<_, _>>()?)
}

pub fn many_skills(skillcell: &Path) -> Result<()> {
    let place = Place::new(skillcell)?;
    (0..SKILLS).try_for_each(|index| place.install(&format!("skill{index}")))?;
    output_of(place.command(&["list"]))?;

    type Run<'a> = &'a dyn Fn(Command) -> Result<Duration>;
    let list = |command| {
        let start = Instant::now();
        ensure!(output_of(command)?.matches("read_all").count() == SKILLS);
        Ok(start.elapsed())
    };
    let serve = |command, least| {
        let start = Instant::now();
        let mut client = Client::start(command)?;
        ensure!(client.count_tools()? >= least);
        let time = start.elapsed();
        client.finish().map(|()| time)
    };
    let search = |command| {
        let start = Instant::now();
        let mut client = Client::start(command)?;
        client.count_tools()?;
        let query = r#"{"name": "search_tools", "arguments": {"query": "skill499 echo"}}"#;
        ensure!(client.ask("tools/call", query)?.contains("skill499__echo"));
        let time = start.elapsed();
        client.finish().map(|()| time)
    };
    let ways: [(&str, &[&str], Run<'_>); 3] = [
        ("`list`", &["list"], &list),
        ("`mcp`, with a first search", &["mcp"], &search),
        ("`mcp --list all`", &["mcp", "--list", "all"], &|own| serve(own, SKILLS * TOOLS_OF_EACH)),
    ];
    for (way, args, run) in ways {
        let [time] = race(31, [&mut || run(place.command(args))])?;
        let megabytes = memory::peak(&place.command(args), run)?;
        let met = time < Duration::from_millis(100) && megabytes < 60.0;
        let work = format!("Starting and listing {SKILLS} skills seen before: {way}");
        bounded(&work, format!("{time:.0?}, {megabytes:.0} MB"), "under 100 ms and 60 MB", met);
    }
    Ok(())
}
