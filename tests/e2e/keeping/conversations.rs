//! Conversations in the journal: continuing, forking, reading and deleting them.

use serde_json::json;
use skillcell::agent::Conversation;
use skillcell::{Context, ErrorKind, Host, Outcome};

use super::Step::{Fail, Meet};
use super::{Script, assert_has, delegate, is_on_disk, ops};
use crate::harness::*;

async fn go_on(host: &Host, conversation: &mut Conversation, task: &str) -> Outcome {
    host.agent(Script::new([])).converse(conversation, task.into(), &Context::new()).await
}

#[tokio::test(flavor = "multi_thread")]
async fn another_host_goes_on_with_the_latest_and_a_fork_goes_its_own_way() {
    let world = World::new();
    assert_has(&world.host("").conversation(None).err().unwrap().to_string(), "no conversation");
    let (model, mut first) =
        (Script::new([("lead", vec![delegate(&["part"])])]), Conversation::new());
    succeeded(
        world.host("").agent(model).converse(&mut first, "lead".into(), &Context::new()).await,
    );

    let host = world.host("");
    let (mut same, mut fork) = (host.conversation(None).unwrap(), host.fork(None).unwrap());
    assert_eq!(
        (same.id(), same.history(), same.notes()),
        (first.id(), first.history(), first.notes())
    );
    assert_eq!(fork.history(), first.history());
    succeeded(go_on(&host, &mut fork, "left").await);
    succeeded(go_on(&host, &mut same, "right").await);
    assert_eq!(host.conversation(None).unwrap().history(), same.history());

    host.delete_conversation(same.id()).unwrap();
    assert_eq!(host.conversation(None).unwrap().history(), fork.history());
}

#[tokio::test(flavor = "multi_thread")]
async fn of_two_that_continue_one_conversation_the_second_is_refused() {
    let world = World::new();
    let (host, other, mut first) = (world.host(""), world.host(""), Conversation::new());
    succeeded(go_on(&host, &mut first, "start").await);
    let (id, mut second) = (first.id(), other.conversation(None).unwrap());

    let model = Script::new([("slow", vec![Meet, Meet])]);
    let (agent, cx) = (host.agent(model.clone()), Context::new());
    let meanwhile = async {
        model.meeting.wait().await;
        let refused = go_on(&other, &mut second, "at once").await;
        let deleted = world.run(&["conversations", "delete", &id.to_string()]);
        model.meeting.wait().await;
        assert_ends_as(&refused, ErrorKind::Conflict);
        deleted.failed(2, &["another run is working on"]);
    };
    succeeded(tokio::join!(agent.converse(&mut first, "slow".into(), &cx), meanwhile).0);

    assert_ends_as(&go_on(&other, &mut second, "stale").await, ErrorKind::Conflict);
    let mut again = other.conversation(Some(id)).unwrap();
    assert_eq!(again.history(), first.history());
    succeeded(go_on(&other, &mut again, "fresh").await);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_sub_agents_log_is_found_from_its_run_and_is_deleted_with_its_parent() {
    let world = World::with(&[("a", "a private line\n\x1b[2J")]);
    let part = vec![ops(json!([{ "read": "a" }])), Fail];
    let model = Script::new([("lead", vec![delegate(&["part"])]), ("part", part)]);
    let (host, cx) = (world.host(ALL), Context::new());
    succeeded(host.record_run("agent", &cx, host.agent(model).run("lead", &cx)).await);

    let run = cx.run.to_string();
    let all = world.run(&["conversations", "of", &run, "--json"]).succeeded().json();
    let id_of = |title| {
        let found = all.as_array().unwrap().iter().find(|one| one["title"] == title);
        found.unwrap()["id"].as_str().unwrap()
    };
    let (lead, part) = (id_of("lead"), id_of("part"));
    assert_has(&world.run(&["runs", "show", &run]).succeeded().stdout, part);
    let listed = world.run(&["conversations"]).succeeded().stdout;
    assert!(listed.contains(lead) && !listed.contains(part), "{listed}");

    let shown = world.run(&["conversations", "show", part]).succeeded().stdout;
    for line in
        [&format!("run {run} step1/0"), "user: part", "call: probe__files", "a private line"]
    {
        assert_has(&shown, line);
    }
    assert!(!shown.contains('\x1b') && is_on_disk(&world, "a private line"));

    world.run(&["conversations", "delete", lead]).succeeded();
    world.run(&["conversations", "show", part]).failed(2, &["no conversation", part]);
    assert!(!is_on_disk(&world, "a private line"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_journal_of_the_first_format_keeps_its_calls_and_gains_conversations() {
    let world = World::new();
    let id = world.change(json!([{ "write": ["a", "new"] }]));
    let downgrade =
        "DROP TABLE turns; DROP TABLE entries; DROP TABLE conversations; PRAGMA user_version = 1";
    let journal = rusqlite::Connection::open(world.state().join("journal.sqlite"));
    journal.unwrap().execute_batch(downgrade).unwrap();

    assert_has(&world.run(&["runs"]).succeeded().stdout, &id);
    succeeded(go_on(&world.host(""), &mut Conversation::new(), "start").await);
    assert_has(&world.run(&["conversations"]).succeeded().stdout, "start");
}
