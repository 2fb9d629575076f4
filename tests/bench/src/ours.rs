//! skillcell as a program that embeds it gets it: every default is on.

use std::path::{Path, PathBuf};

use anyhow::{Result, ensure};
use serde_json::Value;
use skillcell::{Context, Glob, Home, Host, Settings, SkillName, Status};
use tempfile::TempDir;
use tokio::runtime::Runtime;

pub struct Ours {
    pub host: Host,
    pub workspace: PathBuf,
    skill: SkillName,
    _folder: TempDir,
}

impl Ours {
    fn new(component: &Path) -> Result<Self> {
        let folder = tempfile::tempdir()?;
        let workspace = folder.path().join("workspace");
        std::fs::create_dir(&workspace)?;
        let settings = Settings { write: Some(vec![Glob::everything()]), ..Settings::default() };
        let home = Home::under(folder.path().join("home"));
        let mut host = Host::builder().workspace(&workspace).home(home).settings(settings);
        let skill = host.add_skill(component)?;
        Ok(Self { host: host.open()?, workspace, skill, _folder: folder })
    }

    /// A host with its code compiled, and the runtime to call it on.
    pub fn warm(component: impl AsRef<Path>) -> Result<(Runtime, Self)> {
        let (runtime, ours) = (Runtime::new()?, Self::new(component.as_ref())?);
        runtime.block_on(ours.host.skill(ours.skill.as_str()))?;
        Ok((runtime, ours))
    }

    pub async fn call(&self, tool: &str, input: &Value) -> Result<Value> {
        let outcome =
            self.host.call(self.skill.as_str(), tool, input.clone(), &Context::new()).await;
        ensure!(outcome.status == Status::Success, "{}", outcome.message);
        Ok(outcome.data)
    }
}
