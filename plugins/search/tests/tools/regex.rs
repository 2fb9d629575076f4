use super::*;

fn matches(input: Value) -> Value {
    succeeds("regex", input)["matches"].take()
}

#[test]
fn lines_match_whatever_their_ends() {
    let _workspace = workspace(&[("a", "\u{feff}one\r\ntwo\r\n"), ("b", "One\nnone\none")]);
    assert_eq!(
        matches(json!({ "pattern": "^one$" })),
        json!([{ "path": "a", "line": 1, "text": "one" }, { "path": "b", "line": 3, "text": "one" }])
    );
    let any_case = matches(json!({ "pattern": "^one$", "ignore_case": true }));
    assert_eq!(paths(&any_case), ["a", "b", "b"]);
}

#[test]
fn context_shows_each_line_once() {
    let _workspace = workspace(&[("a", "1\n2\nx\n4\nx\n6\n7\nx\n")]);
    assert_eq!(
        matches(json!({ "pattern": "x", "context": 1 })),
        json!([
            { "path": "a", "line": 3, "text": "x", "before": ["2"], "after": ["4"] },
            { "path": "a", "line": 5, "text": "x", "after": ["6"] },
            { "path": "a", "line": 8, "text": "x", "before": ["7"] },
        ])
    );
}

#[test]
fn the_limit_stops_the_search_and_says_so() {
    let _workspace = workspace(&[("a", "x\nx\n"), ("b", "x\n"), ("c", "x\n")]);
    assert_eq!(succeeds("regex", json!({ "pattern": "x", "limit": 4 }))["truncated"], false);

    let outcome = SKILL.call("regex", json!({ "pattern": "x", "limit": 2 })).unwrap();
    assert_eq!(outcome.status, Status::Partial);
    assert!(outcome.message.contains("Raise `limit`"));
    assert_eq!(paths(&outcome.data["matches"]), ["a", "a"]);
    assert_eq!(outcome.data["truncated"], true);
    assert_eq!(outcome.data["files_searched"], 2);
}

#[test]
fn a_long_line_is_cut_down_to_the_match() {
    let _workspace = workspace(&[("a", &format!("{0}needle{0}", "語".repeat(100_000)))]);
    let found = matches(json!({ "pattern": "needle" }));
    assert_eq!(found[0]["text"], format!("…{}needle{}…", "語".repeat(34), "語".repeat(64)));
}

#[test]
fn a_wrong_pattern_is_invalid_input() {
    let _workspace = workspace(&[]);
    fails("regex", json!({ "pattern": "f(" }), FailureKind::InvalidInput, "unclosed group");
}
