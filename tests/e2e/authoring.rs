//! `new`, `build` and `doctor`. What each language builds is in `conformance`.

use std::fs;

use serde_json::json;
use skillcell::Context;

use crate::harness::*;

#[test]
fn new_writes_over_nothing_and_refuses_a_name_that_cannot_work() {
    let world = World::with(&[("taken/notes.md", "mine")]);
    let before = world.tree();
    for (name, why) in [
        ("taken", "is not an empty folder"),
        ("taken/notes.md", "named after its folder"),
        ("two words", "named after its folder"),
        ("3d", "start it with a letter"),
        ("files", "bundled skill"),
    ] {
        world.run(&["new", name, "--lang", "c"]).failed(2, &[why]);
    }
    world.run(&["new", "words", "--lang", "cobol"]).failed(2, &["rust, python, ts, js, go, c"]);
    world.run(&["build", "taken"]).failed(2, &["skillcell new"]);
    assert_eq!(world.tree(), before);
}

#[test]
fn a_missing_toolchain_comes_with_the_command_that_installs_it() {
    let world = World::new();
    let doctor = world.run(&["doctor", "--json"]).succeeded().json();
    let languages = doctor["languages"].as_array().unwrap();
    assert_eq!(languages.len(), 6);
    for language in languages {
        let (name, install) = (&language["language"], &language["needs"][0]["install"]);
        let (name, install) = (name.as_str().unwrap(), install.as_str().unwrap());
        let folder = format!("skills/in-{name}");
        assert_eq!(language["ready"], false);
        world.run(&["new", &folder, "--lang", name]).succeeded();
        world.run(&["build", &folder]).failed(2, &[install]);
    }
    assert_eq!(world.run(&["list"]).succeeded().stderr, "", "source is no broken skill");
}

#[test]
fn test_builds_no_folder_that_may_be_a_stranger_s() {
    let (author, world) = (World::new(), World::new());
    for one in [&author, &world] {
        one.run(&["new", "words", "--lang", "rust"]).succeeded();
        one.run(&["test", "words"]).failed(2, &["this needs cargo"]);
    }
    fs::remove_dir_all(world.path("words")).unwrap();
    fs::rename(author.path("words"), world.path("words")).unwrap();
    world.run(&["test", "words"]).failed(2, &["has not been built", "skillcell build"]);

    world.write("words/words.wasm", numbered(7));
    world.write("words/cases.toml", "[[case]]\nname = 'a'\ntool = 'run'\nexpect.data = 7");
    let ran = world.run(&["test", "words"]).succeeded();
    assert!(ran.stderr.contains("as it came"), "{ran:#?}");
}

/// A skill in C, which builds fastest, whose tool `count` starts counting at `start`.
fn set_start(world: &World, original: &str, start: &str) {
    assert!(original.contains("words = 0"));
    world.write("skills/words/main.c", original.replace("words = 0", &format!("words = {start}")));
}

#[tokio::test]
#[ignore = "needs Python and pip to install zig; scripts/test runs it"]
async fn a_running_host_serves_each_good_build_and_outlasts_a_bad_one() {
    let world = World::with(&[("a.txt", "one")]);
    world.run(&["new", "skills/words", "--lang", "c"]).succeeded();
    let (host, original) = (world.host(ALL), world.read("skills/words/main.c"));
    let count = async || {
        host.call("words", "count", json!({ "path": "a.txt" }), &Context::new()).await.data
    };
    let mut watch =
        Running::start(&mut world.with_toolchains(&["build", "skills/words", "--watch"]));
    watch.wait_for("Watching");
    eventually("the first build", async || count().await == 1).await;

    set_start(&world, &original, "nonsense");
    watch.wait_for("main.c:");
    watch.wait_for("Watching");
    assert_eq!(count().await, 1);

    set_start(&world, &original, "10");
    eventually("the mended build", async || count().await == 11).await;
}

#[test]
#[ignore = "needs Python and pip to install zig; scripts/test runs it"]
fn a_build_renews_the_grants_of_its_own_folder_and_of_no_namesake() {
    let world = World::new();
    let build = |folder| world.run_with_toolchains(&["build", folder]).succeeded();
    let hosts = || world.run(&["show", "words", "--json"]).json()["granted"]["net"].clone();
    for folder in ["skills/words", "elsewhere/words"] {
        world.run(&["new", folder, "--lang", "c"]).succeeded();
    }
    build("skills/words");
    world.run(&["grant", "words", "--net", "mine.test"]).succeeded();
    set_start(&world, &world.read("skills/words/main.c"), "1");
    assert_ne!(hosts(), json!(["mine.test"]));
    build("elsewhere/words");
    assert_ne!(hosts(), json!(["mine.test"]));
    build("skills/words");
    assert_eq!(hosts(), json!(["mine.test"]));
}

#[test]
fn watching_ends_when_a_skill_changes_the_source_from_any_workspace() {
    let world = World::new();
    world.run(&["new", "words", "--lang", "go"]).succeeded();
    let mut command = world.command(&["--workspace", "words", "build", "words", "--watch"]);
    let mut watch = Running::start(&mut command);
    watch.wait_for("Watching");
    world.call("files write", json!({ "path": "words/main.go", "content": "" })).succeeded();
    watch.finish().failed(1, &["a skill has changed", "words/main.go"]);
}

#[test]
#[ignore = "needs Python and pip to install zig; scripts/test runs it"]
fn a_copy_follows_no_link_and_takes_over_no_grant() {
    let world = World::with(&[("notes.txt", "mine")]);
    world.run(&["new", "words", "--lang", "c"]).succeeded();
    let build = || world.run_with_toolchains(&["build", "words", "--into", "../skills"]);
    world.link("../skills/words.wasm", world.path("notes.txt"));
    assert!(build().stderr.contains("it is a link"));
    assert_eq!(world.read("notes.txt"), "mine");

    fs::remove_file(world.path("../skills/words.wasm")).unwrap();
    world.install("words.wasm", numbered(1));
    let grant = || world.run(&["grant", "words", "--net", "mine.test"]).succeeded();
    grant();
    assert!(!build().succeeded().stdout.contains("renewed"));

    grant();
    world.write("../linked.c", "int unused;");
    world.link("words/linked.c", world.path("../linked.c"));
    world.write(
        "words/main.c",
        world
            .read("words/main.c")
            .replace("words = 0", "words = unused")
            .replace("SC_SKILL", "extern int unused;\nSC_SKILL"),
    );
    assert!(build().succeeded().stdout.contains("renewed"));
}
