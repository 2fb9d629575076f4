//! What adding shows, and what it grants.

use serde_json::json;

use super::*;

const SCRIPT: &str = r#""""Tides.

import prose
"""
import os, subprocess, yaml, helper, numpy as np
from bs4 import BeautifulSoup
import requests
requests.get("https://api.tides.test/v1", headers={"x": os.environ["TIDES_KEY"]})
NAMESPACE = "http://www.w3.org/2000/svg"
open("out.txt", "w").write(subprocess.check_output(["date"]))
"#;

#[test]
fn with_no_terminal_it_shows_what_is_wanted_and_grants_nothing() {
    let world = with_source(&[("scripts/a.py", SCRIPT), ("scripts/helper.py", ""), ("b.sh", "")]);
    let added = world.run(&["add", "../tides"]).succeeded();
    let wants = ["write the workspace's files", "reach api.tides.test\n", "value of TIDES_KEY"];
    assert_has(&added.stdout, &wants);
    assert_has(&added.stdout, &["modules: numpy\n", "in: scripts/a.py", "scripts: b.sh"]);
    assert_has(&added.stdout, &["update tides --with beautifulsoup4 --skills"]);
    assert_eq!(granted(&world, "tides"), json!([]));
    world.run_suggested(&added, "To grant it: ").succeeded();
    assert_eq!(granted(&world, "tides"), json!(["**"]));
}

#[test]
fn at_a_terminal_a_yes_grants() {
    for (answer, grants) in [("", json!([])), ("y", json!(["api.tides.test"]))] {
        let world = with_source(&[("a.py", CALLS_OUT)]);
        at_terminal(world.command(&["add", "../tides"]), "tides.test? [y/N] ", answer).succeeded();
        assert_eq!(granted(&world, "tides"), grants);
    }
}

#[test]
fn a_skills_text_cannot_drive_the_terminal() {
    let world = with_source(&[("\x1b[2J\nwants.py", "")]);
    world.write("../tides/SKILL.md", "---\ndescription: \"\\e[2J\"\nversion: \"\\e[H\"\n---\n");
    let Ran { stdout, stderr, .. } = world.run(&["add", "../tides"]).succeeded();
    assert_has(&stdout, &["\\u001b[H", "\\u001b[2J\\u000awants.py"]);
    assert!(!(stdout + &stderr).contains('\x1b'));
}

#[test]
fn a_new_skill_inherits_nothing_from_one_that_was_deleted_by_hand() {
    let world = World::new();
    world.write("../own.wasm", PROBE);
    world.write("skills/own.wasm", PROBE);
    world.run(&["grant", "own", "--read", "a"]).succeeded();
    world.run(&["grant", "own", "--own", "--read", "b", "--global"]).succeeded();
    world.write(&format!("{}/data/own/note", world.state().display()), "");
    assert_eq!(granted(&world, "own"), json!(["b", "a"]));
    std::fs::remove_file(world.path("skills/own.wasm")).unwrap();

    world.run(&["add", "../own.wasm", "--global"]).failed(2, &["would inherit", "revoke own"]);
    assert_has(&world.run(&["add", "../own.wasm"]).succeeded().stderr, &["read = \"a\""]);
    assert_eq!(granted(&world, "own"), json!([]));
    assert_eq!(
        files_in(&world, &format!("{}/data", world.state().display())),
        ["own.removed/note"]
    );
}

#[test]
fn data_that_was_set_aside_is_never_overwritten() {
    let world = with_source(&[]);
    for note in ["a", "b", "c"] {
        world.run(&["add", "../tides"]).succeeded();
        world.write(&format!("{}/data/tides/{note}", world.state().display()), "");
        world.run(&["remove", "tides"]).succeeded();
    }
    assert_eq!(
        files_in(&world, &format!("{}/data", world.state().display())),
        ["tides.removed/a", "tides.removed2/b", "tides.removed3/c"]
    );
}

#[test]
fn removing_takes_the_pin_the_grants_and_the_trust() {
    let world = with_added(&[]);
    world.write("skillcell.toml", "# Mine\n[skills.files]\nread = []\n");
    world.run(&["grant", "tides", "--read", "a"]).succeeded();
    let settings = world.read("skillcell.toml");
    world.run(&["remove", "tides"]).succeeded();
    assert_eq!(files_in(&world, "."), ["skillcell.lock", "skillcell.toml"]);
    assert_eq!(world.read("skillcell.toml"), "# Mine\n[skills.files]\nread = []\n");
    assert!(!world.read("skillcell.lock").contains("tides"));

    world.write("skills/tides/SKILL.md", CARD);
    world.write("skillcell.toml", settings);
    assert_eq!(granted(&world, "tides"), json!([]));
}

#[test]
fn removing_deletes_a_users_own_files_only_when_forced() {
    for (name, own, why) in [
        ("tides", "SKILL.md", "has been edited"),
        ("tides", ".git/HEAD", "no part of the skill"),
        ("mine", "SKILL.md", "not put there by"),
    ] {
        let world = with_added(&[]);
        world.write(&format!("skills/{name}/{own}"), "mine");
        let before = world.tree();
        world.run(&["remove", name]).failed(2, &[why, "--force"]);
        assert_eq!(world.tree(), before);
        world.run(&["remove", name, "--force"]).succeeded();
        assert!(!world.path("skills").join(name).exists());
    }
}
