//! The engine, and the settings that every guest runs under.

use std::path::PathBuf;
use std::sync::Arc;

use wasmtime::component::Linker;
use wasmtime::{Config, Engine, InstanceAllocationStrategy};

use crate::cache::CodeCache;
use crate::guest::{self, Guest};
use crate::pool::{self, Admission};

/// Compiles and runs components. Clones share one engine and one pool.
#[derive(Clone)]
pub struct Sandbox(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub linker: Linker<Guest>,
    pub cache: CodeCache,
    pub admission: Admission,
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
    pub fn new(cache: PathBuf) -> Result<Self, SandboxError> {
        let engine = engine().map_err(SandboxError)?;
        let linker = guest::linker(&engine).map_err(SandboxError)?;
        let cache = CodeCache::new(engine, cache);
        Ok(Self(Arc::new(Shared { linker, cache, admission: Admission::new() })))
    }
}

fn engine() -> wasmtime::Result<Engine> {
    let mut config = Config::new();
    // Fuel also carries the deadline, through its yields. Epochs as well would slow every loop.
    config.consume_fuel(true);
    // No supported toolchain needs these, and they are where the engine's recent flaws were.
    config.concurrency_support(false).gc_support(false).wasm_gc(false).wasm_exceptions(false);
    config.wasm_threads(false).wasm_memory64(false);
    // Nothing shows a guest's stack, so nothing need be loaded to describe it.
    config.wasm_backtrace_max_frames(None).generate_address_map(false).native_unwind_info(false);

    // The pool reserves some hundred gigabytes of address space, which not every machine allows.
    Engine::new(config.clone().allocation_strategy(pool::allocator())).or_else(|error| {
        tracing::debug!("running without a pool: {error:#}");
        config.allocation_strategy(InstanceAllocationStrategy::OnDemand);
        config.memory_reservation(0).memory_guard_size(64 << 10);
        Engine::new(config.memory_reservation_for_growth(16 << 20))
    })
}
