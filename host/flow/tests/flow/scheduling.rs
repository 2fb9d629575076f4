//! What starts when. The clock is paused, so sleeping takes no time and the order is exact.

use std::time::Duration;

use serde_json::json;
use skillcell_core::{Context, ErrorKind};

use crate::harness::{run, run_with};

#[tokio::test(start_paused = true)]
async fn a_step_waits_for_its_own_needs_alone_and_a_join_runs_once() {
    let ran = run("[steps]
        slow = { tool = 'sleep', input = 100 }
        quick = { tool = 'sleep', input = 1 }
        next = { tool = 'echo', input = '{{ steps.quick }}' }
        join = { tool = 'echo', needs = ['slow', 'next'], input = '{{ steps.next }}' }")
    .await;
    ran.assert_before("end next", "end slow");
    ran.assert_before("end slow", "start join");
    assert_eq!(ran.events_of("start"), ["slow", "quick", "next", "join"]);
    assert_eq!(ran.outcome.data, json!({ "join": 1 }));
}

#[tokio::test(start_paused = true)]
async fn results_are_in_the_order_of_the_items() {
    let ran = run("[steps]
        a = { tool = 'sleep', for_each = [30, 20, 10], input = '{{ item + index }}' }
        empty = { tool = 'panic', for_each = [] }
        b = { tool = 'echo', input = '{{ steps.empty }}' }")
    .await;
    assert_eq!(ran.events_of("end"), ["b", "a[2]", "a[1]", "a[0]"]);
    assert_eq!(ran.outcome.data, json!({ "a": [30, 21, 12], "b": [] }));
}

#[tokio::test(start_paused = true)]
async fn concurrency_is_reached_and_never_passed() {
    for (setting, limit) in [("", 16), ("concurrency = 3", 3)] {
        let step = "steps.a = { tool = 'sleep', for_each = '{{ range(40) }}', input = 1 }";
        let ran = run(&format!("{setting}\n{step}")).await;
        let under_way = ran.events.iter().scan(0, |count, event| {
            *count += if event.starts_with("start") { 1 } else { -1 };
            Some(*count)
        });
        assert_eq!(under_way.max(), Some(limit));
    }
}

#[tokio::test(start_paused = true)]
async fn a_fan_out_does_not_starve_a_chain_beside_it() {
    let ran = run("concurrency = 2
        [steps]
        many = { tool = 'sleep', for_each = '{{ range(50) }}', input = 100 }
        a = { tool = 'sleep', input = 1 }
        b = { tool = 'sleep', input = '{{ steps.a }}' }
        c = { tool = 'sleep', input = '{{ steps.b }}' }")
    .await;
    ran.assert_before("end c", "end many[0]");
}

#[tokio::test(start_paused = true)]
async fn a_stopped_flow_starts_nothing_more_and_reports_what_was_under_way() {
    let flow = "concurrency = 2
        steps.a = { tool = 'sleep', for_each = '{{ range(9) }}', input = 100 }
        steps.b = { tool = 'echo', needs = ['a'] }";
    for kind in [ErrorKind::Timeout, ErrorKind::Cancelled] {
        let mut cx = Context::new();
        let soon = Duration::from_secs(5);
        if kind == ErrorKind::Timeout {
            cx = cx.within(soon);
        } else {
            let cancel = cx.cancel.clone();
            tokio::spawn(async move {
                tokio::time::sleep(soon).await;
                cancel.cancel();
            });
        }
        let ran = run_with(flow, json!({}), cx).await;
        assert_eq!(ran.outcome.error(), Some(kind));
        assert_eq!(ran.events_of("start"), ["a[0]", "a[1]"]);
        assert_eq!(ran.outcome.changes[0].path, "late");
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_wide_fan_out_can_index_an_earlier_one() {
    let ran = run("output = '{{ steps.b | sum }}'
        steps.a = { tool = 'echo', for_each = '{{ range(10000) }}', input = '{{ item }}' }
        steps.b = { tool = 'echo', for_each = '{{ steps.a }}', input = '{{ steps.a[index] }}' }")
    .await;
    assert_eq!(ran.outcome.data, 49_995_000);
}

#[tokio::test]
async fn a_long_chain_is_run_or_skipped_without_recursion() {
    let link =
        |n| format!("s{} = {{ tool = 'echo', input = '{{{{ steps.s{n} + 1 }}}}' }}\n", n + 1);
    let chain: String = (0..5000).map(link).collect();
    let from =
        async |tool| run(&format!("[steps]\ns0 = {{ tool = '{tool}', input = 0 }}\n{chain}")).await;
    assert_eq!(from("echo").await.outcome.data, json!({ "s5000": 5000 }));
    assert_eq!(from("panic").await.events_of("skip").len(), 5000);
}
