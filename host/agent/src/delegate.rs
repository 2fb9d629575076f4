//! An agent as a tool of another. It has a clean context, and what goes wrong in it stays there.

use std::sync::Arc;

use async_trait::async_trait;
use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_core::{
    Context, ErrorKind, Event, Hints, Observer, Outcome, ReadSet, StepKey, Tool, ToolSpec, policy,
};

use crate::Agent;
use crate::answer::Answer;
use crate::reinforce::abridged;

const DESCRIPTION: &str = "Give a large, self-contained part of the work to a helper with your tools. \
    It knows only what you write in `task`.";
const BE_BRIEF: &str =
    "Another agent has given you this task, and sees only your answer. Keep that short.";

impl Agent {
    /// This agent as a tool that takes a `task`. If a run fails, its changes are taken back unless
    /// others have changed those files since, and its caller is told why in one sentence.
    pub fn into_tool(self, name: &str, description: &str) -> Arc<dyn Tool> {
        let task = json!({ "type": "string", "minLength": 1 });
        let spec = ToolSpec {
            name: name.into(),
            description: description.into(),
            input_schema:
                json!({ "type": "object", "properties": { "task": task }, "required": ["task"] })
                    .into(),
            output_schema: self.answer.schema().cloned().map(Into::into),
            hints: Hints::default(),
        };
        policy::standard(Delegate { agent: self, spec })
    }

    /// The tool by which it starts sub-agents, if it may.
    pub(crate) fn delegate(&self, ledger: Arc<Ledger>) -> Option<Arc<dyn Tool>> {
        let sub_agent = Self {
            depth: self.depth.checked_sub(1)?,
            models: self.helper.iter().chain(&self.models).cloned().collect(),
            prompt: [&self.prompt, BE_BRIEF].join("\n\n").trim_start().into(),
            answer: Answer::default(),
            allowance: Default::default(),
            ledger: Some(ledger),
            ..self.clone()
        };
        Some(sub_agent.into_tool("delegate", DESCRIPTION))
    }
}

struct Delegate {
    agent: Agent,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for Delegate {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let mut outcome = self.agent.run(input["task"].as_str().unwrap_or_default(), cx).await;
        // Whoever cancels wants the work to stop where it is.
        if outcome.error().is_none_or(|kind| kind == ErrorKind::Cancelled) {
            return outcome;
        }
        outcome.data = Value::Null;
        outcome.message = format!("the helper failed: {}", abridged(&outcome.message, 300));
        if let Some(effects) = self.agent.effects.as_ref().filter(|_| outcome.committed) {
            let is_built_on =
                self.agent.ledger.as_ref().is_some_and(|ledger| ledger.is_built_on(&cx.step));
            let mut cx = cx.clone();
            cx.deadline = None;
            let taken = if is_built_on { None } else { Some(effects.take_back(&cx).await) };
            outcome.message += &match taken.as_ref().map(|taken| (taken.error(), &taken.message)) {
                Some((None, _)) => {
                    (outcome.changes, outcome.committed) = (Vec::new(), false);
                    "; its changes were taken back".into()
                }
                None | Some((Some(ErrorKind::Conflict), _)) => {
                    "; its changes stay, since others have built on them".into()
                }
                Some((_, why)) => format!("; its changes stay: {}", abridged(why, 200)),
            };
        }
        outcome
    }
}

/// The commits of a run, in order.
#[derive(Default)]
pub(crate) struct Ledger(Mutex<Vec<Commit>>);

struct Commit {
    step: StepKey,
    read: Option<Arc<dyn ReadSet>>,
    written: Vec<String>,
}

impl Observer for Ledger {
    fn observe(&self, cx: &Context, event: Event<'_>) {
        // A sub-agent's outcome only repeats those of its calls.
        if let Event::CallFinished { outcome, .. } = event
            && outcome.committed
            && outcome.spent.is_none()
        {
            let written = outcome.changes.iter().map(|change| change.path.clone()).collect();
            self.0.lock().push(Commit {
                step: cx.step.clone(),
                read: outcome.reads.clone(),
                written,
            });
        }
    }
}

impl Ledger {
    /// Whether a commit outside `step` came from reading what `step` had written.
    fn is_built_on(&self, step: &StepKey) -> bool {
        let (commits, mut written) = (self.0.lock(), std::collections::HashSet::new());
        commits.iter().any(|commit| {
            if commit.step.is_within(step) {
                written.extend(&commit.written);
                return false;
            }
            !written.is_empty()
                && commit
                    .read
                    .iter()
                    .flat_map(|read| read.paths())
                    .any(|path| written.contains(&path))
        })
    }
}
