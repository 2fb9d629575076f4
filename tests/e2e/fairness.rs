//! Guests that misbehave end alone, while other calls go on.

use std::time::Duration;

use futures::future::join_all;
use rustix::process::Signal;
use serde_json::json;
use skillcell::{Context, ErrorKind};

use crate::harness::*;

const LOOPS: [&str; 5] = ["compute", "fill", "sleep", "random", "list"];

/// These tests run on one thread, so a guest that never yielded would hang them.
#[tokio::test]
async fn endless_guests_let_others_run_and_can_be_cancelled_again_and_again() {
    let world = World::new();
    let host = world.host(&format!("{ALL}\ntimeout = '1h'\nfuel = {}", i64::MAX));
    for _ in 0..2 {
        let cx = Context::new();
        let endless =
            join_all(LOOPS.map(|how| host.call("probe", "forever", json!({ "how": how }), &cx)));
        let others = async {
            for _ in 0..5 {
                succeeded(probe(&host, "increment", json!({ "path": "n" })).await);
            }
            cx.cancel.cancel();
        };
        tokio::join!(endless, others)
            .0
            .iter()
            .for_each(|ended| assert_ends_as(ended, ErrorKind::Cancelled));
    }
    assert_eq!(world.read("n"), "10");
}

#[tokio::test]
async fn each_loop_ends_at_its_own_deadline_and_takes_no_other_call_with_it() {
    let world = World::new();
    let (host, short) = (world.host(ALL), Context::new().within(Duration::from_millis(200)));
    let endless =
        join_all(LOOPS.map(|how| host.call("probe", "forever", json!({ "how": how }), &short)));
    let (ended, _) = tokio::join!(endless, files(&host, json!([{ "sleep": 400 }])));
    ended.iter().for_each(|ended| assert_ends_as(ended, ErrorKind::Timeout));
}

#[tokio::test]
async fn bulk_memory_is_paid_for_by_the_byte() {
    let world = World::new();
    let outcome =
        probe(&world.host("fuel = 1000000000"), "forever", json!({ "how": "fill" })).await;
    assert_ends_as(&outcome, ErrorKind::OutOfFuel);
}

#[tokio::test]
async fn calls_queue_when_the_pool_is_full_and_are_refused_when_the_queue_is() {
    let world = World::new();
    let (host, cx) = (world.host(""), Context::new());
    join_all((0..300).map(|_| files(&host, json!([{ "sleep": 5 }])))).await;

    let mut calls = tokio::task::JoinSet::new();
    for (host, cx) in (0..64 + 10_000 + 1).map(|_| (host.clone(), cx.clone())) {
        calls.spawn(
            async move { host.call("probe", "forever", json!({ "how": "sleep" }), &cx).await },
        );
    }
    assert_ends_as(&calls.join_next().await.unwrap().unwrap(), ErrorKind::Unavailable);
    cx.cancel.cancel();
    calls.join_all().await.iter().for_each(|ended| assert_ends_as(ended, ErrorKind::Cancelled));
}

#[tokio::test]
async fn a_call_that_was_cancelled_before_it_began_does_not_run() {
    let (world, cx) = (World::new(), Context::new());
    cx.cancel.cancel();
    let outcome = world.host("").call("probe", "state", json!({}), &cx).await;
    assert_ends_as(&outcome, ErrorKind::Cancelled);
}

#[tokio::test]
async fn a_panic_in_a_host_call_ends_that_call_alone() {
    let world = World::new();
    let (host, cx) = (world.host(ALL), at_pause(|_| panic!("as the test wants")));
    let panicking =
        host.call("probe", "files", json!({ "ops": [{ "write": ["a", ""] }, "pause"] }), &cx);
    let (_, panicked) =
        tokio::join!(files(&host, json!([{ "sleep": 50 }, { "write": ["b", ""] }])), panicking);
    assert_ends_as(&panicked, ErrorKind::Trap);
    assert_eq!(Vec::from_iter(world.tree().into_keys()), ["b"]);
}

/// A skill in the text format, with `items` in its module and `body` as its only tool.
fn handmade(items: &str, body: &str) -> Vec<u8> {
    wat::parse_str(
        include_str!("../guests/handmade.wat").replace(";; ITEMS", items).replace(";; BODY", body),
    )
    .unwrap()
}

#[test]
fn tables_and_several_memories_count_against_the_one_limit() {
    let world = World::new();
    let run = |items, body: &str| {
        world.install("handmade.wasm", handmade(items, body));
        world.call("handmade run --memory 1MiB", json!({}))
    };
    let table = "(table $t 0 funcref)";
    run(table, "(drop (table.grow $t (ref.null func) (i32.const 100000)))").succeeded();
    run(table, "(loop (drop (table.grow $t (ref.null func) (i32.const 999))) (br 0))")
        .failed(1, &["(out-of-memory)"]);
    let grow = |pages| {
        format!("(drop (memory.grow $a (i32.const 8))) (drop (memory.grow $b (i32.const {pages})))")
    };
    run("(memory $a 0) (memory $b 0)", &grow(7)).succeeded();
    run("(memory $a 0) (memory $b 0)", &grow(8)).failed(1, &["(out-of-memory)"]);
}

/// Linux holds all of the process's private memory to this limit, the host's and the guest's.
#[test]
fn floods_end_as_they_should_in_a_host_with_little_memory() {
    let world = World::new();
    for (what, amount, code, said) in [
        ("stdout", 1_000_000_000, 0, "dropped"),
        ("log", 200_000, 0, "dropped"),
        ("bytes", 1_000_000_000, 1, "(too-large)"),
        ("memory", 1_000_000_000, 1, "(out-of-memory)"),
        ("handles", 1_000_000_000, 1, "(too-large)"),
        ("lookups", 1_000_000_000, 1, "(too-large)"),
        ("result", 20_000_000, 1, "(too-large)"),
    ] {
        let input = json!({ "what": what, "amount": amount }).to_string();
        let limited = ["/bin/sh", "-c", "ulimit -d 200000; exec \"$@\"", "sh"];
        let args =
            ["call", "probe", "flood", "--allow-write", "**", "--timeout", "5m", "--input", &input];
        let ran = Ran::from(world.wrapped(&limited, &args).output().unwrap());
        assert!(ran.code == code && ran.stderr.contains(said), "{what}: {:.500}", ran.stderr);
    }
    assert_eq!(world.tree(), Tree::new());
    assert_eq!(tree(&world.state().join("scratch")), Tree::new());
}

#[test]
fn ctrl_c_cancels_the_call_and_leaves_everything_whole() {
    for signal in [Signal::INT, Signal::TERM] {
        let world = World::with(&[("a", "old")]);
        let input = json!({ "ops": [{ "write": ["a", "new"] }, "pause"], "then": "spin" });
        let mut call =
            Running::start(&mut world.call_command("probe files --allow-write a", input));
        call.wait_for("pause\n");
        call.signal(signal);
        call.finish().failed(1, &["(cancelled)"]);
        assert_eq!(json!(world.tree()), json!({ "a": "old" }));
        assert_eq!(world.run(&["runs", "--json"]).json()[0]["error"]["kind"], "cancelled");
    }
}

#[test]
fn text_from_a_skill_cannot_drive_the_terminal_or_forge_a_line() {
    let (world, text) =
        (World::new(), "\x1b]0;title\x07\x1b[2J\u{9b}31m\r\u{202e}\ncreated forged");
    let ops = json!([{ "write": [text, text] }, { "read": format!("{text}/.env") }]);
    let said = world.call("probe say", json!({ "text": text }));
    assert_eq!(said.json(), text);
    for ran in [
        said,
        world.call("probe say", json!({ "text": text, "fail": true })),
        world.call("probe say --json", json!({ "text": text })),
        world.call("probe files --dry-run --allow-write **", json!({ "ops": ops })),
        world.run(&["runs", "show", &world.change(ops)]),
    ] {
        let all = ran.stdout + &ran.stderr;
        assert!(all.contains("\\u001b[2J"), "{all}");
        assert!(!all.contains(['\x1b', '\x07', '\r', '\u{9b}', '\u{202e}']), "{all:?}");
        assert!(!all.contains("\ncreated forged"), "{all}");
    }
}
