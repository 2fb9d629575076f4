//! The command's options, and what it shows of a run.

use super::*;
use crate::agent::server::{output, reply, text};

const PRICED: &str =
    "[models.'compatible/paid']\nbase_url = 'URL'\nprice = { input = 10, output = 50 }";

#[tokio::test(flavor = "multi_thread")]
async fn a_run_ends_with_its_totals_and_an_unknown_price_is_never_zero() {
    let script = [write("a.txt", ""), output("1"), output("2"), output("3"), output("4")];
    let stage = Stage::new(PRICED, script.map(|delta| counted(&[delta]))).await;
    let totals =
        "2 steps, 2000 tokens in (75% from the cache) and 200 out, cost unknown, 1 file changed";
    assert_has(&stage.run(&["Do it"]).stderr, &["created a.txt", totals, "\nconversation 0"]);
    assert_has(&stage.run(&["Do it", "--model", "compatible/paid"]).stderr, &["cost $0.0150,"]);

    let unpriced = stage.run(&["Do it", "--json"]).json();
    let tokens = json!({ "input": 1000, "cached": 750, "written": 0, "output": 100 });
    assert_eq!(
        unpriced["spent"],
        json!({ "steps": 1, "tokens": tokens, "cache_hits": 0.75, "unpriced": true })
    );
    assert!(unpriced["conversation"].is_string());
    let priced = stage.run(&["Do it", "--json", "--model", "compatible/paid"]).json();
    assert_eq!(priced["spent"]["dollars"], 0.015);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_sub_agents_text_is_not_streamed_and_its_unknown_cost_is_owned_up_to() {
    let delegate = call("1", "delegate", json!({ "task": "A part" }));
    let script =
        [vec![text("Mine."), delegate], vec![text("Theirs."), output("1")], vec![output("2")]];
    let settings = format!("helper = 'compatible/m'\n{PRICED}");
    let stage = Stage::new(&settings, script.map(|deltas| counted(&deltas))).await;
    let ran = stage.run(&["Do it", "--model", "compatible/paid"]).succeeded();
    assert_has(&ran.stderr, &["Mine.\n", "3 steps", "cost at least $0.0300"]);
    assert!(!ran.stderr.contains("Theirs."), "{ran:#?}");
}

#[tokio::test(flavor = "multi_thread")]
async fn the_base_url_is_for_one_model_and_a_fallback_is_shown() {
    let stage = Stage::new("fallbacks = ['compatible/m']", [reply(&[output("Done")])]).await;
    let (first, url) = Server::start([Answer::Json(404, json!({ "error": "gone" }))]).await;
    let ran = stage.run(&["Do it", "--model", "compatible/other", "--base-url", &url]).succeeded();
    assert_has(&ran.stderr, &["retry step1 with m: ", "404"]);
    assert_eq!((first.requests.lock().unwrap().len(), stage.requests().len()), (1, 1));
}

#[tokio::test(flavor = "multi_thread")]
async fn the_environment_can_name_the_model_and_its_server() {
    let stage = Stage::new("", [reply(&[output("Done")])]).await;
    let mut command = stage.command(&["Do it"]);
    command.envs([("SKILLCELL_MODEL", "compatible/other"), ("SKILLCELL_BASE_URL", &stage.url)]);
    Ran::from(command.output().unwrap()).succeeded();
    assert_eq!(stage.requests()[0]["model"], "other");
}

#[tokio::test(flavor = "multi_thread")]
async fn each_limit_replaces_the_agents_and_stops_the_run() {
    for (option, value, key) in [
        ("--max-steps", "1", "`steps`, which is 1"),
        ("--max-tokens", "9", "`tokens`, which is 9"),
        ("--max-cost", "0.001", "`dollars`, which is 0.001"),
        ("--max-time", "500ms", "`time`, which is 500ms"),
    ] {
        let script = [counted(&[write("a.txt", "")]), Answer::Silence];
        let stage = Stage::new(&format!("budget.steps = 50\n{PRICED}"), script).await;
        let ran = stage.run(&["Do it", "--model", "compatible/paid", option, value]);
        ran.failed(1, &["over-budget", key, "conversation "]);
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_schema_and_an_image_reach_the_model_or_are_refused_first() {
    let seeing = "[models.'compatible/eye']\nbase_url = 'URL'\nimages = true";
    let stage = Stage::new(seeing, [reply(&[text("```json\n[1]\n```")])]).await;
    stage.world.write("a.png", b"\x89PNG");
    stage.world.write("list.json", r#"{ "type": "array" }"#);
    for (args, why) in [
        (["--image", "a.png"], "images = true"),
        (["--image", "list.json"], "not a PNG"),
        (["--image", "none.png"], "cannot read none.png"),
        (["--schema", "{"], "--schema is not valid JSON"),
    ] {
        stage.run(&["Do it", args[0], args[1]]).failed(2, &[why]);
    }
    stage.run(&[" "]).failed(2, &["the task is empty"]);
    let args = ["Do it", "--model", "compatible/eye", "--image", "a.png", "--schema", "@list.json"];
    assert_eq!(stage.run(&args).succeeded().json(), json!([1]));
    assert_has(&stage.shown(), &["data:image/png;base64,iVBORw=="]);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_conversation_is_continued_or_forked_and_neither_swallows_the_task() {
    let stage = Stage::new("", (0..4).map(|_| reply(&[output("Done")]))).await;
    let id = |args: &[&str]| {
        let ran = stage.run(&[args, &["--json"]].concat()).succeeded();
        ran.json()["conversation"].as_str().unwrap().to_owned()
    };
    let first = id(&["Alpha"]);
    assert_eq!(id(&["--continue", "Bravo"]), first);
    assert_ne!(id(&["--fork", "Charlie"]), first);
    assert_has(&stage.shown(), &["Alpha", "Bravo", "Charlie"]);
    assert_eq!(id(&[&format!("--continue={first}"), "Delta"]), first);
    assert!(stage.shown().contains("Bravo") && !stage.shown().contains("Charlie"));
    stage.run(&["--continue", &first]).failed(2, &[&format!("--continue={first}")]);
}
