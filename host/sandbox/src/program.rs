//! From a component's bytes to something that can be called.

use std::borrow::Cow;
use std::collections::HashSet;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillcell_core::{Context, Digest, ErrorKind, Failure, ToolSpec, check_name};
use wasmtime::component::Component;

use crate::guest::{Guest, Setup};
use crate::wit::SkillPre;
use crate::{Limits, Sandbox, pool};

/// A compiled and linked skill.
pub struct Program {
    pub(crate) sandbox: Sandbox,
    pub(crate) linked: SkillPre<Guest>,
    pub(crate) slots: u32,
    digest: Digest,
    manifest: Manifest,
}

/// What a skill says of itself.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Manifest {
    /// Its version, in whatever form it likes.
    #[serde(default)]
    pub version: String,
    /// What it is for.
    #[serde(default)]
    pub description: String,
    /// The access that it asks for. This grants nothing.
    #[serde(default)]
    pub wants: Wants,
    /// Its tools, by their bare names.
    pub tools: Vec<ToolSpec>,
}

/// The access that a skill asks for, in the terms of a grant.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Wants {
    /// Globs to read.
    pub read: Vec<String>,
    /// Globs to write.
    pub write: Vec<String>,
    /// Hosts to reach.
    pub net: Vec<String>,
    /// Environment variables to see.
    pub env: Vec<String>,
    /// Secrets to use.
    pub secrets: Vec<String>,
}

/// Why some bytes are not a usable skill.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// They are some other kind of file.
    #[error("it is not a WebAssembly component")]
    NotWasm,
    /// They are a module, as built for preview 1 or for browsers.
    #[error("it is a core WebAssembly module, not a component; build it for wasm32-wasip2")]
    CoreModule,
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

impl Sandbox {
    /// Loads a skill, compiling it unless the cache has its code. `name` is for the log.
    #[tracing::instrument(level = "debug", skip(self, bytes))]
    pub async fn load(&self, name: &str, bytes: Cow<'static, [u8]>) -> Result<Program, LoadError> {
        match *bytes {
            [0, b'a', b's', b'm', _, _, 0, 0, ..] => return Err(LoadError::CoreModule),
            [0, b'a', b's', b'm', ..] => {}
            _ => return Err(LoadError::NotWasm),
        }
        let digest = Digest::of(&bytes);
        let component = match self.0.cache.get(digest) {
            Some(component) => component,
            None => {
                tracing::info!("compiling `{name}` for its first use");
                self.compile(digest, bytes).await.map_err(LoadError::Invalid)?
            }
        };
        let linked = self.0.linker.instantiate_pre(&component).map_err(LoadError::MissingImport)?;
        let mut program = Program {
            sandbox: self.clone(),
            linked: SkillPre::new(linked).map_err(LoadError::NotASkill)?,
            slots: pool::slots_for(&component),
            digest,
            manifest: Manifest::default(),
        };
        let json = program.describe().await.map_err(LoadError::Describe)?;
        program.manifest = Manifest::parse(&json).map_err(LoadError::Manifest)?;
        Ok(program)
    }

    async fn compile(
        &self,
        digest: Digest,
        bytes: Cow<'static, [u8]>,
    ) -> wasmtime::Result<Component> {
        let (sandbox, span) = (self.clone(), tracing::debug_span!("compile", %digest));
        let compile = move || span.in_scope(|| sandbox.0.cache.compile(digest, &bytes));
        tokio::task::spawn_blocking(compile).await?
    }
}

impl Program {
    /// The digest of the component's bytes.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What it says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    /// Listing runs this for every skill, so its limits are tighter than a call's.
    async fn describe(&self) -> Result<String, Failure> {
        let limits =
            Limits { timeout: Duration::from_secs(5), result: 1 << 20, ..Limits::default() };
        let _slots = self.sandbox.0.admission.admit(self.slots, &Context::new()).await?;
        let cx = Context::new().within(limits.timeout);
        let setup = Setup { limits, ..Setup::default() };
        let describe = async |store: &mut _| {
            let skill = self.linked.instantiate_async(&mut *store).await?;
            skill.skillcell_skill_tools().call_describe(store).await
        };
        let json = Guest::run(self.linked.engine(), setup, &cx, describe).await.0?;
        if json.len() as u64 > limits.result {
            return Err(Failure::new(ErrorKind::TooLarge, "its manifest is over 1 MiB"));
        }
        Ok(json)
    }
}

impl Manifest {
    fn parse(json: &str) -> Result<Self, String> {
        let manifest: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let mut names = HashSet::new();
        for ToolSpec { name, input_schema, .. } in &manifest.tools {
            check_name(name).map_err(|error| error.to_string())?;
            if !names.insert(name) {
                return Err(format!("it has two tools called `{name}`"));
            } else if !input_schema.is_object() {
                return Err(format!("the input schema of `{name}` is not an object"));
            }
        }
        Ok(manifest)
    }
}
