//! A server whose Python interpreter is not built yet.

use std::fs;
use std::process::Stdio;

use serde_json::json;

use super::OLD;
use super::client::Client;
use crate::harness::{Running, World, tree};
use crate::python::building::{unbuilt, with_python};

fn start_building(world: &World) -> Client {
    let mut server = Running::start(with_python(world, &["mcp"]).stdin(Stdio::piped()));
    let (input, output) = (server.0.stdin.take().unwrap(), server.0.stdout.take().unwrap());
    let mut client = Client::over(server, OLD, input, output);
    assert!(client.names().contains(&"demo__run".into()));
    client.server.wait_for("fetching things");
    client
}

#[test]
fn a_server_builds_the_interpreter_unasked_and_says_so_meanwhile() {
    let world = unbuilt();
    world.write("../bin/hold", "");
    world.write("../bin/fail", "");
    let mut client = start_building(&world);

    let mut run = || {
        client.call("python__run", json!({ "script": "write /workspace/a x", "args": ["exit 4"] }))
    };
    let meanwhile = run();
    assert_eq!(meanwhile["error"]["kind"], "unavailable");
    assert!(meanwhile.to_string().contains("being built"), "{meanwhile}");

    let mut once_built = || {
        let mut replies = std::iter::repeat_with(&mut run);
        replies.find(|reply| !reply.to_string().contains("being built")).unwrap()
    };
    fs::remove_file(world.path("../bin/hold")).unwrap();
    assert!(once_built().to_string().contains("no route to the index"));
    fs::remove_file(world.path("../bin/fail")).unwrap();
    let reply = once_built();
    assert_eq!(reply["discarded"], json!([{ "path": "a", "kind": "created" }]), "{reply}");
    world.run(&["apply", reply["id"].as_str().unwrap()]).succeeded();
    assert_eq!(world.read("a"), "x");
}

#[test]
fn a_server_that_ends_takes_its_build_with_it() {
    let world = unbuilt();
    world.write("../bin/hold", "");
    start_building(&world).finish();
    assert_eq!(Vec::from_iter(tree(&world.path("../home/cache/python")).into_keys()), ["lock"]);
}
