//! Which files are skills, and what is said of those that are not.

use serde_json::json;

use crate::harness::*;

fn names(world: &World) -> Vec<String> {
    let listing = world.run(&["list", "--json"]).succeeded().json();
    let skills = listing["skills"].as_array().unwrap().iter();
    skills.map(|skill| skill["name"].as_str().unwrap().into()).collect()
}

#[test]
fn skills_are_found_in_each_usual_folder() {
    let world = World::new();
    for path in [
        "skills/a.wasm",
        ".agents/skills/b/main.wasm",
        "../user/.agents/skills/c.wasm",
        "skills/.d.wasm",
    ] {
        world.write(path, PROBE);
    }
    assert_eq!(
        names(&world),
        ["a", "b", "c", "fetch", "files", "probe", "python", "search", "table"]
    );
}

#[test]
fn a_skill_can_be_called_by_its_path() {
    let world = World::new();
    world.write("build/mine.wasm", PROBE);
    assert_eq!(world.call("build/mine.wasm echo", json!({ "value": 7 })).json(), 7);
    world.call("build/other.wasm echo", json!({})).failed(2, &["build/other.wasm", "No such file"]);
}

#[test]
fn a_bad_file_gets_one_clear_message_and_spoils_no_other_skill() {
    let wat = |text: &str| wat::parse_str(text).unwrap();
    let exporting = |interface, function| {
        wat(&format!(
            r#"(component
              (core module $main (func (export "f")))
              (core instance $main (instantiate $main))
              (func $f (canon lift (core func $main "f")))
              (instance $all (export "{function}" (func $f)))
              (export "{interface}" (instance $all)))"#
        ))
    };
    let command = include_bytes!("../guests/built/command-p1.wasm");
    let world = World::new();
    for (bytes, why) in [
        (b"#!/bin/sh".to_vec(), "not a WebAssembly component"),
        (vec![], "not a WebAssembly component"),
        (wat("(module)"), "neither `_start` nor WIT"),
        (wat(r#"(module (import "env" "alert" (func)))"#), "imports `alert` from `env`"),
        (
            wat(
                r#"(module (import "wasi_snapshot_preview1" "fork" (func)) (func (export "_start")))"#,
            ),
            "fork",
        ),
        (command[..command.len() / 2].to_vec(), "module that is damaged"),
        (PROBE[..PROBE.len() / 2].to_vec(), "not a valid component"),
        (
            wat(r#"(component (import "acme:db/query" (instance (export "run" (func)))))"#),
            "`acme:db/query`",
        ),
        (wat("(component)"), "exports no functions"),
        (exporting("skillcell:skill/tools@0.1.0", "call"), "as skillcell expects"),
        (exporting("skillcell:skill/tools@9.0.0", "call"), "as skillcell expects"),
        (exporting("wasi:http/incoming-handler@0.2.0", "handle"), "#handle`: it serves HTTP"),
    ] {
        world.install("bad.wasm", bytes);
        world.call("bad run", json!({})).failed(2, &["bad.wasm", why]);
        assert!(world.run(&["list"]).succeeded().stderr.contains(why));
        assert_eq!(names(&world), ["fetch", "files", "probe", "python", "search", "table"]);
    }
}

#[test]
fn two_skills_of_one_name_are_both_refused() {
    let world = World::new();
    world.write("skills/probe.wasm", PROBE);
    world.call("probe state", json!({})).failed(2, &["workspace/skills/probe.wasm", "two skills"]);
}

#[test]
fn no_skill_takes_a_bundled_name_or_an_unusable_one() {
    let world = World::new();
    for name in ["files.wasm", "Python.wasm", "my skill.wasm", "a__b.wasm"] {
        world.install(name, PROBE);
        assert!(world.run(&["list"]).stderr.contains(name), "{name}");
    }
    assert_eq!(world.run(&["show", "files", "--json"]).json()["from"], "bundled");
    world.call("../skills/files.wasm state", json!({})).failed(2, &["kept for a bundled skill"]);
}

#[test]
fn it_runs_where_the_pool_cannot_be_reserved() {
    let world = World::new();
    let limited = ["/bin/sh", "-c", "ulimit -v 2000000; exec \"$@\"", "sh"];
    let args = ["call", "probe", "flood", "--input", r#"{"what": "memory", "amount": 100000000}"#];
    Ran::from(world.wrapped(&limited, &args).output().unwrap()).succeeded();
}

#[test]
fn links_do_not_take_skills_or_settings_out_of_protection() {
    let world = World::new();
    world.write("shelf/kit/other.txt", "");
    world.write("build/kit.wasm", PROBE);
    for (target, link) in [
        ("shelf", "skills"),
        ("../../build/kit.wasm", "shelf/kit/kit.wasm"),
        ("conf/own.toml", "skillcell.toml"),
        ("../build/unbuilt.wasm", "shelf/unbuilt.wasm"),
        ("../later", "shelf/later"),
    ] {
        world.link(link, target);
    }
    world.call("files delete", json!({ "path": "skills" })).failed(1, &["(denied)"]);
    for path in
        ["shelf/new.wasm", "build/kit.wasm", "conf/own.toml", "build/unbuilt.wasm", "later/a.wasm"]
    {
        world.call("files write", json!({ "path": path, "content": "" })).failed(1, &["(denied)"]);
    }
}

#[test]
fn a_project_cannot_make_another_folder_a_skills_own() {
    for (target, why) in
        [("..", "holds the workspace"), ("../src", "cannot link"), ("../../skills", "cannot link")]
    {
        let world = World::with(&[("skills/.keep", "")]);
        world.write("main.wasm", PROBE);
        world.write("src/main.wasm", PROBE);
        world.link("skills/helper", target);
        assert!(world.run(&["list"]).stderr.contains(why), "{target}");
        world.call("helper state", json!({})).failed(2, &[why]);
    }
}
