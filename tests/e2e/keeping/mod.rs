//! What the host keeps for agents: conversations, notes, and the means to take changes back.

mod conversations;
mod meaning;
mod notes;
mod taking_back;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};
use skillcell::agent::history::{Block, Message, ToolCall};
use skillcell::agent::{Model, ModelError, Profile, Reply, Request, Stop};
use skillcell::{Context, Id, Tokens, async_trait};
use tokio::sync::Barrier;

enum Step {
    /// A reply with these calls.
    Calls(Vec<(&'static str, Value)>),
    /// Waits for another agent, or the test, to reach its own.
    Meet,
    /// What a person does while the model thinks.
    Meanwhile(Box<dyn FnOnce() + Send>),
    Fail,
}

fn call(tool: &'static str, input: Value) -> Step {
    Step::Calls(vec![(tool, input)])
}

fn ops(ops: Value) -> Step {
    call("probe__files", json!({ "ops": ops }))
}

fn delegate(tasks: &[&str]) -> Step {
    Step::Calls(tasks.iter().map(|task| ("delegate", json!({ "task": task }))).collect())
}

/// A model with steps for each task. When they run out, it answers.
struct Script {
    steps: Mutex<Vec<(&'static str, VecDeque<Step>)>>,
    /// The task and the history of each request.
    shown: Mutex<Vec<(String, String)>>,
    meeting: Barrier,
    profile: Profile,
}

impl Script {
    fn new(tasks: impl IntoIterator<Item = (&'static str, Vec<Step>)>) -> Arc<Self> {
        let steps =
            Mutex::new(tasks.into_iter().map(|(task, steps)| (task, steps.into())).collect());
        let profile = Profile { window: 200_000, ..Profile::default() };
        Arc::new(Self { steps, shown: Mutex::default(), meeting: Barrier::new(2), profile })
    }

    /// The history of the last request for a task, as JSON.
    fn shown(&self, task: &str) -> String {
        self.shown.lock().unwrap().iter().rfind(|(own, _)| own == task).unwrap().1.clone()
    }

    fn next(&self, task: &str) -> Step {
        let mut steps = self.steps.lock().unwrap();
        let next =
            steps.iter_mut().find(|(own, _)| *own == task).and_then(|(_, steps)| steps.pop_front());
        next.unwrap_or_else(|| call("output", json!({ "answer": "Done." })))
    }
}

#[async_trait]
impl Model for Script {
    fn name(&self) -> &str {
        "script"
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    async fn reply(&self, request: Request<'_>, _: &Context) -> Result<Reply, ModelError> {
        let task = request.history.iter().rev().find_map(|message| match message {
            Message::User(said) => Some(&said.text),
            _ => None,
        });
        let task = task.unwrap();
        self.shown.lock().unwrap().push((task.clone(), json!(request.history).to_string()));
        let calls = loop {
            match self.next(task) {
                Step::Calls(calls) => break calls,
                Step::Meet => _ = self.meeting.wait().await,
                Step::Meanwhile(act) => act(),
                Step::Fail => return Err(ModelError::Malformed("on purpose".into())),
            }
        };
        let blocks = calls.into_iter().map(|(name, input)| {
            let (id, arguments) = (Id::generate().to_string(), input.to_string());
            Block::Call(ToolCall { id, name: name.into(), arguments, ..ToolCall::default() })
        });
        Ok(Reply { blocks: blocks.collect(), stop: Stop::Finished, tokens: Tokens::default() })
    }
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "`{part}` is not in: {text}");
}

/// Whether any file of the workspace's state has these words in it.
fn is_on_disk(world: &crate::harness::World, words: &str) -> bool {
    crate::harness::tree(&world.state()).values().any(|text| text.contains(words))
}
