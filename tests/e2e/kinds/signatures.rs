//! Plain components with awkward names, huge types and hostile results.

use serde_json::json;
use skillcell::ErrorKind;

use super::generate::guest;
use super::*;
use crate::harness::*;

fn numbered(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect()
}

#[test]
fn names_are_short_where_they_can_be_and_never_clash() {
    let long = "x".repeat(70);
    let wit = format!(
        "interface store {{ get: func(); put: func(); }}
         world w {{
           export get: func(); export {long}a: func(); export {long}b: func();
           export store; export c:d/store@1.0.0; export c:d/store@2.0.0; export e:f/cache;
         }}
         package c:d@1.0.0 {{ interface store {{ get: func(); }} }}
         package c:d@2.0.0 {{ interface store {{ get: func(); }} }}
         package e:f {{ interface cache {{ get: func(); }} }}"
    );
    let world = World::new();
    world.install("names.wasm", guest(&wit, ""));
    let shown = show(&world, "names");
    let cut = |number| format!("{}_{number}", &long[..58]);
    let names = ["get", &cut(1), &cut(2), "b_store_get", "put", "get_1", "get_2", "cache_get"];
    assert_eq!(each(&shown["tools"], "name"), names);
    assert_eq!(world.call("names get_2", json!({})).succeeded().stdout, "");
}

#[test]
fn types_too_large_to_write_out_spoil_only_their_own_functions() {
    let growing =
        numbered(7, |n| format!("type t{} = list<tuple<t{n}, t{n}, t{n}, t{n}>>;", n + 1));
    let deep = format!("{}u8{}", "option<".repeat(30), ">".repeat(30));
    let fits = format!("{}f32{}", "result<_, ".repeat(20), ">".repeat(20));
    let wide = numbered(200, |n| format!("export wide{n}: func(x: t3);"));
    let wit = format!(
        "world w {{ type t0 = u8; {growing} export fits: func(x: {fits});
           export huge: func(x: t7); export deep: func(x: {deep}); {wide} }}"
    );
    let world = World::new();
    world.install("big.wasm", guest(&wit, ""));
    let shown = show(&world, "big");
    assert!(shown.to_string().len() < 1 << 20);
    let reasons = each(&shown["not_offered"], "reason");
    for (reason, why) in reasons.iter().zip(["too large", "nested more than", "no room"]) {
        assert!(reason.contains(why), "{reason}");
    }
    assert_eq!(reasons.len() + each(&shown["tools"], "name").len(), 203);
    world.call("big fits", json!({ "x": "ok" })).succeeded();
    world.call("big wide0", json!({ "x": [] })).succeeded();
}

#[tokio::test]
async fn more_patterns_than_a_schema_may_have_are_checked_by_the_call() {
    let params = numbered(100, |n| format!("n{n}: option<u64>,"));
    let world = World::new();
    world.install("many.wasm", guest(&format!("world w {{ export f: func({params}); }}"), ""));
    let host = world.host("");
    succeeded(call(&host, "many", "f", json!({ "n99": "18446744073709551615" })).await);
    let outcome = call(&host, "many", "f", json!({ "n99": "18446744073709551616" })).await;
    assert_ends_as(&outcome, ErrorKind::InvalidInput);
    assert!(outcome.message.contains("`n99`"), "{}", outcome.message);
}

#[tokio::test]
async fn a_hostile_result_ends_only_its_call() {
    // Memory is filled with one pair of address and length, so every list holds itself many times.
    let fill = |address: u32, length: u32| {
        format!(
            "(local $at i32)
             (loop $next
               (i64.store (local.get $at) (i64.const {}))
               (br_if $next (i32.lt_u (local.tee $at (i32.add (local.get $at) (i32.const 8))) (i32.const 800000))))
             (i32.const 0)",
            u64::from(length) << 32 | u64::from(address)
        )
    };
    let world = World::new();
    for (returns, address, length, kind) in [
        ("list<list<list<list<u8>>>>", 0, 100_000, ErrorKind::TooLarge),
        ("list<list<list<string>>>", 0, 100, ErrorKind::TooLarge),
        ("list<list<list<bool>>>", 0, 100_000, ErrorKind::TooLarge),
        ("list<tuple<tuple<u8>>>", 800_000, 15_000, ErrorKind::OutOfMemory),
        ("list<u32>", 0, u32::MAX, ErrorKind::Trap),
        ("list<u32>", 2, 1, ErrorKind::Trap),
        ("tuple<char, u8>", 0xd800, 0, ErrorKind::Trap),
        ("option<u8>", 2, 0, ErrorKind::Trap),
    ] {
        let wit = format!("world w {{ export f: func() -> {returns}; }}");
        world.install("hostile.wasm", guest(&wit, &fill(address, length)));
        let host = world.host("result = '100KiB'\nmemory = '2MiB'");
        assert_ends_as(&call(&host, "hostile", "f", json!({})).await, kind);
    }
}

#[tokio::test]
async fn a_flat_result_is_read_as_the_canonical_abi_says() {
    let world = World::new();
    for (returns, expected) in [
        ("bool", Some(json!(true))),
        ("tuple<boxed>", Some(json!([{ "on": true }]))),
        ("u8", Some(json!(0))),
        ("result", None),
        ("tuple<side>", None),
    ] {
        let wit = format!(
            "world w {{ record boxed {{ on: bool }} enum side {{ left, right }}
               export f: func() -> {returns}; }}"
        );
        world.install("flat.wasm", guest(&wit, "(i32.const 256)"));
        let outcome = call(&world.host(""), "flat", "f", json!({})).await;
        match expected {
            Some(data) => assert_eq!(succeeded(outcome).data, data),
            None => assert_ends_as(&outcome, ErrorKind::Trap),
        }
    }
}

#[test]
fn a_component_that_uses_async_is_told_so() {
    let world = World::new();
    for function in ["func(x: future<u8>)", "func(x: stream<u8>)", "async func()"] {
        let wit = format!("world w {{ export plain: func(); export f: {function}; }}");
        world.install("later.wasm", guest(&wit, ""));
        let refused = world.call("later plain", json!({})).stderr;
        assert!(refused.contains("it uses futures, streams or async"), "{function}: {refused}");
    }
}
