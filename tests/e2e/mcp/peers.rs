//! The protocol's own Python client and conformance suite, which `scripts/test` puts on the path.

use std::collections::BTreeSet;
use std::io::{self, Read, Write};
use std::net::{Shutdown, TcpListener, TcpStream};
use std::process::Command;
use std::{fs, thread};

use serde::Deserialize;
use serde_json::Value;

use super::http::Served;
use super::{REVISIONS, with_fixture};
use crate::harness::{PROBE, REPOSITORY, Ran};

#[test]
#[ignore = "needs the Python MCP client; scripts/test runs it"]
fn the_python_client_lists_calls_and_sees_a_file_appear() {
    let options = ["--only", "conformance,probe__echo,late__echo"];
    for (revision, http) in REVISIONS.into_iter().flat_map(|one| [(one, false), (one, true)]) {
        let world = with_fixture();
        let served = http.then(|| Served::start(&world, &options, None));
        let server = world.command(&[&["mcp"], &options[..]].concat());
        let mut client = Command::new("python3");
        client.arg(format!("{REPOSITORY}/tests/peers/client.py")).arg(revision);
        client.args(["../skills/probe.wasm", "../skills/late.wasm"]).current_dir(&world.workspace);
        client.env("HOME", world.path("../user")).env("SKILLCELL_HOME", world.path("../home"));
        match &served {
            Some(Served { url, token, .. }) => client.args(["http", url, token]),
            None => client.arg("stdio").arg(server.get_program()).args(server.get_args()),
        };
        Ran::from(client.output().unwrap()).succeeded();
    }
}

/// What `tests/peers/conformance.toml` expects of each scenario.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Expected {
    applicable: BTreeSet<String>,
    not_applicable: BTreeSet<String>,
    checks_not_applicable: BTreeSet<String>,
    checks_that_may_warn: BTreeSet<String>,
}

#[test]
#[ignore = "needs Node and the MCP conformance suite; scripts/test runs it"]
fn every_conformance_scenario_that_applies_passes() {
    let expected: Expected = toml::from_str(include_str!("../../peers/conformance.toml")).unwrap();
    let suite = |args: &[&str]| Ran::from(Command::new("conformance").args(args).output().unwrap());
    // Its lines read `  - ping [2025-06-18,2025-11-25]`.
    let listing = suite(&["list", "--server"]).succeeded().stdout;
    let scenarios: Vec<_> =
        listing.lines().filter_map(|line| line.strip_prefix("  - ")?.split_once(' ')).collect();
    let names: BTreeSet<_> = scenarios.iter().map(|(name, _)| name.to_string()).collect();
    assert_eq!(names, &expected.applicable ^ &expected.not_applicable);

    let world = with_fixture();
    world.write("spare.wasm", PROBE);
    world.write(
        "skills/tides/SKILL.md",
        "---\ndescription: Use when: it is late\n---\nRead more.md",
    );
    world.write("skills/tides/notes/and more.md", "More");
    // Compiled beforehand, so that no scenario's patience goes on that.
    world.run(&["list"]).succeeded();
    let options = "--only conformance,spare,tides --unprefixed conformance \
        --allow-read spare.wasm --allow-write skills/spare.wasm";
    let served = Served::start(&world, &Vec::from_iter(options.split(' ')), None);
    let url = add_token(&served);

    let mut faults = Vec::new();
    for (scenario, revisions) in scenarios {
        let applies = |revision: &&str| {
            expected.applicable.contains(scenario) && revisions.contains(revision)
        };
        for revision in REVISIONS.into_iter().filter(applies) {
            let results = tempfile::tempdir().unwrap();
            let folder = results.path().to_str().unwrap();
            let choice = ["--scenario", scenario, "--spec-version", revision];
            let ran = suite(&[&["server", "--url", &url, "-o", folder], &choice[..]].concat());
            let report = fs::read_dir(folder).unwrap().next().unwrap_or_else(|| panic!("{ran:#?}"));
            let report = fs::read(report.unwrap().path().join("checks.json")).unwrap();
            let checks: Vec<Value> = serde_json::from_slice(&report).unwrap();
            assert!(checks.iter().any(|check| check["status"] == "SUCCESS"), "{ran:#?}");
            for check in checks {
                let id = check["id"].as_str().unwrap();
                let is_fine = match check["status"].as_str().unwrap() {
                    "SUCCESS" | "INFO" => true,
                    "WARNING" => expected.checks_that_may_warn.contains(id),
                    _ => expected.checks_not_applicable.contains(id),
                };
                let line = format!("{revision} {scenario} {id}: {}", check["errorMessage"]);
                println!("{} {line}", check["status"]);
                faults.extend((!is_fine).then_some(line));
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

/// The suite can send no token. This gives the URL of a relay that adds one, and changes no other byte.
fn add_token(served: &Served) -> String {
    let server = served.url.split('/').nth(2).unwrap().to_owned();
    let signed = format!(" HTTP/1.1\r\nAuthorization: Bearer {}\r\n", served.token);
    let relay = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}/mcp", relay.local_addr().unwrap());
    let connect = move |mut client: TcpStream| -> io::Result<()> {
        let (mut server, signed) = (TcpStream::connect(&server)?, signed.clone());
        let (mut answers, mut back) = (server.try_clone()?, client.try_clone()?);
        thread::spawn(move || io::copy(&mut answers, &mut back).and(back.shutdown(Shutdown::Both)));
        thread::spawn(move || {
            // The suite writes a request's first line in one piece, and all that it sends is ASCII.
            let mut buffer = [0; 1 << 16];
            while let Ok(length @ 1..) = client.read(&mut buffer) {
                let text = String::from_utf8_lossy(&buffer[..length]);
                server.write_all(text.replace(" HTTP/1.1\r\n", &signed).as_bytes())?;
            }
            server.shutdown(Shutdown::Both)
        });
        Ok(())
    };
    thread::spawn(move || relay.incoming().try_for_each(|client| connect(client?)));
    url
}
