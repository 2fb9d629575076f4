//! Which tools an agent has, and which need the user's approval. Search and `call_tool` see the same.

use std::sync::Arc;

use async_trait::async_trait;
use serde_json::Value;
use skillcell_core::{
    Context, ErrorKind, Event, Failure, Outcome, Tool, ToolSpec, Toolbox, split_tool_name,
};
use tokio::sync::watch;

/// Decides on calls that need approval. Several may be put to it at once.
#[async_trait]
pub trait Approver: Send + Sync {
    /// Allows the call, or gives the model a reason. The future is dropped if the run is stopped.
    async fn approve(&self, tool: &str, input: &Value, cx: &Context) -> Result<(), String>;
}

/// Names of skills and of tools.
type Names = Arc<[String]>;

#[derive(Clone)]
pub(crate) struct Offer {
    all: Arc<dyn Toolbox>,
    pub only: Option<Names>,
    pub approvals: Vec<(Names, Arc<dyn Approver>)>,
}

impl Offer {
    pub(crate) fn of(all: Arc<dyn Toolbox>) -> Self {
        Self { all, only: None, approvals: Vec::new() }
    }

    pub(crate) fn toolbox(&self) -> Arc<dyn Toolbox> {
        Arc::new(self.clone())
    }

    pub(crate) fn guard(&self, tool: Arc<dyn Tool>) -> Arc<dyn Tool> {
        let name = tool.spec().name.clone();
        let needed = self.approvals.iter().filter(|(names, _)| is_named(names, &name));
        needed.fold(tool, |tool, (_, approver)| {
            Arc::new(Guarded { tool, approver: approver.clone() })
        })
    }

    fn has(&self, tool: &str) -> bool {
        self.only.as_ref().is_none_or(|names| is_named(names, tool))
    }
}

fn is_named(names: &[String], tool: &str) -> bool {
    let skill = split_tool_name(tool).map(|(skill, _)| skill);
    names.iter().any(|name| name == tool || Some(name.as_str()) == skill)
}

#[async_trait]
impl Toolbox for Offer {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        let tools = self.all.tools().await.into_iter().filter(|tool| self.has(&tool.spec().name));
        tools.map(|tool| self.guard(tool)).collect()
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        match self.only {
            // So that no hint names a tool which it cannot have.
            Some(_) => self.tools().await.find(name).await,
            None => Ok(self.guard(self.all.find(name).await?)),
        }
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.all.changes()
    }
}

struct Guarded {
    tool: Arc<dyn Tool>,
    approver: Arc<dyn Approver>,
}

#[async_trait]
impl Tool for Guarded {
    fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let tool = &self.spec().name;
        let outcome = match cx.unless_stopped(self.approver.approve(tool, &input, cx)).await {
            Ok(Ok(())) => return self.tool.call(input, cx).await,
            Ok(Err(why)) => Failure::new(ErrorKind::Denied, format!("not approved: {why}")).into(),
            Err(stopped) => stopped.into(),
        };
        cx.emit(Event::CallStarted { tool, input: &input });
        cx.emit(Event::CallFinished { tool, outcome: &outcome });
        outcome
    }
}
