//! The room for instances, and the queue for it.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use skillcell_core::{Context, ErrorKind, Failure};
use tokio::sync::{Semaphore, SemaphorePermit};
use wasmtime::component::Component;
use wasmtime::{Enabled, PoolingAllocationConfig};

/// How many ordinary calls run at once.
const SLOTS: u32 = 64;
/// A slot has one memory and this many tables and core instances. Toolchains link a guest from
/// several modules: Rust's have three, and Python's some thirty.
const TABLES_PER_SLOT: u32 = 4;
const INSTANCES_PER_SLOT: u32 = 128;
/// A composed component takes a slot for each memory.
const MAX_SLOTS_PER_CALL: u32 = 8;
/// Interpreters keep every function of theirs in one table.
pub(crate) const MAX_TABLE_ELEMENTS: usize = 100_000;
/// Calls that are running, committing or waiting to run again. Each holds its writes and its result,
/// and may hold a descriptor.
const MAX_UNDER_WAY: usize = 2 * SLOTS as usize;
const MAX_WAITING: usize = 10_000;

/// Reusing memories, tables and stacks is most of what makes a fresh instance cheap.
pub(crate) fn allocator() -> PoolingAllocationConfig {
    // Zeroing used pages in place is cheaper than faulting them in again. Without a way to ask the
    // kernel which ones were used, every page that is kept must be zeroed.
    let resident =
        if PoolingAllocationConfig::is_pagemap_scan_available() { 4 << 20 } else { 64 << 10 };
    let slots = SLOTS + crate::spares::SLOTS;
    let mut pool = PoolingAllocationConfig::new();
    pool.total_component_instances(slots)
        .total_stacks(slots)
        .total_memories(slots)
        .total_tables(slots * TABLES_PER_SLOT)
        .total_core_instances(slots * INSTANCES_PER_SLOT)
        .total_gc_heaps(0)
        .max_memories_per_component(MAX_SLOTS_PER_CALL)
        .max_memories_per_module(MAX_SLOTS_PER_CALL)
        .max_tables_per_component(MAX_SLOTS_PER_CALL * TABLES_PER_SLOT)
        .max_tables_per_module(TABLES_PER_SLOT)
        .max_core_instances_per_component(INSTANCES_PER_SLOT)
        .table_elements(MAX_TABLE_ELEMENTS)
        // These only bound the size of a component's bookkeeping, which is large for interpreters.
        .max_core_instance_size(8 << 20)
        .max_component_instance_size(16 << 20)
        .linear_memory_keep_resident(resident)
        .table_keep_resident(resident)
        .pagemap_scan(Enabled::Auto);
    pool
}

/// How many slots an instance of `component` takes.
pub(crate) fn slots_for(component: &Component) -> u32 {
    let needs = component.resources_required();
    let slots =
        needs.map(|needs| needs.num_memories.max(needs.num_tables.div_ceil(TABLES_PER_SLOT)));
    slots.unwrap_or(MAX_SLOTS_PER_CALL).clamp(1, MAX_SLOTS_PER_CALL)
}

/// Admits calls in the order of their arrival, so that the allocator never runs out.
pub(crate) struct Admission {
    under_way: Semaphore,
    slots: Semaphore,
    waiting: AtomicUsize,
}

type Admitted<'a> = Result<SemaphorePermit<'a>, Failure>;

impl Admission {
    pub(crate) fn new() -> Self {
        let (under_way, slots) = (Semaphore::new(MAX_UNDER_WAY), Semaphore::new(SLOTS as usize));
        Self { under_way, slots, waiting: AtomicUsize::new(0) }
    }

    /// A place for the whole of a call.
    pub(crate) async fn enter(&self, cx: &Context) -> Admitted<'_> {
        if cx.cancel.is_cancelled() {
            return Err(cx.stopped().await);
        }
        self.take(&self.under_way, 1, cx).await
    }

    /// Room for one instance.
    pub(crate) async fn admit(&self, slots: u32, cx: &Context) -> Admitted<'_> {
        self.take(&self.slots, slots, cx).await
    }

    async fn take<'a>(&self, from: &'a Semaphore, count: u32, cx: &Context) -> Admitted<'a> {
        if let Ok(permit) = from.try_acquire_many(count) {
            return Ok(permit);
        }
        let _place = Waiting(&self.waiting);
        if self.waiting.fetch_add(1, Relaxed) >= MAX_WAITING {
            let message = format!("{MAX_WAITING} calls are waiting already; try again later");
            return Err(Failure::new(ErrorKind::Unavailable, message));
        }
        tokio::select! {
            permit = from.acquire_many(count) => Ok(permit.expect("it is never closed")),
            reason = cx.stopped() => Err(reason),
        }
    }
}

struct Waiting<'a>(&'a AtomicUsize);

impl Drop for Waiting<'_> {
    fn drop(&mut self) {
        self.0.fetch_sub(1, Relaxed);
    }
}
