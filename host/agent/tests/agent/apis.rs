//! What must hold on every API, against its strict stand-in.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use skillcell_agent::history::{Image, Said};
use skillcell_agent::{Agent, Conversation, Model, ModelSettings, connect};
use skillcell_core::{
    Allowance, Attachment, Content, Context, ErrorKind, Event, Hints, Outcome, Tool, ToolSpec,
    async_trait, policy,
};

use crate::harness::assert_says;
use crate::standin::{Api, KEY, Part, Reply, Seen, StandIn, Trouble};

/// Makes each function a test on each API.
macro_rules! on_every_api {
    ($($test:ident,)*) => {$(
        mod $test {
            #[tokio::test]
            async fn messages() { super::$test(super::Api::Messages).await }
            #[tokio::test]
            async fn responses() { super::$test(super::Api::Responses).await }
            #[tokio::test]
            async fn chat() { super::$test(super::Api::Chat).await }
        }
    )*};
}

on_every_api! {
    a_stream_cut_at_any_byte_runs_no_tool,
    calls_with_empty_or_repeated_ids_each_get_their_own_result,
    opaque_fields_go_back_as_they_came,
    each_request_is_a_prefix_of_the_next_and_is_read_from_the_cache,
    compaction_keeps_pairs_whole_and_the_work_in_view,
    a_request_over_the_real_window_is_made_smaller,
    a_model_that_never_stops_is_stopped,
    cancelling_a_stuck_sub_agent_returns,
    a_rate_limit_is_waited_out_for_as_long_as_the_provider_says,
    overload_and_a_broken_stream_are_tried_again,
    an_invalid_request_is_not_tried_again,
    another_provider_takes_over_in_mid_run,
    images_reach_the_model_from_the_user_and_from_tools,
}

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const JPEG: &[u8] = b"\xff\xd8\xff\xe0";

/// Returns its input, with a picture if that has `draw`.
struct Echo(ToolSpec);

#[async_trait]
impl Tool for Echo {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn call(&self, input: Value, _: &Context) -> Outcome {
        let picture =
            |_| Attachment { media_type: "image/png".into(), content: Content::Bytes(PNG.into()) };
        let attachments = input.get("draw").map(picture).into_iter().collect();
        Outcome { attachments, ..Outcome::success(input) }
    }
}

fn model(server: &StandIn, window: u64) -> Arc<dyn Model> {
    let settings = ModelSettings {
        base_url: Some(server.base_url.clone()),
        key: Some(KEY.into()),
        window: Some(window),
        images: Some(true),
        ..ModelSettings::default()
    };
    connect(Some(server.api.model()), &settings).unwrap()
}

fn agent(server: &StandIn) -> Agent {
    agent_within(server, 200_000)
}

fn agent_within(server: &StandIn, window: u64) -> Agent {
    let spec = ToolSpec {
        name: "echo".into(),
        description: "Returns its input.".into(),
        input_schema: json!({ "type": "object" }).into(),
        output_schema: None,
        hints: Hints::default(),
    };
    Agent::new(model(server, window), Arc::new(vec![policy::standard(Echo(spec))]))
}

fn echo(n: usize) -> Reply {
    Reply::call("echo", json!({ "n": n }))
}

/// A refusal that asks for no pause.
fn at_once(trouble: Trouble) -> Reply {
    Reply::Refuse(trouble, vec![("retry-after-ms", "1")])
}

fn observing(observer: impl Fn(&Context, Event<'_>) + Send + Sync + 'static) -> Context {
    Context::new().observed_by(Arc::new(observer))
}

/// Runs `agent` to the answer "Done.", and gives the requests.
async fn finish(agent: Agent, server: &StandIn, cx: &Context) -> Vec<Arc<Seen>> {
    let outcome = agent.run("Do it.", cx).await;
    let requests = server.requests();
    assert_eq!(outcome.data, "Done.", "{outcome:?}");
    requests
}

async fn play(api: Api, script: impl IntoIterator<Item = Reply>) -> Vec<Arc<Seen>> {
    let server = StandIn::scripted(api, script.into_iter().chain([Reply::output("Done.")]));
    finish(agent(&server), &server, &Context::new()).await
}

fn thoughts(request: &Seen) -> usize {
    request.parts.iter().filter(|part| matches!(part, Part::Thought(_))).count()
}

/// Steps of one to three calls, whose results differ in size so that a cut can fall anywhere.
fn long_work() -> impl Iterator<Item = Reply> {
    (0..60).map(|step| {
        let input = json!({ "text": "word ".repeat(step * 37 % 90) });
        Reply::calls(vec![("echo", input); 1 + step % 3]).saying("Going on.").thinking()
    })
}

async fn a_stream_cut_at_any_byte_runs_no_tool(api: Api) {
    let reply = Reply::calls([("echo", json!({ "n": 1 })), ("echo", json!({}))]).saying("好");
    let mut cuts = 0..;
    let server =
        StandIn::start(api, move |_| reply.clone().thinking().cut_at(cuts.next().unwrap()));
    let agent = agent(&server).budget(Allowance { steps: Some(1), ..Allowance::default() });
    let calls = Arc::new(AtomicUsize::new(0));
    while calls.load(Relaxed) == 0 {
        let (calls, cx) = (calls.clone(), Context::new());
        let cancel = cx.cancel.clone();
        let cx = cx.observed_by(Arc::new(move |_: &Context, event: Event<'_>| match event {
            Event::CallStarted { .. } => _ = calls.fetch_add(1, Relaxed),
            Event::ModelRetrying { .. } => cancel.cancel(),
            _ => {}
        }));
        let outcome = agent.run("Do it.", &cx).await;
        assert!(outcome.error().is_some() && server.refusals().is_empty(), "{outcome:?}");
    }

    let shortest = server.exchanges().pop().unwrap().reply;
    let end = match api {
        Api::Messages => r#"{"type":"message_stop"}"#,
        Api::Responses => r#"{"type":"response.completed""#,
        Api::Chat => r#""finish_reason":"tool_calls""#,
    };
    assert!(shortest.contains(end) && shortest.trim_end().ends_with(['}', ']']), "{shortest}");
    assert_eq!(calls.load(Relaxed), 2);
}

async fn calls_with_empty_or_repeated_ids_each_get_their_own_result(api: Api) {
    let calls = Reply::calls((0..5).map(|n| ("echo", json!({ "n": n }))));
    let calls = calls.with_ids(&["", "", "same", "same", "a.b:c"]).thinking();
    let last = play(api, [calls.clone(), calls]).await.pop().unwrap();

    assert_eq!(last.results().len(), 10);
    for part in &last.parts {
        let Part::Call { id: call, arguments, .. } = part else { continue };
        let is_own = |part: &Part| matches!(part, Part::Result { id, text, .. } if id == call && text.contains(arguments));
        assert!(last.parts.iter().any(is_own), "{part:?} in {}", last.body);
    }
}

async fn opaque_fields_go_back_as_they_came(api: Api) {
    let script = [echo(1).thinking().saying("First."), echo(2), echo(3).thinking()];
    let requests = play(api, script).await;
    assert_eq!(Vec::from_iter(requests.iter().map(|seen| thoughts(seen))), [0, 1, 1, 2]);
    if api == Api::Responses {
        assert_says(&requests[3].body, r#""phase":"commentary""#);
    }
}

async fn each_request_is_a_prefix_of_the_next_and_is_read_from_the_cache(api: Api) {
    let wide = Reply::calls(vec![("echo", json!({})); 25]).thinking();
    let (failing, talk) = (Reply::call("missing", json!({})), Reply::text("Hm."));
    let turn = [wide.clone(), wide, failing, talk].into_iter().chain(long_work().take(10));
    let turn = Vec::from_iter(turn.chain([Reply::output("Done.").thinking()]));
    let server = StandIn::scripted(api, [turn.clone(), turn].concat());
    let (mut conversation, mut spent) = (Conversation::new(), Vec::new());
    for task in ["Do it.", "Again."] {
        let agent = agent(&server).prompt("Take care. ".repeat(400));
        spent.extend(agent.converse(&mut conversation, task.into(), &Context::new()).await.spent);
    }

    let requests = server.requests();
    assert_eq!(requests.len(), 30);
    for (at, [earlier, later]) in requests.array_windows().enumerate() {
        assert!(later.parts.starts_with(&earlier.parts), "{}\n{}", earlier.body, later.body);
        let page = if api == Api::Chat { 128 } else { 1 };
        assert_eq!(later.usage.read, earlier.usage.input / page * page, "after request {at}");
    }
    let ours = spent.iter().map(|spent| spent.tokens);
    let ours = ours.fold([0; 3], |[a, b, c], t| [a + t.input, b + t.cached, c + t.written]);
    let theirs = requests.iter().map(|request| request.usage);
    assert_eq!(ours, theirs.fold([0; 3], |[a, b, c], u| [a + u.input, b + u.read, c + u.written]));
}

async fn compaction_keeps_pairs_whole_and_the_work_in_view(api: Api) {
    let notes = [
        ("todo", json!({ "items": [{ "text": "Feed the cat" }] })),
        ("pin", json!({ "fact": "Key 7" })),
    ];
    let script =
        [Reply::calls(notes)].into_iter().chain(long_work()).chain([Reply::output("Done.")]);
    let server = working(api, script).window(6000);
    let requests = finish(agent_within(&server, 6000), &server, &Context::new()).await;

    let steps = Vec::from_iter(requests.iter().filter(|request| has_tools(request)));
    let compactions = steps.array_windows().filter(|[a, b]| !b.parts.starts_with(&a.parts));
    let shrank = Vec::from_iter(compactions.map(|[a, b]| b.usage.input < a.usage.input));
    assert!(shrank.len() >= 3 && !shrank.contains(&false), "{shrank:?}");
    let last = steps.last().unwrap();
    assert!(["Do it.", "Feed the cat", "Key 7"].iter().all(|words| last.says(words)), "{last:?}");
}

async fn a_request_over_the_real_window_is_made_smaller(api: Api) {
    let server = working(api, long_work().chain([Reply::output("Done.")])).window(6000);
    let outcome = agent(&server).run("Do it.", &Context::new()).await;
    assert_eq!(outcome.data, "Done.", "{outcome:?}");
    let refusals = server.refusals();
    assert!((1..=3).contains(&refusals.len()), "{refusals:?}");
    refusals.iter().for_each(|refusal| assert_says(refusal, "Overflow"));
}

/// Plays `script`, and writes a summary whenever one is asked for.
fn working(api: Api, script: impl Iterator<Item = Reply>) -> StandIn {
    let mut script = Vec::from_iter(script).into_iter();
    StandIn::start(api, move |request| match has_tools(request) {
        true => script.next().unwrap(),
        false => Reply::text("Words were echoed."),
    })
}

fn has_tools(request: &Seen) -> bool {
    matches!(request.parts[0], Part::Tool { .. })
}

async fn a_model_that_never_stops_is_stopped(api: Api) {
    let server = StandIn::start(api, |_| Reply::call("delegate", json!({ "task": "Go on." })));
    let agent = agent(&server).budget(Allowance { steps: Some(5), ..Allowance::default() });
    let outcome = agent.run("Do it.", &Context::new()).await;
    assert_eq!((outcome.error(), server.requests().len()), (Some(ErrorKind::OverBudget), 5));
}

async fn cancelling_a_stuck_sub_agent_returns(api: Api) {
    let cx = Context::new();
    let cancel = cx.cancel.clone();
    let server = StandIn::start(api, move |request| match request.says("Hang.") {
        false => Reply::call("delegate", json!({ "task": "Hang." })),
        true => {
            cancel.cancel();
            Reply::Silence
        }
    });
    let outcome = agent(&server).run("Do it.", &cx).await;
    assert_eq!((outcome.error(), server.requests().len()), (Some(ErrorKind::Cancelled), 2));
}

async fn a_rate_limit_is_waited_out_for_as_long_as_the_provider_says(api: Api) {
    let limited = |header| Reply::Refuse(Trouble::RateLimit, vec![header]);
    let headers = [("retry-after", "1"), ("retry-after-ms", "30")];
    let script = headers.map(limited).into_iter().chain([Reply::output("Done.")]);
    let (server, waits) = (StandIn::scripted(api, script), Arc::new(Mutex::new(Vec::new())));
    let log = waits.clone();
    let cx = observing(move |_, event| {
        if let Event::ModelRetrying { wait, .. } = event {
            log.lock().unwrap().push(wait);
        }
    });
    let requests = finish(agent(&server), &server, &cx).await;
    assert_eq!(*waits.lock().unwrap(), [1000, 30].map(Duration::from_millis));
    assert_eq!(requests[0].body, requests[2].body);
}

async fn overload_and_a_broken_stream_are_tried_again(api: Api) {
    let overloaded = [at_once(Trouble::Overloaded), Reply::FailMidway(Trouble::Overloaded)];
    let script = overloaded.into_iter().chain([echo(1), echo(2).cut_at(300), echo(2)]);
    let last = play(api, script).await.pop().unwrap();
    assert_eq!(last.results().len(), 2);
}

async fn an_invalid_request_is_not_tried_again(api: Api) {
    let server = StandIn::start(api, |_| at_once(Trouble::Invalid("no such model".into())));
    let outcome = agent(&server).run("Do it.", &Context::new()).await;
    assert_says(&outcome.message, "no such model");
    assert_eq!((outcome.error(), server.requests().len()), (Some(ErrorKind::Failed), 1));
}

async fn another_provider_takes_over_in_mid_run(api: Api) {
    for other in Api::ALL.into_iter().filter(|&other| other != api) {
        let mut script = [echo(1).thinking().saying("First."), echo(2).thinking()].into_iter();
        let first =
            StandIn::start(api, move |_| script.next().unwrap_or(at_once(Trouble::Overloaded)));
        let second = StandIn::scripted(other, [echo(3).thinking(), Reply::output("Done.")]);
        let agent = agent(&first).fallback(model(&second, 200_000));
        let last = finish(agent, &second, &Context::new()).await.pop().unwrap();
        assert_eq!((last.results().len(), thoughts(&last)), (3, 1), "{}", last.body);
        assert!(last.parts.contains(&Part::Assistant("First.".into())), "{}", last.body);
    }
}

async fn images_reach_the_model_from_the_user_and_from_tools(api: Api) {
    let [photo, drawing] = [JPEG, PNG].map(|bytes| Image::of(bytes).unwrap());
    let draw = Reply::calls([("echo", json!({ "draw": true })), ("echo", json!({}))]);
    let server = StandIn::scripted(api, [draw, Reply::output("Done.")]);
    let task = Said { text: "Copy this.".into(), images: vec![photo.clone()] };
    agent(&server).converse(&mut Conversation::new(), task, &Context::new()).await;

    let requests = server.requests();
    let images = requests[1].parts.iter().flat_map(|part| match part {
        Part::Image(image) => vec![image.clone()],
        Part::Result { images, .. } => images.clone(),
        _ => Vec::new(),
    });
    assert_eq!(Vec::from_iter(images), [photo.base64, drawing.base64]);
}
