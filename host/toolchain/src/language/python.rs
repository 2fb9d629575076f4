//! Python, whose SDK has the recipe: a script that drives pip and componentize-py.

use std::path::{Path, PathBuf};

use super::Language;
use crate::job::Job;
use crate::need::Need;
use crate::packages::PYTHON;
use crate::{Result, Toolchains};

pub(super) struct Python;

impl Language for Python {
    fn name(&self) -> &'static str {
        "python"
    }

    fn recognises(&self, folder: &Path) -> bool {
        folder.join("skill.py").is_file()
    }

    fn needs(&self, _: &Toolchains) -> Vec<&'static Need> {
        vec![&PYTHON]
    }

    fn build(&self, job: &Job<'_>) -> Result<PathBuf> {
        let builder = job.pip("componentize-py", "_skillcell/builder.txt")?;
        let built = job.scratch.join("python.wasm");
        let mut python = job.command(&PYTHON)?;
        // With `-I` in the place of `-E`, the script would not find the modules beside it.
        python.args(["-E", "-B"]).arg(job.sdk.join("build_skill.py"));
        python.arg(job.folder).arg(job.name.as_str()).args([&builder, &job.scratch, &built]);
        job.run(&mut python)?;
        Ok(built)
    }
}
