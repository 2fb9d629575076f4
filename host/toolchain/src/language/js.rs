//! JavaScript and TypeScript, which differ only in their first file. The recipe is the SDK's `build/`.

use std::path::{Path, PathBuf};

use super::Language;
use crate::job::Job;
use crate::need::Need;
use crate::packages::{NODE, NPM};
use crate::{Result, Toolchains};

pub(super) const JS: Script = Script { name: "js", entry: "skill.js" };
pub(super) const TS: Script = Script { name: "ts", entry: "skill.ts" };

pub(super) struct Script {
    name: &'static str,
    /// The module whose default export is the skill.
    entry: &'static str,
}

impl Language for Script {
    fn name(&self) -> &'static str {
        self.name
    }

    fn sdk(&self) -> &'static str {
        "js"
    }

    fn recognises(&self, folder: &Path) -> bool {
        folder.join(self.entry).is_file()
    }

    fn needs(&self, _: &Toolchains) -> Vec<&'static Need> {
        vec![&NODE, &NPM]
    }

    fn prepare(&self, job: &Job<'_>) -> Result<()> {
        job.run(job.command(&NODE)?.arg(job.sdk.join("build/install.js")))
    }

    fn build(&self, job: &Job<'_>) -> Result<PathBuf> {
        let tools = job.npm("the JavaScript engine, esbuild and TypeScript", "tools")?;
        let module = job.scratch.join("module.wasm");
        let mut node = job.command(&NODE)?;
        node.arg(job.sdk.join("build/main.js")).args([self.entry, job.name.as_str()]);
        job.run(node.args([&job.scratch, &module]).env("SKILLCELL_JS_TOOLS", tools))?;
        Ok(module)
    }
}
