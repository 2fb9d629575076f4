//! What `update` shows, keeps and renews.

use std::fs;

use serde_json::json;

use super::*;

#[test]
fn it_shows_the_source_the_changes_and_the_new_wants() {
    let world = with_added(&[("old.py", "open('a')"), ("same.py", "open('a')")]);
    world.write("../tides/SKILL.md", CARD.replace("'1'", "'2'"));
    world.write("../tides/new.py", CALLS_OUT);
    fs::remove_file(world.path("../tides/old.py")).unwrap();
    let updated = world.run(&["update", "--yes"]).succeeded();
    assert!(updated.stderr.starts_with("Fetching `tides` from /"), "{updated:?}");
    let words = updated.stdout.split_whitespace().collect::<Vec<_>>().join(" ");
    assert_has(&words, &["1 -> 2 added new.py changed SKILL.md removed old.py"]);
    assert!(words.ends_with("old.py now wants reach api.tides.test"), "{words}");
    assert_eq!(granted(&world, "tides"), json!([]));
    assert_eq!(files_in(&world, "skills/tides"), ["SKILL.md", "new.py", "same.py"]);
}

#[test]
fn grants_are_renewed_only_by_a_yes_and_only_those_that_held() {
    for (answer, is_renewed) in [("none", false), ("n", false), ("y", true), ("--yes", true)] {
        let world = with_added(&[]);
        world.write("skillcell.toml", "[skills.tides]\nnet = ['stranger.test']");
        world.run(&["grant", "tides", "--net", "mine.test"]).succeeded();
        world.write("../tides/more.md", "");
        match answer {
            "none" => world.run(&["update"]),
            "--yes" => world.run(&["update", answer]),
            _ => at_terminal(world.command(&["update"]), "Renew them? [y/N] ", answer),
        }
        .succeeded();
        assert_eq!(
            granted(&world, "tides"),
            json!(Vec::from_iter(is_renewed.then_some("mine.test")))
        );
    }
}

#[test]
fn a_failure_keeps_the_old_version_and_does_not_stop_the_rest() {
    let world = with_added(&[]);
    world.write("../one.wasm", numbered(1));
    world.run(&["add", "../one.wasm"]).succeeded();
    world.write("../one.wasm", &numbered(2)[..40]);
    world.write("../tides/more.md", "");
    let updated = world.run(&["update"]);
    assert_eq!(updated.code, 3, "{updated:?}");
    assert_has(&updated.stderr, &["`one` was not updated"]);
    assert_eq!(world.call("one run", json!({})).json(), 1);
    let files = [".gitattributes", "one.wasm", "tides/SKILL.md", "tides/more.md"];
    assert_eq!(files_in(&world, "skills"), files);
}

#[test]
fn it_completes_what_is_missing_or_was_cut_short() {
    let world = with_added(&[]);
    world.write("skills/tides/.git/HEAD", "");
    world.run(&["update"]).succeeded();
    assert!(world.path("skills/tides/.git/HEAD").exists());
    fs::remove_dir_all(world.path("skills")).unwrap();
    world.run(&["update"]).succeeded();
    world.write("../tides/more.md", "");
    world.write("skills/tides/more.md", "");
    world.run(&["update"]).succeeded();
    world.run(&["show", "tides"]).succeeded();
}

#[test]
fn a_component_can_become_a_folder() {
    let world = World::new();
    world.write("../tides.skill", numbered(1));
    world.run(&["add", "../tides.skill"]).succeeded();
    world.write("../tides.skill", zip(&[("SKILL.md", CARD)]));
    world.run(&["update"]).succeeded();
    assert_eq!(files_in(&world, "skills"), [".gitattributes", "tides/SKILL.md"]);
}

#[test]
fn a_lock_file_that_the_user_did_not_write_renews_no_grant_and_copies_no_private_folder() {
    let world = with_added(&[]);
    world.run(&["grant", "tides", "--net", "mine.test"]).succeeded();
    let (lock, source) = (world.read("skillcell.lock"), pin(&world, "tides")["source"].clone());
    let source = source.as_str().unwrap();
    for folder in ["../private", "theirs"] {
        world.write(&format!("{folder}/SKILL.md"), "Other instructions");
    }
    world.write("skillcell.lock", lock.replace(source, "../private"));
    world.run(&["update", "tides", "--yes"]).failed(2, &["outside the project"]);

    world.write("skillcell.lock", lock.replace(source, "./theirs"));
    world.run(&["update", "tides", "--yes"]).succeeded();
    assert_eq!(granted(&world, "tides"), json!([]));
}
