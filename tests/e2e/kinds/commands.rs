//! WASI commands, as 0.2 components and as preview 1 modules.

use serde_json::json;
use skillcell::{ErrorKind, Schema};

use super::*;
use crate::harness::*;

#[tokio::test]
async fn a_command_gets_its_name_its_arguments_and_its_input() {
    let world = world_with(&[]);
    let (host, stdin) = (world.host(""), "é\n".repeat(100_000));
    for skill in COMMANDS {
        let input = json!({ "args": ["name", "cat"], "stdin": stdin });
        let outcome = succeeded(call(&host, skill, "run", input).await);
        assert!(
            outcome.data
                == json!({ "stdout": format!("{skill}{stdin}"), "stderr": "", "exit_code": 0 })
        );
        assert!(outcome.output.is_empty());

        let shown = show(&world, skill);
        assert_eq!(
            (&shown["kind"], each(&shown["tools"], "name")),
            (&json!("command"), vec!["run"])
        );
        Schema::compile(&shown["tools"][0]["output_schema"]).unwrap().check(&outcome.data).unwrap();
        succeeded(call(&host, skill, "run", json!({})).await);
        assert_ends_as(
            &call(&host, skill, "run", json!({ "args": ["a\0"] })).await,
            ErrorKind::InvalidInput,
        );
    }
}

#[tokio::test]
async fn only_an_exit_with_zero_keeps_the_writes() {
    let world = world_with(&[]);
    let host = world.host(ALL);
    // Rust's own library for 0.2 reports every failure as 1.
    for (skill, asked, code) in
        [("p1", 3, 3), ("p1", 256, 256), ("p2", 3, 1), ("p1", 0, 0), ("p2", 0, 0)]
    {
        let args = json!([format!("write {skill} x"), "print 1", format!("exit {asked}")]);
        let outcome = call(&host, skill, "run", json!({ "args": args })).await;
        assert_eq!(outcome.data, json!({ "stdout": "x", "stderr": "", "exit_code": code }));
        assert_eq!(outcome.error(), (code != 0).then_some(ErrorKind::Failed));
        assert_eq!(world.path(skill).exists(), code == 0);
    }
}

#[test]
fn the_writes_of_a_command_that_exits_with_an_error_can_be_had_after_all() {
    let world = world_with(&[]);
    let run = |options: &str, end: &str, keep: bool| {
        let input = json!({ "args": ["write report x", end], "keep_on_failure": keep });
        world.call(&format!("p1 run --allow-write **{options}"), input)
    };
    let report = json!([{ "path": "report", "kind": "created" }]);
    let failed = run(" --json", "exit 3", false).json();
    assert_eq!((&failed["discarded"], &failed["changes"]), (&report, &json!(null)));
    let crashed = run(" --json", "crash", true).json();
    assert_eq!((&crashed["discarded"], &crashed["changes"]), (&json!(null), &json!(null)));

    let failed = run("", "exit 3", false);
    assert!(failed.stderr.contains("discarded: created report"), "{failed:#?}");
    assert!(world.tree().is_empty());
    world.run_suggested(&failed, "to apply it: ").succeeded();
    assert_eq!(world.read("report"), "x");
    world.run(&["undo"]).succeeded();

    let kept = run(" --json", "exit 3", true).json();
    assert_eq!((&kept["status"], &kept["changes"]), (&json!("error"), &report));
    assert_eq!(world.read("report"), "x");
}

#[tokio::test]
async fn the_streams_survive_a_crash_and_what_is_dropped_is_counted() {
    let world = world_with(&[]);
    let host = world.host(r#"output = "1000B""#);
    for skill in COMMANDS {
        let outcome = call(&host, skill, "run", json!({ "args": ["print 1005", "crash"] })).await;
        assert_ends_as(&outcome, ErrorKind::Trap);
        assert_eq!(outcome.data["stdout"], "x".repeat(1000));
        assert!(outcome.data["stderr"].as_str().unwrap().contains("as asked"));
        assert_eq!((&outcome.data["exit_code"], outcome.output.dropped_bytes), (&json!(null), 5));
    }
}

#[tokio::test]
async fn the_streams_survive_a_commit_that_is_refused() {
    let world = world_with(&[]);
    let holder = std::fs::File::open(&world.workspace).unwrap();
    holder.lock().unwrap();
    let host = world.host(&format!("{ALL}\ntimeout = '2s'"));
    let outcome = call(&host, "p1", "run", json!({ "args": ["write a x", "print 1"] })).await;
    assert_ends_as(&outcome, ErrorKind::Timeout);
    assert!(outcome.message.starts_with("nothing was written"), "{}", outcome.message);
    assert_eq!(outcome.data, json!({ "stdout": "x", "stderr": "", "exit_code": 0 }));
}

#[tokio::test]
async fn the_streams_count_as_the_result() {
    let world = world_with(&[]);
    let host = world.host(r#"result = "100B""#);
    succeeded(call(&host, "p2", "run", json!({ "args": ["print 100"] })).await);
    assert_ends_as(
        &call(&host, "p2", "run", json!({ "args": ["print 101"] })).await,
        ErrorKind::TooLarge,
    );
}

#[test]
fn a_command_for_a_later_patch_of_wasi_keeps_its_code_and_its_other_functions() {
    let component = r#"(component
      (import "wasi:cli/exit@0.2.99" (instance $cli (export "exit-with-code" (func (param "status-code" u8)))))
      (core func $exit (canon lower (func $cli "exit-with-code")))
      (core module $main
        (import "" "exit" (func $exit (param i32)))
        (func (export "run") (result i32) (call $exit (i32.const 42)) unreachable)
        (func (export "seven") (result i32) (i32.const 7)))
      (core instance $main (instantiate $main (with "" (instance (export "exit" (func $exit))))))
      (func $run (result (result)) (canon lift (core func $main "run")))
      (func $seven (result u8) (canon lift (core func $main "seven")))
      (instance $command (export "run" (func $run)))
      (instance $own (export "run" (func $seven)))
      (export "wasi:cli/run@0.2.99" (instance $command))
      (export "acme:jobs/queue" (instance $own)))"#;
    let world = World::new();
    world.install("both.wasm", wat::parse_str(component).unwrap());
    assert_eq!(world.call("both run", json!({})).json()["exit_code"], 42);
    assert_eq!(world.call("both queue_run", json!({})).json(), 7);
}

#[test]
fn a_program_that_claims_its_memory_as_go_does_spares_the_adapter() {
    // The runtime's record is at 1024: the address of its header, and at 1296 the end of its data.
    let module = r#"(module
      (import "wasi_snapshot_preview1" "fd_write" (func $write (param i32 i32 i32 i32) (result i32)))
      (memory (export "memory") 17)
      (global (mut i32) (i32.const 0))
      (data (i32.const 0) "\08\00\00\00\02\00\00\00go")
      (data (i32.const 512) "\f1\ff\ff\ff\00\00\01\08")
      (data (i32.const 1024) "\00\02")
      (data (i32.const 1296) "\00\00\01")
      (func $print (drop (call $write (i32.const 1) (i32.const 0) (i32.const 1) (i32.const 16))))
      (func (export "_start") (local $end i32)
        (call $print)
        (local.set $end (i32.load (i32.const 1296)))
        (memory.fill (local.get $end) (i32.const 255)
          (i32.sub (i32.shl (memory.size) (i32.const 16)) (local.get $end)))
        (call $print)))"#;
    let world = World::new();
    world.install("go.wasm", wat::parse_str(module).unwrap());
    assert_eq!(world.call("go run", json!({})).succeeded().json()["stdout"], "gogo");
}

#[test]
fn a_pointer_to_minus_fifteen_is_not_taken_for_the_runtime_of_go() {
    let module = r#"(module
      (import "wasi_snapshot_preview1" "proc_exit" (func $exit (param i32)))
      (memory (export "memory") 16)
      (global (mut i32) (i32.const 0))
      (data (i32.const 512) "\f1\ff\ff\ff")
      (data (i32.const 1024) "\00\02")
      (data (i32.const 1296) "\00\10")
      (func (export "_start") (call $exit (i32.load (i32.const 1296)))))"#;
    let world = World::new();
    world.install("c.wasm", wat::parse_str(module).unwrap());
    assert_eq!(world.call("c run", json!({})).json()["exit_code"], 4096);
}

#[test]
fn assemblyscript_must_lend_the_adapter_its_allocator() {
    let world = World::new();
    let run = |allocator: &str| {
        let module = format!(
            r#"(module
              (memory (export "memory") 3)
              (data (i32.const 12) "(\00~\00l\00i\00b\00/\00r\00t\00/\00")
              (func (export "{allocator}") (param i32 i32 i32 i32) (result i32) (i32.const 65536))
              (func (export "_start")))"#
        );
        world.install("script.wasm", wat::parse_str(module).unwrap());
        world.call("script run", json!({}))
    };
    let refused = run("allocate").stderr;
    assert!(refused.contains("add `export function cabi_realloc("), "{refused}");
    run("cabi_realloc").succeeded();
}
