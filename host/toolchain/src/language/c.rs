//! C, through `zig cc`, which comes with a C library for WASI.

use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::Command;

use skillcell_package::Tree;

use super::Language;
use crate::error::At;
use crate::job::Job;
use crate::need::{Need, brew_or, is_at_least};
use crate::packages::PYTHON;
use crate::project::source_paths;
use crate::{Result, Toolchains};

const ZIG: Need = Need {
    what: "zig 0.14 or later",
    programs: &["zig"],
    probe: &["version"],
    is_fit: |printed| is_at_least(printed, 0, 14),
    install: brew_or("brew install zig", "sudo snap install zig --classic --beta"),
};

const FLAGS: [&str; 6] = [
    "--target=wasm32-wasi",
    "-mexec-model=reactor",
    "-O2",
    "-s",
    // zig turns `assert` off when it optimises.
    "-UNDEBUG",
    // As on Linux. zig puts the stack first in memory, so that overflowing it traps.
    "-Wl,-z,stack-size=8388608",
];

/// The author's own flags, one to a line. Editors read this file too.
const OWN_FLAGS: &str = "compile_flags.txt";

pub(super) struct C;

impl Language for C {
    fn name(&self) -> &'static str {
        "c"
    }

    fn recognises(&self, folder: &Path) -> bool {
        let mut entries = fs::read_dir(folder).into_iter().flatten().flatten();
        folder.join(OWN_FLAGS).is_file()
            || entries.any(|entry| entry.file_name().to_str().is_some_and(is_source))
    }

    fn needs(&self, toolchains: &Toolchains) -> Vec<&'static Need> {
        vec![if toolchains.has(&ZIG) { &ZIG } else { &PYTHON }]
    }

    fn build(&self, job: &Job<'_>) -> Result<PathBuf> {
        let module = job.scratch.join("module.wasm");
        let mut zig = zig(job)?;
        zig.arg("cc").args(FLAGS).arg("-I").arg(&job.sdk);
        zig.arg("-include").arg(job.sdk.join("src/prelude.h"));
        zig.arg(format!("-ffile-prefix-map={}/=", job.folder.display()));
        zig.args(own_flags(job.folder)?.lines().map(str::trim).filter(|flag| !flag.is_empty()));
        let mut own = sources(&job.sdk)?;
        // It replaces a part of the C library, which a file before it would have linked already.
        own.sort_by_key(|path| path != "src/mounts.c");
        zig.args(own.iter().map(|path| job.sdk.join(path))).args(sources(job.folder)?);
        job.run(zig.arg("-o").arg(&module))?;
        Ok(module)
    }
}

fn zig(job: &Job<'_>) -> Result<Command> {
    if job.toolchains.has(&ZIG) {
        return job.command(&ZIG);
    }
    let packages = job.pip("the C compiler, zig", "requirements.txt")?;
    Ok(job.command_at(&packages.join("ziglang/zig")))
}

fn own_flags(folder: &Path) -> Result<String> {
    let file = folder.join(OWN_FLAGS);
    match fs::read_to_string(&file) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(String::new()),
        flags => flags.at(file),
    }
}

/// The C files in `folder` and below it, by their paths from there.
fn sources(folder: &Path) -> Result<Vec<String>> {
    let tree = Tree::read(folder).at(folder)?;
    Ok(source_paths(&tree).into_iter().filter(|path| is_source(path)).collect())
}

fn is_source(path: &str) -> bool {
    path.ends_with(".c") && !path.split('/').any(|name| name.starts_with('.'))
}
