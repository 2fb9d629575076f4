//! From a skill's bytes to something that can be called, doing nothing that was done before.

use std::borrow::Cow;
use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use skillcell_core::{Digest, ErrorKind, Failure, SkillName};
use tokio::sync::OnceCell;
use wasmtime::component::Component;

use crate::cache::Note;
use crate::compiler::Turn;
use crate::kind::Linked;
use crate::{Binary, CompileLimits, LoadError, Manifest, Sandbox};

/// One version of a skill's code, compiled and known to link.
pub struct Program {
    pub(crate) sandbox: Sandbox,
    name: SkillName,
    binary: Binary,
    digest: Digest,
    manifest: Manifest,
    /// Mapped at the first call, since most skills on offer are never called.
    linked: OnceCell<Linked>,
}

impl Note for Manifest {
    const EXTENSION: &str = "manifest";
}

/// Why a file did not load under these limits. It is kept, so that finding that out costs only once.
#[derive(Serialize, Deserialize)]
struct Refusal(CompileLimits, String);

impl Note for Refusal {
    const EXTENSION: &str = "refusal";
}

impl LoadError {
    /// Whether the same file might load at another time.
    pub fn may_pass(&self) -> bool {
        use ErrorKind::{Timeout, Unavailable};
        matches!(self, Self::Read(_) | Self::Describe(Failure { kind: Timeout | Unavailable, .. }))
    }
}

impl Sandbox {
    /// Loads a skill. One that was seen before is not compiled, run or even read. `name` is for
    /// the log. Dropping the future abandons the work.
    #[tracing::instrument(level = "debug", skip_all, fields(name = name.as_str()))]
    pub async fn load(&self, name: &SkillName, binary: Binary) -> Result<Program, LoadError> {
        let (cache, limits) = (&self.0.cache, self.0.compiler.limits);
        let digest = binary.digest(cache, limits.size).await?;
        let (sandbox, name, linked) = (self.clone(), name.clone(), OnceCell::new());
        let mut program =
            Program { sandbox, name, binary, digest, manifest: Manifest::default(), linked };
        program.manifest = match cache.note(digest).filter(|_| cache.has_code(digest)) {
            Some(manifest) => manifest,
            None => match cache.note(digest) {
                Some(Refusal(then, why)) if then == limits => return Err(LoadError::Compile(why)),
                _ => Box::pin(program.examine()).await.inspect_err(|error| {
                    if !error.may_pass() {
                        cache.keep_note(digest, &Refusal(limits, error.to_string()));
                    }
                })?,
            },
        };
        Ok(program)
    }
}

impl Program {
    /// The digest of its bytes.
    pub fn digest(&self) -> Digest {
        self.digest
    }

    /// What it says of itself.
    pub fn manifest(&self) -> &Manifest {
        &self.manifest
    }

    pub(crate) async fn linked(&self) -> Result<&Linked, Failure> {
        let link = async {
            let component = match self.sandbox.0.cache.code(self.digest) {
                Some(component) => component,
                None => self.compile(&self.fetch().await?).await?,
            };
            Linked::new(&self.sandbox, &component)
        };
        let unavailable = |why| {
            Failure::new(ErrorKind::Unavailable, format!("cannot use `{}`: {why}", self.name))
        };
        self.linked.get_or_try_init(|| Box::pin(link)).await.map_err(unavailable)
    }

    /// Compiles and links it, and finds out what it offers.
    async fn examine(&self) -> Result<Manifest, LoadError> {
        let (cache, fetched) = (&self.sandbox.0.cache, self.fetch().await?);
        let linked = Linked::new(&self.sandbox, &self.compile(&fetched).await?)?;
        let manifest = linked.manifest(&self.sandbox, &fetched.file).await?;
        cache.keep_note(self.digest, &manifest);
        if !cache.has_code(self.digest) {
            let _ = self.linked.set(linked);
        }
        Ok(manifest)
    }

    async fn fetch(&self) -> Result<Fetched, LoadError> {
        let compiler = &self.sandbox.0.compiler;
        let turn = compiler.turn().await;
        Ok(Fetched {
            file: self.binary.read(self.digest, compiler.limits.size).await?.into(),
            turn,
        })
    }

    async fn compile(&self, Fetched { file, turn }: &Fetched) -> Result<Component, LoadError> {
        let (sandbox, digest) = (self.sandbox.clone(), self.digest);
        if let Some(component) = sandbox.0.cache.code(digest) {
            return Ok(component);
        }
        tracing::info!("compiling `{}` for its first use", self.name);
        let code = sandbox.0.compiler.compile(file, turn).await?;
        let kept = tokio::task::spawn_blocking(move || sandbox.0.cache.keep_code(digest, &code));
        let unmapped = |error| io::Error::other(format!("cannot map its code: {error:#}"));
        Ok(kept.await.map_err(io::Error::from)?.map_err(unmapped)?)
    }
}

/// A file in memory. Its turn bounds how many there are.
struct Fetched {
    file: Arc<Cow<'static, [u8]>>,
    turn: Turn,
}
