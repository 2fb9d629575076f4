//! Compiled code, kept on disk under the digest of the component that it came from.

use std::fs::DirBuilder;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::Write;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use skillcell_core::Digest;
use wasmtime::Engine;
use wasmtime::component::Component;

pub(crate) struct CodeCache {
    engine: Engine,
    /// One folder for each version and configuration of the engine.
    folder: PathBuf,
}

impl CodeCache {
    pub(crate) fn new(engine: Engine, root: PathBuf) -> Self {
        let mut hasher = DefaultHasher::new();
        engine.precompile_compatibility_hash().hash(&mut hasher);
        Self { engine, folder: root.join(format!("{:016x}", hasher.finish())) }
    }

    /// The code for the component with this digest, if it was compiled before.
    #[expect(unsafe_code, reason = "loading native code")]
    pub(crate) fn get(&self, digest: Digest) -> Option<Component> {
        // SAFETY: The file is the engine's own output: the folder is the user's alone, and no grant
        // reaches it. It is complete and never changes while mapped, since `store` syncs it before
        // renaming it into place.
        unsafe { Component::deserialize_file(&self.engine, self.path(digest)) }.ok()
    }

    /// Compiles a component and keeps its code. This takes seconds, and cannot be stopped.
    pub(crate) fn compile(&self, digest: Digest, bytes: &[u8]) -> wasmtime::Result<Component> {
        let component = Component::from_binary(&self.engine, bytes)?;
        if let Err(error) = self.store(&self.path(digest), &component) {
            tracing::warn!("cannot keep compiled code in {}: {error:#}", self.folder.display());
        }
        Ok(component)
    }

    fn store(&self, path: &Path, component: &Component) -> wasmtime::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut file = tempfile::NamedTempFile::new_in(&self.folder)?;
        file.write_all(&component.serialize()?)?;
        file.as_file().sync_all()?;
        file.persist(path)?;
        Ok(())
    }

    fn path(&self, digest: Digest) -> PathBuf {
        self.folder.join(format!("{digest}.cwasm"))
    }
}
