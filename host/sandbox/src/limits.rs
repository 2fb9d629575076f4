//! What one call may use.

use std::time::Duration;

const MIB: u64 = 1 << 20;

/// The limits of one call. Passing one ends the call and discards its writes, except for `output`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Time, with sleeping, host calls and running again after a conflict. It starts when the call
    /// gets its place in the pool. The default is 30 s.
    pub timeout: Duration,
    /// About one unit for each instruction, and for each byte of a bulk copy. Unlike time, it does
    /// not depend on the machine's load. The default is about 20 s of computing.
    pub fuel: u64,
    /// Bytes of linear memory and tables, summed over the instance. The default is 256 MiB.
    pub memory: u64,
    /// Bytes of input, as JSON. The default is 16 MiB.
    pub input: u64,
    /// Bytes of result, with its message and attachments. The default is 16 MiB.
    pub result: u64,
    /// Bytes written to files, in all mounts. The default is 256 MiB.
    pub write_bytes: u64,
    /// Files and folders created, changed or removed. The default is 10,000.
    pub write_files: u64,
    /// HTTP requests. The default is 100.
    pub requests: u64,
    /// Bytes of HTTP bodies, sent and received. The default is 64 MiB.
    pub net_bytes: u64,
    /// Bytes kept of each of standard output, standard error and the log. The rest is dropped and
    /// counted. The default is 1 MiB.
    pub output: u64,
}

impl Limits {
    /// Each of these limits, multiplied.
    #[must_use]
    pub fn times(self, factor: u32) -> Self {
        let scale = |limit: u64| limit.saturating_mul(factor.into());
        Self {
            timeout: self.timeout.saturating_mul(factor),
            fuel: scale(self.fuel),
            memory: scale(self.memory),
            input: scale(self.input),
            result: scale(self.result),
            write_bytes: scale(self.write_bytes),
            write_files: scale(self.write_files),
            requests: scale(self.requests),
            net_bytes: scale(self.net_bytes),
            output: scale(self.output),
        }
    }
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(30),
            fuel: 200_000_000_000,
            memory: 256 * MIB,
            input: 16 * MIB,
            result: 16 * MIB,
            write_bytes: 256 * MIB,
            write_files: 10_000,
            requests: 100,
            net_bytes: 64 * MIB,
            output: MIB,
        }
    }
}
