//! Compiling, which a hostile file can make arbitrarily costly and which nothing can interrupt.

mod child;

use std::borrow::Cow;
use std::fmt::Display;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, oneshot};
use wasmtime::Engine;

pub use self::child::isolate_compiler;
use crate::engine::Layout;
use crate::{LoadError, kind};

/// What compiling one skill may take.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CompileLimits {
    /// Bytes in its file. The default is 256 MiB, far above the largest interpreter.
    pub size: u64,
    /// Processor time, so that a busy machine refuses no more than an idle one. Without
    /// [`isolate_compiler`] it is how long the host waits. The default is 3 minutes.
    pub time: Duration,
    /// Bytes of memory. It holds only with [`isolate_compiler`], on Linux. The default is 4 GiB.
    pub memory: u64,
}

impl Default for CompileLimits {
    fn default() -> Self {
        Self { size: 256 << 20, time: Duration::from_mins(3), memory: 4 << 30 }
    }
}

fn overrun(amount: impl Display, key: &str) -> String {
    format!("compiling it takes over {amount}; raise `{key}` under [compile]")
}

pub(crate) struct Compiler {
    engine: Engine,
    layout: Layout,
    pub limits: CompileLimits,
    turns: Arc<Semaphore>,
}

/// Leave to hold a file in memory and compile it.
#[derive(Clone)]
pub(crate) struct Turn {
    _permit: Arc<OwnedSemaphorePermit>,
}

impl Compiler {
    /// Each compilation uses every core. There are several so that a slow file holds up no other.
    const AT_ONCE: usize = 3;

    pub(crate) fn new(engine: Engine, layout: Layout, limits: CompileLimits) -> Self {
        let limits = child::within_own_limits(limits);
        Self { engine, layout, limits, turns: Semaphore::new(Self::AT_ONCE).into() }
    }

    pub(crate) async fn turn(&self) -> Turn {
        Turn {
            _permit: self.turns.clone().acquire_owned().await.expect("it is never closed").into(),
        }
    }

    /// The native code for a skill's `file`.
    #[tracing::instrument(level = "debug", skip_all)]
    pub(crate) async fn compile(
        &self,
        file: &Arc<Cow<'static, [u8]>>,
        turn: &Turn,
    ) -> Result<Vec<u8>, LoadError> {
        if let Some(program) = child::program() {
            return child::compile(program, self.layout, self.limits, file).await;
        }
        let (engine, file, turn) = (self.engine.clone(), file.clone(), turn.clone());
        let (done, code) = oneshot::channel();
        // Not one of the runtime's threads, for which it would wait when it shuts down.
        std::thread::Builder::new().name("compiler".into()).spawn(move || {
            let _ = done.send(compile(&engine, &file));
            drop(turn);
        })?;
        // On an idle machine it might have been in time, so this is not the file's fault for good.
        let late =
            |_| io::Error::other(overrun(humantime::format_duration(self.limits.time), "time"));
        let code = tokio::time::timeout(self.limits.time, code).await.map_err(late)?;
        code.map_err(|_| io::Error::other("the compiler crashed"))?
    }
}

fn compile(engine: &Engine, file: &[u8]) -> Result<Vec<u8>, LoadError> {
    engine.precompile_component(&kind::to_component(file)?).map_err(LoadError::from_compiler)
}
