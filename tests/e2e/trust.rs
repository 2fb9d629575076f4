//! `grant`, `revoke` and `trust`.

use serde_json::{Value, json};

use crate::harness::*;

fn shown(world: &World, skill: &str) -> Value {
    world.run(&["show", skill, "--json"]).succeeded().json()
}

/// The values of all of a skill's grants.
fn granted(world: &World, skill: &str) -> Value {
    let kinds = shown(world, skill)["granted"].as_object().unwrap().clone();
    kinds.into_values().flat_map(|values| values.as_array().unwrap().clone()).collect()
}

/// The same skill with another digest: it has one more, empty, custom section.
fn rebuilt() -> Vec<u8> {
    [PROBE, &[0, 2, 1, b'x']].concat()
}

#[test]
fn what_a_project_widens_works_only_once_it_is_trusted() {
    let settings = "[skills.probe]\nread = ['a']\nnet = ['example.com']\nenv = ['HOME']\ntimeout = '1h'\nmemory = '9MiB'";
    let world = World::with(&[("skillcell.toml", settings), ("a", "text")]);
    let limits = || {
        (
            shown(&world, "probe")["limits"]["timeout"].clone(),
            shown(&world, "probe")["limits"]["memory"].clone(),
        )
    };
    assert_eq!((granted(&world, "probe"), limits()), (json!([]), (json!("30s"), json!("9 MiB"))));
    let read = || world.call("probe files", json!({ "ops": [{ "read": "a" }] }));
    let refused = read();
    assert_eq!(refused.json()[0], "PermissionDenied");

    assert!(world.run_suggested(&refused, "To accept them: ").stdout.contains("timeout = 1h"));
    assert_eq!((read().json()[0].clone(), limits().0), (json!("text"), json!("1h")));
    world.write("skillcell.toml", settings.replace("['a']", "['a', 'b']"));
    assert_eq!(shown(&world, "probe")["untrusted"], json!(["read = \"b\""]));
    assert_eq!(granted(&world, "probe"), json!(["a", "example.com", "HOME"]));
}

#[test]
fn a_project_can_narrow_a_bundled_skill_but_not_widen_it() {
    let world = World::with(&[(
        "skillcell.toml",
        "[skills.files]\nwrite = ['out', '.git/hooks']\n[skills.search]\nwrite = ['**']",
    )]);
    assert_eq!((granted(&world, "files"), granted(&world, "search")), (json!(["out"]), json!([])));
    world.configure("[skills.files]\nread = ['docs']");
    assert_eq!(granted(&world, "files"), json!(["docs"]));
}

#[test]
fn a_project_cannot_redirect_a_secret() {
    let settings =
        "[secrets.KEY]\nhosts = ['example.com']\nquery = 'key'\n[skills.probe]\nsecrets = ['KEY']";
    let world = World::with(&[("skillcell.toml", settings)]);
    assert!(world.run(&["trust"]).stdout.contains("example.com"));
    assert_eq!(shown(&world, "probe")["untrusted"], json!([]));
    world.write("skillcell.toml", settings.replace("example.com", "evil.test"));
    assert!(shown(&world, "probe")["untrusted"][0].as_str().unwrap().contains("evil.test"));
}

#[test]
fn grant_changes_one_setting_and_trusts_no_other() {
    let settings = "\u{feff}# Ours\r\n[skills.probe]\r\nread = [\"planted\"] # why\r\n";
    let world = World::with(&[("skillcell.toml", settings)]);
    world.run(&["grant", "probe", "--read", "a", "--net", "example.com"]).succeeded();
    assert_eq!(
        world.read("skillcell.toml"),
        settings.replace("\"]", "\", \"a\"]") + "net = [\"example.com\"]\r\n"
    );
    assert_eq!(granted(&world, "probe"), json!(["a", "example.com"]));
}

#[test]
fn revoke_takes_back_the_grant_and_the_trust_in_it() {
    let world = World::new();
    world.run(&["grant", "probe", "--read", "a", "--write", "b"]).succeeded();
    let both = world.read("skillcell.toml");
    world.run(&["revoke", "probe", "--read", "a"]).succeeded();
    world
        .run(&["revoke", "probe", "--read", "a"])
        .failed(2, &["does not give `probe` read = \"a\""]);
    world.run(&["revoke", "prob"]).failed(2, &["does not give `prob` anything"]);
    world.write("skillcell.toml", both);
    assert_eq!(granted(&world, "probe"), json!(["b"]));
    world.run(&["revoke", "probe"]).succeeded();
    assert_eq!(granted(&world, "probe"), json!([]));
}

#[test]
fn a_bundled_skill_keeps_what_it_starts_with_until_that_is_revoked() {
    let world = World::new();
    world.run(&["grant", "files", "--read", ".env"]).succeeded();
    world.run(&["revoke", "table"]).succeeded();
    assert_eq!(
        (granted(&world, "files"), granted(&world, "table")),
        (json!([".env", "**"]), json!([]))
    );
}

#[test]
fn a_mistaken_grant_changes_nothing() {
    let world = World::new();
    world.run(&["grant", "probe"]).failed(2, &["say what to grant"]);
    world.run(&["grant", "prob", "--read", "a"]).failed(2, &["did you mean `probe`?"]);
    world.run(&["grant", "probe", "--secret", "KEY"]).failed(2, &["no [secrets.KEY]"]);
    assert_eq!(world.tree(), Tree::new());
}

#[test]
fn new_code_keeps_ordinary_grants_and_loses_the_network_and_protected_paths() {
    for scope in [&[][..], &["--global"]] {
        let world = World::new();
        world
            .run(
                &[
                    &["grant", "probe", "--read", "a", "--read", ".env", "--net", "example.com"],
                    scope,
                ]
                .concat(),
            )
            .succeeded();
        world.install("probe.wasm", rebuilt());
        assert_eq!(granted(&world, "probe"), json!(["a"]));
        world.run(&["trust", "probe"]).succeeded();
        assert_eq!(granted(&world, "probe"), json!(["a", ".env", "example.com"]));
    }
}

#[test]
fn ones_own_skill_keeps_them_when_rebuilt_but_a_namesake_elsewhere_does_not() {
    let world = World::new();
    world.run(&["grant", "probe", "--global", "--own", "--net", "example.com"]).succeeded();
    world.install("probe.wasm", rebuilt());
    assert_eq!(granted(&world, "probe"), json!(["example.com"]));

    std::fs::remove_file(world.path("../skills/probe.wasm")).unwrap();
    world.write("skills/probe.wasm", rebuilt());
    world.write("skillcell.toml", "[skills.probe]\nown = true");
    assert_eq!(granted(&world, "probe"), json!([]));
}

#[test]
fn the_suggested_command_grants_exactly_what_was_denied_whatever_its_name() {
    let names = ["it's $(touch x) [1]*.txt", "-n", "~"];
    let world = World::with(&names.map(|name| (name, "text")));
    world.write("build/mine.wasm", PROBE);
    let ops =
        Value::from_iter(names.iter().chain(&["../outside"]).map(|name| json!({ "read": name })));
    let call = || world.call("build/mine.wasm files", json!({ "ops": ops }));
    world.run_suggested(&call(), "to grant that: ").succeeded();
    assert_eq!(call().json(), json!(["text", "text", "text", "PermissionDenied"]));
    assert!(!call().stderr.contains("to grant") && !world.path("x").exists());
}

/// Runs a call at a terminal, and answers its question.
fn answering(world: &World, words: &str, input: Value, question: &str, answer: &str) -> Ran {
    at_terminal(world.call_command(words, input), question, answer)
}

#[test]
fn at_a_terminal_a_denied_call_offers_to_grant_and_run_again() {
    let world = World::new();
    let answer = |answer| {
        answering(&world, "probe increment", json!({ "path": "n" }), "run again? [y/N] ", answer)
    };
    assert_eq!((answer("").code, world.tree()), (1, Tree::new()));
    assert_eq!(answer("y").succeeded().json(), 1);
    assert_eq!(world.call("probe increment", json!({ "path": "n" })).json(), 2);
}

#[test]
fn at_a_terminal_trust_is_offered() {
    let world = World::with(&[("skillcell.toml", "[skills.probe]\nwrite = ['n']")]);
    let ran =
        answering(&world, "probe increment", json!({ "path": "n" }), "Trust them? [y/N] ", "yes");
    assert_eq!(ran.succeeded().json(), 1);
}

#[test]
fn a_projects_namesake_gets_none_of_the_users_own_settings() {
    let world = World::new();
    world.run(&["grant", "probe", "--global", "--env", "HOME", "--net", "example.com"]).succeeded();
    std::fs::remove_file(world.path("../skills/probe.wasm")).unwrap();
    world.write("skills/probe.wasm", rebuilt());
    world.run(&["grant", "probe", "--own", "--net", "example.com"]).succeeded();
    world.run(&["revoke", "probe", "--net", "example.com"]).succeeded();
    assert_eq!(granted(&world, "probe"), json!([]));
}

#[test]
fn going_back_to_earlier_code_needs_trust_again() {
    let world = World::new();
    world.run(&["grant", "probe", "--net", "example.com"]).succeeded();
    world.install("probe.wasm", rebuilt());
    world.run(&["trust"]).succeeded();
    world.install("probe.wasm", PROBE);
    assert_eq!(granted(&world, "probe"), json!([]));
}

#[test]
fn granting_a_secret_does_not_trust_where_a_project_sends_it() {
    let world = World::with(&[(
        "skillcell.toml",
        "[secrets.WEATHER]\nenv = 'HOME'\nhosts = ['a.test']\nquery = 'q'",
    )]);
    let ran = world.run(&["grant", "probe", "--secret", "WEATHER"]).succeeded();
    assert!(ran.stderr.contains("HOME"), "{ran:#?}");
    assert_eq!(granted(&world, "probe"), json!([]));
}

#[test]
fn revoke_finds_a_host_however_it_is_spelled_and_points_at_what_is_left() {
    let world = World::with(&[(
        "skillcell.toml",
        "[skills.fetch]\nnet = ['Example.COM']\n[skills.files]\nread = ['a']",
    )]);
    world.configure("[skills.fetch]\nread = ['b']");
    world.run(&["trust"]).succeeded();
    world.run(&["revoke", "fetch", "--net", "example.com"]).succeeded();
    world.run_suggested(&world.run(&["revoke", "fetch"]), "To revoke it: ").succeeded();
    assert_eq!(granted(&world, "fetch"), json!([]));

    world.run(&["revoke", "files", "--global"]).succeeded();
    world.write("skillcell.toml", "");
    assert_eq!(granted(&world, "files"), json!([]));
}

#[test]
fn a_projects_settings_cannot_be_a_link_to_something_else() {
    for target in ["../home/config/skillcell.toml", ".env", "/dev/zero"] {
        let world = World::with(&[(".env", "hunter2")]);
        world.configure("# hunter2");
        world.link("skillcell.toml", target);
        let ran = world.run(&["grant", "probe", "--write", "**"]);
        ran.failed(2, &["within the workspace"]);
        assert!(!ran.stderr.contains("hunter2"));
    }
}
