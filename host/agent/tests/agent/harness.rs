use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skillcell_agent::{Agent, ChatCompletions};
use skillcell_core::{
    Change, ChangeKind, Context, ErrorKind, Event, Failure, Hints, Outcome, Tool, ToolSpec,
    async_trait, policy,
};
use tokio::sync::Barrier;

use crate::server::{Answer, KEY, Server, list};

/// A name that skills allow and providers do not.
pub(crate) const LONG_NAME: &str =
    "a-skill-with-a-very-long-name-indeed__and-a-tool-whose-name-is-longer-still";

/// Returns its input, and reports a change to a path of its own name. First, `meet` waits for a
/// second call, `stop` cancels the run and waits for that to reach it, and `panic` panics.
/// `fail` is denied.
struct Puppet {
    spec: ToolSpec,
    pair: Barrier,
    run: Context,
}

#[async_trait]
impl Tool for Puppet {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        match self.spec.name.as_str() {
            "meet" => _ = self.pair.wait().await,
            "stop" => {
                self.run.cancel.cancel();
                cx.stopped().await;
                tokio::task::yield_now().await;
            }
            "panic" => panic!("on purpose"),
            "fail" => return Failure::new(ErrorKind::Denied, "not yours").into(),
            _ => {}
        }
        let changes = vec![Change { path: self.spec.name.clone(), kind: ChangeKind::Created }];
        Outcome { changes, ..Outcome::success(input) }
    }
}

pub(crate) struct Scene {
    pub(crate) agent: Agent,
    pub(crate) cx: Context,
    pub(crate) server: Arc<Server>,
    pub(crate) events: Arc<Mutex<Vec<String>>>,
}

impl Scene {
    pub(crate) async fn new(script: impl IntoIterator<Item = Answer>) -> Self {
        let (server, url) = Server::start(script).await;
        let events = Arc::new(Mutex::new(Vec::new()));
        let log = events.clone();
        let cx = Context::new().observed_by(Arc::new(move |cx: &Context, event: Event<'_>| {
            log.lock().unwrap().push(match event {
                Event::CallStarted { tool, .. } => format!("call {} {tool}", cx.step),
                Event::ModelText { text } => format!("text {text}"),
                Event::ModelReplied { cost, .. } => format!("tokens {}", json!(cost.tokens)),
                _ => return,
            });
        }));
        let tools = ["echo", "meet", "stop", "panic", "output", LONG_NAME, "fail"].map(|name| {
            let spec = ToolSpec {
                name: name.into(),
                description: String::new(),
                input_schema: json!({
                    "type": "object",
                    "properties": { "n": { "type": "integer" } },
                })
                .into(),
                output_schema: None,
                hints: Hints::default(),
            };
            policy::standard(Puppet { spec, pair: Barrier::new(2), run: cx.clone() })
        });
        let model = ChatCompletions::new("test", &url, Some(KEY)).unwrap();
        Self {
            agent: Agent::new(Arc::new(model), Arc::new(tools.to_vec())).reminders(0),
            cx,
            server,
            events,
        }
    }

    /// The bound proves that a run can be spawned.
    pub(crate) fn run(&self) -> impl Future<Output = Outcome> + Send {
        self.agent.run("Do it.", &self.cx)
    }

    /// The events of one kind: `call`, `text` or `tokens`.
    pub(crate) fn events(&self, kind: &str) -> Vec<String> {
        let events = self.events.lock().unwrap();
        events.iter().filter_map(|event| Some(event.strip_prefix(kind)?[1..].into())).collect()
    }

    pub(crate) fn requests(&self) -> Vec<Value> {
        self.server.requests.lock().unwrap().clone()
    }

    /// What the loop and the user have said in the last request, after the time and the task.
    pub(crate) fn notices(&self) -> Vec<String> {
        let request = self.requests().pop().unwrap();
        let said =
            list(&request["messages"]).iter().skip_while(|message| message["role"] != "assistant");
        let said = said.filter(|message| message["role"] == "user");
        said.map(|message| message["content"].to_string()).collect()
    }

    /// The tool results in the last request.
    pub(crate) fn results(&self) -> Vec<Value> {
        let request = self.requests().pop().unwrap();
        let results = list(&request["messages"]).iter().filter(|message| message["role"] == "tool");
        results.map(|result| result["content"].as_str().unwrap().parse().unwrap()).collect()
    }
}

#[track_caller]
pub(crate) fn assert_says(message: impl ToString, part: &str) {
    let message = message.to_string();
    assert!(message.contains(part), "`{part}` is not in: {message}");
}
