//! Which errors are tried again, when, and which mean that the request is too long.

use std::time::{Duration, SystemTime};

use axum::response::Response;
use serde_json::json;
use skillcell_agent::ModelError;

use crate::canned::{Canned, document, stream};

const MODEL: &str = "compatible/m";
const AT_ONCE: (&str, &str) = ("retry-after-ms", "0");

fn refusal(status: u16, headers: &[(&'static str, &str)]) -> Response {
    document(status, headers, json!({ "error": { "message": "not now" } }))
}

/// The wait before a second attempt, if one is to be made. It is not waited out.
async fn wait_after(model: &str, response: Response, limit: Duration) -> Option<Duration> {
    let mut server = Canned::start([response]).await;
    server.cx = server.cx.within(limit);
    let announced = async {
        while server.waits.lock().is_empty() {
            tokio::task::yield_now().await;
        }
    };
    tokio::select! {
        reply = server.ask(model) => assert!(reply.is_err()),
        () = announced => {}
    }
    server.waits.lock().first().copied()
}

async fn wait(response: Response) -> Option<Duration> {
    wait_after(MODEL, response, Duration::MAX).await
}

#[tokio::test]
async fn only_what_may_pass_is_tried_again_unless_the_server_says_otherwise() {
    for status in [408, 409, 429, 500, 503, 529] {
        assert!(wait(refusal(status, &[])).await.is_some(), "{status}");
        assert_eq!(wait(refusal(status, &[("x-should-retry", "false")])).await, None);
    }
    for status in [307, 400, 401, 403, 404, 422] {
        assert_eq!(wait(refusal(status, &[AT_ONCE])).await, None, "{status}");
        assert!(wait(refusal(status, &[("x-should-retry", "true")])).await.is_some());
    }
    let broke = json!({ "error": { "code": "insufficient_quota", "message": "pay" } });
    assert_eq!(wait(document(429, &[], broke)).await, None);
}

#[tokio::test]
async fn an_error_in_a_stream_is_tried_again_by_its_kind() {
    let anthropic = |kind| json!({ "type": "error", "error": { "type": kind, "message": "no" } });
    let failed =
        |code| json!({ "type": "response.failed", "response": { "error": { "code": code } } });
    for (model, event, again) in [
        ("anthropic/m", anthropic("overloaded_error"), true),
        ("anthropic/m", anthropic("invalid_request_error"), false),
        ("openai/m", failed("server_error"), true),
        ("openai/m", failed("invalid_prompt"), false),
        ("openai/m", json!({ "type": "error", "code": null, "message": "no" }), true),
        (MODEL, json!({ "error": { "code": 502 } }), true),
        (MODEL, json!({ "error": { "code": 400 } }), false),
        (MODEL, json!({ "choices": [] }), true),
    ] {
        let wait = wait_after(model, stream([&event]), Duration::MAX).await;
        assert_eq!(wait.is_some(), again, "{event}");
    }
}

#[tokio::test]
async fn the_wait_is_the_servers_if_that_makes_sense_and_is_in_time() {
    let after = async |value: &str| wait(refusal(429, &[("retry-after", value)])).await;
    let both = [("retry-after", "9"), ("retry-after-ms", "1500")];
    assert_eq!(wait(refusal(429, &both)).await, Some(Duration::from_millis(1500)));
    assert_eq!(after("60").await, Some(Duration::from_secs(60)));
    assert_eq!(after("61").await, None);
    assert_eq!(
        after(&httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(3600))).await,
        None
    );
    for nonsense in ["-1", "NaN", "1e999", "soon", "Thu, 01 Jan 1970 00:00:00 GMT"] {
        assert!((250..=500).contains(&after(nonsense).await.unwrap().as_millis()), "{nonsense}");
    }
    let late = refusal(429, &[("retry-after", "50")]);
    assert_eq!(wait_after(MODEL, late, Duration::from_secs(50)).await, None);
}

#[tokio::test]
async fn retries_are_bounded_and_send_the_same_request() {
    for (refusals, is_answered) in [(5, true), (6, false)] {
        let script = (0..refusals).map(|_| refusal(503, &[AT_ONCE]));
        let server = Canned::start(script.chain([stream(["[DONE]"])])).await;
        assert_eq!(server.ask(MODEL).await.is_ok(), is_answered);
        let posted = server.posted.lock();
        assert_eq!((posted.len(), server.waits.lock().len()), (6, 5));
        assert!(posted.iter().all(|request| request.body == posted[0].body));
    }
}

#[tokio::test]
async fn each_providers_overflow_is_known() {
    let said = |message| json!({ "error": { "message": message } });
    let coded = json!({ "code": "context_length_exceeded", "message": "no" });
    for (model, response) in [
        ("anthropic/m", document(400, &[], said("prompt is too long: 9 tokens > 8 maximum"))),
        ("anthropic/m", document(413, &[], said("Request exceeds the maximum size"))),
        ("openai/m", document(400, &[], json!({ "error": coded }))),
        ("openai/m", stream([json!({ "type": "error", "error": coded })])),
        (
            "openai/m",
            stream([json!({ "type": "response.failed", "response": { "error": coded } })]),
        ),
        ("gemini/m", document(400, &[], json!([said("9 exceeds the maximum number of tokens")]))),
        (MODEL, document(400, &[], json!({ "error": { "type": "exceed_context_size_error" } }))),
        (
            MODEL,
            document(400, &[], json!({ "message": "This model's maximum context length is 8" })),
        ),
    ] {
        let error = Canned::start([response]).await.ask(model).await.unwrap_err();
        assert!(matches!(error, ModelError::Overflow(_)), "{model}: {error}");
    }
}
