//! Listing and calling, in both revisions and on both transports.

use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_core::{Content, Context, ErrorKind, Event, Status, Toolbox};
use skillcell_protocols::mcp::client::{Endpoint, Options, ReadOnly};

use crate::harness::{EVERY_KIND, Kept, Rig, remote};
use crate::peer::{TOKEN, until};

#[tokio::test]
async fn every_page_is_listed_and_a_call_is_checked_and_recorded() {
    for kind in EVERY_KIND {
        let rig = Rig::new(kind).await;
        let tools = rig.remote.list().await.unwrap();
        let names: Vec<_> = tools.iter().map(|tool| &tool.spec().name["peer__".len()..]).collect();
        assert_eq!(names.join(" "), "about big count die echo grow odd_name reply wait");
        let revision = if kind.contains("old") { "2025-06-18" } else { "2026-07-28" };
        assert_eq!(rig.about().await["revision"], revision);

        let outcome = rig.call("echo", json!({ "n": 1 })).await;
        assert_eq!((outcome.data, &*outcome.message), (json!({ "n": 1 }), ""));
        let outcome = rig.call("echo", json!({ "n": "one" })).await;
        assert_eq!((outcome.error(), outcome.effects.len()), (Some(ErrorKind::InvalidInput), 0));
        assert_eq!(rig.heard("call"), ["about", "echo"]);
        assert_eq!(rig.kept.0.lock().len(), 3);
    }
}

#[tokio::test]
async fn a_tool_whose_name_and_schema_we_cannot_use_is_still_called() {
    let rig = Rig::new("").await;
    let tool = rig.remote.find("peer__odd_name").await.unwrap();
    assert_eq!(tool.spec().input_schema["properties"]["a"]["pattern"], "(?<=a)b");
    assert_eq!(tool.call(json!({ "a": "ab" }), &Context::new()).await.data, json!({ "a": "ab" }));
    assert_eq!(rig.heard("call"), ["odd.name"]);
}

#[tokio::test]
async fn each_kind_of_content_finds_its_place_in_the_outcome() {
    let rig = Rig::new("").await;
    let text = |text: &str| json!({ "type": "text", "text": text });
    let image = |data: &str| json!({ "type": "image", "mimeType": "image/png", "data": data });
    let blob = json!({ "type": "resource", "resource": { "uri": "a:b", "blob": "aGk" } });
    let link = json!({ "type": "resource_link", "uri": "a:b", "name": "b" });

    let outcome =
        rig.call("reply", json!({ "content": [text("a"), image("aGk="), blob, link] })).await;
    assert_eq!((outcome.status, outcome.data), (Status::Success, json!("a\nb: a:b")));
    let attached: Vec<_> =
        outcome.attachments.iter().map(|one| (&*one.media_type, &one.content)).collect();
    let hi = Content::Bytes(b"hi".into());
    assert_eq!(attached, [("image/png", &hi), ("application/octet-stream", &hi)]);

    let content = [text("{\"n\": \"a\"}"), text("a"), text("there is more")];
    let outcome =
        rig.call("reply", json!({ "content": content, "structuredContent": { "n": "a" } })).await;
    assert_eq!((outcome.data, &*outcome.message), (json!({ "n": "a" }), "there is more"));

    let outcome = rig.call("reply", json!({ "content": [text("a"), image("?")] })).await;
    assert_eq!((outcome.status, outcome.data), (Status::Partial, json!("a")));

    let content = [text(&format!("{TOKEN} has expired"))];
    let outcome = rig.call("reply", json!({ "content": content, "isError": true })).await;
    assert_eq!(
        (outcome.error(), &*outcome.message),
        (Some(ErrorKind::Failed), "[secret] has expired")
    );
}

#[tokio::test]
async fn only_a_tool_configured_as_read_only_has_no_effect_and_runs_in_a_dry_run() {
    let read_only = ReadOnly::Only(["odd.name".into()].into());
    let rig = Rig::with("", Options { read_only, ..Options::default() }).await;
    let mut dry = Context::new();
    dry.dry_run = true;

    let echo = rig.remote.tool("echo").await.unwrap();
    assert!(!echo.spec().hints.read_only, "the server's own claim was believed");
    let refused = echo.call(json!({}), &dry).await;
    assert_eq!((refused.error(), refused.effects.len()), (Some(ErrorKind::Denied), 0));
    let allowed = rig.remote.tool("odd_name").await.unwrap().call(json!({}), &dry).await;
    assert_eq!((allowed.error(), allowed.effects.len()), (None, 0));
    assert_eq!(rig.heard("call"), ["odd.name"]);
    assert_eq!(rig.call("echo", json!({})).await.effects, ["a call of peer__echo"]);
}

#[tokio::test]
async fn calls_side_by_side_each_hear_their_own_progress_in_order() {
    for kind in EVERY_KIND {
        let rig = Rig::new(kind).await;
        let tool = rig.remote.tool("count").await.unwrap();
        let count = async |label: u32| {
            let seen = Arc::new(Mutex::new(Vec::new()));
            let own = seen.clone();
            let observer = move |_: &Context, event: Event<'_>| {
                if let Event::Progress { done, total, message } = event {
                    own.lock().push((done, total, message.to_owned()));
                }
            };
            let cx = Context::new().observed_by(Arc::new(observer));
            tool.call(json!({ "label": label }), &cx).await;
            assert_eq!(*seen.lock(), [1, 2, 3].map(|n| (n, Some(3), label.to_string())), "{kind}");
        };
        futures::future::join_all((0..8).map(count)).await;
    }
}

#[tokio::test]
async fn the_server_hears_of_a_cancelled_a_dropped_and_a_late_call() {
    for kind in EVERY_KIND {
        let rig = Rig::new(kind).await;
        let (wait, cx) = (rig.remote.tool("wait").await.unwrap(), Context::new());
        let cancel = async {
            until(|| rig.heard("call").len() == 1).await;
            cx.cancel.cancel();
        };
        let (outcome, ()) = tokio::join!(wait.call(json!({}), &cx), cancel);
        assert_eq!((outcome.error(), outcome.effects.len()), (Some(ErrorKind::Cancelled), 1));
        let cx = Context::new();
        tokio::select! {
            _ = wait.call(json!({}), &cx) => panic!("it never answers"),
            () = until(|| rig.heard("call").len() == 2) => {}
        }
        until(|| rig.heard("cancelled").len() == 2).await;
        rig.about().await;
        assert_eq!(rig.heard("start").len(), 1);
    }
    let rig =
        Rig::with("", Options { timeout: Duration::from_secs(1), ..Options::default() }).await;
    let outcome = rig.call("wait", json!({})).await;
    assert_eq!(outcome.error(), Some(ErrorKind::Timeout));
    assert!(outcome.message.contains("raise `timeout`"), "{}", outcome.message);
    until(|| rig.heard("cancelled").len() == 1).await;
}

#[tokio::test]
async fn a_change_of_the_list_is_told_and_followed() {
    for kind in EVERY_KIND {
        let rig = Rig::new(kind).await;
        let changes = rig.remote.changes();
        assert!(rig.remote.tool("grown").await.is_err());
        assert!(!changes.has_changed().unwrap());
        // The older revision's stream of notices opens in the background, so the first may be missed.
        while !changes.has_changed().unwrap() {
            assert!(rig.heard("call").len() < 500, "{kind}: no notice came");
            rig.call("grow", json!({})).await;
        }
        assert_eq!(rig.call("grown", json!({})).await.error(), None);
    }
}

#[tokio::test]
async fn a_message_over_the_limit_fails_its_call_alone() {
    for (kind, error) in [("", ErrorKind::TooLarge), ("http", ErrorKind::Unavailable)] {
        let rig = Rig::new(kind).await;
        let over = rig.call("big", json!({ "bytes": 16 << 20 })).await;
        assert_eq!(over.error(), Some(error));
        assert!(over.message.contains("over 16 MiB"), "{}", over.message);
        let under = rig.call("big", json!({ "bytes": (16 << 20) - 1000 })).await;
        assert_eq!(under.data.as_str().map(str::len), Some((16 << 20) - 1000));
    }
    let input = json!({ "text": Value::from("x".repeat(16 << 20)) });
    let refused = Rig::new("").await.call("echo", input).await;
    assert_eq!((refused.error(), refused.effects.len()), (Some(ErrorKind::TooLarge), 0));
}

#[tokio::test]
async fn a_server_may_have_a_thousand_tools_and_no_more() {
    assert_eq!(Rig::new("tools=1000").await.remote.list().await.unwrap().len(), 1000);
    let failure = Rig::new("tools=1001").await.remote.list().await.err().unwrap();
    assert!(failure.message.contains("over 1,000 tools"), "{failure}");
}

#[tokio::test]
async fn a_token_is_never_quoted_and_follows_no_redirect() {
    let rig = Rig::new("http").await;
    let failure = async |path, token| {
        let address = rig.address(path).token(token).unwrap();
        let endpoint = move || Endpoint::Http(address.clone());
        remote(Options::default(), Kept::default(), endpoint).list().await.err().unwrap().message
    };
    let moved = failure("/moved", TOKEN).await;
    assert!(moved.contains("redirects (HTTP 307)"), "{moved}");
    assert!(rig.heard("request").iter().all(|path| path == "/moved"));
    let refused = failure("/mcp", "a-wrong-token").await;
    assert!(refused.contains("HTTP 401") && !refused.contains("a-wrong-token"), "{refused}");
}
