//! The agents and models that the settings define. Their `definition` says which settings count.

mod definition;

use std::collections::BTreeSet;
use std::sync::Arc;

use serde_json::Value;
use skillcell_agent::{Agent, Approver, Embedder, Model, SetupError};
use skillcell_core::{Allowance, Context, async_trait, did_you_mean, split_tool_name};

pub use self::definition::Proposal;
use self::definition::{DEFAULT, Definition, Reader, Written};
use crate::config::{FILE_NAME, ModelName};
use crate::layers::Layers;
use crate::{Error, Host};

/// Which agent to set up, and what takes the place of its settings.
#[derive(Clone, Default)]
pub struct AgentOptions {
    /// As in `[agents.NAME]`. The default is `default`, which needs no table.
    pub name: Option<String>,
    /// `PROVIDER/NAME`.
    pub model: Option<String>,
    /// Where that model's API is. Other models keep their own addresses.
    pub base_url: Option<String>,
    /// Each limit that is set here replaces the agent's.
    pub budget: Allowance,
    /// Decides on the calls of the tools under `approve`. Without one they are refused.
    pub approver: Option<Arc<dyn Approver>>,
}

impl Host {
    /// The model `PROVIDER/NAME`, with its settings. Nothing is sent until it is asked for a reply.
    pub fn model(&self, name: &str) -> Result<Arc<dyn Model>, Error> {
        Ok(connect(&self.0.user.layers(), name, None)?)
    }

    /// The model under `[embeddings]`, if there is one.
    pub fn embedder(&self) -> Result<Option<Arc<dyn Embedder>>, Error> {
        let layers = self.0.user.layers();
        let Some(model) = Reader::new(&layers).embeddings() else { return Ok(None) };
        let ModelName(name) = model.value;
        let embedder = skillcell_agent::embedder(name, &Reader::new(&layers).model(name));
        Ok(Some(embedder.map_err(|error| model.mistake(error))?))
    }

    /// An agent as the settings define it.
    pub async fn named_agent(&self, options: AgentOptions) -> Result<Agent, Error> {
        let (layers, name) = (self.0.user.layers(), options.name.as_deref().unwrap_or(DEFAULT));
        let names = agent_names(&layers);
        if !names.contains(name) {
            return Err(Error::UnknownAgent { name: name.into(), hint: did_you_mean(name, names) });
        }
        let own = Reader::new(&layers).agent(name);
        let mut agent = self.agent_with_models(&layers, &own, &options, name)?;
        self.check_names(&agent, own.tools.iter().flatten().chain(&own.approve).collect()).await?;

        let names =
            |all: Vec<Written<'_, String>>| all.iter().map(|one| one.value.clone()).collect();
        if let Some(tools) = own.tools {
            agent = agent.only(names(tools));
        }
        if let Some(schema) = own.schema {
            agent =
                agent.output_schema(schema.value.0.clone()).map_err(|why| schema.mistake(why))?;
        }
        let budget = Allowance {
            steps: options.budget.steps.or(own.budget.steps),
            tokens: options.budget.tokens.or(own.budget.tokens),
            dollars: options.budget.dollars.or(own.budget.dollars),
            time: options.budget.time.or(own.budget.time),
        };
        Ok(agent
            .prompt(own.prompt.unwrap_or_default())
            .approve(names(own.approve), options.approver.unwrap_or_else(|| Arc::new(Nobody)))
            .memory(own.memory.cloned().unwrap_or_default())
            .depth(own.depth)
            .budget(budget))
    }

    /// The project's settings for agents and models that are ignored for want of trust.
    pub fn proposals(&self) -> Vec<Proposal> {
        let layers = self.0.user.layers();
        let (mut reader, project) = (Reader::new(&layers), &layers.project.config);
        project.agent_names().for_each(|name| drop(reader.agent(name)));
        project.models().for_each(|(name, _)| drop(reader.model(name)));
        reader.embeddings();
        BTreeSet::from_iter(reader.untrusted).into_iter().collect()
    }

    /// Trusts these in this workspace, exactly as they were shown.
    pub fn trust_proposals(&self, proposals: &[Proposal]) -> Result<(), Error> {
        self.change_settings(|layers| {
            proposals.iter().for_each(|proposal| layers.project.trust.add_proposal(proposal));
            Ok(())
        })
    }

    /// Withdraws all of that trust, and says whether there was any.
    pub fn revoke_proposals(&self) -> Result<bool, Error> {
        let mut was_trusted = false;
        self.change_settings(|layers| {
            was_trusted = layers.project.trust.remove_proposals();
            Ok(())
        })?;
        Ok(was_trusted)
    }

    fn agent_with_models(
        &self,
        layers: &Layers,
        own: &Definition<'_>,
        options: &AgentOptions,
        agent: &str,
    ) -> Result<Agent, Error> {
        let (chosen, base_url) = (given(&options.model), given(&options.base_url));
        let first = chosen.or(own.model.as_ref().map(|model| &*model.value.0));
        let written = |model: &Written<'_, ModelName>| {
            let ModelName(name) = model.value;
            let base_url = base_url.filter(|_| first == Some(name));
            connect(layers, name, base_url).map_err(|error| model.mistake(error))
        };
        let mut agent = self.agent(match (chosen, &own.model) {
            (Some(name), _) => connect(layers, name, base_url)?,
            (None, Some(model)) => written(model)?,
            (None, None) => {
                let path = layers.user.folder.join(FILE_NAME);
                return Err(Error::NoModel { agent: agent.into(), path });
            }
        });
        for model in &own.fallbacks {
            agent = agent.fallback(written(model)?);
        }
        Ok(own.helper.as_ref().map(written).transpose()?.into_iter().fold(agent, Agent::helper))
    }

    /// A slip in `approve` would let a tool run unasked.
    async fn check_names(
        &self,
        agent: &Agent,
        names: Vec<&Written<'_, String>>,
    ) -> Result<(), Error> {
        if names.is_empty() {
            return Ok(());
        }
        let (tools, servers) = (agent.tool_names().await, self.servers());
        let skills = self.0.catalog.names();
        let owners = skills.iter().chain(servers.iter().map(|server| server.name()));
        let known: BTreeSet<_> = (tools.iter().map(String::as_str))
            .chain(tools.iter().filter_map(|tool| Some(split_tool_name(tool)?.0)))
            .chain(owners.map(|owner| owner.as_str()))
            .collect();
        names.into_iter().find(|name| !known.contains(name.value.as_str())).map_or(Ok(()), |name| {
            let hint = did_you_mean(name.value, known);
            Err(name.mistake(format!("there is no skill or tool `{}`{hint}", name.value)).into())
        })
    }
}

fn agent_names(layers: &Layers) -> BTreeSet<&str> {
    let defined = layers.user.config.agent_names().chain(layers.project.config.agent_names());
    defined.chain([DEFAULT]).collect()
}

fn connect(
    layers: &Layers,
    name: &str,
    base_url: Option<&str>,
) -> Result<Arc<dyn Model>, SetupError> {
    let mut settings = Reader::new(layers).model(name);
    settings.base_url = base_url.map(String::from).or(settings.base_url);
    skillcell_agent::connect(Some(name), &settings)
}

/// An empty option counts as none, since that is how many scripts unset a variable.
fn given(option: &Option<String>) -> Option<&str> {
    option.as_deref().map(str::trim).filter(|text| !text.is_empty())
}

struct Nobody;

#[async_trait]
impl Approver for Nobody {
    async fn approve(&self, _: &str, _: &Value, _: &Context) -> Result<(), String> {
        Err("it needs the user's approval, and there is nobody to ask".into())
    }
}
