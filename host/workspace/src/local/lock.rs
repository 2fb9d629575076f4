//! The lock that orders commits, between threads and between processes.

use std::fs::{File, TryLockError};
use std::io;
use std::time::{Duration, Instant};

use super::Shared;
use super::disk::reopen;

const POLL: Duration = Duration::from_micros(200);
/// How long to let another waiter go first. It may have been suspended.
const COURTESY: Duration = Duration::from_millis(50);

/// The sole right to change the workspace.
///
/// It is a lock on the folder itself, so it holds whatever path or state folder a process uses, and
/// the system releases it when a process dies.
pub(super) struct Lock(#[expect(dead_code, reason = "held until dropped")] File);

impl Lock {
    pub(super) fn try_take(shared: &Shared) -> io::Result<Option<Self>> {
        let folder = reopen(&shared.roots.workspace)?;
        Ok(acquired(folder.try_lock())?.then_some(Self(folder)))
    }

    /// Waits for the lock for as long as `wanted` says so. It polls, since the holder may be a
    /// suspended process and a blocked `flock` cannot be called off.
    pub(super) fn take(
        shared: &Shared,
        mut wanted: impl FnMut() -> bool,
    ) -> io::Result<Option<Self>> {
        // Whoever waits holds the turnstile, which keeps a busy process from taking the lock again
        // the instant that it lets go.
        let turnstile = reopen(&shared.roots.data)?;
        let start = Instant::now();
        while wanted() {
            if (acquired(turnstile.try_lock())? || start.elapsed() > COURTESY)
                && let Some(lock) = Self::try_take(shared)?
            {
                return Ok(Some(lock));
            }
            std::thread::sleep(POLL);
        }
        Ok(None)
    }
}

pub(super) fn acquired(attempt: Result<(), TryLockError>) -> io::Result<bool> {
    match attempt {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error),
    }
}
