//! What an agent learns of others' changes, and what becomes of a failed sub-agent's.

use serde_json::json;
use skillcell::Context;

use super::Step::{Fail, Meanwhile, Meet};
use super::{Script, assert_has, delegate, ops};
use crate::harness::*;

#[tokio::test(flavor = "multi_thread")]
async fn a_failed_sub_agents_files_are_taken_back_and_the_run_can_still_be_undone() {
    let world = World::with(&[("a", "old"), ("gone", "old")]);
    let (host, cx, before) = (world.host(ALL), Context::new(), world.tree());
    let wreck = vec![
        ops(json!([{ "write": ["a", "wrecked"] }, { "remove": "gone" }])),
        ops(json!([{ "make_folder": "new" }, { "write": ["new/b", "wrecked"] }])),
        Fail,
    ];
    let lead = vec![
        ops(json!([{ "write": ["a", "first"] }])),
        delegate(&["wreck"]),
        ops(json!([{ "copy": ["a", "seen"] }, { "write": ["a", "last"] }])),
    ];
    let model = Script::new([("lead", lead), ("wreck", wreck)]);
    let agent = host.agent(model.clone());
    let outcome = succeeded(host.record_run("agent", &cx, agent.run("lead", &cx)).await);

    assert_has(&model.shown("lead"), "its changes were taken back");
    assert_eq!(json!(world.tree()), json!({ "a": "last", "gone": "old", "seen": "first" }));
    assert_eq!(changes(&outcome), ["modified a", "created seen"]);
    let calls = host.calls(cx.run).unwrap();
    let taken = calls.iter().find(|call| call.provenance.tool == "take back").unwrap();
    assert_eq!(changes(&taken.outcome), ["modified a", "created gone", "deleted new/b"]);

    succeeded(host.undo(None, &Context::new()).await);
    assert_eq!(world.tree(), before);
}

#[tokio::test(flavor = "multi_thread")]
async fn they_stay_only_if_another_has_built_on_them() {
    for (other, stays) in [
        (json!([{ "write": ["a", "edited"] }]), Some("edited")),
        (json!([{ "read": "a" }, { "write": ["b", "derived"] }]), Some("half done")),
        (json!([{ "read": "a" }]), None),
        (json!([{ "write": ["b", "unrelated"] }]), None),
    ] {
        let world = World::new();
        let fail = vec![ops(json!([{ "write": ["a", "half done"] }])), Meet, Meet, Fail];
        let model = Script::new([
            ("lead", vec![delegate(&["fail", "other"])]),
            ("fail", fail),
            ("other", vec![Meet, ops(other.clone()), Meet]),
        ]);
        succeeded(world.host(ALL).agent(model.clone()).run("lead", &Context::new()).await);

        assert_eq!(world.tree().get("a").map(String::as_str), stays, "{other}");
        assert_eq!(world.path("b").exists(), other.to_string().contains(r#""b""#), "{other}");
        assert_has(&model.shown("lead"), stays.map_or("were taken back", |_| "built on them"));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_model_is_told_of_a_file_that_a_person_changes_in_mid_run() {
    let world = World::with(&[("theirs", "old"), ("same", "old")]);
    let path = world.path("theirs");
    let steps = vec![
        ops(json!([{ "read": "theirs" }, { "read": "same" }, { "write": ["own", "1"] }])),
        Meanwhile(Box::new(|| std::fs::write(path, "edited").unwrap())),
        ops(json!([{ "write": ["own", "22"] }])),
    ];
    let model = Script::new([("work", steps)]);
    succeeded(world.host(ALL).agent(model.clone()).run("work", &Context::new()).await);
    assert_has(&model.shown("work"), r#"since you used them: \"theirs\"."#);
}
