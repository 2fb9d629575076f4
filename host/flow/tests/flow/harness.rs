use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use skillcell_core::{
    Change, ChangeKind, Context, Event, Hints, Outcome, Source, SourceError, Tool, ToolSpec,
    async_trait, policy,
};
use skillcell_flow::Flow;

/// `echo` returns its input, `be` returns its input as the outcome, `panic` panics, and `sleep`
/// returns its input after that many seconds, or a change to `late` just after it is stopped.
struct Puppet(ToolSpec);

#[async_trait]
impl Tool for Puppet {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let seconds = |count| tokio::time::sleep(Duration::from_secs(count));
        match self.0.name.as_str() {
            "echo" => Outcome::success(input),
            "be" => serde_json::from_value(input).unwrap(),
            "sleep" => tokio::select! {
                () = seconds(input.as_u64().unwrap()) => Outcome::success(input),
                _ = cx.stopped() => {
                    seconds(1).await;
                    let changes = vec![Change { path: "late".into(), kind: ChangeKind::Created }];
                    Outcome { changes, ..Outcome::default() }
                }
            },
            _ => panic!("on purpose"),
        }
    }
}

pub(crate) async fn bind(text: &str) -> Result<Arc<dyn Tool>, SourceError> {
    let tools = ["echo", "be", "sleep", "panic"].map(|name| {
        policy::standard(Puppet(ToolSpec {
            name: name.into(),
            description: String::new(),
            input_schema: json!({}).into(),
            output_schema: None,
            hints: Hints::default(),
        }))
    });
    Flow::parse(Source::new("flow.toml", text))?.bind(&tools.to_vec()).await
}

pub(crate) struct Ran {
    pub(crate) outcome: Outcome,
    /// `start KEY`, `end KEY` and `skip KEY: REASON`, in order.
    pub(crate) events: Vec<String>,
}

impl Ran {
    pub(crate) fn events_of(&self, kind: &str) -> Vec<&str> {
        self.events.iter().filter_map(|event| Some(event.strip_prefix(kind)?.trim())).collect()
    }

    #[track_caller]
    pub(crate) fn assert_before(&self, first: &str, second: &str) {
        let at = |wanted| self.events.iter().position(|event| event == wanted).expect(wanted);
        assert!(at(first) < at(second), "{:?}", self.events);
    }
}

pub(crate) async fn run(text: &str) -> Ran {
    run_with(text, json!({}), Context::new()).await
}

pub(crate) async fn run_with(text: &str, input: Value, cx: Context) -> Ran {
    let events = Arc::new(Mutex::new(Vec::new()));
    let log = events.clone();
    let cx = cx.observed_by(Arc::new(move |cx: &Context, event: Event<'_>| {
        log.lock().unwrap().push(match event {
            _ if cx.step.as_str().is_empty() => return,
            Event::CallStarted { .. } => format!("start {}", cx.step),
            Event::CallFinished { .. } => format!("end {}", cx.step),
            Event::StepSkipped { reason } => format!("skip {}: {reason}", cx.step),
            _ => return,
        });
    }));
    let flow = bind(text).await.unwrap_or_else(|error| panic!("{error}"));
    let outcome = flow.call(input, &cx).await;
    let events = events.lock().unwrap().clone();
    Ran { outcome, events }
}
