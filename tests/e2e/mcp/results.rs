//! What a model gets back from a call.

use serde_json::{Value, json};
use skillcell::Schema;

use super::client::Client;
use super::{NEW, OLD, REVISIONS, with_fixture};
use crate::harness::{Ran, World};

#[test]
fn results_match_the_listed_schema_whatever_the_skill_returns() {
    let world = with_fixture();
    for revision in REVISIONS {
        let mut client = Client::start(&world, revision, &["--only", "conformance"]);
        let tools = client.tools();
        let mut call = |name: &str, value: Value| {
            let tool = tools.iter().find(|tool| tool["name"] == name).unwrap();
            assert_eq!(tool["outputSchema"]["type"], "object");
            let reply = client.call(name, json!({ "value": value }));
            Schema::compile(&tool["outputSchema"]).unwrap().check(&reply).unwrap();
            reply
        };
        let honest = call("conformance__counts", json!([1, 2]));
        assert_eq!(honest, json!({ "status": "success", "data": [1, 2] }));
        let lying = call("conformance__counts", json!([1, "two"]));
        assert_eq!((lying.get("data"), &lying["data_unlike_schema"]), (None, &json!([1, "two"])));
        assert!(lying["mismatch"].as_str().unwrap().contains("`data/1`"), "{lying}");
        assert_eq!(call("conformance__nonsense", json!(7))["data"], 7);
    }
}

#[test]
fn a_failure_is_a_tool_error_and_an_unknown_tool_a_protocol_error() {
    let world = World::new();
    world.install("broken.wasm", "not a component");
    for revision in REVISIONS {
        let mut client = Client::start(&world, revision, &[]);
        for (tool, input, kind, part) in [
            ("probe__echo", json!({ "valeu": 1 }), "invalid-input", "did you mean `value`?"),
            ("probe__files", json!({ "ops": [], "then": "panic" }), "trap", "as asked"),
            ("broken__any", json!({}), "unavailable", "broken.wasm"),
        ] {
            let reply = client.call(tool, input);
            assert_eq!(reply["error"]["kind"], kind, "{reply}");
            assert!(reply["message"].as_str().unwrap().contains(part), "{reply}");
        }
        let unknown = client.try_call("probe__ecko", json!({}));
        let message = "there is no tool `probe__ecko`; did you mean `probe__echo`?";
        assert_eq!(unknown["error"], json!({ "code": -32602, "message": message }));
    }
}

#[test]
fn a_partial_result_tells_of_its_changes_denials_and_what_comes_next() {
    let world = World::with(&[("notes.md", "private")]);
    let mut client = Client::start(&world, OLD, &["--allow-write", "out.txt"]);
    let ops = json!([{ "write": ["out.txt", "x"] }, { "read": "notes.md" }]);
    let reply = client.call("probe__files", json!({ "ops": ops, "then": "partial" }));
    assert_eq!(
        (&reply["status"], &reply["message"]),
        (&json!("partial"), &json!("some is missing"))
    );
    assert_eq!(reply["changes"], json!([{ "path": "out.txt", "kind": "created" }]));
    assert_eq!(reply["denied"], json!([{ "capability": "read", "target": "notes.md" }]));
    assert_eq!(reply["next"], json!(["probe__echo"]));

    // The user runs the command wherever they are.
    let command = reply["to_grant_ask_the_user_to_run"][0].as_str().unwrap();
    let script = command.replacen("skillcell", "exec \"$0\"", 1);
    let mut shell = world.wrapped(&["/bin/sh", "-c", &script], &[]);
    Ran::from(shell.current_dir("/").output().unwrap()).succeeded();
    let read = world.call("probe files", json!({ "ops": [{ "read": "notes.md" }] }));
    assert_eq!(read.json(), json!(["private"]));
}

#[test]
fn each_call_is_a_run_that_can_be_undone_while_the_server_runs() {
    let world = World::new();
    let mut client = Client::start(&world, NEW, &[]);
    let [first, _] = ["a.txt", "b.txt"]
        .map(|path| client.call("files__write", json!({ "path": path, "content": "x" })));
    world.run(&["undo"]).succeeded();
    assert_eq!(Vec::from_iter(world.tree().into_keys()), ["a.txt"]);
    world.run(&["undo", first["id"].as_str().unwrap()]).succeeded();
    assert!(world.tree().is_empty());
}

#[test]
fn attachments_come_as_images_sounds_resources_and_paths() {
    let world = with_fixture();
    world.write("a.txt", "text");
    let mut client = Client::start(&world, OLD, &["--allow-read", "a.txt"]);
    let mut attached = |tool: &str| {
        let mut response = client.try_call(&format!("conformance__test_{tool}"), json!({}));
        response["result"]["content"].as_array_mut().unwrap().split_off(1)
    };
    let mixed = attached("multiple_content_types");
    assert_eq!(
        mixed[0],
        json!({ "type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png" })
    );
    assert_eq!(mixed[1]["resource"]["blob"], "AGFzbQ==");
    assert_eq!(attached("audio_content")[0]["type"], "audio");
    assert_eq!(attached("embedded_resource")[0]["resource"]["text"], "Embedded.");
    let reply = client.call("probe__attach", json!({ "path": "a.txt" }));
    assert_eq!(reply["attachments"], json!([{ "media_type": "text/plain", "path": "a.txt" }]));
}

#[test]
fn progress_rises_and_comes_before_the_result_and_only_when_asked_for() {
    let world = with_fixture();
    for revision in REVISIONS {
        let mut client = Client::start(&world, revision, &[]);
        let name = "conformance__test_tool_with_progress";
        client.ask("tools/call", json!({ "name": name, "_meta": { "progressToken": 7 } }));
        let reports: Vec<_> = client.heard.drain(..).map(|mut one| one["params"].take()).collect();
        let report = |done: f64| json!({ "progressToken": 7, "progress": done, "total": 100.0 });
        assert_eq!(reports, [0.0, 50.0, 100.0].map(report));
        client.call(name, json!({}));
        assert!(client.heard.is_empty(), "{:?}", client.heard);
    }
}
