//! The kinds of component, and how each is linked, described and called.

use std::borrow::Cow;
use std::time::Duration;

use skillcell_core::{Context, ErrorKind, Failure};
use wasmtime::component::Component;

use crate::guest::{Guest, Setup};
use crate::wit::SkillPre;
use crate::{Limits, Manifest, Sandbox, pool};

/// Why some bytes are not a usable skill.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// They are some other kind of file.
    #[error("it is not a WebAssembly component")]
    NotWasm,
    /// They are a module, as built for preview 1 or for browsers.
    #[error("it is a core WebAssembly module, not a component; build it for wasm32-wasip2")]
    CoreModule,
    /// The file cannot be read.
    #[error(transparent)]
    Read(#[from] std::io::Error),
    /// The compiler refused them, or passed one of its limits.
    #[error("{0}")]
    Compile(String),
    /// They are damaged, or use a feature that is turned off.
    #[error("it is not a valid component: {0:#}")]
    Invalid(wasmtime::Error),
    /// It imports something that the host does not have.
    #[error("it needs something that skillcell does not provide: {0}")]
    MissingImport(wasmtime::Error),
    /// It lacks the interface of a skill.
    #[error("it does not export `skillcell:skill/tools` as skillcell expects: {0:#}")]
    NotASkill(wasmtime::Error),
    /// Its `describe` did not return.
    #[error("it could not describe itself: {0}")]
    Describe(Failure),
    /// Its `describe` returned something wrong.
    #[error("its manifest is wrong: {0}")]
    Manifest(String),
}

/// The component in a file. Its cost has no bound, so it is part of compiling.
pub(crate) fn to_component(file: &[u8]) -> Result<Cow<'_, [u8]>, LoadError> {
    match file {
        [0, b'a', b's', b'm', _, _, 0, 0, ..] => Err(LoadError::CoreModule),
        [0, b'a', b's', b'm', ..] => Ok(file.into()),
        _ => Err(LoadError::NotWasm),
    }
}

/// Compiled code with its imports resolved.
pub(crate) struct Linked {
    pub entry: SkillPre<Guest>,
    pub slots: u32,
}

impl Linked {
    pub(crate) fn new(sandbox: &Sandbox, component: &Component) -> Result<Self, LoadError> {
        let linked =
            sandbox.0.linker.instantiate_pre(component).map_err(LoadError::MissingImport)?;
        let entry = SkillPre::new(linked).map_err(LoadError::NotASkill)?;
        Ok(Self { entry, slots: pool::slots_for(component) })
    }

    /// What it offers, given the `file` that it was compiled from.
    pub(crate) async fn manifest(
        &self,
        sandbox: &Sandbox,
        _file: &[u8],
    ) -> Result<Manifest, LoadError> {
        let json = self.describe(sandbox).await.map_err(LoadError::Describe)?;
        Manifest::parse(&json).map_err(LoadError::Manifest)
    }

    /// Listing runs this for every skill, so its limits are tighter than a call's.
    async fn describe(&self, sandbox: &Sandbox) -> Result<String, Failure> {
        let limits =
            Limits { timeout: Duration::from_secs(5), result: 1 << 20, ..Limits::default() };
        let _slots = sandbox.0.admission.admit(self.slots, &Context::new()).await?;
        let cx = Context::new().within(limits.timeout);
        let setup = Setup { limits, ..Setup::default() };
        let describe = async |store: &mut _| {
            let skill = self.entry.instantiate_async(&mut *store).await?;
            skill.skillcell_skill_tools().call_describe(store).await
        };
        let json = Guest::run(self.entry.engine(), setup, &cx, describe).await.0?;
        if json.len() as u64 > limits.result {
            return Err(Failure::new(ErrorKind::TooLarge, "its manifest is over 1 MiB"));
        }
        Ok(json)
    }
}
