use std::path::Path;

use skillcell_sdk::FailureKind::*;

use super::*;

#[test]
fn write_makes_folders_then_replaces_or_appends() {
    let _workspace = workspace(&[]);
    assert_eq!(
        succeeds("write", json!({ "path": "./a/b/c.txt", "content": "première" })),
        json!({ "path": "a/b/c.txt", "bytes": 9 })
    );
    succeeds("write", json!({ "path": "a/b/c.txt", "content": "one" }));
    succeeds("write", json!({ "path": "a/b/c.txt", "content": " two", "append": true }));
    assert_eq!(content("a/b/c.txt"), "one two");
    fails("write", json!({ "path": "a", "content": "" }), InvalidInput, "a: ");
}

#[test]
fn move_takes_files_and_folders_to_new_folders() {
    let _workspace = workspace(&[("a", "1")]);
    succeeds("move", json!({ "from": "a", "to": "x/b" }));
    succeeds("move", json!({ "from": "x", "to": "y/z" }));
    assert_eq!(content("y/z/b"), "1");
    assert!(!Path::new("a").exists() && !Path::new("x").exists());
}

#[test]
fn move_replaces_only_a_file_and_only_when_told_to() {
    let _workspace = workspace(&[("a", "1"), ("b", "2"), ("d/c", "3")]);
    fails("move", json!({ "from": "a", "to": "b" }), InvalidInput, "set `overwrite`");
    fails("move", json!({ "from": "a", "to": "d", "overwrite": true }), InvalidInput, "give d/a");
    fails("move", json!({ "from": "d", "to": "d/e" }), InvalidInput, "inside it");
    fails("move", json!({ "from": "z", "to": "new/z" }), NotFound, "z: ");
    assert_eq!(content("b"), "2");
    assert!(!Path::new("new").exists());

    succeeds("move", json!({ "from": "a", "to": "b", "overwrite": true }));
    assert_eq!(content("b"), "1");
}

#[test]
fn delete_empties_a_folder_only_when_told_to() {
    let _workspace = workspace(&[("a", ""), ("d/e/f", "kept")]);
    assert_eq!(succeeds("delete", json!({ "path": "a" })), json!({ "path": "a", "kind": "file" }));
    fails("delete", json!({ "path": "a" }), NotFound, "a: ");
    fails("delete", json!({ "path": "d" }), InvalidInput, "set `recursive`");
    fails("delete", json!({ "path": "d/..", "recursive": true }), InvalidInput, "the workspace");
    assert_eq!(content("d/e/f"), "kept");

    succeeds("delete", json!({ "path": "d", "recursive": true }));
    assert!(!Path::new("d").exists());
}

#[cfg(unix)]
#[test]
fn deleting_a_link_keeps_what_it_leads_to() {
    let _workspace = workspace(&[("d/a", "kept")]);
    std::os::unix::fs::symlink("d", "link").unwrap();
    assert_eq!(succeeds("delete", json!({ "path": "link", "recursive": true }))["kind"], "link");
    assert_eq!(content("d/a"), "kept");
}
