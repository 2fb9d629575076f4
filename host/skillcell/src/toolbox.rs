//! A host's tools, for agents, flows and MCP clients.

use std::sync::Arc;

use serde_json::Value;
use skillcell_core::{
    Context, Failure, Guide, Outcome, Tool, ToolSpec, Toolbox, async_trait, split_tool_name,
};
use tokio::sync::watch;

use crate::{Host, Skill};

/// The tools of skills, and then those of servers.
#[async_trait]
impl Toolbox for Host {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let (skills, servers) = (Skills(self.clone()), &self.0.servers);
        let (mut tools, remote) = tokio::join!(skills.tools(), servers.tools());
        tools.retain(|tool| servers.in_use(halves(tool.spec()).0).is_none());
        tools.extend(remote.iter().map(|tool| self.current(&**tool, Kind::Server)));
        tools
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        let Some((owner, tool)) = split_tool_name(name) else {
            return self.tools().await.find(name).await;
        };
        match self.server(owner) {
            Some(server) => Ok(self.current(&*server.tool(tool).await?, Kind::Server)),
            None => Skills(self.clone()).find(name).await,
        }
    }

    async fn guides(&self) -> Vec<Arc<dyn Guide>> {
        self.sandboxed().guides().await
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.0.catalog.changes()
    }
}

impl Host {
    /// The tools of skills alone. All of them are sandboxed, and no server is ever started for them.
    pub fn sandboxed(&self) -> Arc<dyn Toolbox> {
        Arc::new(Skills(self.clone()))
    }

    fn current(&self, tool: &dyn Tool, kind: Kind) -> Arc<dyn Tool> {
        Arc::new(Current { host: self.clone(), spec: tool.spec().clone(), kind })
    }
}

struct Skills(Host);

impl Skills {
    async fn loaded(&self) -> Vec<Arc<Skill>> {
        let Self(Host(parts)) = self;
        match &parts.follower {
            Some(follower) => follower.offer_all().await,
            None => {
                parts.catalog.load_all().await;
                parts.catalog.problems().iter().for_each(|problem| tracing::warn!("{problem}"));
            }
        }
        parts.catalog.loaded()
    }
}

#[async_trait]
impl Toolbox for Skills {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let skills = self.loaded().await;
        let tools = skills.iter().flat_map(|skill| skill.tools());
        tools.map(|tool| self.0.current(&**tool, Kind::Skill)).collect()
    }

    async fn guides(&self) -> Vec<Arc<dyn Guide>> {
        self.loaded().await.iter().filter_map(|skill| skill.guide()).collect()
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        let Self(host) = self;
        match split_tool_name(name) {
            Some((skill, tool)) => {
                Ok(host.current(&**host.skill(skill).await?.tool(tool)?, Kind::Skill))
            }
            None => self.tools().await.find(name).await,
        }
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.0.changes()
    }
}

/// A tool by its name. However long it is held, each call gets the code, the grants and the trust of
/// that moment.
struct Current {
    host: Host,
    spec: ToolSpec,
    kind: Kind,
}

enum Kind {
    Skill,
    Server,
}

#[async_trait]
impl Tool for Current {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let (owner, tool) = halves(&self.spec);
        if let Kind::Skill = self.kind {
            return self.host.call(owner, tool, input, cx).await;
        }
        let Some(server) = self.host.server(owner) else {
            return Failure::not_found(format!("there is no longer a server `{owner}`")).into();
        };
        match cx.unless_stopped(server.tool(tool)).await.flatten() {
            Ok(tool) => tool.call(input, cx).await,
            Err(failure) => failure.into(),
        }
    }
}

fn halves(spec: &ToolSpec) -> (&str, &str) {
    split_tool_name(&spec.name).expect("it is a skill's or a server's tool")
}
