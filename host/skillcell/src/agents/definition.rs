//! What the two files come to for an agent or a model.
//!
//! A project may come from a stranger. It can narrow what the user has set, but whatever speaks for
//! the user, sends data elsewhere or spends more is a [`Proposal`], which counts once it is trusted.

use std::fmt;
use std::ops::Range;

use serde_json::json;
use skillcell_agent::{Agent, Memory, ModelSettings};
use skillcell_core::{Allowance, SourceError, split_tool_name};
use toml::Spanned;

use crate::Scope;
use crate::config::{Config, ModelName, SchemaSetting, dotted};
use crate::layers::Layers;

/// The agent that is used when none is named, and that every other starts from.
pub(super) const DEFAULT: &str = "default";

/// A project's setting for an agent or a model, which needs the user's trust.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Proposal {
    pub(crate) key: String,
    /// As JSON, which has one line.
    pub(crate) value: String,
}

impl Proposal {
    /// The name that they all go by where a skill's would be, as in `skillcell revoke agents`.
    pub const SUBJECT: &str = "agents";
}

impl fmt::Display for Proposal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} = {}", self.key, self.value)
    }
}

/// A value, and where it was written.
pub(super) struct Written<'a, T> {
    pub value: &'a T,
    file: &'a Config,
    span: Range<usize>,
}

impl<'a, T> Written<'a, T> {
    fn new(file: &'a Config, value: &'a Spanned<T>) -> Self {
        Self { value: value.get_ref(), file, span: value.span() }
    }

    fn all(file: &'a Config, values: &'a [Spanned<T>]) -> Vec<Self> {
        values.iter().map(|value| Self::new(file, value)).collect()
    }

    pub(super) fn mistake(&self, message: impl ToString) -> SourceError {
        self.file.error(self.span.clone(), &message.to_string())
    }
}

#[derive(Default)]
pub(super) struct Definition<'a> {
    pub prompt: Option<&'a str>,
    pub model: Option<Written<'a, ModelName>>,
    pub fallbacks: Vec<Written<'a, ModelName>>,
    pub helper: Option<Written<'a, ModelName>>,
    pub tools: Option<Vec<Written<'a, String>>>,
    pub approve: Vec<Written<'a, String>>,
    pub memory: Option<&'a Memory>,
    pub budget: Allowance,
    pub schema: Option<Written<'a, SchemaSetting>>,
    pub depth: u32,
}

/// Reads settings, and notes the proposals that it had to leave out.
pub(super) struct Reader<'a> {
    layers: &'a Layers,
    pub untrusted: Vec<Proposal>,
}

impl<'a> Reader<'a> {
    pub(super) fn new(layers: &'a Layers) -> Self {
        Self { layers, untrusted: Vec::new() }
    }

    pub(super) fn agent(&mut self, name: &str) -> Definition<'a> {
        let budget = Allowance { steps: Some(Agent::DEFAULT_MAX_STEPS), ..Allowance::default() };
        let mut agent = Definition { budget, depth: Agent::DEFAULT_DEPTH, ..Definition::default() };
        for name in [DEFAULT].into_iter().chain((name != DEFAULT).then_some(name)) {
            self.apply(Scope::User, name, &mut agent);
            self.apply(Scope::Project, name, &mut agent);
        }
        agent
    }

    /// A project's table is trusted as a whole, since its address, key and price belong together.
    pub(super) fn model(&mut self, name: &str) -> ModelSettings {
        let mut keys = toml::Table::new();
        for scope in [Scope::User, Scope::Project] {
            let path = ["models", name];
            if let Some(toml::Value::Table(own)) = self.layers.of(scope).config.raw(&path)
                && self.holds(scope, &path)
            {
                keys.extend(own.clone());
            }
        }
        keys.try_into().expect("each key has been parsed before")
    }

    pub(super) fn embeddings(&mut self) -> Option<Written<'a, ModelName>> {
        [Scope::Project, Scope::User].into_iter().find_map(|scope| {
            let file = &*self.layers.of(scope).config;
            let model = Written::new(file, &file.embeddings()?.model);
            self.holds(scope, &["embeddings", "model"]).then_some(model)
        })
    }

    fn apply(&mut self, scope: Scope, name: &str, agent: &mut Definition<'a>) {
        let file = &*self.layers.of(scope).config;
        let Some(own) = file.agent(name) else { return };
        let mut holds = |key: &[&str]| self.holds(scope, &[&["agents", name], key].concat());

        agent.prompt = own.prompt.as_deref().filter(|_| holds(&["prompt"])).or(agent.prompt);
        agent.memory = own.memory.as_ref().filter(|_| holds(&["memory"])).or(agent.memory);
        for (key, own, model) in
            [("model", &own.model, &mut agent.model), ("helper", &own.helper, &mut agent.helper)]
        {
            if let Some(own) = own.as_ref().filter(|_| holds(&[key])) {
                *model = Some(Written::new(file, own));
            }
        }
        if let Some(own) = own.fallbacks.as_ref().filter(|_| holds(&["fallbacks"])) {
            agent.fallbacks = Written::all(file, own);
        }
        if let Some(own) = &own.tools
            && (own.iter().all(|tool| agent.has(tool.get_ref())) || holds(&["tools"]))
        {
            agent.tools = Some(Written::all(file, own));
        }
        // Approvals only add up, so that no file can take away what another asks for.
        agent.approve.extend(Written::all(file, &own.approve));
        // Its descriptions reach the model, as a prompt does.
        if let Some(own) = own.schema.as_ref().filter(|_| holds(&["schema"])) {
            agent.schema = Some(Written::new(file, own));
        }
        if let Some(own) = own.depth.filter(|&own| own <= agent.depth || holds(&["depth"])) {
            agent.depth = own;
        }

        let (own, Allowance { steps, tokens, dollars, time }) = (&own.budget, &mut agent.budget);
        limit(steps, own.steps.map(u64::from), || holds(&["budget", "steps"]));
        limit(tokens, own.tokens.map(u64::from), || holds(&["budget", "tokens"]));
        limit(dollars, own.dollars.map(|own| own.0), || holds(&["budget", "dollars"]));
        limit(time, own.time.map(|own| own.0), || holds(&["budget", "time"]));
    }

    /// Whether the setting at `path` is the user's own, or is trusted as it now stands.
    fn holds(&mut self, scope: Scope, path: &[&str]) -> bool {
        if scope == Scope::User {
            return true;
        }
        let project = &self.layers.project;
        let value = json!(project.config.raw(path).expect("it is in the file"));
        let proposal = Proposal { key: dotted(path), value: value.to_string() };
        let is_trusted = project.trust.covers_proposal(&proposal);
        self.untrusted.extend((!is_trusted).then_some(proposal));
        is_trusted
    }
}

impl Definition<'_> {
    /// Whether it has this tool, or all of this skill.
    fn has(&self, name: &str) -> bool {
        let skill = split_tool_name(name).map_or(name, |(skill, _)| skill);
        let covers = |own: &Written<'_, String>| own.value == name || own.value == skill;
        self.tools.as_ref().is_none_or(|tools| tools.iter().any(covers))
    }
}

/// Sets a limit to `own`, unless that raises it and `may_raise` does not agree.
fn limit<T: PartialOrd>(limit: &mut Option<T>, own: Option<T>, may_raise: impl FnOnce() -> bool) {
    if own.is_some() && (limit.is_none() || own <= *limit || may_raise()) {
        *limit = own;
    }
}
