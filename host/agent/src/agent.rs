//! An agent's settings, and starting its runs.

use std::sync::Arc;
use std::time::Instant;

use serde_json::Value;
use skillcell_core::{Allowance, Context, Effects, ErrorKind, Outcome, SchemaError, Tool, Toolbox};

use crate::answer::Answer;
use crate::delegate::Ledger;
use crate::history::Said;
use crate::offer::{Approver, Offer};
use crate::run::Run;
use crate::{Conversation, Log, Memory, Model};

/// A model with tools.
#[derive(Clone)]
#[must_use]
pub struct Agent {
    /// The first, and then its fallbacks.
    pub(crate) models: Vec<Arc<dyn Model>>,
    pub(crate) helper: Option<Arc<dyn Model>>,
    pub(crate) prompt: String,
    pub(crate) offer: Offer,
    pub(crate) own_tools: Vec<Arc<dyn Tool>>,
    pub(crate) answer: Answer,
    pub(crate) memory: Memory,
    pub(crate) allowance: Allowance,
    pub(crate) depth: u32,
    pub(crate) effects: Option<Arc<dyn Effects>>,
    pub(crate) log: Option<Arc<dyn Log>>,
    /// A sub-agent has that of the run which it is part of.
    pub(crate) ledger: Option<Arc<Ledger>>,
}

impl Agent {
    /// The limit on steps, unless [`Self::budget`] sets another.
    pub const DEFAULT_MAX_STEPS: u64 = 100;

    /// The levels of sub-agents, unless [`Self::depth`] sets another number.
    pub const DEFAULT_DEPTH: u32 = 1;

    /// An agent that has the tools in `toolbox`, and its own.
    pub fn new(model: Arc<dyn Model>, toolbox: Arc<dyn Toolbox>) -> Self {
        Self {
            models: vec![model],
            helper: None,
            prompt: String::new(),
            offer: Offer::of(toolbox),
            own_tools: Vec::new(),
            answer: Answer::default(),
            memory: Memory::default(),
            allowance: Allowance { steps: Some(Self::DEFAULT_MAX_STEPS), ..Allowance::default() },
            depth: Self::DEFAULT_DEPTH,
            effects: None,
            log: None,
            ledger: None,
        }
    }

    /// Adds instructions to its system prompt.
    pub fn prompt(self, prompt: impl Into<String>) -> Self {
        Self { prompt: prompt.into(), ..self }
    }

    /// Adds a model that takes over for the rest of a run once those before it have failed.
    pub fn fallback(mut self, model: Arc<dyn Model>) -> Self {
        self.models.push(model);
        self
    }

    /// A cheaper model, for sub-agents and summaries.
    pub fn helper(self, model: Arc<dyn Model>) -> Self {
        Self { helper: Some(model), ..self }
    }

    /// Offers only these of its toolbox, each named `SKILL` or `SKILL__TOOL`.
    pub fn only(mut self, names: Vec<String>) -> Self {
        self.offer.only = Some(names.into());
        self
    }

    /// Has `approver` asked before each call of these, which are named as for [`Self::only`].
    pub fn approve(mut self, names: Vec<String>, approver: Arc<dyn Approver>) -> Self {
        self.offer.approvals.push((names.into(), approver));
        self
    }

    /// Adds a tool that is always listed, such as [another agent](Self::into_tool).
    pub fn with_tool(mut self, tool: Arc<dyn Tool>) -> Self {
        self.own_tools.push(tool);
        self
    }

    /// Makes the answer a value that fits this JSON Schema, and not text.
    pub fn output_schema(mut self, schema: Value) -> Result<Self, SchemaError> {
        self.answer.set_schema(schema)?;
        Ok(self)
    }

    /// How often a model that ends without `output` is told to call it. The default is 2; a chat has 0.
    pub fn reminders(mut self, count: u32) -> Self {
        self.answer.reminders = count;
        self
    }

    /// How it shortens a history that outgrows the model's window.
    pub fn memory(self, memory: Memory) -> Self {
        Self { memory, ..self }
    }

    /// What a run may spend, with its sub-agents. A step is one reply, with the calls in it. Steps
    /// always have a limit.
    pub fn budget(self, allowance: Allowance) -> Self {
        let steps = allowance.steps.or(self.allowance.steps);
        Self { allowance: Allowance { steps, ..allowance }, ..self }
    }

    /// How many levels of sub-agents it can start with `delegate`. The default is 1.
    pub fn depth(self, depth: u32) -> Self {
        Self { depth, ..self }
    }

    /// Lets it notice what others change, and take back what a failed sub-agent did.
    pub fn effects(self, effects: Arc<dyn Effects>) -> Self {
        Self { effects: Some(effects), ..self }
    }

    /// Stores its conversations, and those of its sub-agents.
    pub fn log(self, log: Arc<dyn Log>) -> Self {
        Self { log: Some(log), ..self }
    }

    /// The model that it asks first.
    pub fn model(&self) -> &dyn Model {
        &*self.models[0]
    }

    /// What [`Self::budget`] has set.
    pub fn allowance(&self) -> Allowance {
        self.allowance
    }

    /// The tools that [`Self::approve`] can name.
    pub async fn tool_names(&self) -> Vec<String> {
        let own = self.own_tools.iter().cloned().chain(self.delegate(Arc::default()));
        let tools = self.offer.toolbox().tools().await.into_iter().chain(own);
        tools.map(|tool| tool.spec().name.clone()).collect()
    }

    /// Works on `task`. The data is the answer or, after a failure, the model's last text.
    pub async fn run(&self, task: &str, cx: &Context) -> Outcome {
        self.converse(&mut Conversation::new(), task.into(), cx).await
    }

    /// As [`Self::run`], going on from `conversation`. However this ends, that can go on again.
    #[tracing::instrument(name = "agent", skip_all, fields(run = %cx.run))]
    pub async fn converse(
        &self,
        conversation: &mut Conversation,
        task: Said,
        cx: &Context,
    ) -> Outcome {
        let (started, mut cx) = (Instant::now(), cx.clone().allowing(self.allowance));
        cx.embed_media = self.models.iter().any(|model| model.profile().images);
        let ledger = self.ledger.clone().unwrap_or_else(|| {
            let ledger = Arc::<Ledger>::default();
            cx = cx.clone().observed_by(ledger.clone());
            ledger
        });

        let claim =
            self.log.as_ref().map(|log| log.claim(conversation.id(), conversation.length(), &cx));
        let _claim = match claim.transpose() {
            Ok(claim) => claim,
            Err(failure) => return failure.into(),
        };
        conversation.log_to(self.log.clone().map(|log| (log, cx.clone())));
        let mut outcome = match cx.unless_stopped(Run::start(self, conversation, ledger)).await {
            Ok(run) => run.finish(task, &cx).await,
            Err(failure) => failure.into(),
        };
        conversation.close_calls();
        conversation.log_to(None);

        let budget = cx.budget.expect("it was given one");
        if let (Some(ErrorKind::Timeout), Err(late)) = (outcome.error(), budget.check_time()) {
            (outcome.status, outcome.message) = (Outcome::from(late.clone()).status, late.message);
        }
        outcome.spent = Some(budget.spent().into());
        outcome.usage.micros = started.elapsed().as_micros() as u64;
        outcome
    }
}
