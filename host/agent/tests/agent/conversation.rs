//! What the loop does with replies that arrive whole.

use serde_json::json;
use skillcell_core::{ErrorKind, Status};

use crate::harness::{LONG_NAME, Scene, assert_says};
use crate::server::{Answer, call, finished, list, output, reply, text};

#[tokio::test]
async fn a_task_goes_from_a_plan_through_a_tool_to_its_answer() {
    let plan = json!({ "items": [{ "text": "look", "done": true }, { "text": "tell" }] });
    let scene = Scene::new([
        reply(&[call("a", "todo", plan), call("b", "echo", r#"{"n":1}"#)]),
        reply(&[output("one")]),
    ])
    .await;
    let outcome = scene.run().await;
    assert_eq!((outcome.status, outcome.data), (Status::Success, json!("one")));
    assert_eq!(json!(outcome.changes), json!([{ "path": "echo", "kind": "created" }]));
    assert_eq!(scene.events("call"), ["step1/0 todo", "step1/1 echo", "step2/0 output"]);
    assert_eq!(scene.results()[0]["data"], json!({ "done": 1, "open": 1, "next": "tell" }));
}

#[tokio::test]
async fn text_is_streamed_and_is_the_answer_if_no_tool_is_called() {
    let scene = Scene::new([reply(&[text("Hé"), text(""), text("llo")])]).await;
    assert_eq!(scene.run().await.data, "Héllo");
    assert_eq!(scene.events("text"), ["Hé", "llo"]);
}

#[tokio::test]
async fn calls_run_side_by_side_and_each_gets_its_own_result_whatever_its_id() {
    let meet = |id, n: u32| call(id, "meet", json!({ "n": n }));
    let scene = Scene::new([
        reply(&[meet("", 0), meet("", 1), meet("call_1", 2), meet("call_1", 3)]),
        reply(&(4..44).map(|n| meet("call_1", n)).collect::<Vec<_>>()),
        reply(&[output("done")]),
    ])
    .await;
    assert_eq!(scene.run().await.data, "done");
    let numbers: Vec<_> =
        scene.results().iter().map(|result| result["data"]["n"].clone()).collect();
    assert_eq!(numbers, (0..44).collect::<Vec<_>>());
}

#[tokio::test]
async fn a_bad_call_goes_back_as_an_error_that_says_what_to_mend() {
    let cases = [
        ("ecko", "{}", "did you mean `echo`?"),
        ("files.read()", "{}", "no tool `files.read()`"),
        ("", "{}", "no tool ``"),
        ("echo", "{n: 1", "you wrote: {n: 1"),
        ("echo", "[1]", "must be one JSON object"),
        ("echo", r#"{"n":"x"}"#, "the field `n`"),
        ("output", "", "the field `answer` is missing"),
        ("panic", "{}", "`panic` crashed"),
    ];
    let calls = cases.map(|(name, arguments, _)| reply(&[call("a", name, arguments)]));
    let scene = Scene::new(calls.into_iter().chain([reply(&[output("sorry")])])).await;
    assert_eq!(scene.run().await.data, "sorry");
    let results = scene.results();
    for (index, (_, _, advice)) in cases.into_iter().enumerate() {
        assert_eq!(results[index]["status"], "error");
        assert_says(&results[index]["message"], advice);
    }
}

#[tokio::test]
async fn an_answer_is_sent_back_if_a_call_beside_it_failed() {
    let scene = Scene::new([
        reply(&[output("too soon"), call("a", "panic", "{}")]),
        reply(&[output("done"), call("b", "echo", "{}")]),
    ])
    .await;
    let outcome = scene.run().await;
    assert_eq!((outcome.data, outcome.changes.len()), (json!("done"), 1));
    assert_says(&scene.results()[0], "another call failed");
}

#[tokio::test]
async fn a_tool_whose_name_is_too_long_is_offered_and_called_by_a_shorter_one() {
    let first = Scene::new([reply(&[text("hi")])]).await;
    first.run().await;
    let offered = first.requests()[0]["tools"][4]["function"]["name"].take();

    let script = [reply(&[call("a", offered.as_str().unwrap(), "")]), reply(&[text("hi")])];
    assert_eq!(Scene::new(script).await.run().await.changes[0].path, LONG_NAME);
}

#[tokio::test]
async fn opaque_fields_are_sent_back_as_they_came() {
    let extra = json!({ "google": { "thought_signature": "c2ln", "more": [null, 1.5] } });
    let mut signed = call("a", "echo", "{}");
    signed["tool_calls"][0]["extra_content"] = extra.clone();
    signed["extra_content"] = json!("of the reply");
    let scene = Scene::new([reply(&[signed]), reply(&[output("done")])]).await;
    scene.run().await;
    let sent = &scene.requests()[1]["messages"][3];
    assert_eq!(sent["tool_calls"][0]["extra_content"], extra);
    assert_eq!(sent["extra_content"], "of the reply");
}

#[tokio::test]
async fn each_request_is_a_prefix_of_the_next_and_the_same_in_every_run() {
    let requests = async || {
        let step = || reply(&[text("Hm."), call("", "echo", "{ }"), call("", "no such", "{")]);
        let scene = Scene::new([step(), step(), step(), reply(&[output("done")])]).await;
        assert_eq!(scene.run().await.data, "done");
        let mut requests = scene.requests();
        for request in &mut requests {
            assert_says(request["messages"][1].take(), "The time is");
        }
        requests
    };
    let first = requests().await;
    for pair in first.windows(2) {
        let (earlier, later) = (pair[0].to_string(), pair[1].to_string());
        assert!(later.starts_with(earlier.strip_suffix("]}").unwrap()), "{earlier}\n{later}");
        assert!(list(&pair[1]["messages"]).len() > list(&pair[0]["messages"]).len());
    }
    assert_eq!(first, requests().await);
}

#[tokio::test]
async fn the_step_limit_holds_and_keeps_the_last_text() {
    let run = async |limit| {
        let echo = call("a", "echo", "{}");
        let script =
            [reply(&[text("Nearly."), echo.clone()]), reply(&[echo]), reply(&[output("done")])];
        let mut scene = Scene::new(script).await;
        scene.agent = scene
            .agent
            .budget(skillcell_core::Allowance { steps: Some(limit), ..Default::default() });
        let outcome = scene.run().await;
        (outcome.error(), outcome.data, scene.requests().len())
    };
    assert_eq!(run(3).await, (None, json!("done"), 3));
    assert_eq!(run(2).await, (Some(ErrorKind::OverBudget), json!("Nearly."), 2));
}

#[tokio::test]
async fn a_reply_cut_by_the_token_limit_runs_no_tool_and_is_never_a_whole_answer() {
    let scene = Scene::new([
        Answer::Stream(finished(&[call("a", "echo", "{}"), call("b", "echo", "{\"n")], "length")),
        Answer::Stream(finished(&[text("It is")], "length")),
    ])
    .await;
    let outcome = scene.run().await;
    assert_eq!((outcome.status, outcome.data), (Status::Partial, json!("It is")));
    assert_eq!(outcome.changes, []);
    assert_says(&scene.results()[0], "none of its calls ran");
}

#[tokio::test]
async fn a_reply_with_nothing_in_it_is_a_failure_that_says_why() {
    for (reason, why) in [("stop", "empty"), ("length", "limit"), ("content_filter", "filter")] {
        let scene = Scene::new([Answer::Stream(finished(&[text("\n")], reason))]).await;
        let outcome = scene.run().await;
        assert_eq!(outcome.error(), Some(ErrorKind::Failed));
        assert_says(outcome.message, why);
    }
}

#[tokio::test]
async fn a_cancelled_run_waits_for_its_calls_and_reports_their_changes() {
    let scene = Scene::new([reply(&[call("a", "stop", "{}")])]).await;
    let outcome = scene.run().await;
    assert_eq!(outcome.error(), Some(ErrorKind::Cancelled));
    assert_eq!(outcome.changes[0].path, "stop");
    assert_eq!(scene.requests().len(), 1);
}

#[tokio::test]
async fn a_reply_that_was_aborted_or_refused_runs_no_tool() {
    let echo = || call("a", "echo", "{}");
    let scene = Scene::new([
        Answer::Stream(finished(&[echo()], "abort")),
        reply(&[json!({ "refusal": "No." }), echo()]),
        reply(&[output("done")]),
    ])
    .await;
    let outcome = scene.run().await;
    assert_eq!((outcome.data, outcome.changes), (json!("done"), vec![]));
}
