//! `SKILL.md` skills, for clients with and without the skills extension.

use serde_json::json;
use skillcell::Digest;

use super::client::Client;
use super::{NEW, OLD};
use crate::guides::CARD;
use crate::harness::*;

#[test]
fn the_extension_lists_each_file_with_the_digest_of_what_is_served() {
    let world = World::with(&[
        ("skills/tides/SKILL.md", CARD),
        ("skills/tides/notes/neap #2.md", "Low"),
        ("skills/tides/own.key", "hunter2"),
        ("skills/hidden/SKILL.md", CARD),
    ]);
    let mut client = Client::start(&world, NEW, &["--except", "hidden"]);
    let skills = client.ask("skills/list", json!({}))["result"]["skills"].take();
    assert_eq!(skills.as_array().unwrap().len(), 1);
    assert_eq!(
        skills[0]["frontmatter"],
        json!({ "name": "tides", "description": "Use when: boats" })
    );
    let files = skills[0]["resources"].as_array().unwrap();
    assert_eq!(files.len(), 2);
    for file in files {
        let read = client.ask("resources/read", json!({ "uri": file["uri"] }));
        let text = read["result"]["contents"][0]["text"].as_str().unwrap();
        assert_eq!(file["digest"], format!("sha256:{}", Digest::of(text)));
    }
    for uri in ["skill://tides/own.key", "skill://hidden/SKILL.md"] {
        assert!(client.ask("resources/read", json!({ "uri": uri }))["error"].is_object());
    }
}

#[test]
fn many_skills_are_still_described_to_a_client_that_has_only_tools() {
    let world = World::new();
    (0..50).for_each(|at| world.write(&format!("skills/s{at}/SKILL.md"), CARD));
    let mut client = Client::start(&world, OLD, &[]);
    assert_eq!(client.names(), ["search_tools", "call_tool"]);
    assert!(client.tools()[0]["description"].as_str().unwrap().contains("- s49: Use when: boats"));
    let reply = client.call("call_tool", json!({ "name": "s49__instructions" }));
    assert!(reply["data"]["text"].as_str().unwrap().starts_with("# Tides"));
}
