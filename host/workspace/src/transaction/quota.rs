//! Bounds on what one transaction can make the host hold.

use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::FsError;

/// Each open file can hold one of the host's descriptors.
const MAX_OPEN_FILES: u64 = 256;
/// Past this, a transaction's writes go to disk.
const MAX_BYTES_IN_MEMORY: u64 = 4 << 20;

/// How much one call may write, in all of its mounts together.
#[derive(Clone, Copy, Debug)]
pub struct Quota {
    /// Bytes written. Editing a stored file counts its size too, since it must be copied.
    pub bytes: u64,
    /// Files and folders created, changed or removed.
    pub files: u64,
}

/// What is spent of a quota. Open files share it with their transaction.
pub(super) struct Meter {
    pub quota: Quota,
    /// Where large writes wait for their commit.
    pub scratch: Arc<Path>,
    written: AtomicU64,
    in_memory: AtomicU64,
    open_files: AtomicU64,
}

impl Meter {
    pub(super) fn new(quota: Quota, scratch: Arc<Path>) -> Self {
        let zero = AtomicU64::default;
        Self { quota, scratch, written: zero(), in_memory: zero(), open_files: zero() }
    }

    pub(super) fn charge(&self, bytes: u64) -> Result<(), FsError> {
        take(&self.written, bytes, self.quota.bytes).ok_or_else(|| {
            let limit = self.quota.bytes;
            FsError::OverQuota(format!("wrote more than {limit} bytes; raise `write_bytes`"))
        })
    }

    /// Whether `bytes` more may be kept in memory.
    pub(super) fn fits_in_memory(&self, bytes: u64) -> bool {
        take(&self.in_memory, bytes, MAX_BYTES_IN_MEMORY).is_some()
    }

    pub(super) fn file_opened(&self) -> Result<(), FsError> {
        take(&self.open_files, 1, MAX_OPEN_FILES).ok_or_else(|| {
            FsError::OverQuota(format!("held more than {MAX_OPEN_FILES} files open at once"))
        })
    }

    pub(super) fn file_closed(&self) {
        self.open_files.fetch_sub(1, Relaxed);
    }
}

fn take(used: &AtomicU64, amount: u64, limit: u64) -> Option<()> {
    let add = |used: u64| used.checked_add(amount).filter(|total| *total <= limit);
    used.fetch_update(Relaxed, Relaxed, add).ok().map(drop)
}
