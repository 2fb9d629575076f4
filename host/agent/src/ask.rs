//! Getting a reply: within the budget, within the window, and from the first model that can give one.

use std::sync::Arc;
use std::time::Duration;

use skillcell_core::{Context, Digest, ErrorKind, Event, Failure, Spent, Tokens, ToolSpec};

use crate::history::{Message, text_of};
use crate::memory::{Room, Scribe};
use crate::{Agent, Conversation, Entry, Model, ModelError, Reply, Request, Stop, weight};

/// How often one request is made smaller after the provider has found it too large.
const SHRINKINGS: u32 = 3;

pub(crate) struct Asker<'a> {
    agent: &'a Agent,
    /// The model in use, and then those that are left to fall back on.
    models: &'a [Arc<dyn Model>],
    system: String,
    tools: Vec<ToolSpec>,
    prefix: Digest,
    prefix_weight: u64,
    /// The provider's count for each token of our guess.
    scale: f64,
    /// The profile's, or less if the provider has refused that much.
    window: u64,
    /// The size of the last request, which a provider that caches can read again.
    cached: u64,
}

/// Why a request gave no reply.
pub(crate) enum Miss {
    Budget(Failure),
    Model(ModelError),
}

impl From<Miss> for Failure {
    fn from(miss: Miss) -> Self {
        match miss {
            Miss::Budget(failure) => failure,
            Miss::Model(error) => error.into(),
        }
    }
}

impl<'a> Asker<'a> {
    pub(crate) fn new(agent: &'a Agent, system: String, tools: Vec<ToolSpec>) -> Self {
        let prefix =
            Digest::of(serde_json::to_vec(&(&system, &tools)).expect("every key is a string"));
        let prefix_weight = weight::of_text(&system) + weight::of_tools(&tools);
        let (models, window) = (&agent.models[..], agent.models[0].profile().window);
        // Schemas have many short, common words. The first reply corrects this.
        Self { agent, models, system, tools, prefix, prefix_weight, scale: 0.8, window, cached: 0 }
    }

    pub(crate) fn window(&self) -> u64 {
        self.window
    }

    pub(crate) fn sees(&self) -> bool {
        self.models[0].profile().images
    }

    pub(crate) async fn ask(
        &mut self,
        conversation: &mut Conversation,
        cx: &Context,
    ) -> Result<Reply, Failure> {
        self.agent.memory.prepare(conversation, &self.scribe(), cx).await;
        let mut shrinkings = 0;
        loop {
            let model = &*self.models[0];
            conversation.set(model.name(), self.prefix);
            self.make_room(conversation, cx).await?;
            let guess = self.prefix_weight + weight::of_history(conversation.history());
            let input = self.counted(guess);
            let tokens = Tokens { input, cached: self.cached.min(input), ..Tokens::default() };
            let request = Request {
                system: &self.system,
                tools: &self.tools,
                history: conversation.history(),
            };
            match send(model, request, Spent { steps: 1, ..model.profile().cost(tokens) }, cx).await
            {
                Ok((reply, cost)) => {
                    conversation.add(Entry::Request { model: model.name().into(), cost });
                    if reply.tokens.input > 0 {
                        self.scale = (reply.tokens.input as f64 / guess as f64).clamp(0.5, 4.0);
                    }
                    self.cached = if reply.tokens.cached + reply.tokens.written > 0 {
                        reply.tokens.input
                    } else {
                        0
                    };
                    return Ok(reply);
                }
                Err(Miss::Model(ModelError::Overflow(_))) if shrinkings < SHRINKINGS => {
                    (self.window, shrinkings) = (self.window.min(input), shrinkings + 1);
                }
                Err(Miss::Model(ModelError::Rejected { status: 400, message }))
                    if message.to_lowercase().contains("image") && conversation.drop_images() => {}
                Err(Miss::Model(error)) if self.models.len() > 1 => {
                    self.models = &self.models[1..];
                    let (model, reason) = (self.models[0].name(), &error.to_string());
                    cx.emit(Event::ModelRetrying { model, reason, wait: Duration::ZERO });
                    (self.window, self.cached, shrinkings) =
                        (self.models[0].profile().window, 0, 0);
                }
                Err(miss) => return Err(miss.into()),
            }
        }
    }

    /// Compacts the history if the next request might leave too little for the reply.
    async fn make_room(
        &mut self,
        conversation: &mut Conversation,
        cx: &Context,
    ) -> Result<(), Failure> {
        let for_reply = self.models[0].profile().max_output.min(self.window / 8);
        let usable = (self.window - for_reply) as f64 * 0.95 / self.scale;
        let most = (usable as u64).saturating_sub(self.prefix_weight);
        let before = weight::of_history(conversation.history());
        if before <= most {
            return Ok(());
        }
        // Each compaction costs the cache, so it makes room for many steps.
        let room = Room { target: most * 2 / 5, most };
        self.agent.memory.compact(conversation, room, &self.scribe(), cx).await;
        let after = weight::of_history(conversation.history());
        if after > most {
            let (window, prefix) = (self.window, self.counted(self.prefix_weight));
            return Err(Failure::new(
                ErrorKind::TooLarge,
                format!(
                    "the task does not fit a window of {window} tokens, of which the tools and the prompt take \
                 about {prefix}; shorten it, offer fewer `tools`, or raise the model's `window`"
                ),
            ));
        }
        self.cached = 0;
        cx.emit(Event::Compacted { before: self.counted(before), after: self.counted(after) });
        Ok(())
    }

    fn scribe(&self) -> Writer {
        match &self.agent.helper {
            Some(helper) => Writer { model: helper.clone(), window: helper.profile().window },
            None => Writer { model: self.models[0].clone(), window: self.window },
        }
    }

    fn counted(&self, guess: u64) -> u64 {
        (guess as f64 * self.scale) as u64
    }
}

/// Every request to a model comes through here.
#[tracing::instrument(name = "request", skip_all, fields(model = model.name()))]
async fn send(
    model: &dyn Model,
    request: Request<'_>,
    estimate: Spent,
    cx: &Context,
) -> Result<(Reply, Spent), Miss> {
    let hold = cx.budget.as_ref().expect("a run has one").hold(estimate).map_err(Miss::Budget)?;
    let reply = model.reply(request, cx).await.map_err(Miss::Model)?;
    // A server that reports nothing has still done the work.
    let tokens = match reply.tokens.total() {
        0 => Tokens {
            output: weight::of_message(&Message::Assistant(reply.blocks.clone())),
            ..estimate.tokens
        },
        _ => reply.tokens,
    };
    let cost = Spent { steps: estimate.steps, ..model.profile().cost(tokens) };
    hold.settle(cost);
    cx.emit(Event::ModelReplied { model: model.name(), cost });
    Ok((reply, cost))
}

struct Writer {
    model: Arc<dyn Model>,
    window: u64,
}

#[async_trait::async_trait]
impl Scribe for Writer {
    fn room(&self) -> u64 {
        self.window / 2
    }

    async fn write(
        &self,
        system: &str,
        text: String,
        conversation: &mut Conversation,
        cx: &Context,
    ) -> Result<String, Failure> {
        let (model, input) = (&*self.model, weight::of_text(system) + weight::of_text(&text));
        let estimate = model.profile().cost(Tokens { input, ..Tokens::default() });
        let request = Request { system, tools: &[], history: &[Message::User(text.into())] };
        let (reply, cost) = send(model, request, estimate, cx).await?;
        conversation.add(Entry::Request { model: model.name().into(), cost });
        match reply.stop {
            Stop::Finished => Ok(text_of(&reply.blocks)),
            Stop::TokenLimit | Stop::Filtered => Err(Failure::failed("its reply was cut short")),
        }
    }
}
