//! Skills that are built on the Python SDK, beyond what the conformance set asks of every language.

use std::path::Path;
use std::process::Command;

use crate::harness::{REPOSITORY, World, tree};

/// What the build of a skill with these files says as it fails.
fn refusal(files: &[(&str, &str)]) -> String {
    let world = World::new();
    files.iter().for_each(|(path, text)| world.write(&format!("demo/{path}"), text));
    let ran = world.run_with_toolchains(&["build", "demo"]);
    assert_ne!(ran.code, 0, "{}", ran.stderr);
    ran.stderr
}

#[test]
#[ignore = "needs Python; scripts/test runs it"]
fn its_own_tests_pass_under_ordinary_python() {
    let mut python = Command::new("python3");
    python.args(["-B", "-m", "unittest", "discover", "-s", "../tests"]);
    let ran = python.current_dir(Path::new(REPOSITORY).join("sdk/python/src")).output().unwrap();
    assert!(ran.status.success(), "{}", String::from_utf8_lossy(&ran.stderr));
}

#[test]
#[ignore = "needs Python and PyPI; scripts/test runs it"]
fn no_trap_of_a_snapshot_reaches_the_author() {
    let world = World::new();
    for (path, text) in tree(&Path::new(REPOSITORY).join("tests/python-sdk")) {
        if text != "/" {
            world.write(&format!("traps/{path}"), &text);
        }
    }
    world.run_with_toolchains(&["build", "traps"]).succeeded();
    let ran = world.run_with_toolchains(&["test", "traps"]);
    assert!(ran.stdout.ends_with(" passed, 0 failed\n"), "{}{}", ran.stdout, ran.stderr);
}

#[test]
#[ignore = "needs Python and PyPI; scripts/test runs it"]
fn a_mistake_in_a_definition_has_its_line() {
    let said = refusal(&[("skill.py", "from skillcell import tool\n@tool\ndef f(a): pass\n")]);
    assert!(said.contains("`a` needs a type hint") && said.contains("at skill.py:3"), "{said}");
}

#[test]
#[ignore = "needs Python and PyPI; scripts/test runs it"]
fn the_top_level_cannot_keep_a_variable_of_the_build() {
    let said = refusal(&[("skill.py", "import os\nTOKEN = os.environ.get('TOKEN')\n")]);
    assert!(said.contains("uses the environment") && said.contains("at skill.py:2"), "{said}");
}

#[test]
#[ignore = "needs Python and PyPI; scripts/test runs it"]
fn a_native_dependency_is_named() {
    let said = refusal(&[("skill.py", ""), ("requirements.txt", "cffi\n")]);
    assert!(said.contains("no pure-Python wheel of `cffi`"), "{said}");
}
