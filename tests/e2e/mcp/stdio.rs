//! The standard streams: what may come in, what goes out, and how it all ends.

use std::fs::File;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::Stdio;
use std::time::Instant;

use rustix::process::Signal;
use serde_json::json;

use super::client::{Client, PATIENCE, request};
use super::{NEW, OLD, REVISIONS, with_fixture};
use crate::harness::{Ran, Running, World};

pub(super) const PATIENT: [&str; 4] = ["--allow-write", "begun", "--timeout", "1h"];

pub(super) fn wait_for_a_run(world: &World) {
    let started = Instant::now();
    while world.run(&["runs", "--json"]).json() == json!([]) {
        assert!(started.elapsed() < PATIENCE, "no call has ended");
    }
}

/// Asserts that the one call so far was cancelled, and left nothing.
#[track_caller]
pub(super) fn assert_cancelled(world: &World) {
    let runs = world.run(&["runs", "--json"]).json();
    assert_eq!(runs.as_array().unwrap().len(), 1, "{runs}");
    assert!(runs.to_string().contains("cancelled"), "{runs}");
    assert!(world.tree().is_empty());
}

#[test]
fn bad_lines_and_a_guests_printing_leave_the_stream_intact() {
    let world = World::new();
    let mut client = Client::start(&world, NEW, &[]);
    for _before_and_after_the_first_call in 0..2 {
        client.write(r#"{"jsonrpc":"2.0","id":"nobody asked","result":{}}"#);
        client.write(b"{ not JSON \xff");
        client.write("");
        client.write("[1, 2]");
        assert_eq!(client.response()["error"]["code"], -32600);
        assert_eq!(client.call("probe__say", json!({ "text": "noise\n" }))["data"], "noise\n");
    }
    client.finish();
}

#[test]
fn an_input_over_its_limit_is_a_tool_error_and_a_line_over_its_own_is_refused() {
    let world = World::new();
    let mut client = Client::start(&world, OLD, &[]);
    let of = |bytes| json!({ "value": "x".repeat(bytes) });
    assert_eq!(client.call("probe__echo", of(16 << 20))["error"]["kind"], "too-large");
    assert_eq!(client.try_call("probe__echo", of(20 << 20))["error"]["code"], -32600);
    assert_eq!(client.call("probe__echo", of(1))["data"], "x");
}

#[test]
fn a_request_that_cannot_be_read_is_still_answered() {
    let world = World::new();
    let mut client = Client::start(&world, OLD, &[]);
    for (value, code) in [
        (r#""half of \ud83d""#.into(), -32700),
        ("1e999".into(), -32700),
        ("[".repeat(200) + &"]".repeat(200), -32700),
        (format!(r#""\"}}{}""#, "x".repeat(20 << 20)), -32600),
    ] {
        // The TypeScript SDK writes the id last.
        let params = format!(r#"{{"name":"probe__echo","arguments":{{"value":{value},"id":0}}}}"#);
        client.write(format!(
            r#"{{"method":"tools/call","params":{params},"jsonrpc":"2.0","id":7}}"#
        ));
        let response = client.response();
        assert_eq!((&response["id"], &response["error"]["code"]), (&json!(7), &json!(code)));
    }
}

#[test]
fn sockets_and_files_serve_as_well_as_pipes() {
    let world = World::new();
    let [(input, its_input), (output, its_output)] = [(); 2].map(|()| UnixStream::pair().unwrap());
    let server = (world.command(&["mcp"]).stderr(Stdio::piped()))
        .stdin(OwnedFd::from(its_input))
        .stdout(OwnedFd::from(its_output))
        .spawn();
    let mut client = Client::over(Running(server.unwrap()), OLD, input, output);
    let large = "x".repeat(1 << 20);
    assert!(client.call("probe__echo", json!({ "value": large }))["data"] == large);
    client.finish();

    // Its last line has no end.
    world.write("../in", request(NEW, 1, "server/discover", json!({})).to_string());
    let ran = world.command(&["mcp"]).stdin(File::open(world.path("../in")).unwrap()).output();
    assert_eq!(Ran::from(ran.unwrap()).succeeded().json()["id"], 1);
}

#[test]
fn a_slow_call_holds_up_no_other_and_can_be_cancelled() {
    for revision in REVISIONS {
        let world = with_fixture();
        let mut client = Client::start(&world, revision, &PATIENT);
        let id = client.start_endless_call();
        assert_eq!(client.call("search_tools", json!({ "query": "echo" }))["status"], "success");
        client.notify("cancelled", json!({ "requestId": id }));
        wait_for_a_run(&world);
        assert_cancelled(&world);
        // A cancelled request gets no answer, so the next one to come is this one's.
        assert_eq!(client.call("probe__echo", json!({ "value": 1 }))["data"], 1);
    }
}

#[test]
fn the_end_of_input_or_a_signal_cancels_calls_and_records_them() {
    let leave: fn(&mut Client) = Client::close_input;
    for end in [leave, |client| client.server.signal(Signal::TERM)] {
        let world = with_fixture();
        let mut client = Client::start(&world, OLD, &PATIENT);
        client.start_endless_call();
        end(&mut client);
        assert_eq!(client.response()["result"]["structuredContent"]["error"]["kind"], "cancelled");
        client.finish();
        assert_cancelled(&world);
    }
}

#[test]
fn untrusted_settings_are_ignored_and_reported() {
    let world = World::with(&[("skillcell.toml", "[skills.probe]\nread = ['a']"), ("a", "")]);
    let mut client = Client::start(&world, OLD, &[]);
    let reply = client.call("probe__files", json!({ "ops": [{ "read": "a" }] }));
    assert_eq!(reply["denied"][0]["target"], "a");
    client.server.wait_for("To accept them: skillcell trust probe --workspace /");
}

#[test]
fn a_server_started_in_the_root_folder_asks_for_a_workspace() {
    let ran = World::new().command(&["mcp", "--json"]).current_dir("/").output().unwrap();
    Ran::from(ran).failed(2, &["--workspace"]);
}
