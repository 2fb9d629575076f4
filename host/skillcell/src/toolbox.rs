//! A host's tools, for agents, flows and MCP clients.

use std::sync::Arc;

use serde_json::Value;
use skillcell_core::{
    Context, Failure, Outcome, Tool, ToolSpec, Toolbox, async_trait, split_tool_name,
};
use tokio::sync::watch;

use crate::Host;

#[async_trait]
impl Toolbox for Host {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let catalog = &self.0.catalog;
        match &self.0.follower {
            Some(follower) => follower.offer_all().await,
            None => {
                catalog.load_all().await;
                catalog.problems().iter().for_each(|problem| tracing::warn!("{problem}"));
            }
        }
        let skills = catalog.loaded();
        skills.iter().flat_map(|skill| skill.tools()).map(|tool| self.current(&**tool)).collect()
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        match split_tool_name(name) {
            Some((skill, tool)) => Ok(self.current(&**self.skill(skill).await?.tool(tool)?)),
            None => self.tools().await.find(name).await,
        }
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.0.catalog.changes()
    }
}

impl Host {
    fn current(&self, tool: &dyn Tool) -> Arc<dyn Tool> {
        Arc::new(Current { host: self.clone(), spec: tool.spec().clone() })
    }
}

/// A skill's tool by its name. However long it is held, each call gets the code and the grants of
/// that moment.
struct Current {
    host: Host,
    spec: ToolSpec,
}

#[async_trait]
impl Tool for Current {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let (skill, tool) = split_tool_name(&self.spec.name).expect("it is a skill's tool");
        self.host.call(skill, tool, input, cx).await
    }
}
