use std::{
    fs::File,
    time::{Duration, UNIX_EPOCH},
};

use super::*;

/// The files in which both tools find the word `hit`, within a scope.
#[track_caller]
fn found(scope: Value) -> Vec<String> {
    let (mut by_pattern, mut by_query) = (scope.clone(), scope);
    by_pattern["pattern"] = json!("hit");
    by_query["query"] = json!("hit");
    let found = paths(&succeeds("regex", by_pattern)["matches"]);
    let mut ranked = paths(&succeeds("ranked", by_query)["results"]);
    ranked.sort();
    assert_eq!(found, ranked);
    found
}

const PROJECT: &[(&str, &str)] = &[
    (".git/config", "hit"),
    (".github/ci.yml", "hit"),
    (".gitignore", "*.log\r\n/target/\r\n/src/deep/made.rs\r\n"),
    ("a.log", "hit"),
    ("src/.gitignore", "!keep.log\n/local.rs\n"),
    ("src/deep/b.log", "hit"),
    ("src/deep/keep.log", "hit"),
    ("src/deep/local.rs", "hit"),
    ("src/deep/made.rs", "hit"),
    ("src/local.rs", "hit"),
    ("target/out.rs", "hit"),
    ("tests/keep.log", "hit"),
    ("tests/local.rs", "hit"),
];

#[test]
fn the_nearest_gitignore_decides() {
    let _workspace = workspace(PROJECT);
    assert_eq!(
        found(json!({})),
        [".github/ci.yml", "src/deep/keep.log", "src/deep/local.rs", "tests/local.rs"]
    );
}

#[test]
fn a_folder_inherits_its_parents_rules() {
    let _workspace = workspace(PROJECT);
    assert_eq!(
        found(json!({ "path": "/workspace/src/deep" })),
        ["src/deep/keep.log", "src/deep/local.rs"]
    );
}

#[test]
fn an_ignored_path_is_searched_when_named() {
    let _workspace = workspace(PROJECT);
    assert_eq!(found(json!({ "path": "target" })), ["target/out.rs"]);
    assert_eq!(found(json!({ "path": "a.log" })), ["a.log"]);
}

#[test]
fn a_glob_is_for_names_or_for_whole_paths() {
    let _workspace = workspace(PROJECT);
    assert_eq!(found(json!({ "glob": "*.rs" })), ["src/deep/local.rs", "tests/local.rs"]);
    assert_eq!(found(json!({ "glob": "src/**/*.rs" })), ["src/deep/local.rs"]);
    assert_eq!(found(json!({ "glob": "!*.{rs,log}" })), [".github/ci.yml"]);
}

#[test]
fn binary_files_are_skipped_even_when_they_start_as_text() {
    let late = format!("hit\n{}\0", "text\n".repeat(50_000));
    let _workspace = workspace(&[("early", "\0hit"), ("late", &late), ("text", "hit")]);
    assert_eq!(found(json!({})), ["text"]);
}

#[cfg(unix)]
#[test]
fn links_are_not_followed() {
    let _workspace = workspace(&[("d/a", "hit")]);
    std::os::unix::fs::symlink("..", "d/loop").unwrap();
    assert_eq!(found(json!({})), ["d/a"]);
}

#[test]
fn modified_since_takes_a_date_a_time_or_an_age() {
    let _workspace = workspace(&[("new", "hit"), ("old", "hit")]);
    let noon_on_1_january_2020 = UNIX_EPOCH + Duration::from_secs(1_577_880_000);
    File::open("old").unwrap().set_modified(noon_on_1_january_2020).unwrap();
    for since in ["2020-01-02", "2020-01-01T12:00:01", "2020-01-01T08:00:00-05:00", "2d"] {
        assert_eq!(found(json!({ "modified_since": since })), ["new"], "{since}");
    }
    for since in ["2020-01-01", "2020-01-01T12:00:00Z", "1900-01-01", "500y"] {
        assert_eq!(found(json!({ "modified_since": since })), ["new", "old"], "{since}");
    }
}

#[test]
fn a_wrong_scope_says_what_is_wrong() {
    let _workspace = workspace(&[]);
    for (field, value, kind, words) in [
        ("path", "nowhere", FailureKind::NotFound, "nowhere: "),
        ("path", "..", FailureKind::Denied, "outside the workspace"),
        ("glob", "[a", FailureKind::InvalidInput, "`[a`"),
        ("modified_since", "lately", FailureKind::InvalidInput, "give a date"),
    ] {
        fails("regex", json!({ "pattern": "x", field: value }), kind, words);
    }
}
