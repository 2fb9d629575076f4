//! Go, which builds a preview 1 reactor.

use std::path::{Path, PathBuf};

use super::Language;
use crate::job::Job;
use crate::need::{Need, brew_or, is_at_least};
use crate::{Result, Toolchains};

/// The first with `go:wasmexport`.
const GO: Need = Need {
    what: "Go 1.24 or later",
    programs: &["go"],
    probe: &["version"],
    is_fit: |printed| is_at_least(printed, 1, 24),
    install: brew_or("brew install go", "sudo snap install go --classic"),
};

pub(super) struct Go;

impl Language for Go {
    fn name(&self) -> &'static str {
        "go"
    }

    fn recognises(&self, folder: &Path) -> bool {
        folder.join("go.mod").is_file()
    }

    fn needs(&self, _: &Toolchains) -> Vec<&'static Need> {
        vec![&GO]
    }

    fn build(&self, job: &Job<'_>) -> Result<PathBuf> {
        let module = job.scratch.join("module.wasm");
        let mut go = job.command(&GO)?;
        go.envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")]);
        // A go.work further up would refuse a module that it does not list.
        go.env("GOWORK", "off");
        // The SDK finds the author's line in a panic by the paths that `-trimpath` leaves.
        go.args(["build", "-buildmode=c-shared", "-trimpath", "-buildvcs=false", "-ldflags=-s -w"]);
        job.run(go.arg("-o").arg(&module).arg("."))?;
        Ok(module)
    }
}
