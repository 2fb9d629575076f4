use skillcell_sdk::FailureKind::*;

use super::*;

const FILES: &[(&str, &str)] =
    &[("a.rs", "12"), ("a/b.rs", ""), ("a/c/d.rs", ""), ("a/e.md", ""), ("a0.rs", "")];

fn glob(pattern: &str) -> Value {
    succeeds("glob", json!({ "pattern": pattern }))["paths"].take()
}

#[test]
fn list_shows_one_folder() {
    let _workspace = workspace(FILES);
    assert_eq!(
        succeeds("list", json!({}))["entries"],
        json!([
            { "path": "a.rs", "kind": "file", "size": 2 },
            { "path": "a", "kind": "folder" },
            { "path": "a0.rs", "kind": "file", "size": 0 },
        ])
    );
    let data = is_cut_short("list", json!({ "path": "a", "limit": 1 }), "Raise `limit`");
    assert_eq!(data["entries"], json!([{ "path": "a/b.rs", "kind": "file", "size": 0 }]));
    fails("list", json!({ "path": "a.rs" }), InvalidInput, "a.rs: ");
}

#[test]
fn glob_gives_sorted_files_and_a_star_stays_in_its_folder() {
    let _workspace = workspace(FILES);
    assert_eq!(glob("*"), json!(["a.rs", "a0.rs"]));
    assert_eq!(glob("**/*.rs"), json!(["a.rs", "a/b.rs", "a/c/d.rs", "a0.rs"]));
    assert_eq!(glob("/workspace/a/*.{rs,md}"), json!(["a/b.rs", "a/e.md"]));
    assert_eq!(glob("a/c/d.rs"), json!(["a/c/d.rs"]));
    assert_eq!(glob("!**/*.rs"), json!(["a/e.md"]));
    assert_eq!(glob("missing/**"), json!([]));
    fails("glob", json!({ "pattern": "a/{b" }), InvalidInput, "`a/{b`: unclosed");
}

#[test]
fn glob_is_cut_short_only_when_there_is_more() {
    let _workspace = workspace(FILES);
    assert_eq!(succeeds("glob", json!({ "pattern": "**", "limit": 5 }))["truncated"], false);
    let data = is_cut_short("glob", json!({ "pattern": "**", "limit": 2 }), "Raise `limit`");
    assert_eq!(data["paths"], json!(["a.rs", "a/b.rs"]));
}
