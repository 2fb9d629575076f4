//! Skills that are a `SKILL.md` with other files.

use std::fs;

use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Host, Outcome};

use crate::harness::*;

pub(crate) const CARD: &str =
    "---\nname: Tides\ndescription: Use when: boats\n---\n# Tides\nSee notes/spring.md\n";

async fn read(host: &Host, input: Value) -> Outcome {
    host.call("tides", "instructions", input, &Context::new()).await
}

#[tokio::test]
async fn a_skill_is_disclosed_in_three_stages() {
    let world = World::with(&[
        ("skills/sea/tides/SKILL.md", CARD),
        ("skills/sea/tides/notes/spring.md", "High at noon"),
        ("skills/sea/tides/.env", "KEY=hunter2"),
    ]);
    let host = world.host("");
    let skill = host.skill("tides").await.unwrap();
    assert!(skill.tools()[0].spec().description.starts_with("Use when: boats\n"));

    let instructions =
        json!({ "text": "# Tides\nSee notes/spring.md", "files": ["notes/spring.md"] });
    assert_eq!(succeeded(read(&host, json!({})).await).data, instructions);
    assert_eq!(
        read(&host, json!({ "file": "notes/spring.md" })).await.data["text"],
        "High at noon"
    );

    let missing = read(&host, json!({ "file": "spring.md" })).await;
    assert!(missing.message.contains("did you mean `notes/spring.md`"), "{missing:?}");
    for file in [".env", "../tides/.env", "/etc/hostname"] {
        assert_ends_as(&read(&host, json!({ "file": file })).await, ErrorKind::Denied);
    }
}

#[tokio::test]
async fn a_long_file_comes_whole_in_pages() {
    let long = "aé".repeat(50_000);
    let world = World::with(&[("skills/tides/skill.md", CARD), ("skills/tides/long.txt", &long)]);
    let (host, mut text) = (world.host(""), String::new());
    while text.len() < long.len() {
        let page =
            succeeded(read(&host, json!({ "file": "long.txt", "offset": text.len() })).await);
        text += page.data["text"].as_str().unwrap();
        assert_eq!(page.message.contains(&format!("`offset` {}", text.len())), text != long);
    }
}

#[test]
fn a_card_that_cannot_be_read_says_why() {
    let world = World::new();
    for (bytes, why) in [(&b"\xff\xfe-\0"[..], "not UTF-8"), (b"\n", "is empty")] {
        world.write("skills/tides/SKILL.md", bytes);
        world.call("tides instructions", json!({})).failed(2, &["SKILL.md", why]);
    }
}

#[test]
fn a_librarys_module_beside_the_card_does_not_spoil_the_skill() {
    let world = World::with(&[("skills/tides/SKILL.md", CARD)]);
    world.write(
        "skills/tides/sql.wasm",
        wat::parse_str(r#"(module (import "env" "f" (func)))"#).unwrap(),
    );
    assert!(world.run(&["show", "tides"]).succeeded().stdout.contains("used without sql.wasm"));
}

#[tokio::test]
async fn any_edit_is_a_new_version_which_the_old_one_never_sees() {
    let world = World::with(&[("skills/tides/SKILL.md", CARD), ("skills/tides/deep/a.txt", "old")]);
    world.write("skills/tides/tides.wasm", PROBE);
    world.run(&["grant", "tides", "--net", "example.com"]).succeeded();
    let host = world.host("");
    let old = host.skill("tides").await.unwrap();
    assert_eq!(old.permit().net.len(), 1);

    world.write("skills/tides/deep/a.txt", "new");
    let is_new = async || read(&host, json!({ "file": "deep/a.txt" })).await.data["text"] == "new";
    eventually("it is followed", is_new).await;
    assert_eq!(host.skill("tides").await.unwrap().permit().net.len(), 0);
    let input = json!({ "ops": [{ "read": "/skill/deep/a.txt" }] });
    assert_eq!(old.tool("files").unwrap().call(input, &Context::new()).await.data[0], "old");
}

#[tokio::test]
async fn a_running_host_gets_over_the_loss_of_its_cache() {
    let world = World::with(&[("skills/tides/SKILL.md", CARD), ("skills/tides/a.txt", "here")]);
    fs::remove_file(world.path("../home/cache")).unwrap();
    let host = world.host("");
    let is_read = async || read(&host, json!({ "file": "a.txt" })).await.data["text"] == "here";
    assert!(is_read().await);
    fs::remove_dir_all(world.path("../home/cache")).unwrap();
    eventually("it is copied again", is_read).await;
}
