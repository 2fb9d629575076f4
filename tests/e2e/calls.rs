//! What every call has, through the library.

use std::sync::{Arc, Mutex};

use serde_json::json;
use skillcell::{Content, Context, ErrorKind, Event, Level, Status};

use crate::harness::*;

#[tokio::test]
async fn each_call_gets_a_fresh_instance_and_its_own_random_numbers() {
    let world = World::new();
    let host = world.host("");
    let [a, b] = [probe(&host, "state", json!({})).await, probe(&host, "state", json!({})).await];
    assert_eq!((&a.data[0], &b.data[0]), (&json!(1), &json!(1)));
    assert_ne!(a.data[1], b.data[1]);
    assert_ne!(a.id, b.id);
    assert!(a.usage.fuel > 0 && a.usage.memory_bytes > 0 && a.usage.micros > 0);
}

#[tokio::test]
async fn any_json_goes_there_and_back() {
    let value =
        json!({ "text": "żółć 日本語 🦀\u{0}", "big": "x".repeat(5 << 20), "n": [u64::MAX, -1] });
    let outcome = probe(&World::new().host(""), "echo", json!({ "value": value })).await;
    assert!(succeeded(outcome).data == value);
}

#[tokio::test]
async fn wrong_input_is_refused_by_field_before_the_guest_runs() {
    let outcome =
        probe(&World::new().host(""), "flood", json!({ "what": "log", "amount": "3" })).await;
    assert_ends_as(&outcome, ErrorKind::InvalidInput);
    assert!(outcome.message.contains("`amount`"), "{}", outcome.message);
    assert_eq!(outcome.usage.fuel, 0);
}

#[tokio::test]
async fn writes_vanish_however_a_call_fails_and_the_next_call_works() {
    let world = World::with(&[("a", "old"), ("b", "old")]);
    let (host, before) = (world.host(&format!("{ALL}\nfuel = 50000000")), world.tree());
    let ops =
        json!([{ "write": ["a", "new"] }, { "remove": "b" }, { "write": ["/data/c", "new"] }]);
    for (then, kind) in [
        ("fail", ErrorKind::Failed),
        ("panic", ErrorKind::Trap),
        ("exit", ErrorKind::Trap),
        ("spin", ErrorKind::OutOfFuel),
    ] {
        assert_ends_as(&probe(&host, "files", json!({ "ops": ops, "then": then })).await, kind);
        assert_eq!(world.tree(), before);
        assert_eq!(files(&host, json!([{ "list": "/data" }])).await.data, json!([[]]));
    }
}

#[tokio::test]
async fn a_partial_result_lands_and_names_the_next_tool_in_full() {
    let world = World::new();
    let input = json!({ "ops": [{ "write": ["a", "new"] }], "then": "partial" });
    let outcome = probe(&world.host(ALL), "files", input).await;
    assert_eq!((outcome.status, &outcome.next[..]), (Status::Partial, &["probe__echo".into()][..]));
    assert_eq!(world.read("a"), "new");
}

#[tokio::test]
async fn a_call_records_what_it_read() {
    let world = World::with(&[("docs/a", ""), ("docs/b", ""), ("c", "")]);
    let outcome = files(&world.host(ALL), json!([{ "read": "docs/a" }, { "list": "docs" }])).await;
    assert_eq!(outcome.reads.unwrap().paths(), ["docs/", "docs/a"]);
}

#[tokio::test]
async fn a_call_emits_events_and_keeps_what_the_guest_printed() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let ear = heard.clone();
    let cx = Context::new().observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
        ear.lock().unwrap().push(match event {
            Event::CallStarted { tool, .. } => format!("start {tool}"),
            Event::Log { message, .. } => format!("log {message}"),
            Event::Progress { done, total, .. } => format!("{done} of {total:?}"),
            Event::CallFinished { outcome, .. } => format!("end {}", outcome.data),
            other => format!("{other:?}"),
        });
    }));
    let output =
        World::new().host("").call("probe", "say", json!({ "text": "hi" }), &cx).await.output;
    assert_eq!(
        *heard.lock().unwrap(),
        ["start probe__say", "log hi", "1 of Some(2)", "end \"hi\""]
    );
    assert_eq!((&*output.stdout, &*output.stderr, output.logs[0].level), ("hi", "hi", Level::Warn));
}

#[tokio::test]
async fn a_skill_attaches_only_what_it_can_read() {
    let world = World::with(&[("a", ""), (".env", "")]);
    let host = world.host(ALL);
    let outcome = probe(&host, "attach", json!({ "path": "/workspace/./a" })).await;
    assert_eq!(outcome.attachments[0].content, Content::Path("a".into()));
    for path in [".env", "../home", "/etc/hostname", "missing", "."] {
        assert_ends_as(&probe(&host, "attach", json!({ "path": path })).await, ErrorKind::Failed);
    }
}

#[tokio::test]
async fn attached_media_come_as_bytes_when_asked_for_and_while_they_fit() {
    // Attaches the file `a` as each of these, whose names are at 600 and on.
    let types = ["model/obj", "image/png", "audio/wav", "image/gif"];
    let words = (0..4).flat_map(|index| [601 + 9 * index, 9, 1, 600, 1_u32]);
    let list: String =
        words.flat_map(u32::to_le_bytes).map(|byte| format!("\\{byte:02x}")).collect();
    let items = format!(
        r#"(data (i32.const 160) "\00\02\00\00\04") (data (i32.const 512) "{list}") (data (i32.const 600) "a{}")"#,
        types.concat()
    );
    let text = include_str!("../guests/handmade.wat").replace(";; ITEMS", &items);
    let image = "x".repeat(2 << 20);
    let world = World::with(&[("a", &image)]);
    world.install("media.wasm", wat::parse_str(text).unwrap());
    let host = world.host("read = ['a']\nresult = '5MiB'");
    for (embed_media, embedded) in [(false, [false; 4]), (true, [false, true, true, false])] {
        let mut cx = Context::new();
        cx.embed_media = embed_media;
        let outcome = succeeded(host.call("media", "run", json!({}), &cx).await);
        let expected = embedded.map(|embedded| match embedded {
            true => Content::Bytes(image.clone().into()),
            false => Content::Path("a".into()),
        });
        assert!(outcome.attachments.into_iter().map(|one| one.content).eq(expected));
    }
}

#[tokio::test]
async fn a_guest_cannot_open_a_socket() {
    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let input = json!({ "address": listener.local_addr().unwrap() });
    assert_eq!(probe(&World::new().host(""), "connect", input).await.data, "Err(PermissionDenied)");
}
