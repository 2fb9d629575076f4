//! The kinds of component, and how each is linked, described and called.
//!
//! A component that exports `skillcell:skill/tools` describes itself. Any other offers what it
//! exports: `wasi:cli/run` as a command, and the rest as plain functions.

mod command;
mod plain;
mod preview1;
mod request;
mod skill;

use std::borrow::Cow;
use std::sync::Arc;

use skillcell_core::Failure;
use wasmtime::component::{Component, InstancePre};

use self::command::Command;
pub use self::command::Invocation;
use self::plain::Functions;
pub(crate) use self::request::{Request, Writes};
use crate::guest::Guest;
use crate::spares::Starter;
use crate::wit::SkillPre;
use crate::{Manifest, NotOffered, Sandbox, SkillKind, pool};

/// The most that a skill's description of itself may take, as JSON.
const MAX_MANIFEST_BYTES: usize = 1 << 20;
/// How many reasons are given for a component that offers nothing.
const REASONS_SHOWN: usize = 5;

/// Why some bytes are not a usable skill.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// They are some other kind of file.
    #[error("it is not a WebAssembly component")]
    NotWasm,
    /// They are a module that cannot be made into a component, such as one built for browsers.
    #[error("it is a core WebAssembly module that {0}")]
    CoreModule(String),
    /// The file cannot be read.
    #[error(transparent)]
    Read(#[from] std::io::Error),
    /// The compiler refused them, or passed one of its limits.
    #[error("{0}")]
    Compile(String),
    /// They are damaged, or use a feature that is turned off.
    #[error("it is not a valid component: {0:#}")]
    Invalid(wasmtime::Error),
    /// It uses the component model's async, which is turned off.
    #[error(
        "it uses futures, streams or async functions, which skillcell does not run; build it for \
         WASI 0.2, without them"
    )]
    Async,
    /// It imports something that the host does not have.
    #[error("it needs something that skillcell does not provide: {0}")]
    MissingImport(wasmtime::Error),
    /// It has the interface of a skill in another shape or version.
    #[error("it does not export `skillcell:skill/tools` as skillcell expects: {0:#}")]
    NotASkill(wasmtime::Error),
    /// None of its exports can be a tool.
    #[error("it offers no tools: {0}")]
    NoTools(String),
    /// Its `describe` did not return.
    #[error("it could not describe itself: {0}")]
    Describe(Failure),
    /// Its `describe` returned something wrong.
    #[error("its manifest is wrong: {0}")]
    Manifest(String),
}

impl LoadError {
    /// Why the engine would not compile a component. Only its message names a missing feature.
    pub(crate) fn from_compiler(error: wasmtime::Error) -> Self {
        match error.root_cause().to_string().contains("the component model async") {
            true => Self::Async,
            false => Self::Invalid(error),
        }
    }
}

/// The component in a file. Its cost has no bound, so it is part of compiling.
pub(crate) fn to_component(file: &[u8]) -> Result<Cow<'_, [u8]>, LoadError> {
    match file {
        [0, b'a', b's', b'm', _, _, 0, 0, ..] => preview1::wrap(file).map(Cow::Owned),
        [0, b'a', b's', b'm', ..] => Ok(file.into()),
        _ => Err(LoadError::NotWasm),
    }
}

/// Compiled code with its imports resolved.
pub(crate) struct Linked {
    entry: Entry,
    pub slots: u32,
}

enum Entry {
    Skill(Arc<Starter>),
    Exports { linked: InstancePre<Guest>, command: Option<Command>, functions: Functions },
}

impl Linked {
    pub(crate) fn new(sandbox: &Sandbox, component: &Component) -> Result<Self, LoadError> {
        let linked =
            sandbox.0.linker.instantiate_pre(component).map_err(LoadError::MissingImport)?;
        let slots = pool::slots_for(component);
        let entry = if exported_interface(component, skill::INTERFACE).is_some() {
            Entry::Skill(Starter::new(SkillPre::new(linked).map_err(LoadError::NotASkill)?, slots))
        } else {
            let command = Command::find(component);
            let functions = Functions::find(component, command.as_ref())?;
            Entry::Exports { linked, command, functions }
        };
        Ok(Self { entry, slots })
    }

    /// What it offers, given the `file` that it was compiled from.
    pub(crate) async fn manifest(
        &self,
        sandbox: &Sandbox,
        file: &[u8],
    ) -> Result<Manifest, LoadError> {
        let (linked, command, functions) = match &self.entry {
            Entry::Skill(skill) => {
                return skill::describe(&skill.linked, self.slots, sandbox).await;
            }
            Entry::Exports { linked, command, functions } => (linked, command, functions),
        };
        let mut manifest = functions.describe(linked.component(), file);
        if command.is_some() {
            manifest.kind = SkillKind::Command;
            manifest.tools.insert(0, command::spec());
        }
        match manifest.tools.is_empty() {
            true => Err(LoadError::NoTools(reasons(&manifest.not_offered))),
            false => Ok(manifest),
        }
    }
}

/// The full name under which `component` exports some version of `interface`.
fn exported_interface(component: &Component, interface: &str) -> Option<String> {
    let ty = component.component_type();
    let mut names = ty.exports(component.engine()).map(|(name, _)| name);
    names.find(|name| name.split('@').next() == Some(interface)).map(Into::into)
}

fn reasons(not_offered: &[NotOffered]) -> String {
    let mut reasons: Vec<_> =
        not_offered.iter().take(REASONS_SHOWN).map(ToString::to_string).collect();
    match not_offered.len() {
        0 => return "it exports no functions, so it may be only partly copied".into(),
        1..=REASONS_SHOWN => {}
        all => reasons.push(format!("and {} more", all - REASONS_SHOWN)),
    }
    reasons.join("; ")
}
