//! The engine, and the settings that every guest runs under.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wasmtime::component::Linker;
use wasmtime::{Config, Engine};

use crate::cache::Cache;
use crate::compiler::{CompileLimits, Compiler};
use crate::guest::{self, Guest};
use crate::pool::{self, Admission};
use crate::spares::Spares;

/// Compiles and runs components. Clones share one engine and one pool.
#[derive(Clone)]
pub struct Sandbox(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub linker: Linker<Guest>,
    pub cache: Cache,
    pub compiler: Compiler,
    pub admission: Admission,
    pub spares: Spares,
}

/// The engine cannot start on this machine.
#[derive(Debug, thiserror::Error)]
#[error("cannot start the sandbox: {0:#}")]
pub struct SandboxError(wasmtime::Error);

impl Sandbox {
    /// Starts an engine that keeps compiled code in the folder `cache`.
    ///
    /// That code is run natively without being checked again, so nobody but the user may be able to
    /// write there. The folder is created that way.
    pub fn new(cache: PathBuf, limits: CompileLimits) -> Result<Self, SandboxError> {
        let (engine, layout) = engine().map_err(SandboxError)?;
        let linker = guest::linker(&engine).map_err(SandboxError)?;
        let compiler = Compiler::new(engine.clone(), layout, limits);
        let cache = Cache::new(engine, cache);
        let (admission, spares) = (Admission::new(), Spares::new());
        Ok(Self(Arc::new(Shared { linker, cache, compiler, admission, spares })))
    }
}

/// How a guest's memory lies in the host's, which its compiled code depends on.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) enum Layout {
    /// In address space so wide that no access needs checking.
    Reserved,
    /// In no more than it uses, with each access checked.
    Compact,
}

impl Layout {
    pub(crate) fn config(self) -> Config {
        let mut config = Config::new();
        // Fuel also carries the deadline, through its yields. Epochs as well would slow every loop.
        config.consume_fuel(true);
        // No supported toolchain needs these, and they are where the engine's recent flaws were.
        config.concurrency_support(false).gc_support(false).wasm_gc(false).wasm_exceptions(false);
        config.wasm_threads(false).wasm_memory64(false);
        // Nothing shows a guest's stack, so nothing need be loaded to describe it.
        config
            .wasm_backtrace_max_frames(None)
            .generate_address_map(false)
            .native_unwind_info(false);
        // As deep as a native program's stack. The default ends Python's recursion near depth 350.
        config.max_wasm_stack(8 << 20).async_stack_size(10 << 20);
        if let Self::Compact = self {
            config.memory_reservation(0).memory_guard_size(64 << 10);
            config.memory_reservation_for_growth(16 << 20);
        }
        config
    }
}

fn engine() -> wasmtime::Result<(Engine, Layout)> {
    // The pool reserves some hundred gigabytes of address space, which not every machine allows.
    match Engine::new(Layout::Reserved.config().allocation_strategy(pool::allocator())) {
        Ok(engine) => Ok((engine, Layout::Reserved)),
        Err(error) => {
            tracing::debug!("running without a pool: {error:#}");
            Ok((Engine::new(&Layout::Compact.config())?, Layout::Compact))
        }
    }
}
