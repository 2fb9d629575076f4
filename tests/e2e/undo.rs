//! `undo`.

use std::fs;
use std::os::unix::fs::{MetadataExt, PermissionsExt};

use serde_json::{Value, json};

use crate::harness::*;

/// Runs each list of operations as a step of one flow, in order, and gives the run's id.
fn run_flow(world: &World, steps: &[Value]) -> String {
    let flow = "concurrency = 1\n[inputs]\nsteps = {}\n[steps.each]\ntool = 'probe__files'\n\
        for_each = '{{ inputs.steps }}'\ninput.ops = '{{ item }}'";
    world.write("../flow.toml", flow);
    let input = json!({ "steps": steps }).to_string();
    let ran =
        world.run(&["run", "../flow.toml", "--allow-write", "**", "--json", "--input", &input]);
    ran.succeeded().json()["id"].as_str().unwrap().into()
}

#[test]
fn files_come_back_with_their_bits_and_times_and_share_nothing_with_the_history() {
    let world = World::with(&[("a", "old"), ("b", "old")]);
    fs::set_permissions(world.path("b"), fs::Permissions::from_mode(0o751)).unwrap();
    let look = || {
        ["a", "b"].map(|path| {
            fs::metadata(world.path(path))
                .map(|file| (file.mode(), file.mtime_nsec(), file.nlink()))
                .unwrap()
        })
    };
    let (before, stamps) = (world.tree(), look());
    let id = world.change(
        json!([{ "write": ["a", "new"] }, { "remove": "b" }, { "write": ["/data/c", ""] }]),
    );

    let ran = world.run(&["undo", &id]).succeeded();
    assert!(ran.stderr.contains("modified a") && ran.stderr.contains("created b"), "{ran:#?}");
    assert_eq!((world.tree(), look()), (before, stamps));
    assert_eq!(
        world.call("probe files", json!({ "ops": [{ "list": "/data" }] })).json(),
        json!([[]])
    );
    world.run(&["undo", &id]).failed(1, &["undone already"]);
}

#[test]
fn with_no_id_it_goes_back_one_run_at_a_time_and_an_undo_can_be_undone() {
    let world = World::with(&[("a", "0")]);
    world.change(json!([{ "write": ["a", "1"] }]));
    world.change(json!([{ "rename": ["a", "b"] }]));
    world.change(json!([{ "write": ["b", "2"] }]));
    let undo =
        || (world.run(&["undo", "--json"]).succeeded().json()["id"].clone(), json!(world.tree()));
    assert_eq!([undo().1, undo().1], [json!({ "b": "1" }), json!({ "a": "1" })]);
    let (last, tree) = undo();
    assert_eq!(tree, json!({ "a": "0" }));
    world.run(&["undo"]).failed(1, &["no changes to undo"]);

    world.run(&["undo", last.as_str().unwrap()]).succeeded();
    assert_eq!(world.read("a"), "1");
    assert_eq!(undo().1, json!({ "a": "0" }));
}

#[test]
fn a_whole_run_is_taken_back_in_one_commit() {
    let world = World::with(&[("a", "a"), ("b", "b"), ("d/c", "c")]);
    let before = world.tree();
    let id = run_flow(
        &world,
        &[
            json!([{ "rename": ["a", "x"] }, { "write": ["new", ""] }, { "rename": ["d", "e"] }]),
            json!([{ "rename": ["x", "b"] }, { "remove": "new" }, { "write": ["a", "another"] }]),
            json!([{ "write": ["b", "edited"] }, { "rename": ["e/c", "c"] }]),
        ],
    );
    world.change(json!([{ "write": ["unrelated", ""] }]));
    world.run(&["undo", &id]).succeeded();
    fs::remove_file(world.path("unrelated")).unwrap();
    assert_eq!(world.tree(), before);
}

#[test]
fn it_refuses_and_names_the_files_that_were_edited_since() {
    let world = World::with(&[("a", "old"), ("b", "old"), ("gone", "old"), ("moved", "old")]);
    let id = world.change(json!([{ "write": ["a", "new"] }, { "write": ["b", "new"] }, { "remove": "gone" }, { "rename": ["moved", "there"] }]));
    for path in ["b", "gone", "there"] {
        world.write(path, "their");
    }
    let edited = world.tree();
    world.run(&["undo", &id]).failed(1, &["(conflict)", "b, gone, there"]);
    assert_eq!(world.tree(), edited);
}

#[tokio::test]
async fn an_edit_between_two_calls_of_a_run_is_not_lost_either() {
    let world = World::with(&[("a", "old")]);
    let (host, cx) = (world.host(ALL), skillcell::Context::new());
    let append =
        || host.call("files", "write", json!({ "path": "a", "content": "+", "append": true }), &cx);
    succeeded(append().await);
    world.write("a", "theirs");
    succeeded(append().await);
    assert_ends_as(
        &host.undo(Some(cx.run), &skillcell::Context::new()).await,
        skillcell::ErrorKind::Conflict,
    );
    assert_eq!(world.read("a"), "theirs+");
}

#[test]
fn folders_stay_for_what_others_put_in_them_and_come_back_for_what_returns() {
    let world = World::with(&[("old/a", "a")]);
    world.change(
        json!([{ "remove": "old/a" }, { "make_folder": "new" }, { "write": ["new/a", ""] }]),
    );
    world.write("new/theirs", "");
    fs::remove_dir(world.path("old")).unwrap();
    world.run(&["undo"]).succeeded();
    assert_eq!(
        json!(world.tree()),
        json!({ "new": "/", "new/theirs": "", "old": "/", "old/a": "a" })
    );
}

#[test]
fn it_keeps_later_permission_bits_and_is_not_misled_by_a_hard_link() {
    let world = World::with(&[("a", "old")]);
    fs::hard_link(world.path("a"), world.path("other")).unwrap();
    world.change(json!([{ "write": ["a", "new"] }]));
    world.change(json!([{ "write": ["/data/unseen", ""] }]));
    world.write("other", "edited");
    fs::set_permissions(world.path("a"), fs::Permissions::from_mode(0o600)).unwrap();
    world.run(&["undo"]).succeeded();
    assert_eq!(
        (world.read("a"), world.path("a").metadata().unwrap().mode() & 0o777),
        ("old".into(), 0o600)
    );
}
