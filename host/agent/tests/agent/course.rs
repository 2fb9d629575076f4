//! What keeps a run on course, and how it ends.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use skillcell_agent::{Agent, Approver, Conversation, Entry, Log};
use skillcell_core::{Allowance, Context, ErrorKind, Id, async_trait};

use crate::harness::{Scene, assert_says};
use crate::server::{Answer, call, list, output, reply, text};

async fn scene(
    script: impl IntoIterator<Item = Answer>,
    change: impl FnOnce(Agent) -> Agent,
) -> Scene {
    let scene = Scene::new(script).await;
    Scene { agent: change(scene.agent.clone()), ..scene }
}

fn calls(tool: &str, input: Value) -> Answer {
    reply(&[call("a", tool, input)])
}

fn echoes(count: usize) -> impl Iterator<Item = Answer> {
    (0..count).map(|n| calls("echo", json!({ "n": n })))
}

fn done() -> Answer {
    reply(&[output("done")])
}

/// The tool results of the last request, as they were sent.
fn shown(scene: &Scene) -> Vec<String> {
    let request = scene.requests().pop().unwrap();
    let results = list(&request["messages"]).iter().filter(|message| message["role"] == "tool");
    results.map(|result| result["content"].as_str().unwrap().into()).collect()
}

#[tokio::test]
async fn the_goal_and_the_plan_come_back_now_and_then_and_nothing_else_does() {
    let plan = json!({ "items": [{ "text": "look", "done": true }, { "text": "tell" }] });
    let scene =
        Scene::new([calls("todo", plan)].into_iter().chain(echoes(10)).chain([done()])).await;
    scene.run().await;
    let notices = scene.notices();
    assert_eq!(notices.len(), 2, "{notices:?}");
    assert_says(&notices[0], "The task: Do it.");
    assert_says(&notices[1], "Plan: 1 of 2 done. Your own note of what is next: \\\"tell");
}

#[tokio::test]
async fn a_failing_call_gets_a_hint_then_a_warning_then_is_not_run_then_ends_the_run() {
    let scene = Scene::new((0..9).map(|_| calls("fail", json!({})))).await;
    let outcome = scene.run().await;
    assert_says(&outcome.message, "the same failing call of `fail` 6 times");
    assert_eq!(scene.requests().len(), 6);
    assert_says(&scene.notices()[0], "Only the user can grant");
    assert_says(&scene.notices()[1], "has failed 2 times");
    let was_run = scene.results().into_iter().map(|result| result["message"] == "not yours");
    assert_eq!(was_run.collect::<Vec<_>>(), [true, true, true, false, false]);
}

#[tokio::test]
async fn the_model_hears_when_its_budget_runs_low() {
    let allowance = Allowance { steps: Some(5), ..Allowance::default() };
    let scene = scene(echoes(4).chain([done()]), |agent| agent.budget(allowance)).await;
    assert_eq!(scene.run().await.spent.unwrap().steps, 5);
    assert_eq!(scene.notices().len(), 1);
    assert_says(&scene.notices()[0], "Budget left: 1 steps");
}

#[tokio::test]
async fn each_budget_is_checked_before_the_request_that_would_pass_it() {
    let none = Allowance::default();
    for (allowance, requests, why) in [
        (Allowance { tokens: Some(10), ..none }, 0, "raise `tokens`"),
        (Allowance { dollars: Some(100.0), ..none }, 0, "price is unknown"),
        (Allowance { time: Some(Duration::ZERO), ..none }, 0, "raise `time`"),
        (Allowance { steps: Some(2), ..none }, 2, "raise `steps`"),
    ] {
        let scene = scene(echoes(3), |agent| agent.budget(allowance)).await;
        let outcome = scene.run().await;
        assert_eq!(
            (outcome.error(), scene.requests().len()),
            (Some(ErrorKind::OverBudget), requests)
        );
        assert_says(outcome.message, why);
    }
}

#[tokio::test]
async fn a_model_that_will_not_call_output_is_reminded_twice_and_its_text_is_kept() {
    let texts = ["It is 42.", "It is 42.", "As I said."].map(|said| reply(&[text(said)]));
    let stubborn = scene(texts, |agent| agent.reminders(2)).await;
    assert_eq!(stubborn.run().await.data, "It is 42.\n\nAs I said.");
    assert_eq!(stubborn.notices().len(), 2);

    let willing = scene([reply(&[text("Hm.")]), done()], |agent| agent.reminders(2)).await;
    assert_eq!(willing.run().await.data, "done");

    let one_step = Allowance { steps: Some(1), ..Allowance::default() };
    let poor = scene([reply(&[text("42")])], |agent| agent.reminders(2).budget(one_step)).await;
    let outcome = poor.run().await;
    assert_eq!((outcome.error(), outcome.data), (None, json!("42")));
}

fn with_schema(agent: Agent) -> Agent {
    let schema = json!({
        "type": "object",
        "properties": { "n": { "$ref": "#/$defs/count" } },
        "required": ["n"],
        "$defs": { "count": { "type": "integer" } },
    });
    agent.reminders(1).output_schema(schema).unwrap()
}

#[tokio::test]
async fn an_answer_that_fits_the_schema_is_taken_however_it_is_wrapped() {
    let prose = "See [1]. First {\"n\": \"x\"}, then {oops}:\n```json\n{\"n\": 7}\n```\nDone.";
    for answer in [
        calls("output", json!({ "answer": { "n": 7 } })),
        calls("output", json!({ "n": 7 })),
        calls("output", json!({ "answer": prose })),
        reply(&[text(prose)]),
    ] {
        assert_eq!(scene([answer], with_schema).await.run().await.data, json!({ "n": 7 }));
    }
}

#[tokio::test]
async fn an_answer_that_does_not_fit_goes_back_with_the_reason() {
    let wrong = || reply(&[text(r#"{"n": "seven"}"#)]);
    let script = [calls("output", json!({ "answer": { "n": "x" } })), wrong(), wrong()];
    let scene = scene(script, with_schema).await;
    let outcome = scene.run().await;
    assert_says(&scene.results()[0]["message"], "integer");
    assert_says(scene.notices().last().unwrap(), "integer");
    assert_eq!(
        (outcome.error(), outcome.data),
        (Some(ErrorKind::Failed), json!(r#"{"n": "seven"}"#))
    );
}

#[tokio::test]
async fn a_large_result_is_cut_and_its_pages_make_the_whole() {
    let large = json!({ "text": "é\"".repeat(5000) });
    let first = Scene::new([calls("echo", large.clone()), done()]).await;
    first.run().await;
    let offset: u64 = shown(&first)[0].rsplit(' ').nth(2).unwrap().parse().unwrap();

    let more = calls("recall", json!({ "id": 1, "offset": offset }));
    let scene = Scene::new([calls("echo", large.clone()), more, done()]).await;
    scene.run().await;
    let pages = shown(&scene);
    let whole = [pages[0].split_once("\n[cut after").unwrap().0, &pages[1]].concat();
    assert_eq!(whole.parse::<Value>().unwrap()["data"], large);
}

#[tokio::test]
async fn a_sub_agent_has_a_clean_context_and_its_parent_sees_only_how_it_ended() {
    let delegate = || calls("delegate", json!({ "task": "Count." }));
    let script = [delegate(), calls("echo", json!({ "n": 1234 })), reply(&[output("three")])];
    let refused = Answer::Json(400, json!({ "error": { "message": "no" } }));
    let scene = Scene::new(script.into_iter().chain([delegate(), refused, done()])).await;
    assert_eq!(scene.run().await.spent.unwrap().steps, 5);

    let [own, parents] = [1, 5].map(|at| scene.requests()[at].to_string());
    assert!(!own.contains("Do it.") && !own.contains("delegate") && !parents.contains("1234"));
    let results = scene.results();
    assert_eq!(results[0]["data"], "three");
    assert_says(&results[1]["message"], "the helper failed: ");
}

#[tokio::test]
async fn sub_agents_spend_their_parent_s_budget() {
    let script = [calls("delegate", json!({ "task": "Go on." }))].into_iter().chain(echoes(9));
    let scene =
        scene(script, |agent| agent.budget(Allowance { steps: Some(4), ..Allowance::default() }))
            .await;
    assert_eq!(scene.run().await.error(), Some(ErrorKind::OverBudget));
    assert_eq!(scene.requests().len(), 4);
}

struct OnlyOnes;

#[async_trait]
impl Approver for OnlyOnes {
    async fn approve(&self, _: &str, input: &Value, _: &Context) -> Result<(), String> {
        if input["n"] == 1 { Ok(()) } else { Err("the user said no".into()) }
    }
}

#[tokio::test]
async fn a_marked_tool_runs_only_when_approved_even_for_a_sub_agent() {
    let script = [calls("delegate", json!({ "task": "Try." }))].into_iter().chain(echoes(2));
    let script = script.chain([calls("meet", json!({})), done(), done()]);
    let names = || vec!["echo".to_owned()];
    let scene =
        scene(script, |agent| agent.only(names()).approve(names(), Arc::new(OnlyOnes))).await;
    scene.run().await;
    let seen = scene.requests()[4].to_string();
    for part in ["not approved: the user said no", r#"\"data\":{\"n\":1}"#, "no tool `meet`"] {
        assert_says(&seen, part);
    }
}

#[derive(Default)]
struct Stored(Mutex<Vec<String>>);

impl Log for Stored {
    fn append(&self, _: Id, entry: &Entry, _: &Context) {
        self.0.lock().unwrap().push(json!(entry).to_string());
    }
}

#[tokio::test]
async fn a_conversation_that_was_stopped_in_a_call_goes_on_from_its_log() {
    let log = Arc::new(Stored::default());
    let script = [calls("pin", json!({ "fact": "It is blue." })), calls("stop", json!({}))];
    let first = scene(script, |agent| agent.log(log.clone())).await;
    assert_eq!(first.run().await.error(), Some(ErrorKind::Cancelled));

    let stored = log.0.lock().unwrap().clone();
    let entries = stored.iter().map(|entry| serde_json::from_str(entry).unwrap());
    let mut conversation = Conversation::replay(Id::generate(), entries);
    assert_eq!(conversation.notes().pinned, ["It is blue."]);
    let second = Scene::new([calls("echo", json!({})), done()]).await;
    assert_eq!(
        second.agent.converse(&mut conversation, "Again.".into(), &second.cx).await.data,
        "done"
    );
    assert_says(&shown(&second)[1], "stopped during this call");
}

#[tokio::test]
async fn text_is_kept_however_the_run_then_fails() {
    let script = [reply(&[text("It is 42.")]), calls("echo", json!({})), reply(&[]), reply(&[])];
    let outcome = scene(script, |agent| agent.reminders(2)).await.run().await;
    assert_eq!((outcome.error(), outcome.data), (Some(ErrorKind::Failed), json!("It is 42.")));
}

#[tokio::test]
async fn an_answer_that_was_sent_back_for_other_calls_is_taken_alone() {
    let hasty = (0..4).map(|n| reply(&[output("done"), call("a", "fail", json!({ "n": n }))]));
    assert_eq!(Scene::new(hasty.chain([done()])).await.run().await.data, "done");
}

#[tokio::test]
async fn no_two_turns_of_a_conversation_share_a_step_key() {
    let (scene, mut conversation) = (Scene::new([done(), done()]).await, Conversation::new());
    for task in ["One.", "Two."] {
        scene.agent.converse(&mut conversation, task.into(), &scene.cx).await;
    }
    assert_eq!(scene.events("call"), ["step1/0 output", "step2/0 output"]);
}
