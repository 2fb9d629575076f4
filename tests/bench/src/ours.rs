//! skillcell as a program that embeds it gets it: every default is on.

use std::path::PathBuf;

use anyhow::{Result, ensure};
use serde_json::Value;
use skillcell::{Context, Glob, Home, Host, Settings, Status};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub struct Ours {
    pub host: Host,
    pub workspace: PathBuf,
    _folder: TempDir,
}

impl Ours {
    fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let workspace = folder.path().join("workspace");
        std::fs::create_dir(&workspace)?;
        let settings = Settings { write: Some(vec![Glob::everything()]), ..Settings::default() };
        let home = Home::under(folder.path().join("home"));
        let mut host = Host::builder().workspace(&workspace).home(home).settings(settings);
        host.add_skill(crate::WORKLOAD)?;
        Ok(Self { host: host.open()?, workspace, _folder: folder })
    }

    /// A host with its code compiled, and the runtime to call it on.
    pub fn warm() -> Result<(Runtime, Self)> {
        let (runtime, ours) = (Runtime::new()?, Self::new()?);
        runtime.block_on(ours.host.skill("workload"))?;
        Ok((runtime, ours))
    }

    pub async fn call(&self, tool: &str, input: &Value) -> Result<Value> {
        let outcome = self.host.call("workload", tool, input.clone(), &Context::new()).await;
        ensure!(outcome.status == Status::Success, "{}", outcome.message);
        Ok(outcome.data)
    }
}
