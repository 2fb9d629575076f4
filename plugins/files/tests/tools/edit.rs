use std::fs;

use skillcell_sdk::FailureKind::*;

use super::*;

#[track_caller]
fn assert_edits(before: &[u8], old: &str, new: &str, after: &[u8]) {
    let _workspace = workspace(&[]);
    fs::write("a", before).unwrap();
    succeeds("edit", json!({ "path": "a", "old": old, "new": new }));
    assert_eq!(fs::read("a").unwrap().escape_ascii().to_string(), after.escape_ascii().to_string());
}

#[test]
fn bytes_around_the_edit_are_kept() {
    assert_edits(b"\xef\xbb\xbfcaf\xe9 one \xff", "one", "two", b"\xef\xbb\xbfcaf\xe9 two \xff");
}

#[test]
fn a_file_keeps_its_line_ends() {
    assert_edits(b"a\r\nb\r\nc\r\n", "b\nc", "x\ny", b"a\r\nx\r\ny\r\n");
    assert_edits(b"a\r\nb\r\n", "a", "x\ny", b"x\r\ny\r\nb\r\n");
    assert_edits(b"a\r\nb\r\nc", "\nb\n", "", b"ac");
    assert_edits(b"a\nb", "b", "x\ny", b"a\nx\ny");
    assert_edits(b"a", "a", "x\ny", b"x\ny");
}

#[test]
fn mixed_line_ends_follow_the_lines_replaced() {
    assert_edits(b"a\r\nb\r\nc\nd\r\n", "c\nd", "x\ny", b"a\r\nb\r\nx\ny\r\n");
    assert_edits(b"a\nb\nc\r\nd\n", "c\nd", "x\ny", b"a\nb\nx\r\ny\n");
}

#[test]
fn a_spelled_out_cr_edits_the_line_end() {
    assert_edits(b"a\r\nb\r\n", "a\r\n", "a\n", b"a\nb\r\n");
}

#[test]
fn all_replaces_every_occurrence() {
    let _workspace = workspace(&[("a", "-\r\nx\r\nx x\r\n")]);
    assert_eq!(
        succeeds("edit", json!({ "path": "a", "old": "x", "new": "xx", "all": true })),
        json!({ "path": "a", "replacements": 3, "line": 2 })
    );
    assert_eq!(content("a"), "-\r\nxx\r\nxx xx\r\n");
}

#[test]
fn text_that_is_missing_or_ambiguous_changes_nothing() {
    let _workspace = workspace(&[("a", "x\nyyy\nx\n")]);
    for (old, words) in [
        ("z", "is not in the file"),
        ("x", "lines 1 and 3"),
        ("yy", "lines 2 and 2"),
        ("", "is empty"),
    ] {
        fails("edit", json!({ "path": "a", "old": old, "new": "!" }), InvalidInput, words);
    }
    assert_eq!(content("a"), "x\nyyy\nx\n");
}
