//! Each limit, from just under it and from over it.

use serde_json::json;
use skillcell::{ErrorKind, Limits, Outcome};

use crate::harness::*;

async fn flood(world: &World, settings: &str, what: &str, amount: u64) -> Outcome {
    let host = world.host(&format!("{ALL}\n{settings}"));
    probe(&host, "flood", json!({ "what": what, "amount": amount })).await
}

async fn holds(settings: &str, what: &str, [under, over]: [u64; 2], kind: ErrorKind) {
    let world = World::new();
    assert_ends_as(&flood(&world, settings, what, over).await, kind);
    assert_eq!(world.tree(), Tree::new());
    succeeded(flood(&world, settings, what, under).await);
}

#[tokio::test]
async fn memory() {
    holds("", "memory", [250 << 20, 256 << 20], ErrorKind::OutOfMemory).await;
    holds("memory = '8MiB'", "memory", [6 << 20, 8 << 20], ErrorKind::OutOfMemory).await;
}

#[tokio::test]
async fn result() {
    // The quotes around the text count too.
    holds("", "result", [(16 << 20) - 2, (16 << 20) - 1], ErrorKind::TooLarge).await;
    holds("result = '1KiB'", "result", [1022, 30 << 20], ErrorKind::TooLarge).await;
}

#[tokio::test]
async fn bytes_written_even_if_the_guest_ignores_errors() {
    holds("write_bytes = '6MiB'", "bytes", [6 << 20, (6 << 20) + 1], ErrorKind::TooLarge).await;
    holds("", "sparse", [256 << 20, (256 << 20) + 1], ErrorKind::TooLarge).await;
}

#[tokio::test]
async fn files_written() {
    holds("write_files = 300", "files", [300, 301], ErrorKind::TooLarge).await;
    assert_ends_as(&flood(&World::new(), "", "files", 10_001).await, ErrorKind::TooLarge);
}

#[tokio::test]
async fn open_files_and_handles() {
    holds("", "open", [256, 257], ErrorKind::TooLarge).await;
    holds("", "handles", [1_900, 2_001], ErrorKind::TooLarge).await;
}

#[tokio::test]
async fn input() {
    let world = World::new();
    let host = world.host("input = '1KiB'");
    let echo = |size: usize| probe(&host, "echo", json!({ "value": "x".repeat(size - 12) }));
    succeeded(echo(1024).await);
    assert_ends_as(&echo(1025).await, ErrorKind::TooLarge);
}

#[tokio::test]
async fn fuel() {
    let world = World::new();
    let echo = async |fuel| {
        probe(&world.host(&format!("fuel = {fuel}")), "echo", json!({ "value": 1 })).await
    };
    let needed = echo(Limits::default().fuel).await.usage.fuel;
    succeeded(echo(needed + 10).await);
    for fuel in [needed * 9 / 10, 1, 0] {
        assert_ends_as(&echo(fuel).await, ErrorKind::OutOfFuel);
    }
}

#[tokio::test]
async fn time() {
    let world = World::new();
    let sleep = json!({ "ops": [{ "write": ["a", ""] }, { "sleep": 300 }] });
    let late =
        probe(&world.host(&format!("{ALL}\ntimeout = '200ms'")), "files", sleep.clone()).await;
    assert_ends_as(&late, ErrorKind::Timeout);
    assert_eq!(world.tree(), Tree::new());
    succeeded(probe(&world.host(ALL), "files", sleep).await);
}

#[tokio::test]
async fn output_past_its_limit_is_dropped_and_counted() {
    let world = World::new();
    for (amount, dropped) in [(1 << 20, 0), (3 << 20, 2 << 20)] {
        let out = succeeded(flood(&world, "", "stdout", amount).await).output;
        let err = succeeded(flood(&world, "", "stderr", amount).await).output;
        assert_eq!((out.stdout.len(), out.dropped_bytes), (1 << 20, dropped));
        assert_eq!((err.stderr.len(), err.dropped_bytes), (1 << 20, dropped));
    }
    for (lines, dropped) in [(32, false), (33, true)] {
        let output = succeeded(flood(&world, "output = '1KiB'", "log", lines).await).output;
        assert_eq!((output.logs.len(), output.dropped_bytes > 0), (32, dropped));
    }
}

#[tokio::test]
async fn deep_recursion_is_a_trap() {
    let outcome = probe(&World::new().host(""), "recurse", json!({})).await;
    assert_ends_as(&outcome, ErrorKind::Trap);
    assert!(outcome.message.contains("stack"), "{}", outcome.message);
}
