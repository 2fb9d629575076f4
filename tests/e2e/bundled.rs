//! The committed components in the sandbox. Their logic is tested natively, beside its source.

use serde_json::{Value, json};

use crate::harness::*;

/// The data of a call that succeeds and is denied nothing.
fn data(world: &World, words: &str, input: Value) -> Value {
    let outcome = world.call(&format!("{words} --json"), input).succeeded().json();
    assert_eq!(outcome["denied"], Value::Null, "{words}");
    outcome["data"].clone()
}

#[test]
fn files_does_a_days_work() {
    let world = World::with(&[(".git/config", ""), (".env", "")]);
    data(&world, "files write", json!({ "path": "a/b/c.txt", "content": "one\r\ntwo\r\n" }));
    data(&world, "files edit", json!({ "path": "a/b/c.txt", "old": "one\ntwo", "new": "1\n2" }));
    data(&world, "files move", json!({ "from": "a/b", "to": "d/e" }));
    assert_eq!(
        data(&world, "files read", json!({ "path": "d/e/c.txt", "start_line": 2 }))["content"],
        "2\r\n"
    );
    assert_eq!(
        data(&world, "files glob", json!({ "pattern": "**/*" }))["paths"],
        json!(["d/e/c.txt"])
    );
    data(&world, "files delete", json!({ "path": "d", "recursive": true }));
    assert_eq!(data(&world, "files list", json!({}))["entries"].as_array().unwrap().len(), 1);
}

#[test]
fn files_attaches_an_image() {
    let world = World::new();
    world.write("dot.png", b"\x89PNG\r\n\x1a\n");
    let outcome = world.call("files read --json", json!({ "path": "dot.png" })).json();
    assert_eq!(
        outcome["attachments"],
        json!([{ "media_type": "image/png", "bytes": "iVBORw0KGgo=" }])
    );
}

#[test]
fn search_honours_gitignore_and_finds_chinese_and_japanese_words() {
    let world = World::with(&[
        (".gitignore", "build/\n"),
        (".env", "预算"),
        ("build/copy.md", "预算"),
        ("notes/zh.md", "我们明年的预算已经批准。"),
        ("notes/ja.md", "来年の会議は東京で開きます。"),
    ]);
    let paths = |found: &Value| {
        Value::from_iter(found.as_array().unwrap().iter().map(|one| one["path"].clone()))
    };
    for (word, path) in [("预算", "notes/zh.md"), ("東京", "notes/ja.md")] {
        assert_eq!(
            paths(&data(&world, "search ranked", json!({ "query": word }))["results"]),
            json!([path])
        );
        assert_eq!(
            paths(&data(&world, "search regex", json!({ "pattern": word }))["matches"]),
            json!([path])
        );
    }
}

#[test]
fn search_filters_by_the_time_of_modification() {
    let world = World::with(&[("old", "word"), ("new", "word")]);
    std::fs::File::open(world.path("old")).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
    let found = data(&world, "search regex", json!({ "pattern": "word", "modified_since": "1d" }));
    assert_eq!(found["matches"], json!([{ "path": "new", "line": 1, "text": "word" }]));
}

#[test]
fn table_rewrites_a_file_and_converts_it() {
    let world = World::with(&[("t.csv", "name,n\nb,10\na,9\nb,10\n")]);
    world.link("link.csv", "t.csv");
    data(&world, "table dedupe", json!({ "path": "link.csv", "output": "link.csv" }));
    data(
        &world,
        "table sort",
        json!({ "path": "t.csv", "by": [{ "column": "n" }], "output": "out/t.jsonl" }),
    );
    assert_eq!(world.read("out/t.jsonl"), "{\"name\":\"a\",\"n\":9}\n{\"name\":\"b\",\"n\":10}\n");
    assert_eq!(world.tree().len(), 4);
}

#[test]
fn table_needs_no_more_than_a_grant_on_its_output() {
    let world = World::with(&[("t.csv", "n\n1\n")]);
    world.configure("[skills.table]\nread = ['t.csv']\nwrite = ['out/*.json']");
    data(&world, "table convert", json!({ "path": "t.csv", "output": "out/t.json" }));
    assert!(world.read("out/t.json").contains("\"n\""));
}
