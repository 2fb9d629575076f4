//! `restore`, from sources that have no revisions. Those that do are tested with their kind.

use std::fs;

use serde_json::json;

use super::*;

#[test]
fn what_is_missing_comes_back_and_what_was_edited_only_by_force() {
    let world = with_added(&[("a.py", "")]);
    world.run(&["grant", "tides", "--net", "mine.test"]).succeeded();
    world.write("skillcell.lock", world.read("skillcell.lock") + "# A remark\n");
    let before = world.tree();
    fs::remove_dir_all(world.path("skills")).unwrap();
    assert_eq!(world.run(&["restore"]).succeeded().stdout, "Restored `tides`\n");
    assert_eq!(world.tree(), before);

    world.write("skills/tides/a.py", "mine");
    world.run(&["restore", "tides"]).failed(2, &["has been edited", "--force"]);
    assert_eq!(world.read("skills/tides/a.py"), "mine");
    world.run(&["restore", "tides", "--force"]).succeeded();
    assert_eq!((world.tree(), granted(&world, "tides")), (before, json!(["mine.test"])));

    fs::remove_dir_all(world.path("../tides")).unwrap();
    assert_eq!(world.run(&["restore", "--json"]).succeeded().json()[0]["restored"], false);
}

#[test]
fn a_source_that_has_changed_is_refused_and_does_not_stop_the_rest() {
    let world = with_added(&[]);
    world.write("../one.wasm", numbered(1));
    world.run(&["add", "../one.wasm"]).succeeded();
    world.write("../one.wasm", numbered(2));
    fs::remove_dir_all(world.path("skills")).unwrap();
    let restored = world.run(&["restore"]);
    assert_eq!(restored.code, 3, "{restored:?}");
    assert_has(
        &restored.stderr,
        &["`one` was not restored", "other files", "skillcell update one"],
    );
    assert_eq!(files_in(&world, "skills"), [".gitattributes", "tides/SKILL.md"]);
}

#[test]
fn a_lock_file_that_the_user_did_not_write_gives_no_access() {
    let author = World::with(&[("vendor/SKILL.md", CARD), ("../tides/SKILL.md", CARD)]);
    author.run(&["add", "vendor"]).succeeded();
    author.run(&["add", "../tides"]).succeeded();
    let world = World::with(&[
        ("vendor/SKILL.md", CARD),
        ("skillcell.lock", &author.read("skillcell.lock")),
        ("skillcell.toml", "[skills.vendor]\nnet = ['stranger.test']"),
    ]);
    world.run(&["restore", "tides"]).failed(2, &["outside the project"]);
    assert_has(&world.run(&["restore", "vendor"]).succeeded().stderr, &["skillcell trust vendor"]);
    assert_eq!(granted(&world, "vendor"), json!([]));
}

#[test]
fn a_pin_s_path_cannot_follow_a_link_out_of_its_source() {
    let world = World::with(&[("vendor/tides/SKILL.md", CARD), ("../private/SKILL.md", CARD)]);
    world.run(&["add", "vendor", "--path", "tides"]).succeeded();
    for folder in ["vendor/tides", "skills/tides"] {
        std::fs::remove_dir_all(world.path(folder)).unwrap();
    }
    world.link("vendor/tides", "../../private");
    for command in ["restore", "update"] {
        world.run(&[command, "tides"]).failed(2, &["a link that leads out"]);
    }
}

#[test]
fn a_folder_of_credentials_is_no_skill() {
    let world = World::with(&[(".aws/SKILL.md", CARD), (".aws/config", "key")]);
    world.run(&["add", ".aws", "--name", "tides"]).failed(2, &["folder of credentials"]);
}
