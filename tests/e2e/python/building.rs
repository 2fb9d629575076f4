//! How the interpreter comes to be. A shell script stands in for the machine's Python, and what it
//! builds is the test guest that does errands.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use rustix::process::Signal;

use super::CARD;
use crate::harness::*;

const ERRANDS: &[u8] = include_bytes!("../../guests/built/command-p1.wasm");
/// It notes each build, waits while there is a file `hold`, and fails if there is one called `fail`.
const PYTHON: &str = r#"#!/bin/sh
[ "$1" = -I ] || exit 9
[ "$2" = -c ] && exit 0
PATH=/usr/bin:/bin here=${0%/*}
[ -f "$2" ] && echo "in $PWD with '$PYTHONPATH'" >>"$here/builds"
echo half >"$3"
echo "fetching things" >&2
while [ -e "$here/hold" ]; do sleep 0.02; done
[ -e "$here/fail" ] && echo "no route to the index" >&2 && exit 1
cp "$here/guest.wasm" "$3"
"#;

/// A world with no interpreter yet.
pub(crate) fn unbuilt() -> World {
    let (world, cache) = (World::new(), "../home/cache");
    let code = world.path(cache).join("code").canonicalize().unwrap();
    fs::remove_file(world.path(cache)).and_then(|()| fs::create_dir(world.path(cache))).unwrap();
    world.link("../home/cache/code", code);
    world.install("demo/SKILL.md", CARD);
    world.install("demo/scripts/go.py", "");
    world.write("../bin/guest.wasm", ERRANDS);
    executable(&world, "../bin/python3", PYTHON);
    world
}

fn executable(world: &World, path: &str, text: &str) {
    world.write(path, text);
    fs::set_permissions(world.path(path), fs::Permissions::from_mode(0o755)).unwrap();
}

pub(crate) fn with_python(world: &World, args: &[&str]) -> Command {
    let mut command = world.command(args);
    command.env_remove(PREBUILT).env("PATH", world.path("../bin").canonicalize().unwrap());
    command
}

fn exec(world: &World) -> Command {
    with_python(world, &["exec", "demo", "print 3"])
}

fn ran(command: &mut Command) -> Ran {
    command.output().unwrap().into()
}

fn builds(world: &World) -> usize {
    fs::read_to_string(world.path("../bin/builds")).unwrap_or_default().lines().count()
}

#[test]
fn listing_offers_run_where_there_are_scripts_and_builds_nothing() {
    let world = unbuilt();
    world.install("prose/SKILL.md", CARD);
    world.install("wheels/SKILL.md", CARD);
    world.install("wheels/.wheels/lib/data.txt", "");
    ran(&mut with_python(&world, &["list"])).succeeded();
    for (skill, has_run) in [("demo", true), ("python", true), ("wheels", true), ("prose", false)] {
        let shown = ran(&mut with_python(&world, &["show", skill, "--json"])).json();
        let tools = shown["tools"].as_array().unwrap();
        assert_eq!(tools.iter().any(|tool| tool["name"] == "run"), has_run, "{skill}");
    }
    world.run(&["exec", "prose", "x.py"]).failed(2, &["`prose` has no Python scripts"]);
    assert_eq!(builds(&world), 0);
}

#[test]
fn a_command_beside_the_scripts_keeps_the_name_run() {
    let world = unbuilt();
    world.install("demo/tool.wasm", ERRANDS);
    for (tool, input, name) in
        [("run", r#"{"args":["name"]}"#, "demo"), ("run_python", r#"{"script":"name"}"#, "python")]
    {
        let data = ran(&mut with_python(&world, &["call", "demo", tool, "--input", input])).json();
        assert_eq!(data["stdout"], name);
    }
}

#[test]
fn processes_that_need_it_at_once_share_one_build_whose_progress_is_shown() {
    let world = unbuilt();
    world.write("../bin/hold", "");
    let mut first = Running::start(&mut exec(&world));
    first.wait_for("fetching things");
    let mut second = Running::start(&mut exec(&world));
    second.wait_for("waiting for another process");
    fs::remove_file(world.path("../bin/hold")).unwrap();
    for ran in [first.finish(), second.finish(), ran(&mut exec(&world))] {
        assert_eq!(ran.succeeded().stdout, "xxx");
    }
    assert_eq!(builds(&world), 1);
}

#[test]
fn the_build_takes_none_of_the_time_of_the_call() {
    let world = unbuilt();
    world.write("../bin/hold", "");
    let args = ["exec", "--timeout", "3s", "demo", "print 3"];
    let mut call = Running::start(&mut with_python(&world, &args));
    call.wait_for("fetching things");
    std::thread::sleep(std::time::Duration::from_secs(4));
    fs::remove_file(world.path("../bin/hold")).unwrap();
    call.finish().succeeded();
}

#[test]
fn a_build_that_is_cancelled_or_fails_leaves_nothing_and_is_tried_again() {
    let world = unbuilt();
    let left = || Vec::from_iter(tree(&world.path("../home/cache/python")).into_keys());
    world.write("../bin/hold", "");
    let mut call = Running::start(&mut exec(&world));
    call.wait_for("fetching things");
    call.signal(Signal::INT);
    assert_eq!((call.finish().code, left()), (130, vec!["lock".into()]));

    fs::rename(world.path("../bin/hold"), world.path("../bin/fail")).unwrap();
    let failed = ran(&mut exec(&world));
    failed.failed(1, &["(unavailable)", "exit status: 1", "no route to the index"]);
    assert_eq!(left(), ["lock"]);

    fs::remove_file(world.path("../bin/fail")).unwrap();
    assert_eq!(ran(&mut exec(&world)).succeeded().stdout, "xxx");
}

#[test]
fn nothing_of_the_project_takes_part_in_the_build() {
    let world = unbuilt();
    executable(&world, "venv/python3", "#!/bin/sh\n: >\"$0.ran\"");
    let own = format!("venv:{}", world.path("venv").display());
    let refused = ran(exec(&world).env("PATH", &own));
    refused.failed(1, &["Python 3.10 or later with pip", "apt install", PREBUILT]);

    let path = format!("{own}:{}", world.path("../bin").canonicalize().unwrap().display());
    ran(exec(&world).env("PATH", path).env("PYTHONPATH", &world.workspace)).succeeded();
    assert!(!world.path("venv/python3.ran").exists());
    let build = world.read("../bin/builds");
    assert!(build.contains("/cache/python/") && build.ends_with("with ''\n"), "{build}");
}

#[test]
fn an_interpreter_that_was_built_elsewhere_can_be_named() {
    let world = unbuilt();
    assert_eq!(ran(exec(&world).env(PREBUILT, "../bin/guest.wasm")).succeeded().stdout, "xxx");
    ran(exec(&world).env(PREBUILT, "absent.wasm")).failed(1, &["absent.wasm", "No such file"]);
    assert_eq!(builds(&world), 0);
}
