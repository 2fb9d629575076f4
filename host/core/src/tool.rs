//! The traits through which agents and flows reach everything callable.

use std::fmt::Debug;
use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio::sync::watch;

use crate::{Context, Failure, Outcome, SkillName, Stamp, did_you_mean};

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

    /// The `SKILL.md` skills, for a client that reads them in its own way.
    async fn guides(&self) -> Vec<Arc<dyn Guide>> {
        Vec::new()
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

/// One version of a skill of the Agent Skills standard, as text and files.
pub trait Guide: Send + Sync {
    /// The name that it goes by.
    fn name(&self) -> &SkillName;

    /// Its front matter, with that name and a description whatever its author wrote.
    fn front_matter(&self) -> Map<String, Value>;

    /// Its instructions.
    fn body(&self) -> &str;

    /// The paths of its other files.
    fn files(&self) -> Vec<&str>;

    /// One of those files, unless it has more than `most` bytes. This blocks.
    fn read(&self, path: &str, most: u64) -> Result<Vec<u8>, Failure>;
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

/// What calls have done to the workspace.
#[async_trait]
pub trait Effects: Send + Sync {
    /// The stamp of a file, by its path in an outcome, if it is there.
    fn stamp(&self, path: &str) -> Option<Stamp>;

    /// Takes back, in one commit, all that was committed within the step of `cx`. If any of those
    /// files has been changed since, it takes back nothing and fails.
    async fn take_back(&self, cx: &Context) -> Outcome;
}
