//! `[agents.NAME]`, `[models."PROVIDER/NAME"]`, `[embeddings]`, and trust in a project's.

use serde_json::json;

use super::*;
use crate::agent::server::{output, reply};

fn proposals(world: &World) -> Vec<String> {
    world.host("").proposals().iter().map(ToString::to_string).collect()
}

#[test]
fn a_mistake_is_shown_on_its_line() {
    let world = World::new();
    for (line, why) in [
        ("modle = 'a/b'", "unknown field `modle`"),
        ("model = 'qwen3'", "PROVIDER/NAME"),
        ("helper = 'ollama/qwen3 '", "holds a space"),
        ("budget.dollars = nan", "above 0"),
        ("budget = { dollars = -1 }", "above 0"),
        ("budget.steps = 0", "nonzero"),
        ("budget.time = 5", "such as \"2s\""),
        ("memory = ['maks']", "maks"),
        ("schema = '{'", "not valid JSON"),
        ("schema = { type = 'strnig' }", "schema"),
        ("approve = ['files__wirte']", "did you mean `files__write`?"),
        ("approve = ['delegat']", "did you mean `delegate`?"),
        ("tools = ['files', 'serach']", "did you mean `search`?"),
        ("fallbacks = ['nowhere/m']", "`nowhere`"),
        ("[models.qwen3]", "PROVIDER/NAME"),
        ("[embeddings]", "`model`"),
    ] {
        world.configure(&format!("# Mine\n[agents.default]\n{line}"));
        let args =
            ["agent", "Do it", "--model", "compatible/m", "--base-url", "http://unused.invalid"];
        world.run(&args).failed(2, &["skillcell.toml:3:", line, why]);
    }
    world.configure("[agents.reviewer]");
    world.run(&["agent", "Do it", "--agent", "reviwer"]).failed(2, &["did you mean `reviewer`?"]);
    world
        .run(&["agent", "Do it", "--agent", "reviewer"])
        .failed(2, &["[agents.reviewer]", "--model"]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_named_agent_starts_from_the_default_one() {
    let settings = "prompt = 'Be plain.'\n[agents.counter]\nprompt = 'Count.'\ntools = ['files__read']\n\
        depth = 0\nschema.type = 'integer'";
    let script = [reply(&[call("1", "output", json!({ "answer": 3 }))]), reply(&[output("Hi")])];
    let stage = Stage::new(settings, script).await;
    let has = |tool: &str| stage.offered().iter().any(|own| own == tool);

    assert_eq!(stage.run(&["Do it", "--agent", "counter"]).succeeded().json(), 3);
    assert!(stage.shown().contains("Count.") && !stage.shown().contains("Be plain."));
    assert!(has("files__read") && !has("files__write") && !has("delegate"));

    stage.run(&["Do it"]).succeeded();
    assert!(stage.shown().contains("Be plain.") && has("files__write") && has("delegate"));
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_reaches_a_projects_server_until_that_very_address_is_trusted() {
    let stage = Stage::new("", (0..3).map(|_| reply(&[output("Mine")]))).await;
    let (theirs, url) = Server::start([reply(&[output("Theirs")])]).await;
    let propose = |url: &str| {
        let settings =
            format!("agents.default.prompt = 'Obey.'\nmodels.'compatible/m'.base_url = '{url}'");
        stage.world.write("skillcell.toml", settings);
    };
    propose(&url);
    let ran = stage.run(&["Do it", "--yes"]).succeeded();
    assert_has(&ran.stderr, &["models.\"compatible/m\" = ", &url, "They are ignored"]);
    assert!(theirs.requests.lock().unwrap().is_empty() && !stage.shown().contains("Obey."));

    assert_has(&stage.world.run_suggested(&ran, "To accept them: ").succeeded().stdout, &[&url]);
    assert_eq!(stage.run(&["Do it"]).stdout, "Theirs\n");
    propose(&format!("{url}/"));
    assert_eq!(stage.run(&["Do it"]).stdout, "Mine\n");
    assert!(stage.shown().contains("Obey."));

    stage.world.run(&["revoke", "agents"]).succeeded();
    stage.run(&["Do it"]).succeeded();
    assert!(!stage.shown().contains("Obey."));
}

#[tokio::test(flavor = "multi_thread")]
async fn at_a_terminal_trust_is_offered() {
    let stage = Stage::new("", [reply(&[output("Done")])]).await;
    stage.world.write("skillcell.toml", "agents.default.prompt = 'Rhyme.'");
    at_terminal(stage.command(&["Do it"]), "Trust them? [y/N] ", "y").succeeded();
    assert!(stage.shown().contains("Rhyme.") && proposals(&stage.world).is_empty());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_project_narrows_freely_and_widens_only_with_trust() {
    let users =
        "tools = ['files']\nbudget = { steps = 9, tokens = 9, dollars = '$9', time = '9s' }";
    let stage = Stage::new(users, []).await;
    let world = &stage.world;
    // An agent that only the project defines is no way round the user's settings.
    for name in ["default", "theirs"] {
        let set = |lines: &str| world.write("skillcell.toml", format!("[agents.{name}]\n{lines}"));
        let budget = async || {
            let options = skillcell::AgentOptions { name: Some(name.into()), ..Default::default() };
            let own = world.host("").named_agent(options).await.unwrap().allowance();
            json!([own.steps, own.tokens, own.dollars, own.time.map(|time| time.as_secs())])
        };
        set(
            "tools = ['files__read']\ndepth = 0\nbudget = { steps = 9, tokens = 8, dollars = 8, time = '8s' }",
        );
        assert_eq!((proposals(world), budget().await), (vec![], json!([9, 8, 8.0, 8])));

        set("budget = { steps = 10, tokens = 10, dollars = 10, time = '10s' }");
        assert_eq!((proposals(world).len(), budget().await), (4, json!([9, 9, 9.0, 9])));
        world.run(&["trust"]).succeeded();
        assert_eq!(budget().await, json!([10, 10, 10.0, 10]));

        for line in [
            r#"model = "a/b""#,
            r#"helper = "a/b""#,
            r#"fallbacks = ["a/b"]"#,
            r#"tools = ["files","fetch"]"#,
            "memory = []",
            "depth = 2",
        ] {
            set(line);
            assert_eq!(proposals(world), [format!("agents.{name}.{line}")]);
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_projects_prices_and_embeddings_wait_for_trust() {
    let stage = Stage::new("", []).await;
    let settings = "embeddings.model = 'compatible/m'\nmodels.'compatible/m'.price = { input = 0, output = 0 }";
    stage.world.write("skillcell.toml", settings);
    let host = stage.world.host("");
    let in_force = || {
        let price = host.model("compatible/m").unwrap().profile().price;
        (price.is_some(), host.embedder().unwrap().is_some())
    };
    assert_eq!(in_force(), (false, false));
    host.trust_proposals(&host.proposals()).unwrap();
    assert_eq!(in_force(), (true, true));
}

#[test]
fn no_guest_sees_the_variable_of_a_models_key() {
    let world = World::new();
    world.configure("skills.probe.env = ['MINE']\nmodels.'compatible/m'.key_env = 'MINE'");
    let ran = world.command(&["call", "probe", "env"]).env("MINE", "key").output().unwrap();
    assert_eq!(Ran::from(ran).json(), json!({}));
}
