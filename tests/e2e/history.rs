//! The journal, dry runs and pruning.

use std::fs::{self, File};
use std::time::{Duration, SystemTime};

use serde_json::{Value, json};

use crate::harness::*;

fn dry_run(world: &World, ops: Value) -> String {
    let ran = world.call("probe files --allow-write ** --dry-run --json", json!({ "ops": ops }));
    ran.succeeded().json()["id"].as_str().unwrap().into()
}

#[test]
fn every_call_is_recorded_with_its_code_grants_denials_usage_and_changes() {
    let world = World::new();
    world.call("probe state", json!({})).succeeded();
    world.call("probe echo", json!({})).failed(1, &["invalid-input"]);
    let id = world.change(json!([{ "write": ["a", ""] }, { "read": ".env" }]));

    let runs = world.run(&["runs", "--json"]).json();
    let listed = runs
        .as_array()
        .unwrap()
        .iter()
        .map(|run| format!("{} {}", run["title"], run["status"]).replace('"', ""));
    assert_eq!(
        Vec::from_iter(listed),
        ["probe__files success", "probe__echo error", "probe__state success"]
    );
    let call = &world.run(&["runs", "show", &id, "--json"]).json()[0];
    assert_eq!(call["digest"], json!(skillcell::Digest::of(PROBE)));
    assert_eq!(call["grants"]["write"], json!(["**"]));
    assert_eq!(call["denied"], json!([{ "capability": "read", "target": ".env" }]));
    assert_eq!(call["changes"], json!([{ "path": "a", "kind": "created" }]));
    assert!(call["usage"]["fuel"].as_u64().unwrap() > 0);
    world.run(&["runs", "show", "01MBAS34V8D0CESK90CW2MDEBN"]).failed(2, &["no call or run"]);
}

#[tokio::test]
async fn a_change_is_in_the_journal_by_the_time_that_it_is_reported() {
    let world = World::new();
    let host = world.host(ALL);
    let db = rusqlite::Connection::open(world.state().join("journal.sqlite")).unwrap();
    for count in 1..20 {
        succeeded(probe(&host, "increment", json!({ "path": "/data/n" })).await);
        assert_eq!(db.query_one("SELECT count(*) FROM calls", [], |row| row.get(0)), Ok(count));
    }
}

#[test]
fn a_newer_journal_or_history_is_refused_and_left_as_it_is() {
    let world = World::new();
    world.change(json!([{ "write": ["a", ""] }]));
    let path = world.state().join("journal.sqlite");
    let set_format = |format| {
        rusqlite::Connection::open(&path)
            .unwrap()
            .pragma_update(None, "user_version", format)
            .unwrap()
    };
    set_format(3);
    let before = fs::read(&path).unwrap();
    world.run(&["list"]).failed(2, &["format 3", "upgrade"]);
    assert!(fs::read(&path).unwrap() == before);

    set_format(2);
    fs::write(world.state().join("history/head"), [2, 0, 0, 0, 0, 0, 0, 0]).unwrap();
    world.run(&["list"]).failed(2, &["format 2", "upgrade"]);
}

#[test]
fn a_dry_run_shows_a_diff_and_the_command_that_applies_it() {
    let world = World::with(&[("a", "one\ntwo\n"), ("b", "gone\n"), ("c", "moved")]);
    let before = world.tree();
    let ops = json!([{ "write": ["a", "one\n2\n"] }, { "remove": "b" }, { "rename": ["c", "d"] }, { "write": ["e", "\u{0}"] }]);
    let ran =
        world.call("probe files --dry-run --allow-write *", json!({ "ops": ops })).succeeded();
    let diff = "--- a/a\n+++ b/a\n@@ -1,2 +1,2 @@\n one\n-two\n+2\n--- a/b\n+++ /dev/null\n@@ -1 +0,0 @@\n-gone\n\
        rename from c\nrename to d\nBinary or large files /dev/null and b/e differ\n";
    assert!(ran.stdout.ends_with(diff), "{}", ran.stdout);
    assert_eq!(world.tree(), before);

    world.run_suggested(&ran, "to apply it: ").succeeded();
    assert_eq!(json!(world.tree()), json!({ "a": "one\n2\n", "d": "moved", "e": "\u{0}" }));
    world.run_suggested(&ran, "to apply it: ").failed(1, &["(not-found)"]);
    world.run(&["undo"]).succeeded();
    assert_eq!(world.tree(), before);
}

#[test]
fn apply_checks_what_was_read_again() {
    let world = World::with(&[("in", "old")]);
    let id = dry_run(&world, json!([{ "read": "in" }, { "write": ["out", ""] }]));
    world.write("in", "theirs");
    world.run(&["apply", &id, "--allow-write", "**"]).failed(1, &["(conflict)", "`in`"]);
    assert!(!world.path("out").exists());
}

#[test]
fn apply_checks_the_grants_again() {
    let world = World::with(&[("in", "")]);
    let id =
        dry_run(&world, json!([{ "read": "in" }, { "read": ".env" }, { "write": ["out", ""] }]));
    world.run(&["apply", &id]).failed(1, &["denied: write out", "denied: read in"]);
    world.run(&["apply", &id, "--allow-write", "out"]).failed(1, &["denied: read in"]);
    world.run(&["apply", &id, "--allow-write", "out", "--allow-read", "in"]).succeeded();
}

#[tokio::test]
async fn a_large_write_waits_on_disk() {
    let world = World::new();
    let (host, scratch) = (world.host(ALL), world.state().join("scratch"));
    let cx =
        at_pause(move |_| assert_eq!(tree(&scratch).into_values().next().unwrap().len(), 5 << 20));
    let ops = json!([{ "open": [0, "big", "wc"] }, { "set_len": [0, 5 << 20] }, "pause"]);
    succeeded(host.call("probe", "files", json!({ "ops": ops }), &cx).await);
    assert_eq!(
        (world.read("big").len(), tree(&world.state().join("scratch"))),
        (5 << 20, Tree::new())
    );
}

/// Makes all history so far `days` older, and lets the next command prune.
fn age(world: &World, days: u64) {
    let state = world.state();
    for path in tree(&state).into_keys().filter(|path| !path.starts_with("journal")) {
        let file = File::open(state.join(path)).unwrap();
        let modified: SystemTime = file.metadata().unwrap().modified().unwrap();
        file.set_modified(modified - Duration::from_hours(24 * days)).unwrap();
    }
    world.run(&["runs"]).succeeded();
}

#[test]
fn old_history_is_pruned_but_for_what_is_saved_or_unfinished() {
    let flow = "[steps.a]\ntool = 'files__write'\ninput = { path = 'c', content = '' }\n\
        [steps.b]\ntool = 'probe__forever'\ninput.how = 'sleep'\nneeds = ['a']";
    let world = World::with(&[("flow.toml", flow), ("a", "old"), ("b", "old")]);
    let [old, saved] = ["a", "b"].map(|path| world.change(json!([{ "write": [path, "new"] }])));
    let held = dry_run(&world, json!([{ "write": ["d", ""] }]));
    world.run(&["runs", "save", &saved]).succeeded();
    Running::start(&mut world.command(&["run", "flow.toml"])).wait_for("start b");
    let unfinished = world.run(&["runs", "--json"]).json()[0]["id"].clone();
    world.write(world.state().join("scratch/lost").to_str().unwrap(), "");

    age(&world, 29);
    assert_eq!(tree(&world.state().join("history")).len(), 6);
    age(&world, 2);
    world.run(&["undo", &old]).failed(1, &["no changes to undo"]);
    world.run(&["apply", &held]).failed(1, &["no dry run"]);
    world.run(&["undo", &saved]).succeeded();
    world.run(&["undo", unfinished.as_str().unwrap()]).succeeded();
    assert_eq!(tree(&world.state().join("scratch")), Tree::new());
}

#[test]
fn the_oldest_history_is_pruned_until_it_fits() {
    let text = "x".repeat(400_000);
    let world = World::with(&[("a", &text), ("b", &text), ("c", &text)]);
    world.configure("[history]\nmax_size = '1MB'");
    let ids = ["a", "b", "c"].map(|path| world.change(json!([{ "remove": path }])));
    age(&world, 1);
    assert_eq!(ids.map(|id| world.run(&["undo", &id]).code), [1, 0, 0]);
}

#[tokio::test]
async fn a_run_whose_start_was_pruned_is_not_half_undone() {
    let (world, cx) = (World::new(), skillcell::Context::new());
    let host = world.host(ALL);
    let write = |path| host.call("files", "write", json!({ "path": path, "content": "" }), &cx);
    succeeded(write("a").await);
    world.run(&["runs"]).succeeded();
    age(&world, 20);
    succeeded(write("b").await);
    age(&world, 20);
    world.run(&["undo"]).failed(1, &["the start of"]);
    assert_eq!(world.tree().len(), 2);
}
