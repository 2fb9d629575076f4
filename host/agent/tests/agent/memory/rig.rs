//! An agent whose model plays a script and whose scribe is a function. Both are in this process,
//! so a test sees each history as the loop holds it.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_agent::history::{Block, Message, Said, ToolCall};
use skillcell_agent::{
    Agent, Conversation, Entry, Log, Model, ModelError, Price, Profile, Reply, Request, Stop,
};
use skillcell_core::{
    Change, ChangeKind, Context, Event, Failure, Hints, Id, Outcome, Tokens, Tool, ToolSpec,
    async_trait, policy,
};

pub(super) const GOAL: &str = "Count the herons.";
/// The scribe's. It is small, so that records come in pages.
const SCRIBE_WINDOW: u64 = 6000;

/// The calls of one reply. With none, the reply is text.
pub(super) type Step = Vec<(&'static str, Value)>;
type Write = fn(&str) -> Result<String, ModelError>;

pub(super) fn read(tag: &str, bytes: usize) -> Step {
    vec![("read", json!({ "tag": tag, "bytes": bytes }))]
}

/// Its tools give `bytes` of filler between two mentions of `tag`, or `fail`.
pub(super) fn tools() -> Vec<Arc<dyn Tool>> {
    let tool = |name: &str| {
        let (name, input_schema) = (name.into(), json!({ "type": "object" }).into());
        let (description, hints) = (String::new(), Hints::default());
        policy::standard(Source(ToolSpec {
            name,
            description,
            input_schema,
            output_schema: None,
            hints,
        }))
    };
    ["read", "write", "web__get", "short__instructions", "long__instructions"].map(tool).into()
}

struct Source(ToolSpec);

#[async_trait]
impl Tool for Source {
    fn spec(&self) -> &ToolSpec {
        &self.0
    }

    async fn call(&self, input: Value, _: &Context) -> Outcome {
        let (tag, bytes) = (input["tag"].as_str().unwrap(), input["bytes"].as_u64().unwrap_or(0));
        if input["fail"] == true {
            return Failure::failed(tag).into();
        }
        let change = Change { path: tag.into(), kind: ChangeKind::Created };
        let text = format!("{tag} {} end of {tag}", "~".repeat(bytes as usize));
        let changes = Vec::from_iter((self.0.name == "write").then_some(change));
        Outcome { changes, ..Outcome::success(text.into()) }
    }
}

#[derive(Default)]
struct State {
    script: VecDeque<Step>,
    write: Option<Write>,
    last: Vec<Message>,
    overflows: usize,
    scribed: Vec<String>,
    events: Vec<(&'static str, String)>,
    entries: Vec<Entry>,
}

struct Shared(Mutex<State>);

impl Log for Shared {
    fn append(&self, _: Id, entry: &Entry, _: &Context) {
        self.0.lock().entries.push(entry.clone());
    }
}

pub(super) struct Rig {
    pub agent: Agent,
    pub conversation: Conversation,
    state: Arc<Shared>,
}

impl Rig {
    /// `null` is the default memory.
    pub(super) fn new(memory: Value) -> Self {
        Self::sized(memory, 8000, 8000)
    }

    /// The model claims a `window`, and refuses a request of more than `limit`.
    pub(super) fn sized(memory: Value, window: u64, limit: u64) -> Self {
        let state = Arc::new(Shared(Mutex::default()));
        let profile = Profile { window, price: Some(Price::default()), ..Profile::default() };
        let model = Player { profile, limit, state: state.clone() };
        let profile = Profile { window: SCRIBE_WINDOW, ..Profile::default() };
        let agent = Agent::new(Arc::new(model), Arc::new(tools()))
            .helper(Arc::new(Scribe { profile, state: state.clone() }))
            .memory(serde_json::from_value::<Option<_>>(memory).unwrap().unwrap_or_default())
            .log(state.clone());
        Self { agent, conversation: Conversation::new(), state }
    }

    pub(super) fn scribe(&self, write: Write) {
        self.state.0.lock().write = Some(write);
    }

    /// One turn of the conversation, in which the model takes `steps` and then answers.
    pub(super) async fn say(
        &mut self,
        task: Said,
        steps: impl IntoIterator<Item = Step>,
    ) -> Outcome {
        self.state.0.lock().script = steps.into_iter().collect();
        let state = self.state.clone();
        let cx = Context::new().observed_by(Arc::new(move |cx: &Context, event: Event<'_>| {
            let event = match event {
                Event::ModelText { text } => ("text", text.into()),
                Event::ModelReplied { model: "scribe", .. } => ("scribe", cx.step.to_string()),
                Event::Log { message, .. } => ("log", message.into()),
                _ => return,
            };
            state.0.lock().events.push(event);
        }));
        self.agent.converse(&mut self.conversation, task, &cx).await
    }

    pub(super) async fn play(&mut self, steps: impl IntoIterator<Item = Step>) {
        let outcome = self.say(GOAL.into(), steps).await;
        assert_eq!(outcome.error(), None, "{}", outcome.message);
    }

    /// What the model is shown when it recalls `id`.
    pub(super) async fn recall(&mut self, id: usize) -> String {
        self.play([vec![("recall", json!({ "id": id }))]]).await;
        let mut results =
            self.last().into_iter().filter(|last| matches!(last, Message::Results(_)));
        shown(&[results.next_back().unwrap()])
    }

    /// The history in the last request.
    pub(super) fn last(&self) -> Vec<Message> {
        self.state.0.lock().last.clone()
    }

    pub(super) fn entries(&self) -> Vec<Entry> {
        self.state.0.lock().entries.clone()
    }

    /// The history after each compaction.
    pub(super) fn compacted(&self) -> Vec<Vec<Message>> {
        let histories = self.entries().into_iter().filter_map(|entry| match entry {
            Entry::Compacted(history) => Some(history),
            _ => None,
        });
        histories.collect()
    }

    pub(super) fn overflows(&self) -> usize {
        self.state.0.lock().overflows
    }

    /// The texts that the scribe was sent.
    pub(super) fn scribed(&self) -> Vec<String> {
        self.state.0.lock().scribed.clone()
    }

    /// Of one kind: `text`, `scribe` or `log`.
    pub(super) fn events(&self, kind: &str) -> Vec<String> {
        let events = &self.state.0.lock().events;
        events.iter().filter(|event| event.0 == kind).map(|event| event.1.clone()).collect()
    }
}

pub(super) fn recap(history: &[Message]) -> String {
    shown(&history[..1])
}

/// All the text in `history`.
pub(super) fn shown(history: &[Message]) -> String {
    let block = |block: &Block| match block {
        Block::Text(text) => text.clone(),
        Block::Call(call) => format!("{} {}\n", call.name, call.arguments),
        Block::Opaque(_) => String::new(),
    };
    let message = |message: &Message| match message {
        Message::User(Said { text, .. }) | Message::Notice(text) => text.clone(),
        Message::Assistant(blocks) => blocks.iter().map(block).collect(),
        Message::Results(all) => all.iter().map(|result| format!("{}\n", result.text)).collect(),
    };
    history.iter().map(message).collect::<Vec<_>>().join("\n")
}

/// At three bytes to a token. The player counts a fifth less, as for prose.
fn tokens(Request { system, tools, history }: Request<'_>) -> u64 {
    let tools: usize = tools
        .iter()
        .map(|tool| 48 + tool.description.len() + tool.input_schema.to_string().len())
        .sum();
    let extra = |message: &Message| match message {
        Message::User(said) => 8 + 1600 * said.images.len(),
        Message::Notice(_) => 8,
        Message::Assistant(blocks) => 16 * blocks.len(),
        Message::Results(results) => 8 * results.len(),
    };
    ((system.len() + tools + shown(history).len()) / 3 + history.iter().map(extra).sum::<usize>())
        as u64
}

fn assert_well_formed(history: &[Message]) {
    assert!(matches!(history[0], Message::User(_) | Message::Notice(_)), "it starts with a reply");
    assert!(!matches!(history.last(), Some(Message::Assistant(_))), "it ends with a reply");
    for pair in history.windows(2) {
        let (mut calls, mut results) = (Vec::new(), Vec::new());
        if let Message::Assistant(blocks) = &pair[0] {
            assert!(!matches!(pair[1], Message::Assistant(_)), "two replies in a row");
            for block in blocks {
                if let Block::Call(call) = block {
                    calls.push(&call.id);
                }
            }
        }
        if let Message::Results(all) = &pair[1] {
            results.extend(all.iter().map(|result| &result.call));
        }
        assert_eq!(calls, results);
    }
}

struct Player {
    profile: Profile,
    limit: u64,
    state: Arc<Shared>,
}

#[async_trait]
impl Model for Player {
    fn name(&self) -> &str {
        "player"
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    async fn reply(&self, request: Request<'_>, _: &Context) -> Result<Reply, ModelError> {
        assert_well_formed(request.history);
        let (mut state, input) = (self.state.0.lock(), tokens(request) * 4 / 5);
        if input > self.limit {
            state.overflows += 1;
            return Err(ModelError::Overflow(format!("{input} tokens")));
        }
        state.last = request.history.into();
        let answer = || vec![("output", json!({ "answer": "done" }))];
        let call = |(name, input): (&str, Value)| {
            let (name, arguments) = (name.into(), input.to_string());
            Block::Call(ToolCall { name, arguments, ..ToolCall::default() })
        };
        let mut blocks: Vec<_> =
            state.script.pop_front().unwrap_or_else(answer).into_iter().map(call).collect();
        blocks.extend(blocks.is_empty().then(|| Block::Text("Hm.".into())));
        Ok(Reply { blocks, stop: Stop::Finished, tokens: Tokens { input, ..Tokens::default() } })
    }
}

struct Scribe {
    profile: Profile,
    state: Arc<Shared>,
}

#[async_trait]
impl Model for Scribe {
    fn name(&self) -> &str {
        "scribe"
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    async fn reply(&self, request: Request<'_>, cx: &Context) -> Result<Reply, ModelError> {
        assert!(tokens(request) <= SCRIBE_WINDOW / 2, "the scribe was sent too much");
        let (text, write) = (shown(request.history), self.state.0.lock().write);
        self.state.0.lock().scribed.push(text.clone());
        let text = write.map_or_else(|| Ok("Pages were read.".into()), |write| write(&text))?;
        cx.emit(Event::ModelText { text: &text });
        Ok(Reply {
            blocks: vec![Block::Text(text)],
            stop: Stop::Finished,
            tokens: Tokens::default(),
        })
    }
}
