//! A skill that is replaced again and again, in a server that never stops being called.

use std::fs;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;

use super::OLD;
use super::client::Client;
use crate::compiling::costly;
use crate::harness::*;

const VERSIONS: usize = 200;
/// Its answer starts and ends with the version, and there are some kilobytes between.
const ANSWER_BYTES: usize = 4096;

/// Each version has a manifest of 256 KiB, so that keeping old ones would show.
fn version(number: usize) -> Vec<u8> {
    let ballast = "x".repeat(256 << 10);
    let manifest =
        json!({ "description": ballast, "tools": [{ "name": "run", "input_schema": {} }] });
    let answer = format!("[{number},{}{number}]", " ".repeat(ANSWER_BYTES));
    let place = |text: &str, at: usize, pointer: usize| {
        let words = [at, text.len()].map(|word| (word as u32).to_le_bytes());
        let words: String =
            words.as_flattened().iter().map(|byte| format!("\\{byte:02x}")).collect();
        format!(r#"(data (i32.const {pointer}) "{words}") (data (i32.const {at}) {text:?})"#)
    };
    let data = place(&manifest.to_string(), 16384, 0) + &place(&answer, 8192, 136);
    let wat = include_str!("../../guests/handmade.wat")
        .replace(r#""memory") 1)"#, r#""memory") 5)"#)
        .replace(r#"(data (i32.const 256) "0")"#, &data);
    wat::parse_str(wat).unwrap()
}

/// Its resident kilobytes, threads, open files and mapped files of code.
fn footprint(server: &Running) -> [usize; 4] {
    let own = |name: &str| format!("/proc/{}/{name}", server.0.id());
    let status = fs::read_to_string(own("status")).unwrap();
    let field = |name| {
        let rest = status.split_once(name).unwrap().1;
        rest.split_whitespace().next().unwrap().parse().unwrap()
    };
    let mapped = fs::read_to_string(own("maps")).unwrap().matches(".cwasm").count();
    [field("RssAnon:"), field("Threads:"), fs::read_dir(own("fd")).unwrap().count(), mapped]
}

#[test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
fn two_hundred_replacements_fail_no_call_and_leave_nothing_behind() {
    let world = World::new();
    fs::remove_file(world.path("../home/cache")).unwrap();
    world.install("a.wasm", version(0));
    let (mut client, mut early) = (Client::start(&world, OLD, &["--only", "a"]), None);
    let call = json!({ "name": "a__run" });
    for _ in 0..4 {
        client.send("tools/call", call.clone());
    }

    for newest in 0..=VERSIONS {
        let bytes = version(newest);
        match newest % 3 {
            0 if newest == 0 => {}
            // In place, with a pause half way, or as `cp` does, or by a rename.
            0 => [&bytes[..bytes.len() / 2], &bytes].iter().for_each(|part| {
                world.install("a.wasm", part);
                std::thread::sleep(Duration::from_millis(20));
            }),
            1 => world.install("a.wasm", bytes),
            _ => {
                world.install(".new", bytes);
                fs::rename(world.path("../skills/.new"), world.path("../skills/a.wasm")).unwrap();
            }
        }
        let started = Instant::now();
        loop {
            assert!(started.elapsed() < Duration::from_mins(2), "version {newest} never answered");
            let response = client.response();
            client.send("tools/call", call.clone());
            let data = &response["result"]["structuredContent"]["data"];
            let answered = data[0].as_u64().unwrap_or_else(|| panic!("{response}")) as usize;
            assert!(data[1] == answered && answered <= newest, "{response}");
            if answered == newest {
                break;
            }
        }
        if newest == VERSIONS / 4 {
            early = Some(footprint(&client.server));
        }
    }

    let (early, late) = (early.unwrap(), footprint(&client.server));
    let slack = [16 << 10, 8, 12, 12];
    assert!((0..4).all(|at| late[at] <= early[at] + slack[at]), "{early:?} grew to {late:?}");
}

/// The server's one child, once it has any `but` this.
async fn compiler_of(server: &Running, but: Option<Pid>) -> Pid {
    let mut child = None;
    eventually("it compiles", async || {
        let threads = fs::read_dir(format!("/proc/{}/task", server.0.id())).unwrap().flatten();
        let lists =
            threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
        child = lists.collect::<String>().trim().parse().ok().and_then(Pid::from_raw);
        child.is_some() && child != but
    })
    .await;
    child.unwrap()
}

async fn ends(process: Pid) {
    let status = || fs::read_to_string(format!("/proc/{process}/status"));
    eventually("it ends", async || !status().is_ok_and(|status| !status.contains("zombie"))).await;
}

#[tokio::test]
#[cfg_attr(not(target_os = "linux"), ignore = "it reads /proc")]
async fn a_slow_compiler_holds_up_no_call_and_lasts_only_while_it_is_wanted() {
    let world = World::new();
    world.configure("[compile]\ntime = '1h'");
    world.install("a.wasm", numbered(1));
    let mut client = Client::start(&world, OLD, &[]);
    client.tools();

    world.install("a.wasm", costly());
    let first = compiler_of(&client.server, None).await;
    assert_eq!(client.call("a__run", json!({}))["data"], 1);
    kill_process(first, Signal::KILL).unwrap();
    ends(first).await;

    let second = compiler_of(&client.server, Some(first)).await;
    world.install("a.wasm", numbered(1));
    ends(second).await;

    world.install("b.wasm", costly());
    let third = compiler_of(&client.server, Some(second)).await;
    client.server.signal(Signal::KILL);
    ends(third).await;
}
