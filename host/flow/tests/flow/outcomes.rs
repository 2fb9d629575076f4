//! How the outcomes of steps become the flow's.

use serde_json::json;
use skillcell_core::{ErrorKind, Status};

use crate::harness::run;

#[tokio::test(start_paused = true)]
async fn a_failure_skips_its_dependants_once_while_the_rest_finishes() {
    let ran = run("[steps]
        bad = { tool = 'be', input = { status = 'error', error.kind = 'denied', message = 'no' } }
        slow = { tool = 'sleep', input = 10 }
        child = { tool = 'echo', needs = ['bad', 'slow'] }
        grandchild = { tool = 'echo', needs = ['bad', 'child'] }
        also_bad = { tool = 'panic', needs = ['slow'] }")
    .await;
    assert_eq!(ran.outcome.error(), Some(ErrorKind::Denied));
    assert_eq!(ran.outcome.message, "step `bad` failed: no");
    assert_eq!(ran.events_of("end"), ["bad", "slow", "also_bad"]);
    assert_eq!(
        ran.events_of("skip"),
        ["child: step `bad` failed", "grandchild: step `bad` failed"]
    );
}

#[tokio::test]
async fn a_panic_fails_its_step_and_later_items_do_not_start() {
    let ran = run("concurrency = 1\nsteps.a = { tool = 'panic', for_each = [1, 2, 3] }").await;
    assert_eq!(ran.outcome.error(), Some(ErrorKind::Failed));
    assert!(ran.outcome.message.starts_with("step `a[0]` failed: `panic` crashed"));
    let skip = "skip a: step `a[0]` failed, with 2 more to start";
    assert_eq!(ran.events, ["start a[0]", "end a[0]", skip]);
}

#[tokio::test]
async fn a_step_that_cannot_be_called_is_reported_as_skipped() {
    let ran = run("[steps]
        a = { tool = 'echo', for_each = 'abc' }
        b = { tool = 'echo', for_each = [{ x = 1 }, {}], input = '{{ item.x }}' }")
    .await;
    assert_eq!(ran.outcome.message, r#"step `a` failed: `for_each` needs a list, and got "abc""#);
    assert!(ran.events_of("skip")[1].starts_with("b[1]: steps.b.input: undefined"));
    assert_eq!(ran.events_of("end"), ["b[0]"]);
}

#[tokio::test]
async fn a_partial_step_feeds_its_dependants_and_makes_the_flow_partial() {
    let ran = run("[steps]
        a = { tool = 'be', input = { status = 'partial', message = 'one file left', data = 1 } }
        b = { tool = 'echo', input = '{{ steps.a }}' }")
    .await;
    assert_eq!(ran.outcome.status, Status::Partial);
    assert_eq!(ran.outcome.message, "step `a` is partial: one file left");
    assert_eq!(ran.outcome.data, json!({ "b": 1 }));
}

#[tokio::test]
async fn a_question_fails_its_step() {
    let ran = run("steps.a = { tool = 'be', input = { status = 'waiting', message = 'Sure?' } }");
    assert!(ran.await.outcome.message.ends_with("a flow cannot answer: Sure?"));
}

#[tokio::test]
async fn changes_denials_and_usage_are_gathered() {
    let ran = run("concurrency = 1
        [steps.a]
        tool = 'be'
        for_each = ['created', 'modified']
        input.status = 'success'
        input.changes = [{ path = 'report.md', kind = '{{ item }}' }]
        input.denied = [{ capability = 'read', target = '.env' }]
        input.usage = { fuel = 5, memory_bytes = 7 }")
    .await;
    let outcome = json!(ran.outcome);
    assert_eq!(outcome["changes"], json!([{ "path": "report.md", "kind": "created" }]));
    assert_eq!(outcome["denied"], json!([{ "capability": "read", "target": ".env" }]));
    assert_eq!((ran.outcome.usage.fuel, ran.outcome.usage.memory_bytes), (10, 7));
}
