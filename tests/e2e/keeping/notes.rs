//! The long-term memory, searched by words.

use serde_json::json;
use skillcell::{Context, Host};

use super::{Script, assert_has, call, is_on_disk};
use crate::harness::*;

/// Has an agent remember these, and gives what it was told.
pub(super) async fn remember(host: &Host, facts: &[&str], cx: &Context) -> String {
    let steps = facts.iter().map(|fact| call("remember", json!({ "fact": fact })));
    let model = Script::new([("learn", steps.collect())]);
    succeeded(host.agent(model.clone()).run("learn", cx).await);
    model.shown("learn")
}

/// Has an agent search, and gives what it was told.
pub(super) async fn search(host: &Host, query: &str, cx: &Context) -> String {
    let model = Script::new([("ask", vec![call("search_memory", json!({ "query": query }))])]);
    succeeded(host.agent(model.clone()).run("ask", cx).await);
    model.shown("ask")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_later_agent_finds_a_note_and_the_user_can_list_and_delete_it() {
    let world = World::new();
    let facts =
        [" releases  go out on THURSDAYS. ", "Releases go out on Thursdays.", "Tabs are banned."];
    assert_has(&remember(&world.host(""), &facts, &Context::new()).await, "saved already");
    let shown = search(&world.host(""), "when is the release?", &Context::new()).await;
    assert!(shown.contains("on Thursdays") && !shown.contains("Tabs"), "{shown}");

    let listed = || world.run(&["memory", "list", "--json"]).succeeded().json();
    assert_eq!([&listed()[0]["text"], &listed()[1]["text"]], [facts[2], facts[1]]);
    world.run(&["memory", "forget", "1", "3"]).failed(2, &["no note 3", "none was deleted"]);
    assert_has(&world.run(&["memory", "search", "thursday"]).succeeded().stdout, facts[1]);

    // The conversations have it too.
    let host = world.host("");
    host.conversations(9).unwrap().iter().for_each(|one| host.delete_conversation(one.id).unwrap());
    world.run(&["memory", "forget", "1"]).succeeded();
    assert_eq!(world.run(&["memory", "search", "thursday"]).succeeded().stdout, "");
    assert!(is_on_disk(&world, "banned") && !is_on_disk(&world, "hursda"));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_query_is_text_in_any_script_and_never_syntax() {
    let (world, cx) = (World::new(), Context::new());
    let facts = [
        "项目的预算是三万元",
        "周五用Docker部署，猫在家",
        "Café NEAR the station",
        "서울에서 만나요",
    ];
    let host = world.host("");
    remember(&host, &facts, &cx).await;
    for (query, expected) in [
        ("预算", &[0][..]),
        ("预算是多少？", &[0]),
        ("猫", &[1]),
        ("docker", &[1]),
        ("部署", &[1]),
        ("算预", &[]),
        ("서울", &[3]),
        ("cafe", &[2]),
        ("NEAR", &[2]),
        ("the", &[2]),
        ("NOT \"station", &[2]),
        ("words:(station) AND -x*\0^", &[2]),
        ("sta*", &[]),
        ("\"", &[]),
        ("？", &[]),
        ("", &[]),
    ] {
        let found = host.search_memory(query, 9, &cx).await.unwrap().notes;
        let found = Vec::from_iter(found.iter().map(|note| note.text.as_str()));
        assert_eq!(found, Vec::from_iter(expected.iter().map(|&at| facts[at])), "{query}");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_kept_in_a_dry_run_or_past_the_limits() {
    let (world, mut dry) = (World::new(), Context::new());
    dry.dry_run = true;
    let host = world.host("");
    assert_has(&remember(&host, &["A fact."], &dry).await, "dry run");
    search(&host, "fact", &dry).await;
    assert!(!world.state().join("memory.sqlite").exists());

    let (longest, too_long) = ("字".repeat(1000), "字".repeat(1001));
    let told = remember(&host, &[&longest, &too_long, " "], &Context::new()).await;
    assert_eq!(told.matches("1 to 1000 characters").count(), 2, "{told}");
    assert_eq!(host.notes(9).unwrap().len(), 1);
    world.run(&["memory", "search", &too_long]).failed(2, &["1000 characters"]);

    let notes = rusqlite::Connection::open(world.state().join("memory.sqlite")).unwrap();
    let fill = "WITH RECURSIVE n (i) AS (SELECT 2 UNION ALL SELECT i + 1 FROM n WHERE i < 100000)
                INSERT INTO notes SELECT i, i, i, zeroblob(16) FROM n";
    notes.execute(fill, []).unwrap();
    assert_has(&remember(&host, &["One more."], &Context::new()).await, "is full");

    notes.pragma_update(None, "user_version", 2).unwrap();
    world.run(&["memory", "list"]).failed(2, &["memory.sqlite", "format 2", "upgrade"]);
}
