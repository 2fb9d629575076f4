//! The traits through which agents and flows reach everything callable.

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio::sync::watch;

use crate::{Context, Failure, Outcome, did_you_mean};

/// Something callable: a skill's function, or one of the agent's own tools.
#[async_trait]
pub trait Tool: Send + Sync {
    /// The tool's name, schemas and hints.
    fn spec(&self) -> &ToolSpec;

    /// Runs the tool. A failure is an outcome too.
    ///
    /// To stop a call, cancel its context and go on waiting: it returns promptly, and says whether
    /// its writes landed. Dropping the future is safe, but loses that answer.
    async fn call(&self, input: Value, cx: &Context) -> Outcome;
}

/// What a caller needs to know about a tool.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolSpec {
    /// The name that callers use: `SKILL__TOOL` for a skill's tool.
    pub name: String,
    /// What the tool does, written for a model.
    #[serde(default)]
    pub description: String,
    /// The JSON Schema of the input.
    pub input_schema: Arc<Value>,
    /// The JSON Schema of an outcome's `data`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output_schema: Option<Arc<Value>>,
    /// What the tool says of its own behaviour.
    #[serde(default)]
    pub hints: Hints,
}

/// A tool's claims about itself. They guide callers, and are never trusted for access.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Hints {
    /// It changes nothing.
    pub read_only: bool,
    /// It may overwrite or delete.
    pub destructive: bool,
    /// Calling it twice has the effect of calling it once.
    pub idempotent: bool,
}

/// The tools on offer to an agent, a flow or an MCP client.
#[async_trait]
pub trait Toolbox: Send + Sync {
    /// Every tool, in an order that is the same from one process to the next.
    async fn tools(&self) -> Vec<Arc<dyn Tool>>;

    /// The tool of this name, or a failure that suggests the nearest one.
    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        let tools = self.tools().await;
        let found = tools.iter().find(|tool| tool.spec().name == name);
        found.cloned().ok_or_else(|| {
            let hint = did_you_mean(name, tools.iter().map(|tool| tool.spec().name.as_str()));
            Failure::not_found(format!("there is no tool `{name}`{hint}"))
        })
    }

    /// Is marked whenever `tools` may have come to give something else. It is closed at once if
    /// that never happens.
    fn changes(&self) -> watch::Receiver<()> {
        watch::channel(()).1
    }
}

#[async_trait]
impl Toolbox for Vec<Arc<dyn Tool>> {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        self.clone()
    }
}

/// Where the calls of one tool are kept.
#[async_trait]
pub trait Record: Send + Sync {
    /// Takes note of a call. If it had an effect, the note is stored before this returns.
    async fn keep(&self, outcome: &Outcome, cx: &Context);
}

/// What a call read from the workspace.
pub trait ReadSet: Debug + Send + Sync {
    /// The files that it looked at and the folders that it listed, in order.
    fn paths(&self) -> Vec<String>;
}
