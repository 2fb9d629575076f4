//! Python scripts, which run in an interpreter that is itself a component.
//!
//! `run` is the tool, and `own` decides whose code it was asked to run. `interpreter` provides the
//! component, which `build` makes with the Python that `native` finds.

mod build;
mod interpreter;
mod native;
mod own;
mod run;

use skillcell_core::ToolSpec;
use skillcell_sandbox::{Manifest, SkillKind};

pub(crate) use self::build::digest;
pub(crate) use self::interpreter::Interpreter;
pub(crate) use self::run::Run;

/// The description of the bundled skill.
const ABOUT: &str = "Runs Python 3.14 in the workspace, with the standard library, \
    pyyaml, pypdf, openpyxl and requests. It has no subprocesses, threads or native packages.";

/// Whether a skill that has this file needs the interpreter.
pub(crate) fn is_needed_for(path: &str) -> bool {
    path.ends_with(".py") || path.starts_with(".wheels/")
}

/// Adds the tool to the manifest of a folder, or else to that of the bundled skill.
pub(crate) fn describe(manifest: &mut Manifest, is_folder: bool) -> ToolSpec {
    if !is_folder {
        (manifest.kind, manifest.description) = (SkillKind::Command, ABOUT.into());
    }
    // A component's own tool keeps its name.
    let is_taken = manifest.tools.iter().any(|other| other.name == "run");
    let name = if is_taken { "run_python" } else { "run" };
    let about = if is_folder { "Runs this skill's Python." } else { ABOUT };
    manifest.tools.push_mut(run::spec(name, about)).clone()
}
