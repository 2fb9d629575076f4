//! What the Go and C SDKs promise beyond the conformance set, and how their builds refuse mistakes.

use std::fs;
use std::path::Path;

use crate::harness::{REPOSITORY, Ran, World};

/// A world with the skill `own`, whose source and cases are those in `tests/sdk`.
fn world_with(language: &str) -> World {
    let world = World::new();
    world.run_with_toolchains(&["new", "own", "--lang", language]).succeeded();
    for file in [&format!("main.{language}"), "cases.toml"] {
        let source = Path::new(REPOSITORY).join("tests/sdk").join(language).join(file);
        fs::copy(source, world.path("own").join(file)).unwrap();
    }
    world
}

#[track_caller]
fn assert_passes_and_names_no_folder(world: &World) {
    world.run_with_toolchains(&["build", "own"]).succeeded();
    let Ran { code, stdout, stderr } = world.run_with_toolchains(&["test", "own"]);
    assert!(code == 0 && stdout.ends_with(" passed, 0 failed\n"), "{stdout}{stderr}");
    let component = fs::read(world.path("own/own.wasm")).unwrap();
    let folder = world.path("own").canonicalize().unwrap();
    assert!(!String::from_utf8_lossy(&component).contains(folder.to_str().unwrap()));
}

#[track_caller]
fn assert_build_is_refused(world: &World, why: &str) {
    let Ran { code, stderr, .. } = world.run_with_toolchains(&["build", "own"]);
    assert!(code != 0 && stderr.contains(why), "{stderr}");
}

#[test]
#[ignore = "needs Go; scripts/test runs it"]
fn go() {
    let world = world_with("go");
    assert_passes_and_names_no_folder(&world);

    world.write("own/main.go", "package main\n\nimport _ \"skillcell\"\n\nfunc main() {}\n");
    assert_build_is_refused(&world, "without calling skillcell.Serve");
}

#[test]
#[ignore = "needs zig, or Python with pip; scripts/test runs it"]
fn c() {
    let world = world_with("c");
    assert_passes_and_names_no_folder(&world);

    let tool = r#"SC_TOOL(odd, .input_schema = SCHEMA) { return NULL; }"#;
    world.write("own/more/odd.c", format!("#include \"skillcell.h\"\n{tool}\n"));
    world.write("own/compile_flags.txt", "-DSCHEMA=\"{\"\n");
    assert_build_is_refused(&world, "in the tool `odd`, `{` is not JSON");
}
