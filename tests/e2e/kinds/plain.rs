//! A plain component made by wit-bindgen.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};
use skillcell::ErrorKind;
use wasm_encoder::{ComponentSection, CustomSection};
use wit_parser::{PackageMetadata, Resolve};

use super::*;
use crate::harness::*;

/// The guest with a `package-docs` section at its end, where wit-docs-inject puts it.
fn documented(section: &[u8]) -> Vec<u8> {
    let mut component = PLAIN.to_vec();
    CustomSection { name: PackageMetadata::SECTION_NAME.into(), data: section.into() }
        .append_to_component(&mut component);
    component
}

fn docs() -> Vec<u8> {
    let mut wit = Resolve::default();
    let package = wit.push_source("plain.wit", include_str!("../../guests/plain/wit/plain.wit"));
    PackageMetadata::extract(&wit, package.unwrap()).encode().unwrap()
}

fn parcel(grams: Value, to: Value) -> Value {
    json!({ "grams": grams, "speed": "fast", "marks": ["heavy"], "to": to })
}

#[test]
fn each_function_is_a_tool_or_has_a_reason_why_not() {
    let world = world_with(&[]);
    let shown = show(&world, "plain");
    assert_eq!(shown["kind"], "component");
    let tools = ["perform", "reverse", "setting", "send", "orders_count", "stock_count"];
    assert_eq!(each(&shown["tools"], "name"), tools);
    assert_eq!(world.call("plain stock_count", json!({})).json(), 2);

    let text = world.run(&["show", "plain"]).stdout;
    for line in [
        "`acme:shop/orders@1.0.0#[constructor]basket`: it belongs to a resource",
        "`acme:shop/orders@1.0.0#empty`: it takes or returns a resource",
        "args: list of string, required",
    ] {
        assert!(text.contains(line), "{line} in {text}");
    }
    let count = shown["not_offered"].as_array().unwrap().len();
    let listed = world.run(&["list"]).stdout;
    assert!(listed.contains(&format!("not offered: {count}; see `skillcell show plain`")));
    assert_eq!(listed.matches("not offered").count(), 1, "{listed}");
    world.call("plain empty", json!({})).failed(2, &["no tool `empty`"]);
}

#[test]
fn doc_comments_describe_the_tools_and_damaged_ones_are_ignored() {
    let (world, docs) = (World::new(), docs());
    world.install("shop.wasm", documented(&docs));
    let shown = show(&world, "shop");
    let parcel = "/tools/3/input_schema/properties/parcel";
    for (at, text) in [
        ("", "A shop for tests."),
        ("/tools/0", "Does each errand, and stops at the first that fails."),
        ("/tools/1/input_schema/properties/blob/properties/bytes", "Any bytes.\nIn base64."),
        ("/tools/3", "Sends a parcel, and says what it saw."),
        (parcel, "Something to send."),
        (&format!("{parcel}/properties/speed"), "`slow`: Within a week."),
        (&format!("{parcel}/properties/to/anyOf/0"), "`counter`: Kept at the shop."),
        (&format!("{parcel}/properties/to/anyOf/1/properties/point"), "Latitude and longitude."),
    ] {
        assert_eq!(shown.pointer(at).unwrap()["description"], text);
    }

    world.install("shop.wasm", documented(&docs[..docs.len() / 2]));
    assert_eq!(each(&show(&world, "shop")["tools"], "description"), [""; 6]);
}

#[tokio::test]
async fn the_guest_sees_the_values_that_the_json_stands_for() {
    let world = world_with(&[]);
    let host = world.host("");
    for (mut parcel, tries, seen) in [
        (
            parcel(json!(1.0), json!("counter")),
            json!(null),
            "1 None Speed::Fast 2 Place::Counter None",
        ),
        (
            parcel(json!("18446744073709551615"), json!({ "locker": -2 })),
            json!(-128),
            "18446744073709551615 None Speed::Fast 2 Place::Locker(-2) Some(-128)",
        ),
        (
            parcel(json!("7"), json!({ "point": [0.1, "-Infinity"] })),
            json!(3),
            "7 None Speed::Fast 2 Place::Point((0.1, -inf)) Some(3)",
        ),
    ] {
        let input = json!({ "parcel": parcel, "tries": tries });
        let data = succeeded(call(&host, "plain", "send", input).await).data;
        assert_eq!(data[0], seen);
        parcel["note"] = Value::Null;
        parcel["grams"] = data[1]["grams"].clone();
        assert_eq!(data[1], parcel);
    }
}

#[tokio::test]
async fn bad_input_is_told_its_field() {
    let world = world_with(&[]);
    let host = world.host("");
    for (tool, input, field) in [
        (
            "send",
            json!({ "parcel": parcel(json!(1_u64 << 53), json!("counter")) }),
            "`parcel.grams`",
        ),
        (
            "send",
            json!({ "parcel": parcel(json!(1), json!({ "locker": 40_000 })) }),
            "`parcel.to.locker`",
        ),
        ("reverse", json!({ "blob": { "bytes": "not base64" } }), "`blob.bytes`"),
    ] {
        let outcome = call(&host, "plain", tool, input).await;
        assert_ends_as(&outcome, ErrorKind::InvalidInput);
        assert!(outcome.message.contains(field), "{}", outcome.message);
    }
}

#[tokio::test]
async fn a_returned_error_is_a_failed_call_with_its_payload() {
    let world = world_with(&[]);
    let host = world.host("");
    let text = call(&host, "plain", "perform", json!({ "args": ["fly"] })).await;
    assert_ends_as(&text, ErrorKind::Failed);
    assert_eq!((text.message.as_str(), text.data), ("cannot fly", Value::Null));

    let record =
        call(&host, "plain", "send", json!({ "parcel": parcel(json!(0), json!("counter")) })).await;
    assert_ends_as(&record, ErrorKind::Failed);
    assert!(record.message.ends_with(r#"{"limit":1}"#), "{}", record.message);
    assert_eq!(record.data, json!({ "limit": 1 }));
}

#[tokio::test]
async fn ten_megabytes_go_in_and_come_out_under_the_default_limits() {
    let world = world_with(&[]);
    let blob = |unit| BASE64_STANDARD.encode(unit).repeat(10_000_000 / 3 + 1);
    let input = json!({ "blob": { "bytes": blob([1, 2, 3]) } });
    let outcome = succeeded(call(&world.host(""), "plain", "reverse", input).await);
    assert!(outcome.data == blob([3, 2, 1]));
}

#[tokio::test]
async fn the_input_and_result_limits_hold_to_the_byte() {
    let world = world_with(&[]);
    let input = json!({ "args": ["print 100"] });
    for (limit, size) in [("input", input.to_string().len()), ("result", 102)] {
        let within = async |size| {
            call(&world.host(&format!(r#"{limit} = "{size}B""#)), "plain", "perform", input.clone())
                .await
        };
        succeeded(within(size).await);
        assert_ends_as(&within(size - 1).await, ErrorKind::TooLarge);
    }
}

#[test]
fn configuration_is_the_granted_environment_and_logs_are_kept() {
    let world = world_with(&[]);
    world.configure("[skills.plain]\nenv = ['TOWN']");
    let setting = |key| {
        let mut command = world.call_command("plain setting --json", json!({ "key": key }));
        Ran::from(command.envs([("TOWN", "Oslo"), ("KEY", "k")]).output().unwrap())
            .succeeded()
            .json()
    };
    assert_eq!(setting("TOWN")["data"], "Oslo");
    assert_eq!(setting("KEY")["data"], Value::Null);
    assert_eq!(
        setting("KEY")["output"]["logs"],
        json!([{ "level": "error", "message": "setting: KEY" }])
    );
}
