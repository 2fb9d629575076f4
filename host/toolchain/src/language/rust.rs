//! Rust, whose own target makes components.

use std::path::{Path, PathBuf};
use std::{env, fs};

use serde::Deserialize;

use super::Language;
use crate::job::Job;
use crate::need::{Need, is_at_least};
use crate::{Result, ToolchainError, Toolchains};

const TARGET: &str = "wasm32-wasip2";

const CARGO: Need = Need {
    what: "cargo 1.95 or later",
    programs: &["cargo"],
    probe: &["--version"],
    is_fit: |printed| is_at_least(printed, 1, 95),
    install: "curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh",
};

const RUSTC_WITH_TARGET: Need = Need {
    what: "Rust with the target wasm32-wasip2",
    programs: &["rustc"],
    probe: &["--print", "target-libdir", "--target", TARGET],
    is_fit: |folder| Path::new(folder).is_dir(),
    install: "rustup target add wasm32-wasip2",
};

pub(super) struct Rust;

/// One of cargo's messages about what it has built.
#[derive(Deserialize)]
struct Artifact {
    filenames: Vec<PathBuf>,
}

impl Language for Rust {
    fn name(&self) -> &'static str {
        "rust"
    }

    fn recognises(&self, folder: &Path) -> bool {
        fs::read_to_string(folder.join("Cargo.toml"))
            .is_ok_and(|manifest| manifest.contains("[package]"))
    }

    fn needs(&self, _: &Toolchains) -> Vec<&'static Need> {
        vec![&CARGO, &RUSTC_WITH_TARGET]
    }

    fn prepare(&self, job: &Job<'_>) -> Result<()> {
        job.run(job.command(&CARGO)?.args(["fetch", "--target", TARGET]))
    }

    fn build(&self, job: &Job<'_>) -> Result<PathBuf> {
        let flags = serde_json::Value::from(flags(job)?);
        let mut cargo = job.command(&CARGO)?;
        cargo.args(["rustc", "--lib", "--crate-type=cdylib", "--release", "--target", TARGET]);
        cargo.args(["--message-format=json-render-diagnostics", "--target-dir"]).arg(&job.scratch);
        // These add to the flags in the author's configuration. Either variable would replace them.
        cargo.arg("--config").arg(format!("target.{TARGET}.rustflags={flags}"));
        cargo.env_remove("RUSTFLAGS").env_remove("CARGO_ENCODED_RUSTFLAGS");

        let messages = job.output(&mut cargo)?;
        let artifacts = messages.lines().rev().flat_map(serde_json::from_str::<Artifact>);
        let mut files = artifacts.flat_map(|artifact| artifact.filenames);
        files
            .find(|file| skillcell_package::is_wasm(file))
            .ok_or_else(|| ToolchainError::Recipe("cargo built no .wasm file".into()))
    }
}

/// All but the first keep this machine's paths out of panic messages. The last that matches holds.
fn flags(job: &Job<'_>) -> Result<Vec<String>> {
    let above = job.folder.ancestors().filter(|folder| folder.parent().is_some()).enumerate();
    let mut names = Vec::from_iter(above.map(|(up, folder)| (folder.into(), "../".repeat(up))));
    names.reverse();

    let sysroot = job.output(job.command(&RUSTC_WITH_TARGET)?.args(["--print", "sysroot"]))?;
    names.push((Path::new(&sysroot).join("lib/rustlib"), "rust".into()));
    let home = env::var_os("CARGO_HOME").map(PathBuf::from);
    if let Some(home) = home.or_else(|| Some(env::home_dir()?.join(".cargo"))) {
        let registries = fs::read_dir(home.join("registry/src")).into_iter().flatten().flatten();
        names.push((home, "cargo".into()));
        names.extend(registries.map(|registry| (registry.path(), "crates".into())));
    }
    let remap = |(from, to): (PathBuf, _)| format!("--remap-path-prefix={}={to}", from.display());
    Ok(["-Ctarget-feature=+simd128".into()]
        .into_iter()
        .chain(names.into_iter().map(remap))
        .collect())
}
