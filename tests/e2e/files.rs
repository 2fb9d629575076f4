//! The four mounts, and what a commit leaves on disk.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use serde_json::json;
use skillcell::Context;

use crate::harness::*;

#[tokio::test]
async fn the_changes_are_the_net_effect() {
    let world = World::with(&[("edit", "1"), ("gone", ""), ("same", ""), ("dir/a", "moved")]);
    let ops = json!([
        { "write": ["edit", "2"] }, { "remove": "gone" }, { "open": [0, "same", "rw"] },
        { "write": ["brief", ""] }, { "remove": "brief" },
        { "rename": ["dir", "new"] }, { "make_folder": "empty" },
    ]);
    let outcome = files(&world.host(ALL), ops).await;
    let expected =
        ["deleted dir/a", "modified edit", "created empty/", "deleted gone", "created new/a"];
    assert_eq!(changes(&outcome), expected);
    assert_eq!(
        json!(world.tree()),
        json!({ "edit": "2", "same": "", "new": "/", "new/a": "moved", "empty": "/" })
    );
}

#[tokio::test]
async fn relative_paths_are_in_the_workspace_even_when_named_like_a_mount() {
    let world = World::with(&[("data/a", "1"), ("tmp/a", "2")]);
    let ops = json!([{ "read": "data/a" }, { "read": "tmp/a" }, { "read": "/workspace/data/a" }, { "read": "/data/a" }]);
    assert_eq!(files(&world.host(ALL), ops).await.data, json!(["1", "2", "1", "NotFound"]));
}

#[tokio::test]
async fn data_lasts_for_one_skill_in_one_workspace_and_tmp_for_one_call() {
    let world = World::new();
    world.install("other.wasm", PROBE);
    let write = json!([{ "make_folder": "/data/d" }, { "write": ["/data/d/a", "kept"] }, { "write": ["/tmp/a", ""] }]);
    assert_eq!(files(&world.host(""), write).await.changes, []);

    let read = json!([{ "read": "/data/d/a" }, { "read": "/tmp/a" }]);
    assert_eq!(files(&world.host(""), read.clone()).await.data, json!(["kept", "NotFound"]));
    let nothing = json!(["NotFound", "NotFound"]);
    assert_eq!(world.call("other files", json!({ "ops": read })).json(), nothing);
    assert_eq!(
        world.call("probe files --workspace ../skills", json!({ "ops": read })).json(),
        nothing
    );
    assert_eq!(world.tree(), Tree::new());
}

#[tokio::test]
async fn a_file_moves_from_one_mount_to_another() {
    let world = World::with(&[("a", "stored")]);
    let host = world.host(ALL);
    files(&host, json!([{ "write": ["/tmp/b", "new"] }, { "rename": ["/tmp/b", "b"] }, { "rename": ["a", "/data/a"] }])).await;
    assert_eq!(json!(world.tree()), json!({ "b": "new" }));
    assert_eq!(files(&host, json!([{ "read": "/data/a" }])).await.data, json!(["stored"]));
}

#[tokio::test]
async fn a_folder_skill_reads_its_own_files_but_not_its_credentials() {
    let world = World::new();
    world.install("kit/main.wasm", PROBE);
    world.install("kit/template.txt", "hello");
    world.install("kit/.env", "secret");
    let ops = json!([
        { "read": "/skill/template.txt" }, { "list": "/skill" }, { "read": "/skill/.env" },
        { "write": ["/skill/template.txt", ""] }, { "read": "/skill/../probe.wasm" },
    ]);
    let outcome =
        world.host(ALL).call("kit", "files", json!({ "ops": ops }), &Context::new()).await;
    let denied = "PermissionDenied";
    assert_eq!(
        outcome.data,
        json!(["hello", ["main.wasm", "template.txt"], denied, denied, denied])
    );
}

#[tokio::test]
async fn files_keep_their_permission_bits_however_they_are_replaced_or_moved() {
    let world =
        World::with(&[("edited", ""), ("swapped", ""), ("dir/moved", ""), ("locked", "old")]);
    let modes = [
        ("edited", 0o755),
        ("swapped", 0o640),
        ("dir/moved", 0o600),
        ("dir", 0o700),
        ("locked", 0o444),
    ];
    for (path, mode) in modes {
        fs::set_permissions(world.path(path), Permissions::from_mode(mode)).unwrap();
    }
    let ops = json!([
        { "write": ["locked", "new"] }, { "write": ["edited", "new"] },
        { "write": ["draft", "new"] }, { "rename": ["draft", "swapped"] }, { "rename": ["dir", "new"] },
    ]);
    assert_eq!(files(&world.host(ALL), ops).await.data[0], "PermissionDenied");
    for (path, mode) in modes {
        let found = fs::metadata(world.path(&path.replace("dir", "new"))).unwrap();
        assert_eq!(found.permissions().mode() & 0o777, mode, "{path}");
    }
}

#[tokio::test]
async fn a_time_that_the_guest_sets_is_kept() {
    let world = World::with(&[("a", "text")]);
    let host = world.host(ALL);
    files(&host, json!([{ "open": [0, "a", "r"] }, { "set_modified": [0, 1_000_000] }])).await;
    assert_eq!(
        files(&host, json!([{ "modified": "a" }, { "read": "a" }])).await.data,
        json!([1_000_000, "text"])
    );
}

#[tokio::test]
async fn a_large_file_is_edited_in_place() {
    let world = World::with(&[("big", &"a".repeat(9 << 20))]);
    let ops = json!([
        { "open": [0, "big", "rw"] }, { "seek": [0, 5 << 20] }, { "put": [0, "b"] }, { "close": 0 },
        { "open": [0, "big", "a"] }, { "put": [0, "c"] },
    ]);
    files(&world.host(ALL), ops).await;
    assert!(world.read("big") == "a".repeat(5 << 20) + "b" + &"a".repeat((4 << 20) - 1) + "c");
}

#[tokio::test]
async fn a_listing_shows_what_is_granted_or_leads_there() {
    let world = World::with(&[("docs/a.md", "a"), ("docs/b.txt", ""), ("src/c", ""), ("d.md", "")]);
    let ops = json!([{ "list": "." }, { "list": "docs" }, { "read": "docs/a.md" }, { "list": "src" }, { "write": ["docs/a.md", ""] }]);
    let outcome = files(&world.host("read = ['docs/*.md']"), ops).await;
    assert_eq!(
        outcome.data,
        json!([["docs/"], ["a.md"], "a", "PermissionDenied", "PermissionDenied"])
    );
    assert_eq!(denials(&outcome), ["read src", "write docs/a.md"]);
}

#[tokio::test]
async fn with_no_grant_the_workspace_is_denied_and_not_empty() {
    let world = World::with(&[("a", "")]);
    let outcome =
        files(&world.host(""), json!([{ "list": "." }, { "stat": "a" }, { "stat": "missing" }]))
            .await;
    assert_eq!(outcome.data, json!(vec!["PermissionDenied"; 3]));
    assert_eq!(denials(&outcome), ["read .", "read a", "read missing"]);
}

#[tokio::test]
async fn a_write_grant_covers_the_folders_that_lead_to_it() {
    let world = World::new();
    let ops = json!([{ "make_folders": "out/2027" }, { "write": ["out/2027/a.md", "a"] }]);
    assert_eq!(files(&world.host("write = ['out/*/*.md']"), ops).await.denied, []);
    assert_eq!(world.read("out/2027/a.md"), "a");
}

#[tokio::test]
async fn a_moved_file_is_the_same_file_with_one_link() {
    use std::os::unix::fs::MetadataExt;
    let world = World::with(&[("a", "text")]);
    let inode = fs::metadata(world.path("a")).unwrap().ino();
    files(&world.host(ALL), json!([{ "rename": ["a", "b"] }])).await;
    let moved = fs::metadata(world.path("b")).unwrap();
    assert_eq!((moved.ino(), moved.nlink()), (inode, 1));
}

#[tokio::test]
async fn an_absolute_path_outside_the_mounts_does_not_exist() {
    let world = World::new();
    let outcome = files(&world.host(ALL), json!([{ "write": ["/a", ""] }, { "list": "/" }])).await;
    assert_eq!((outcome.data, world.tree()), (json!(["NotFound", "NotFound"]), Tree::new()));
}

#[test]
fn a_folder_with_a_leftover_of_ours_is_not_deleted_and_the_reason_is_given() {
    for (name, why) in [(".skillcell-x.old", "leftover"), (".skillcell-notes", "denied")] {
        let world = World::with(&[("d/a", ""), (&format!("d/{name}"), "")]);
        let before = world.tree();
        world.call("files delete", json!({ "path": "d", "recursive": true })).failed(1, &[why]);
        assert_eq!(world.tree(), before);
    }
}
