//! Which tools a client sees, and hearing that they have changed.

use serde_json::json;

use super::client::Client;
use super::{NEW, OLD, REVISIONS, with_fixture};
use crate::harness::{PROBE, World};

#[test]
fn awkward_tools_are_listed_as_strict_clients_want_them() {
    let world = with_fixture();
    let mut client = Client::start(&world, OLD, &["--list", "all"]);
    let tools = client.tools();
    for tool in &tools {
        assert!(tool["name"].as_str().unwrap().len() <= 64, "{tool}");
        assert_eq!(tool["inputSchema"]["type"], "object", "{tool}");
        let fields = tool["inputSchema"]["properties"].as_object().into_iter().flatten();
        assert!(fields.into_iter().all(|(_, field)| field.is_object()), "{tool}");
    }
    let named = |start| tools.iter().find(|tool| tool["name"].as_str().unwrap().starts_with(start));
    let alias = named("conformance__a_tool_whose").unwrap();
    assert_eq!(client.call(alias["name"].as_str().unwrap(), json!({}))["status"], "success");
    assert_eq!(alias.get("annotations"), None);
    assert_eq!(named("probe__echo").unwrap()["annotations"]["readOnlyHint"], true);
    assert_eq!(named("files__delete").unwrap()["annotations"]["destructiveHint"], true);
    assert_eq!(named("conformance__takes_a_string"), None);
    assert!(client.finish().contains("`conformance__takes_a_string` is not listed"));
}

#[test]
fn a_tool_that_is_not_chosen_cannot_be_listed_found_or_called() {
    let world = World::new();
    let options =
        ["--only", "files__read,probe", "--except", "probe__echo", "--except", "probe__sey"];
    let mut client = Client::start(&world, NEW, &options);
    let names = client.names();
    assert_eq!(names[..2], ["files__read", "probe__files"]);
    assert!(names[1..].iter().all(|name| name.starts_with("probe__")), "{names:?}");
    for hidden in ["probe__echo", "files__write"] {
        assert_eq!(client.try_call(hidden, json!({}))["error"]["code"], -32602);
        assert_eq!(
            client.call("call_tool", json!({ "name": hidden }))["error"]["kind"],
            "not-found"
        );
        let found = client.call("search_tools", json!({ "query": hidden, "limit": 50 }));
        assert!(!found.to_string().contains(hidden), "{found}");
    }
    assert!(!client.try_call("probe__ecko", json!({})).to_string().contains("`probe__echo`"));
    let partial = client.call("probe__files", json!({ "ops": [], "then": "partial" }));
    assert_eq!(partial.get("next"), None);
    assert!(
        client
            .finish()
            .contains("`probe__sey` matches no skill or tool; did you mean `probe__say`?")
    );
}

#[test]
fn one_skills_tools_can_go_by_their_own_names() {
    let world = World::new();
    let mut client =
        Client::start(&world, OLD, &["--unprefixed", "probe", "--except", "probe__env"]);
    let names = client.names();
    assert!(["echo", "files__read"].iter().all(|name| names.contains(&name.to_string())));
    let reply = client.call("files", json!({ "ops": [], "then": "partial" }));
    assert_eq!(reply["next"], json!(["echo"]));
    assert_eq!(client.try_call("env", json!({}))["error"]["code"], -32602);
}

#[test]
fn a_tool_can_be_left_out_by_the_name_that_a_client_shows() {
    let world = with_fixture();
    world.run(&["list"]).succeeded();
    let options = ["--unprefixed", "probe", "--list", "all"];
    let names = Client::start(&world, OLD, &options).names();
    let cut = names.iter().find(|name| name.starts_with("conformance__a_tool_whose")).unwrap();
    let except = ["--except", cut, "--except", "env"];
    let mut client = Client::start(&world, OLD, &[options, except].concat());
    assert_eq!(client.names().len(), names.len() - 2);
    for hidden in [cut, "env", "probe__env"] {
        assert_eq!(client.try_call(hidden, json!({}))["error"]["code"], -32602);
    }
}

#[test]
fn many_tools_are_searched_instead_of_listed_and_stay_callable() {
    let world = World::new();
    (1..=3).for_each(|copy| world.install(&format!("copy{copy}.wasm"), PROBE));
    let mut client = Client::start(&world, NEW, &[]);
    assert_eq!(client.names(), ["search_tools", "call_tool"]);
    let found = client.call("search_tools", json!({ "query": "sort a table" }));
    assert_eq!(found["data"]["tools"][0]["name"], "table__sort");
    assert!(found["data"]["tools"][0]["input_schema"]["properties"].is_object());
    let input = json!({ "value": 1 });
    let through = client.call("call_tool", json!({ "name": "copy2__echo", "input": input }));
    assert_eq!(through, client.call("copy2__echo", input));
    client.finish();
    assert_eq!(world.run(&["runs", "--json"]).json().as_array().unwrap().len(), 2);

    assert!(Client::start(&world, NEW, &["--list", "all"]).names().len() > 40);
    assert_eq!(
        Client::start(&world, NEW, &["--only", "probe", "--list", "search"]).names().len(),
        2
    );
}

#[test]
fn a_client_hears_when_its_list_changes_and_at_no_other_time() {
    for revision in REVISIONS {
        let world = World::new();
        let mut client = Client::start(&world, revision, &["--only", "probe__echo,late__echo"]);
        if revision == NEW {
            let filter = json!({ "notifications": { "toolsListChanged": true } });
            client.send("subscriptions/listen", filter);
            client.hear("subscriptions/acknowledged");
        }
        assert_eq!(client.names(), ["probe__echo"]);

        world.install("unseen.wasm", PROBE);
        world.install("late.wasm", PROBE);
        client.hear("tools/list_changed");
        assert_eq!(client.names(), ["late__echo", "probe__echo"]);
        assert_eq!(client.call("late__echo", json!({ "value": 1 }))["data"], 1);

        std::fs::remove_file(world.path("../skills/late.wasm")).unwrap();
        client.hear("tools/list_changed");
        assert_eq!(client.names(), ["probe__echo"]);
        assert!(client.heard.is_empty(), "{:?}", client.heard);
        client.finish();
    }
}
