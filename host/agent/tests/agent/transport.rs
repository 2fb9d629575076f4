//! Replies that do not arrive whole.

use std::sync::Arc;
use std::time::Duration;

use serde_json::json;
use skillcell_agent::{Agent, ChatCompletions};
use skillcell_core::{Context, ErrorKind, Outcome, Tool};
use tokio::net::TcpSocket;

use crate::harness::{Scene, assert_says};
use crate::server::{Answer, Server, call, event, finished, reply, text, unfinished};

async fn run_at(url: &str, key: Option<&str>) -> Outcome {
    let model = Arc::new(ChatCompletions::new("test", url, key).unwrap());
    Agent::new(model, Arc::new(Vec::<Arc<dyn Tool>>::new())).run("Do it.", &Context::new()).await
}

#[tokio::test]
async fn a_stream_cut_at_any_byte_runs_no_tool() {
    let whole = finished(&[text("é"), call("a", "echo", "{}")], "tool_calls");
    let cuts = (0..=whole.len()).map(|end| Answer::Stream(whole[..end].to_vec()));
    let scene = Scene::new(cuts.chain([reply(&[text("done")])])).await;
    for end in 0..whole.len() {
        assert_eq!(scene.run().await.error(), Some(ErrorKind::Unavailable), "cut at {end}");
    }
    assert!(scene.events("call").is_empty());
    assert_eq!(scene.run().await.changes.len(), 1);
}

#[tokio::test]
async fn comments_nulls_and_running_totals_are_understood() {
    let usage = |output| {
        let cached = json!({ "cached_tokens": 4 });
        json!({ "prompt_tokens": 9, "completion_tokens": output, "prompt_tokens_details": cached })
    };
    let delta = json!({ "content": "hi", "tool_calls": null, "refusal": null });
    let stream = [
        b": ping\r\n\r\n".to_vec(),
        event(json!({ "choices": [{ "delta": delta, "finish_reason": null }], "usage": usage(1) })),
        event(json!({ "choices": null, "error": null, "usage": usage(2) })),
        event("[DONE]"),
    ];
    let scene = Scene::new([Answer::Stream(stream.concat())]).await;
    assert_eq!(scene.run().await.data, "hi");
    assert_eq!(scene.events("tokens"), [r#"{"input":9,"cached":4,"written":0,"output":2}"#]);
}

#[tokio::test]
async fn a_servers_error_is_passed_on_even_after_http_200() {
    use ErrorKind::{Failed, Unavailable};

    let error = |message| json!({ "error": { "message": message } });
    let after_a_call = |data: String| {
        let start = unfinished(&[call("a", "echo", "{}")]);
        Answer::Stream([start, event(data), event("[DONE]")].concat())
    };
    for (answer, kind, message) in [
        (Answer::Json(400, error("context is full")), Failed, "HTTP 400: context is full"),
        (Answer::Json(429, json!({ "error": "slow down" })), Unavailable, "429: slow down"),
        (Answer::Json(200, error("no streams")), Failed, "no streams"),
        (after_a_call(error("overloaded").to_string()), Unavailable, "error: overloaded"),
        (after_a_call("<html>".into()), Failed, "<html>"),
    ] {
        let outcome = Scene::new([answer]).await.run().await;
        assert_eq!((outcome.error(), outcome.changes.len()), (Some(kind), 0), "{message}");
        assert_says(outcome.message, message);
    }
}

#[tokio::test]
async fn a_wrong_key_or_path_is_explained_and_the_key_is_not_repeated() {
    let (_, url) = Server::start([]).await;
    let refused = run_at(&url, Some("sk-wrong")).await;
    assert_says(refused.message, "wrong key: Bearer [key]; check the API key");
    assert_says(run_at(url.trim_end_matches("/v1"), None).await.message, "ends in /v1");
}

#[tokio::test]
async fn a_server_that_is_not_running_is_named() {
    // Bound but not listening: the port refuses connections, and no one else can take it.
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let outcome = run_at(&url, None).await;
    assert_eq!(outcome.error(), Some(ErrorKind::Unavailable));
    assert_says(outcome.message, &format!("cannot reach the model at {url}"));
}

#[tokio::test]
async fn a_reply_may_reach_the_size_limit_and_not_pass_it() {
    for (extra, error) in [(0, None), (1, Some(ErrorKind::TooLarge))] {
        let end = finished(&[text("hi")], "stop");
        let comment = vec![b':'; (32 << 20) - end.len() - 1 + extra];
        let scene = Scene::new([Answer::Stream([comment, vec![b'\n'], end].concat())]).await;
        assert_eq!(scene.run().await.error(), error);
    }
}

/// Runs against a server that hangs, before or within its reply, and then does `meanwhile`.
async fn hang(limit: Duration, meanwhile: impl Fn(&Scene)) -> Vec<Outcome> {
    let mut outcomes = Vec::new();
    for answer in [Answer::Silence, Answer::Stall(unfinished(&[text("So")]))] {
        let streams = matches!(answer, Answer::Stall(_));
        let mut scene = Scene::new([answer]).await;
        scene.cx = scene.cx.within(limit);
        let (outcome, ()) = tokio::join!(scene.run(), async {
            scene.server.asked.notified().await;
            while streams && scene.events("text").is_empty() {
                tokio::task::yield_now().await;
            }
            // Any sooner, and the clock would leap ahead of the sockets.
            tokio::time::pause();
            meanwhile(&scene);
        });
        tokio::time::resume();
        outcomes.push(outcome);
    }
    outcomes
}

#[tokio::test]
async fn a_stalled_server_is_given_up_on() {
    for outcome in hang(Duration::from_secs(600), |_| {}).await {
        assert_says(outcome.message, "silent for 300 s");
    }
}

#[tokio::test]
async fn the_deadline_and_cancelling_end_a_request() {
    for outcome in hang(Duration::from_secs(299), |_| {}).await {
        assert_eq!(outcome.error(), Some(ErrorKind::Timeout));
    }
    for outcome in hang(Duration::MAX, |scene| scene.cx.cancel.cancel()).await {
        assert_eq!(outcome.error(), Some(ErrorKind::Cancelled));
    }
}
