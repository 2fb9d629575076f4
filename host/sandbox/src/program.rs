//! From a component's bytes to something that can be called.

use std::borrow::Cow;

use skillcell_core::{Digest, Failure};
use wasmtime::component::Component;

use crate::kind::{self, Linked};
use crate::{LoadError, Manifest, Sandbox};

/// A compiled and linked skill.
pub struct Program {
    pub(crate) sandbox: Sandbox,
    linked: Linked,
    digest: Digest,
    manifest: Manifest,
}

impl Sandbox {
    /// Loads a skill, compiling it unless the cache has its code. `name` is for the log.
    #[tracing::instrument(level = "debug", skip(self, bytes))]
    pub async fn load(&self, name: &str, bytes: Cow<'static, [u8]>) -> Result<Program, LoadError> {
        kind::to_component(&bytes)?;
        let digest = Digest::of(&bytes);
        let component = match self.0.cache.get(digest) {
            Some(component) => component,
            None => {
                tracing::info!("compiling `{name}` for its first use");
                self.compile(digest, bytes.clone()).await.map_err(LoadError::Invalid)?
            }
        };
        let linked = Linked::new(self, &component)?;
        let manifest = linked.manifest(self, &bytes).await?;
        Ok(Program { sandbox: self.clone(), linked, digest, manifest })
    }

    async fn compile(
        &self,
        digest: Digest,
        bytes: Cow<'static, [u8]>,
    ) -> wasmtime::Result<Component> {
        let (sandbox, span) = (self.clone(), tracing::debug_span!("compile", %digest));
        let compile =
            move || span.in_scope(|| sandbox.0.cache.compile(digest, &kind::to_component(&bytes)?));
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

    pub(crate) async fn linked(&self) -> Result<&Linked, Failure> {
        Ok(&self.linked)
    }
}
