//! Long runs against each API's strict stand-in, where the agent's own model is the scribe.

use std::sync::Arc;

use serde_json::json;
use skillcell_agent::{Agent, Memory, ModelSettings, connect};
use skillcell_core::{Allowance, Context};

use super::rig::{GOAL, tools};
use crate::standin::{Api, KEY, Part, Reply, Seen, StandIn};

const WINDOW: u64 = 16_000;

fn is_step(request: &Seen) -> bool {
    matches!(request.parts[0], Part::Tool { .. })
}

/// Makes a plan, pins a fact and reads pages of 100 to 1,100 bytes, for `steps` in all. The agent
/// believes in a window of `claimed`.
async fn work(api: Api, memory: Memory, claimed: u64, steps: u64) -> StandIn {
    let plan = json!({ "items": [{ "text": "read every page" }] });
    let notes = Reply::calls([("todo", plan), ("pin", json!({ "fact": "the code is 4711" }))]);
    let pages = (2..steps).map(|n| {
        let page =
            json!({ "tag": format!("page{n}."), "bytes": 100 + n * 37 % 1000, "fail": n % 7 == 0 });
        Reply::call("read", page).thinking()
    });
    let mut script = [notes].into_iter().chain(pages).chain([Reply::output("done")]);
    let server = StandIn::start(api, move |request| match is_step(request) {
        true => script.next().expect("the script has run out"),
        false => Reply::text(&format!("{}[2]", "Pages were read. ".repeat(40))),
    })
    .window(WINDOW);

    let (base_url, key) = (Some(server.base_url.clone()), Some(KEY.into()));
    let settings = ModelSettings { base_url, key, window: Some(claimed), ..Default::default() };
    let agent = Agent::new(connect(Some(api.model()), &settings).unwrap(), Arc::new(tools()))
        .memory(memory)
        .budget(Allowance { steps: Some(steps), ..Allowance::default() });
    let outcome = agent.run(GOAL, &Context::new()).await;
    assert_eq!(outcome.data, "done", "{api:?}: {}", outcome.message);

    let last = server.exchanges().pop().unwrap().request;
    for words in [GOAL, "> [ ] read every page", "> the code is 4711"] {
        assert!(last.says(words), "{api:?}: `{words}` is not in {:?}", last.parts);
    }
    server
}

async fn a_thousand_steps_stay_within_the_window_and_on_course(api: Api) {
    let requests = work(api, Memory::default(), WINDOW, 1000).await.requests();
    let steps: Vec<_> = requests.iter().filter(|request| is_step(request)).collect();
    let compactions = steps.array_windows().filter(|[a, b]| !b.parts.starts_with(&a.parts)).count();
    let sum = |part: fn(&Seen) -> u64| requests.iter().map(|request| part(request)).sum::<u64>();
    let cached = 100 * sum(|request| request.usage.read) / sum(|request| request.usage.input);
    let summaries = requests.len() - steps.len();
    println!("{api:?}: {compactions} compactions, {summaries} summaries, {cached}% cached");
    assert_eq!(steps.len(), 1000);
    assert!(compactions <= 40, "{compactions}");
}

#[tokio::test]
async fn a_thousand_steps_over_messages() {
    a_thousand_steps_stay_within_the_window_and_on_course(Api::Messages).await;
}

#[tokio::test]
async fn a_thousand_steps_over_responses() {
    a_thousand_steps_stay_within_the_window_and_on_course(Api::Responses).await;
}

#[tokio::test]
async fn a_thousand_steps_over_chat() {
    a_thousand_steps_stay_within_the_window_and_on_course(Api::Chat).await;
}

#[tokio::test]
async fn no_api_refuses_what_all_strategies_together_leave() {
    let all = json!([
        { "strategy": "extract", "schema": { "type": "array" } },
        "failures",
        { "strategy": "compress", "over": 1000 },
        "mask",
        { "strategy": "importance", "by": "model", "words": ["0."] },
        { "strategy": "window", "steps": 10 },
        "summarize",
    ]);
    for api in Api::ALL {
        let server = work(api, serde_json::from_value(all.clone()).unwrap(), WINDOW, 120).await;
        let last = server.requests().pop().unwrap();
        assert!(last.says("Facts found so far:\n> [2]") && last.says("What happened last"));
    }
}

#[tokio::test]
async fn a_window_that_is_smaller_than_was_thought_is_learned_from_the_provider() {
    for api in Api::ALL {
        let refusals = work(api, Memory::default(), 200_000, 150).await.refusals();
        assert!(matches!(&refusals[..], [only] if only.contains("Overflow")), "{refusals:?}");
    }
}
