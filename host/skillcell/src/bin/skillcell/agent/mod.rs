//! `skillcell agent`: one task, or a chat.

mod approval;
mod chat;
mod keyboard;
mod totals;

use std::fs::File;
use std::io::Read;
use std::num::NonZeroU64;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use skillcell::agent::history::{Image, Said};
use skillcell::agent::{Agent, Conversation};
use skillcell::{AgentOptions, Allowance, Budget, Dollars, Host, Id, Outcome, Size, Timeout};

use self::approval::Approval;
use self::keyboard::Keyboard;
use self::totals::Totals;
use crate::args::Allowed;
use crate::progress::Progress;
use crate::report::{self, Exit};
use crate::session::Session;
use crate::signals::interruptible;
use crate::{Mistake, consent, input, terminal};

/// It is sent with every request.
const SCHEMA_BYTES: u64 = 1 << 20;

#[derive(Args)]
pub(crate) struct Options {
    /// What to do [default: a chat, a line at a time]
    task: Option<String>,
    /// An agent that skillcell.toml defines [default: default]
    #[arg(long, value_name = "NAME")]
    agent: Option<String>,
    /// The model to use, in place of the agent's
    #[arg(long, env = "SKILLCELL_MODEL", value_name = "PROVIDER/NAME")]
    model: Option<String>,
    /// Where that model's API is. Fallbacks and the helper keep their own addresses
    #[arg(long, value_name = "URL")]
    base_url: Option<String>,
    /// The most replies to act on, those to sub-agents included [default: 100]
    #[arg(long, value_name = "N")]
    max_steps: Option<NonZeroU64>,
    /// The most tokens to send and receive
    #[arg(long, value_name = "N")]
    max_tokens: Option<NonZeroU64>,
    /// The most to spend, in US dollars
    #[arg(long, value_name = "DOLLARS")]
    max_cost: Option<Dollars>,
    /// The longest to work, such as 10m
    #[arg(long, value_name = "TIME")]
    max_time: Option<Timeout>,
    /// A JSON Schema that the answer must fit: JSON or @FILE
    #[arg(long, value_name = "JSON")]
    schema: Option<String>,
    /// Show the model this PNG, JPEG, GIF or WebP file with the task. It can be repeated
    #[arg(long, value_name = "FILE")]
    image: Vec<PathBuf>,
    /// Go on with the latest conversation, or with the one named
    #[arg(long = "continue", value_name = "ID", require_equals = true, conflicts_with = "fork")]
    resume: Option<Option<Id>>,
    /// Go on with a copy of the latest conversation, or of the one named
    #[arg(long, value_name = "ID", require_equals = true)]
    fork: Option<Option<Id>>,
    /// Allow every call that needs approval. This trusts no setting and grants no access
    #[arg(long)]
    yes: bool,
    #[command(flatten)]
    allowed: Allowed,
}

pub(crate) async fn run(session: &mut Session, options: Options) -> Result<Exit, Mistake> {
    options.check_task()?;
    if options.task.is_none() && options.schema.as_deref() == Some("-") {
        return Err(Mistake::new("a chat reads standard input; give the schema as @FILE"));
    }
    let schema = options.schema.map(|text| input::read_option("--schema", &text, SCHEMA_BYTES));
    let schema = schema.transpose()?;
    let images: Vec<_> = options.image.iter().map(|path| image(path)).collect::<Result<_, _>>()?;
    session.allow(options.allowed);
    consent::review_all_trust(session).await?;
    consent::review_proposals(session)?;

    let (host, progress, keyboard) = (session.host()?, Progress::of_agent(), Keyboard::default());
    let approval =
        Approval { is_given: options.yes, keyboard: keyboard.clone(), progress: progress.clone() };
    let chosen = AgentOptions {
        name: options.agent,
        model: options.model,
        base_url: options.base_url,
        budget: Allowance {
            steps: options.max_steps.map(u64::from),
            tokens: options.max_tokens.map(u64::from),
            dollars: options.max_cost.map(|cost| cost.0),
            time: options.max_time.map(|time| time.0),
        },
        approver: Some(Arc::new(approval)),
    };
    let mut agent = host.named_agent(chosen).await?;
    if let Some(schema) = schema {
        agent =
            agent.output_schema(schema).map_err(|why| Mistake::new(format!("--schema: {why}")))?;
    }
    if !images.is_empty() && !agent.model().profile().images {
        return Err(Mistake::new(format!(
            "`{}` is not known to take images; if it does, set `images = true` under its \
             [models.\"PROVIDER/NAME\"]",
            agent.model().name()
        )));
    }
    let conversation = match (options.resume, options.fork) {
        (Some(id), _) => host.conversation(id)?,
        (_, Some(id)) => host.fork(id)?,
        (None, None) => Conversation::new(),
    };

    let mut talk =
        Talk { session, host, progress, conversation, images, totals: Totals::default() };
    let Some(task) = options.task else { return chat::run(talk, agent, keyboard).await };
    let outcome = talk.turn(&agent, task, None).await;
    if !talk.session.common.json {
        talk.totals.print(talk.conversation.id());
    }
    Ok(Exit::of(&outcome))
}

impl Options {
    fn check_task(&self) -> Result<(), Mistake> {
        let Some(task) = self.task.as_deref().map(str::trim) else { return Ok(()) };
        if task.is_empty() {
            return Err(Mistake::new("the task is empty; leave it out for a chat"));
        }
        for (option, id) in [("--continue", self.resume), ("--fork", self.fork)] {
            if id == Some(None) && task.parse::<Id>().is_ok() {
                let advice = format!("to name a conversation, write {option}={task}");
                return Err(Mistake::new(format!("the task would be `{task}`; {advice}")));
            }
        }
        Ok(())
    }
}

/// One conversation, as the user watches it.
struct Talk<'a> {
    session: &'a Session,
    host: Host,
    progress: Arc<Progress>,
    conversation: Conversation,
    /// They go with the next task.
    images: Vec<Image>,
    totals: Totals,
}

impl Talk<'_> {
    /// Does a task as a run of its own, which `undo` can take back, and prints its outcome.
    async fn turn(&mut self, agent: &Agent, text: String, budget: Option<Arc<Budget>>) -> Outcome {
        let title = format!("agent: {text:.200}");
        let task = Said { text, images: std::mem::take(&mut self.images) };
        let mut outcome = interruptible(self.progress.clone(), async |mut cx| {
            cx.budget = budget;
            let work = agent.converse(&mut self.conversation, task, &cx);
            self.host.record_run(&title, &cx, work).await
        })
        .await;
        // A run that got no reply has charged nothing, but that does not make its model free.
        let spent = outcome.spent.get_or_insert_default();
        spent.unpriced |= spent.steps == 0 && agent.model().profile().price.is_none();
        let streamed = self.progress.take_reply();
        match self.session.common.json {
            true => terminal::json(&totals::outcome_json(&outcome, self.conversation.id())),
            false => report::answer(&outcome, &streamed),
        }
        consent::print_remedies(self.session, &outcome);
        self.totals.include(&outcome);
        outcome
    }
}

fn image(path: &Path) -> Result<Image, Mistake> {
    let (name, most, mut bytes) = (path.display(), Image::MAX_BYTES as u64, Vec::new());
    File::open(path)
        .and_then(|file| file.take(most + 1).read_to_end(&mut bytes))
        .map_err(|error| Mistake::new(format!("cannot read {name}: {error}")))?;
    Image::of(&bytes).ok_or_else(|| match bytes.len() > Image::MAX_BYTES {
        true => Mistake::new(format!("{name} is over the limit of {}; scale it down", Size(most))),
        false => Mistake::new(format!("{name} is not a PNG, JPEG, GIF or WebP image")),
    })
}
