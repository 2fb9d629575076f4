//! The command's input, output and exit status.

use std::io::Write;
use std::process::Stdio;

use serde_json::json;

use crate::harness::*;

#[test]
fn data_goes_to_standard_output_and_all_else_to_standard_error() {
    let ran = World::new().call("probe say", json!({ "text": "hi" })).succeeded();
    assert_eq!(ran.stdout, "\"hi\"\n");
    assert!(ran.stderr.contains("stdout: hi") && ran.stderr.contains("warn: hi"), "{ran:#?}");
}

#[test]
fn json_gives_the_whole_outcome() {
    let ops = json!([{ "write": ["out/a", ""] }, { "read": ".env" }]);
    let ran = World::with(&[("out/b", "")])
        .call("probe files --json --allow-write out", json!({ "ops": ops }));
    let outcome = ran.succeeded().json();
    assert_eq!(outcome["status"], "success");
    assert_eq!(outcome["changes"], json!([{ "path": "out/a", "kind": "created" }]));
    assert_eq!(outcome["denied"], json!([{ "capability": "read", "target": ".env" }]));
}

#[test]
fn input_comes_from_a_file_as_windows_saves_it_or_from_standard_input() {
    let world = World::with(&[("in.json", "\u{feff}{\r\n\"value\": 1\r\n}\r\n")]);
    assert_eq!(world.run(&["call", "probe", "echo", "--input", "@in.json"]).json(), 1);

    let mut command = world.command(&["call", "probe", "echo", "--input", "-"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    child.stdin.take().unwrap().write_all(br#"{"value": 2}"#).unwrap();
    assert_eq!(Ran::from(child.wait_with_output().unwrap()).json(), 2);
}

#[test]
fn wrong_usage_exits_with_2_and_suggests_the_nearest_name() {
    let world = World::new();
    world.call("fiels read", json!({})).failed(2, &["did you mean `files`?"]);
    world.call("files raed", json!({})).failed(2, &["did you mean `read`?"]);
    world.run(&["show", "tabel"]).failed(2, &["did you mean `table`?"]);
    world
        .run(&["call", "files", "read", "--input", "{path: 1}"])
        .failed(2, &["not valid JSON", "column 2"]);
    world.run(&["call", "files", "read", "--input", "@none"]).failed(2, &["cannot read none"]);
    world
        .run(&["call", "files", "read", "--input", "@/dev/zero"])
        .failed(2, &["over the limit of 16 MiB"]);
    world.call("files list --memory 64", json!({})).failed(2, &["64MiB"]);
    world.call("files list --allow-read ../x", json!({})).failed(2, &["leave the workspace"]);
    world.run(&["list", "--workspace", "none"]).failed(2, &["cannot open the workspace none"]);
    world.run(&["list", "--skills", "none"]).failed(2, &["no skills folder none"]);
    assert_eq!(world.call("files raed --json", json!({})).json()["error"]["kind"], "not-found");
}

#[test]
fn a_failed_call_exits_with_1_and_a_partial_one_with_3() {
    let world = World::new();
    let then = |options: &str, then| {
        let input = json!({ "ops": [{ "write": ["a", ""] }], "then": then });
        world.call(&format!("probe files --allow-write a{options}"), input)
    };
    then("", "panic").failed(1, &["(trap)", "lib.rs", "as asked"]);
    then(" --fuel 9000000", "spin").failed(1, &["(out-of-fuel)", "raise `fuel`"]);
    then(" --timeout 50ms", "spin").failed(1, &["(timeout)", "50ms"]);
    then(" --memory 64KiB", "").failed(1, &["(out-of-memory)", "raise `memory`"]);
    world.call("probe files", json!({ "op": [] })).failed(1, &["did you mean `ops`?"]);
    assert_eq!(world.tree(), Tree::new());
    assert_eq!(then("", "partial").code, 3);
}

#[test]
fn a_dry_run_says_what_would_change() {
    let world = World::new();
    let ran =
        world.call("files write --dry-run", json!({ "path": "a", "content": "" })).succeeded();
    assert!(ran.stderr.contains("would be created a"), "{ran:#?}");
    assert_eq!(world.tree(), Tree::new());
}

#[test]
fn a_home_folder_is_a_workspace_only_when_it_is_named() {
    let world = World::new();
    let list = |args: &[&str]| {
        Ran::from(world.command(args).env("HOME", &world.workspace).output().unwrap())
    };
    list(&["list"]).failed(2, &["--workspace"]);
    list(&["list", "--workspace", "."]).succeeded();
}

#[test]
fn show_gives_inputs_wants_and_grants() {
    let shown = World::new().run(&["show", "probe"]).succeeded().stdout;
    for part in [
        "wants    write [\"out/**\"]",
        "granted  nothing",
        "text: string, required",
        "default false",
    ] {
        assert!(shown.contains(part), "{part} in {shown}");
    }
}

#[test]
fn the_log_shows_spans_from_the_call_down_to_the_commit() {
    let world = World::new();
    let mut command =
        world.command(&["call", "files", "write", "--input", r#"{"path": "a", "content": ""}"#]);
    let log = Ran::from(command.env("SKILLCELL_LOG", "skillcell=debug").output().unwrap()).stderr;
    for span in ["load{name=\"files\"}", "call{tool=\"files__write\"", ":guest:", "commit{calls=1}"]
    {
        assert!(log.contains(span), "{span} in {log}");
    }
}
