//! What the JavaScript SDK promises beyond the conformance set, and how its build refuses mistakes.

use std::fs;
use std::path::Path;

use crate::harness::{REPOSITORY, Ran, World};

#[test]
#[ignore = "needs Node.js and npm; scripts/test runs it"]
fn its_own_cases_pass_and_no_folder_is_named() {
    let world = World::new();
    world.run_with_toolchains(&["new", "own", "--lang", "ts"]).succeeded();
    for file in ["skill.ts", "helper.ts", "cases.toml"] {
        let source = Path::new(REPOSITORY).join("tests/sdk/ts").join(file);
        fs::copy(source, world.path("own").join(file)).unwrap();
    }
    let Ran { code, stdout, stderr } = world.run_with_toolchains(&["test", "own"]);
    assert!(code == 0 && stdout.ends_with(" passed, 0 failed\n"), "{stdout}{stderr}");

    let component = fs::read(world.path("own/own.wasm")).unwrap();
    let folder = world.path("own").canonicalize().unwrap();
    assert!(!String::from_utf8_lossy(&component).contains(folder.to_str().unwrap()));
}

#[test]
#[ignore = "needs Node.js and npm; scripts/test runs it"]
fn a_build_says_what_is_wrong() {
    let world = World::new();
    world.run_with_toolchains(&["new", "own", "--lang", "ts"]).succeeded();
    for (source, why) in [
        ("import 'node:fs';", "use `files` from \"skillcell\""),
        ("export const count: number = '1';", "skill.ts(1,14): error"),
        ("import { env } from 'skillcell';\nenv('A');", "at skill.ts:2"),
        ("export {};", "the default export must be"),
    ] {
        world.write("own/skill.ts", source);
        let Ran { code, stderr, .. } = world.run_with_toolchains(&["build", "own"]);
        assert!(code != 0 && stderr.contains(why), "{source}: {stderr}");
    }
}
