//! `skillcell agent`, on real skills and a stand-in model. The loop's own rules are tested in its crate.

#[path = "../../host/agent/tests/agent/server.rs"]
#[allow(dead_code, reason = "the agent's own tests use the rest")]
mod server;

use serde_json::json;

use self::server::{KEY, Server, call, output, reply, text};
use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn the_agent_calls_sandboxed_skills_side_by_side_and_answers() {
    let world = World::with(&[("a.txt", "first"), (".env", "TOKEN=hunter2")]);
    let (server, url) = Server::start([
        reply(&[
            text("Looking."),
            call("1", "files__read", json!({ "path": "a.txt" })),
            call("2", "files__read", json!({ "path": ".env" })),
            call("3", "files__write", json!({ "path": "b.txt", "content": "second" })),
        ]),
        reply(&[output("All done.")]),
    ])
    .await;
    let mut command =
        world.command(&["agent", "Do it", "--model", "compatible/m", "--base-url", &url]);
    let ran = Ran::from(command.env("SKILLCELL_API_KEY", KEY).output().unwrap()).succeeded();

    assert_eq!(ran.stdout, "All done.\n");
    for part in ["Looking.", "created b.txt", "denied: read .env"] {
        assert!(ran.stderr.contains(part), "{part} in {ran:#?}");
    }
    assert_eq!(world.read("b.txt"), "second");
    let shown = server.requests.lock().unwrap()[1]["messages"].to_string();
    assert!(shown.contains("first") && !shown.contains("hunter2"), "{shown}");
}

#[test]
fn with_no_model_it_says_what_to_set() {
    World::new().run(&["agent", "Do it"]).failed(2, &["--model", "SKILLCELL_MODEL"]);
}
