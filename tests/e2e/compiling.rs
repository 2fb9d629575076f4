//! The limits on compiling, and what is never done twice.

use serde_json::json;

use crate::harness::*;

/// A world that shares no compiled code.
fn cold() -> World {
    let world = World::new();
    std::fs::remove_file(world.path("../home/cache")).unwrap();
    world
}

/// A small file that takes the compiler minutes: thousands of locals, live across thousands of loops.
pub(crate) fn costly() -> Vec<u8> {
    let count = 0..20_000;
    let locals = "(local i32)".repeat(count.len());
    let loops: String = (count.clone())
        .map(|at| {
            format!(
                "(loop (local.set {at} (i32.load (local.get {at}))) (br_if 0 (local.get {at})))"
            )
        })
        .collect();
    let stores: String =
        count.map(|at| format!("(i32.store (i32.const 0) (local.get {at}))")).collect();
    let wat = include_str!("../guests/handmade.wat");
    wat::parse_str(wat.replace(";; ITEMS", &format!("(func {locals} {loops} {stores})"))).unwrap()
}

#[test]
fn code_is_compiled_once_for_its_contents_and_again_if_the_cache_is_damaged() {
    let world = cold();
    ["a.wasm", "copy.wasm"].iter().for_each(|name| world.install(name, numbered(1)));
    let compiles =
        |skill| world.run(&["call", skill, "run"]).succeeded().stderr.contains("compiling");
    assert_eq!([compiles("a"), compiles("a"), compiles("copy")], [true, false, false]);

    for cached in tree(&world.path("../home/cache")).into_keys().filter(|path| path.contains('.')) {
        world.write(&format!("../home/cache/{cached}"), "damaged");
        assert_eq!(world.call("a run", json!({})).json(), 1, "{cached}");
    }
    assert!(!compiles("a"));
}

#[test]
fn a_file_rewritten_with_its_old_size_and_time_is_read_again() {
    let world = World::new();
    let path = world.path("../skills/a.wasm");
    for version in [1, 2] {
        world.install("a.wasm", numbered(version));
        std::fs::File::open(&path).unwrap().set_modified(std::time::UNIX_EPOCH).unwrap();
        assert_eq!(world.call("a run", json!({})).json(), version);
    }
}

#[test]
fn each_limit_refuses_a_file_over_it_and_passes_one_under_it() {
    let size = format!("'{}B'", numbered(1).len());
    let mut limits = vec![("size", size.as_str()), ("time", "'1s'")];
    limits.extend(cfg!(target_os = "linux").then_some(("memory", "'300MiB'")));
    for (key, value) in limits {
        let world = cold();
        world.configure(&format!("[compile]\n{key} = {value}"));
        world.install("small.wasm", numbered(1));
        world.install("large.wasm", costly());
        assert_eq!(world.call("small run", json!({})).json(), 1, "{key}");
        let advice = format!("raise `{key}` under [compile]");
        world.call("large run", json!({})).failed(2, &["large.wasm", &advice]);

        let again = world.call("large run", json!({}));
        again.failed(2, &[&advice]);
        assert!(!again.stderr.contains("for its first use"), "{again:#?}");
    }
}

#[test]
fn a_project_cannot_raise_the_limits() {
    let world = World::with(&[("skillcell.toml", "[compile]\ntime = '1h'")]);
    world.run(&["list"]).failed(2, &["a project cannot decide what compiling may take"]);
}
