//! The memory limit, summed over all of an instance's memories and tables.

use skillcell_core::{ErrorKind, Failure};
use wasmtime::ResourceLimiter;

use crate::fault;
use crate::pool::MAX_TABLE_ELEMENTS;

pub(super) struct MemoryMeter {
    limit: u64,
    used: u64,
}

impl MemoryMeter {
    pub(super) fn new(limit: u64) -> Self {
        Self { limit, used: 0 }
    }

    pub(super) fn used(&self) -> u64 {
        self.used
    }

    /// Ends the call rather than refusing: a guest that is refused crashes with no word of why.
    fn grow(&mut self, bytes: usize) -> wasmtime::Result<bool> {
        let total = self.used.checked_add(bytes as u64).filter(|total| *total <= self.limit);
        self.used = total.ok_or_else(|| fault::out_of_memory(self.limit))?;
        Ok(true)
    }
}

impl ResourceLimiter for MemoryMeter {
    fn memory_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        self.grow(desired.saturating_sub(current))
    }

    fn table_growing(
        &mut self,
        current: usize,
        desired: usize,
        _: Option<usize>,
    ) -> wasmtime::Result<bool> {
        if desired > MAX_TABLE_ELEMENTS {
            let message = format!("the skill needs a table of over {MAX_TABLE_ELEMENTS} elements");
            return Err(Failure::new(ErrorKind::OutOfMemory, message).into());
        }
        self.grow(desired.saturating_sub(current) * size_of::<usize>())
    }
}
