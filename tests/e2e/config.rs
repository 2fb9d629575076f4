//! `skillcell.toml`.

use serde_json::json;

use crate::harness::*;

#[test]
fn a_mistake_is_shown_on_its_line() {
    let world = World::new();
    for (line, why) in [
        ("raed = ['docs']", "unknown field `raed`"),
        ("timeout = 5", "such as \"2s\""),
        ("memory = 'lots'", "such as \"64MiB\""),
        ("fuel = -1", "-1"),
        ("read = 'docs'", "expected a sequence"),
        ("write = ['/etc']", "relative to the workspace"),
        ("[skill.probe]", "unknown field `skill`"),
        ("[skills.'a b']", "not a usable name"),
        ("[skills.file]", "did you mean `files`?"),
        ("net = ['https://example.com']", "is not a host"),
        ("[history]", "your own skillcell.toml"),
        ("read = [", "expected"),
    ] {
        world.write("skillcell.toml", format!("# Ours\n[skills.probe]\n{line}"));
        world.run(&["list"]).failed(2, &["skillcell.toml:3:", line, why]);
    }
}

#[test]
fn a_list_does_not_pass_for_a_table() {
    World::with(&[("skillcell.toml", "[skills]\nprobe = [['a']]")])
        .run(&["list"])
        .failed(2, &["[skills.probe]"]);
}

#[test]
fn grants_add_up_and_the_nearest_limit_holds() {
    let world = World::new();
    world.configure("[skills.probe]\nread = ['a']\ntimeout = '9s'\nmemory = '9MiB'");
    world.write("skillcell.toml", "\u{feff}[skills.probe]\r\nread = ['b']\r\ntimeout = '2s'\r\n");
    world.run(&["trust"]).succeeded();
    let shown = world.run(&["show", "probe", "--json"]).json();
    assert_eq!(shown["granted"]["read"], json!(["a", "b"]));
    assert_eq!(
        (&shown["limits"]["timeout"], &shown["limits"]["memory"]),
        (&json!("2s"), &json!("9 MiB"))
    );
    world.call("probe forever --timeout 30ms", json!({ "how": "sleep" })).failed(1, &["30ms"]);
}

#[test]
fn settings_narrow_a_bundled_skill() {
    let world = World::with(&[("docs/a", "a"), ("b", "b")]);
    world.configure("[skills.files]\nread = ['docs']");
    world.call("files read", json!({ "path": "docs/a" })).succeeded();
    world.call("files read", json!({ "path": "b" })).failed(1, &["(denied)"]);
    world.call("files write", json!({ "path": "docs/a", "content": "" })).failed(1, &["(denied)"]);
}

#[test]
fn a_guest_sees_only_the_variables_that_it_is_granted() {
    let world = World::new();
    world.configure("[skills.probe]\nenv = ['COLOUR', 'UNSET']");
    let mut command = world.command(&["call", "probe", "env"]);
    let ran = Ran::from(command.envs([("COLOUR", "red"), ("TOKEN", "secret")]).output().unwrap());
    assert_eq!(ran.json(), json!({ "COLOUR": "red" }));
}
