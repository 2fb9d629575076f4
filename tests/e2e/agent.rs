//! `skillcell agent`, on real skills and a stand-in model. The loop's own rules are tested in its crate.

#[path = "../../host/agent/tests/agent/server.rs"]
#[allow(dead_code, reason = "the agent's own tests use the rest")]
pub(crate) mod server;

use std::sync::Arc;

use serde_json::json;
use skillcell::agent::ChatCompletions;

use self::server::{KEY, Server, call, list, output, reply, text};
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

#[tokio::test(flavor = "multi_thread")]
async fn a_skill_that_arrives_in_mid_run_is_announced_and_can_be_called() {
    let world = World::new();
    let (server, url) = Server::start([
        reply(&[call("1", "probe__files", json!({ "ops": ["pause"] }))]),
        reply(&[call("2", "late__run", json!({}))]),
        reply(&[output("All done.")]),
    ])
    .await;
    let host = world.host("");
    let agent = host.agent(Arc::new(ChatCompletions::new("m", &url, Some(KEY)).unwrap()));
    let cx = at_pause(move |_| {
        world.install("late.wasm", numbered(41));
        let runtime = tokio::runtime::Handle::current();
        tokio::task::block_in_place(|| runtime.block_on(host.skill("late")).unwrap());
    });
    succeeded(agent.run("Do it", &cx).await);

    let requests = server.requests.lock().unwrap();
    let last = |at: usize| list(&requests[at]["messages"]).last().unwrap()["content"].to_string();
    assert!(last(1).contains("New tools: `late__run`."), "{}", last(1));
    assert!(last(2).contains("41"), "{}", last(2));
    assert_eq!(requests[0]["tools"], requests[2]["tools"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn of_many_skills_the_model_sees_descriptions_and_then_the_whole_of_one() {
    let world = World::new();
    for at in 0..50 {
        let card =
            format!("---\ndescription: For job {at}.\n---\n{}The end.", "Step.\n".repeat(3000));
        world.write(&format!("skills/s{at}/SKILL.md"), card);
    }
    let read = call("1", "call_tool", json!({ "name": "s7__instructions" }));
    let (server, url) = Server::start([reply(&[read]), reply(&[output("Done.")])]).await;
    let model = Arc::new(ChatCompletions::new("m", &url, Some(KEY)).unwrap());
    succeeded(world.host("").agent(model).run("Do it", &skillcell::Context::new()).await);

    let [first, second] = [0, 1].map(|at| server.requests.lock().unwrap()[at].to_string());
    assert!(first.contains("- s7: For job 7.") && first.contains("files__read"), "{first}");
    assert!(!first.contains("Step.") && second.contains("The end."));
}

#[test]
fn with_no_model_it_says_what_to_set() {
    World::new().run(&["agent", "Do it"]).failed(2, &["--model", "SKILLCELL_MODEL"]);
}
