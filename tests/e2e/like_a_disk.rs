//! The same random `std::fs` code, run in the sandbox and natively on a real folder.

#[path = "../guests/probe/src/ops.rs"]
mod ops;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use serde_json::json;

use self::ops::Op;
use crate::harness::*;

/// Few names, so that operations meet each other.
fn path() -> impl Strategy<Value = String> {
    prop_oneof![6 => "[abc]", 4 => "[abc]/[ab]", 1 => "[ab]/[ab]/a", 1 => "[ab]/\\.\\./[abc]"]
}

fn op() -> impl Strategy<Value = Op> {
    let (id, text, size) = (|| 0..2_u8, || "[a-z]{1,8}", || 0..12_u64);
    // Not `ra`: where a read goes on after an append is up to the guest's C library.
    let mode = prop::sample::select(vec!["r", "rw", "rwc", "rwct", "rwx", "ac"]);
    prop_oneof![
        2 => path().prop_map(Op::Read),
        4 => (path(), text()).prop_map(|(path, text)| Op::Write(path, text)),
        2 => path().prop_map(Op::Remove),
        3 => path().prop_map(Op::MakeFolder),
        1 => path().prop_map(Op::MakeFolders),
        2 => path().prop_map(Op::RemoveFolder),
        1 => "[abc]".prop_map(Op::RemoveAll),
        5 => (path(), path()).prop_map(|(from, to)| Op::Rename(from, to)),
        2 => path().prop_map(Op::List),
        2 => path().prop_map(Op::Stat),
        5 => (id(), path(), mode).prop_map(|(id, path, mode)| Op::Open(id, path, mode.into())),
        4 => (id(), text()).prop_map(|(id, text)| Op::Put(id, text)),
        3 => (id(), size()).prop_map(|(id, most)| Op::Get(id, most)),
        2 => (id(), size()).prop_map(|(id, offset)| Op::Seek(id, offset)),
        1 => id().prop_map(Op::SeekEnd),
        2 => (id(), size()).prop_map(|(id, len)| Op::SetLen(id, len)),
        1 => id().prop_map(Op::Close),
    ]
}

#[test]
fn random_operations_give_the_same_results_and_the_same_files() {
    let runtime = tokio::runtime::Runtime::new().unwrap();
    let config = Config { cases: 300, failure_persistence: None, ..Config::default() };
    let mut runner =
        TestRunner::new_with_rng(config, TestRng::deterministic_rng(RngAlgorithm::ChaCha));
    // Each call is committed, so the later ones start from stored files.
    let calls = prop::collection::vec(prop::collection::vec(op(), 1..25), 1..4);

    let world = World::new();
    let host = world.host(ALL);
    let result = runner.run(&calls, |calls| {
        let real = tempfile::tempdir().unwrap();
        ops::run(
            &world.workspace,
            &["a", "b", "c"]
                .map(String::from)
                .map(|name| [Op::Remove(name.clone()), Op::RemoveAll(name)])
                .concat(),
        );
        for ops in calls {
            let expected = ops::run(real.path(), &ops);
            let outcome = runtime.block_on(files(&host, json!(ops)));
            prop_assert_eq!(outcome.data, json!(expected));
            prop_assert_eq!(world.tree(), tree(real.path()));
        }
        Ok(())
    });
    result.unwrap();
}
