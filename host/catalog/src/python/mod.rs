//! Python scripts, which run in an interpreter that is itself a component.
//!
//! `run` is the tool, and `own` decides whose code it was asked to run. `interpreter` provides the
//! component, which `build` makes with the Python that `native` finds.

mod build;
mod interpreter;
mod native;
mod own;
mod run;

pub(crate) use self::build::digest;
pub(crate) use self::interpreter::Interpreter;
pub(crate) use self::run::{Run, spec};

/// The description of the bundled skill.
pub(crate) const ABOUT: &str = "Runs Python 3.14 in the workspace, with the standard library, \
    pyyaml, pypdf, openpyxl and requests. It has no subprocesses, threads or native packages.";

/// Whether a skill that has this file needs the interpreter.
pub(crate) fn is_needed_for(path: &str) -> bool {
    path.ends_with(".py") || path.starts_with(".wheels/")
}
