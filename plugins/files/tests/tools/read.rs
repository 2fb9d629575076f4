use std::fs;

use skillcell_sdk::{Content, FailureKind::*};

use super::*;

#[test]
fn a_range_gives_exactly_its_lines() {
    let _workspace = workspace(&[("a.txt", "\u{feff}one\r\ntwo\r\nthree")]);
    assert_eq!(succeeds("read", json!({ "path": "a.txt" }))["content"], "one\r\ntwo\r\nthree");
    assert_eq!(
        succeeds("read", json!({ "path": "/workspace/a.txt", "start_line": 2, "end_line": 2 })),
        json!({
            "path": "a.txt", "content": "two\r\n", "size": 18,
            "start_line": 2, "end_line": 2, "truncated": false,
        })
    );
    let tail = succeeds("read", json!({ "path": "a.txt", "start_line": 3, "end_line": 99 }));
    assert_eq!((&tail["content"], &tail["end_line"]), (&json!("three"), &json!(3)));
}

#[test]
fn an_empty_file_has_no_lines() {
    let _workspace = workspace(&[("a.txt", "")]);
    assert_eq!(
        succeeds("read", json!({ "path": "a.txt" })),
        json!({ "path": "a.txt", "content": "", "size": 0, "truncated": false })
    );
}

#[test]
fn a_long_file_stops_after_a_whole_line() {
    let _workspace = workspace(&[("a.txt", &"123456789\n".repeat(10_000))]);
    let data = is_cut_short("read", json!({ "path": "a.txt" }), "`start_line` 6554.");
    assert_eq!(data["content"], "123456789\n".repeat(6553));
    succeeds("read", json!({ "path": "a.txt", "max_bytes": 100_000 }));
}

#[test]
fn following_the_rest_gives_the_whole_file_at_any_limit() {
    let text = "short\n日本語の長い行 🦀🦀 and more\n\nend";
    let _workspace = workspace(&[("a.txt", text)]);
    for max_bytes in 4..=text.len() {
        let (mut pieces, mut input) = (String::new(), json!({}));
        while input.is_object() {
            input["path"] = json!("a.txt");
            input["max_bytes"] = json!(max_bytes);
            let data = SKILL.call("read", input).unwrap().data;
            pieces += data["content"].as_str().unwrap();
            input = data["rest"].clone();
        }
        assert_eq!(pieces, text, "{max_bytes} at a time");
    }
}

#[test]
fn an_image_is_attached_whatever_its_name() {
    let _workspace = workspace(&[]);
    for (media_type, bytes) in [
        ("image/png", &b"\x89PNG\r\n\x1a\n\0"[..]),
        ("image/jpeg", b"\xff\xd8\xff\xe0\0"),
        ("image/gif", b"GIF89a\0"),
        ("image/webp", b"RIFF\0\0\0\0WEBPVP8 "),
    ] {
        fs::write("picture", bytes).unwrap();
        let attachment = &SKILL.call("read", json!({ "path": "picture" })).unwrap().attachments[0];
        assert_eq!(attachment.media_type, media_type);
        assert_eq!(attachment.content, Content::Bytes(bytes.into()));
    }
    fs::File::options().write(true).open("picture").unwrap().set_len(11 << 20).unwrap();
    fails("read", json!({ "path": "picture" }), TooLarge, "scale it down");
}

#[test]
fn what_cannot_be_read_says_why() {
    let _workspace = workspace(&[("d/a.txt", "one\ntwo\n"), ("a.bin", "\0\x01")]);
    fails("read", json!({ "path": "b.txt" }), NotFound, "b.txt: ");
    fails("read", json!({ "path": "../a.txt" }), Denied, "outside the workspace");
    for (input, words) in [
        (json!({ "path": "d" }), "use `list`"),
        (json!({ "path": "a.bin" }), "a.bin: this is a binary file of 2 bytes"),
        (json!({ "path": "d/a.txt", "start_line": 3 }), "the last line is 2"),
        (json!({ "path": "d/a.txt", "start_line": 2, "end_line": 1 }), "is before"),
        (json!({ "path": "d/a.txt", "skip_bytes": 6 }), "line 1 is shorter"),
    ] {
        fails("read", input, InvalidInput, words);
    }
}
