//! Skills and settings that change under a running host.

use std::fs;
use std::sync::Arc;

use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Event, Host, Outcome, Toolbox};
use tokio::sync::Notify;

use crate::harness::*;

async fn run(host: &Host, skill: &str) -> Outcome {
    host.call(skill, "run", json!({}), &Context::new()).await
}

async fn answers(host: &Host, skill: &str, version: usize) {
    eventually("the version answers", async || run(host, skill).await.data == version).await;
}

async fn offers(host: &Host, tool: &str) -> bool {
    host.tools().await.iter().any(|own| own.spec().name == tool)
}

async fn complains(host: &Host, part: &str) {
    eventually(part, async || {
        let problems = host.skills().await.into_iter().filter_map(Result::err);
        problems.map(|problem| problem.to_string()).any(|said| said.contains(part))
    })
    .await;
}

async fn reads(host: &Host, path: &str) -> bool {
    files(host, json!([{ "read": path }])).await.denied.is_empty()
}

#[tokio::test]
async fn a_file_can_be_added_replaced_renamed_and_removed() {
    let world = World::new();
    let host = world.host("");
    world.write("skills/a.wasm", numbered(1));
    assert_eq!(succeeded(run(&host, "a").await).data, 1);

    world.write("skills/a.wasm", numbered(2));
    answers(&host, "a", 2).await;

    fs::rename(world.path("skills/a.wasm"), world.path("skills/b.wasm")).unwrap();
    assert_eq!(succeeded(run(&host, "b").await).data, 2);
    assert_ends_as(&run(&host, "a").await, ErrorKind::NotFound);

    fs::remove_dir_all(world.path("skills")).unwrap();
    eventually("it is gone", async || run(&host, "b").await.error() == Some(ErrorKind::NotFound))
        .await;
}

#[tokio::test]
async fn the_toolbox_tells_of_arrivals_and_its_tools_follow_their_files() {
    let world = World::new();
    let host = world.host("");
    let mut changes = host.changes();
    assert!(!offers(&host, "a__run").await);

    world.write(".agents/skills/a/main.wasm", numbered(1));
    let told = async || changes.changed().await.is_ok() && offers(&host, "a__run").await;
    eventually("it is offered", told).await;

    let held = host.find("a__run").await.unwrap();
    world.write(".agents/skills/a/main.wasm", numbered(2));
    eventually("it follows", async || held.call(json!({}), &Context::new()).await.data == 2).await;
}

#[tokio::test]
async fn the_target_of_a_link_is_followed_and_protected() {
    let world = World::with(&[("skills/.keep", "")]);
    let host = world.host("");
    world.write("build/out.wasm", numbered(1));
    world.link("skills/a.wasm", "../build/out.wasm");
    answers(&host, "a", 1).await;
    let input = json!({ "path": "build/out.wasm", "content": "" });
    assert_ends_as(&host.call("files", "write", input, &Context::new()).await, ErrorKind::Denied);

    world.write("build/out.wasm", numbered(2));
    answers(&host, "a", 2).await;
}

#[tokio::test]
async fn a_bad_replacement_leaves_the_last_good_version_serving_and_says_why() {
    let world = World::new();
    world.install("a.wasm", numbered(1));
    let host = world.host("");
    answers(&host, "a", 1).await;

    let next = numbered(2);
    for (path, bytes, why) in [
        ("../skills/a.wasm", &next[..next.len() / 2], "not a valid component"),
        ("../skills/a.wasm", &[][..], "not a WebAssembly"),
        ("skills/a.wasm", &next[..], "two skills are called `a`"),
    ] {
        world.write(path, bytes);
        complains(&host, why).await;
        complains(&host, "last good version is still in use").await;
        assert_eq!(succeeded(run(&host, "a").await).data, 1);
    }
    fs::remove_file(world.path("../skills/a.wasm")).unwrap();
    answers(&host, "a", 2).await;
    assert!(host.skills().await.iter().all(Result::is_ok));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_call_under_way_finishes_on_the_old_code() {
    let world = World::new();
    let host = world.host(ALL);
    let (paused, (resume, resumed)) = (Arc::new(Notify::new()), std::sync::mpsc::channel());
    let (pausing, resumed) = (paused.clone(), std::sync::Mutex::new(resumed));
    let cx = at_pause(move |_| {
        pausing.notify_one();
        resumed.lock().unwrap().recv().unwrap()
    });
    let (own, ops) = (host.clone(), json!({ "ops": ["pause", { "write": ["a.txt", "old"] }] }));
    let call = tokio::spawn(async move { own.call("probe", "files", ops, &cx).await });

    paused.notified().await;
    world.install("probe.wasm", numbered(2));
    answers(&host, "probe", 2).await;
    resume.send(()).unwrap();
    assert_eq!(changes(&succeeded(call.await.unwrap())), ["created a.txt"]);
}

#[tokio::test]
async fn grants_from_another_process_come_and_go() {
    let world = World::with(&[("a.txt", "")]);
    let host = world.host("");
    assert!(!reads(&host, "a.txt").await);
    world.run(&["grant", "probe", "--read", "a.txt"]).succeeded();
    eventually("it is granted", async || reads(&host, "a.txt").await).await;
    world.run(&["revoke", "probe"]).succeeded();
    eventually("it is revoked", async || !reads(&host, "a.txt").await).await;
}

#[tokio::test]
async fn an_edited_project_file_needs_trust_as_it_does_at_the_start() {
    let world = World::with(&[("a.txt", "")]);
    let host = world.host("");
    world.write("skillcell.toml", "[skills.probe]\nread = ['a.txt']");
    eventually("it is seen", async || !host.untrusted().await.is_empty()).await;
    assert!(!reads(&host, "a.txt").await);
    host.trust(&host.skill("probe").await.unwrap()).unwrap();
    assert!(reads(&host, "a.txt").await);
}

#[tokio::test]
async fn a_mistake_in_one_file_keeps_its_settings_and_holds_up_no_other() {
    let world =
        World::with(&[("a.txt", ""), ("skillcell.toml", "[skills.files]\nread = ['docs']")]);
    world.configure("[skills.probe]\nread = ['a.txt']");
    let host = world.host("");
    for (mistake, granted) in [("[skills.file]\nread = ['docs']", false), ("<<<<<<< HEAD", true)] {
        world.write("skillcell.toml", mistake);
        world.configure(if granted { "[skills.probe]\nread = ['a.txt']" } else { "" });
        eventually("the other is taken", async || reads(&host, "a.txt").await == granted).await;
        let read = host.call("files", "read", json!({ "path": "a.txt" }), &Context::new()).await;
        assert_ends_as(&read, ErrorKind::Denied);
    }
}

#[tokio::test]
async fn a_link_that_takes_the_place_of_a_skills_folder_is_not_followed() {
    let world = World::with(&[("skills/p/own.txt", "own"), ("../elsewhere/own.txt", "private")]);
    world.write("skills/p/p.wasm", PROBE);
    let tool = world.host("").skill("p").await.unwrap().tool("files").unwrap().clone();
    let input = json!({ "ops": [{ "read": "/skill/own.txt" }] });
    assert_eq!(tool.call(input.clone(), &Context::new()).await.data[0], "own");
    fs::remove_dir_all(world.path("skills/p")).unwrap();
    world.link("skills/p", "../../elsewhere");
    assert_ne!(tool.call(input, &Context::new()).await.data[0], "private");
}

#[tokio::test]
async fn a_new_version_loses_what_was_trusted_for_the_old_code() {
    let world = World::new();
    world.install("a.wasm", numbered(1));
    world
        .run(&["grant", "a", "--read", "docs", "--read", ".env", "--net", "example.com"])
        .succeeded();
    let host = world.host("");
    let granted = async || {
        let grants = host.skill("a").await.unwrap().permit().grants();
        json!([grants["read"], grants["net"]])
    };
    assert_eq!(granted().await, json!([["docs", ".env"], ["example.com"]]));

    world.install("a.wasm", numbered(2));
    answers(&host, "a", 2).await;
    assert_eq!(granted().await, json!([["docs"], []]));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_flow_takes_each_step_on_the_version_of_that_moment() {
    let flow = "[steps.first]\ntool = 'a__run'\n[steps.second]\ntool = 'a__run'\nneeds = ['first']";
    let world = Arc::new(World::with(&[("flow.toml", flow)]));
    world.install("a.wasm", numbered(1));
    let (host, seen) = (world.host(""), Arc::new(std::sync::Mutex::new(Vec::<Value>::new())));
    let flow = host.flow(&world.path("flow.toml")).await.unwrap();

    let answered = seen.clone();
    let cx = Context::new().observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
        if let Event::CallFinished { tool: "a__run", outcome } = event {
            answered.lock().unwrap().push(outcome.data.clone());
            world.install("a.wasm", numbered(2));
            let runtime = tokio::runtime::Handle::current();
            tokio::task::block_in_place(|| runtime.block_on(answers(&host, "a", 2)));
        }
    }));
    succeeded(flow.call(json!({}), &cx).await);
    assert_eq!(*seen.lock().unwrap(), [1, 2]);
}
