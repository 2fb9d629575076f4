//! The tables of `skillcell.toml`.

use std::fmt::Display;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use skillcell_sandbox::{CompileLimits, HostGrant, Limits, SecretSlot};
use skillcell_workspace::Glob;

use super::{Size, Timeout};

/// A skill's grants and limits, as under `[skills.NAME]`. What is left out is not changed.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields, expecting = "a table")]
pub struct Settings {
    /// What it may read.
    pub read: Option<Vec<Glob>>,
    /// What it may write, and so also read.
    pub write: Option<Vec<Glob>>,
    /// The hosts that it may reach.
    pub net: Vec<HostGrant>,
    /// The names of the environment variables that it sees.
    pub env: Vec<String>,
    /// The names of the secrets that it may use.
    pub secrets: Vec<String>,
    /// It is the user's own work, so it keeps its grants when it is rebuilt in the same place.
    pub own: bool,
    /// See [`Limits::timeout`].
    pub timeout: Option<Timeout>,
    /// See [`Limits::fuel`].
    pub fuel: Option<u64>,
    /// See [`Limits::memory`].
    pub memory: Option<Size>,
    /// See [`Limits::input`].
    pub input: Option<Size>,
    /// See [`Limits::result`].
    pub result: Option<Size>,
    /// See [`Limits::write_bytes`].
    pub write_bytes: Option<Size>,
    /// See [`Limits::write_files`].
    pub write_files: Option<u64>,
    /// See [`Limits::requests`].
    pub requests: Option<u64>,
    /// See [`Limits::net_bytes`].
    pub net_bytes: Option<Size>,
    /// See [`Limits::output`].
    pub output: Option<Size>,
}

impl Settings {
    /// Whether it replaces the grants that a bundled skill starts with.
    pub(crate) fn sets_paths(&self) -> bool {
        self.read.is_some() || self.write.is_some()
    }

    /// Whether it sets anything but limits.
    pub(crate) fn sets_access(&self) -> bool {
        let lists = [self.net.len(), self.env.len(), self.secrets.len()];
        self.sets_paths() || self.own || lists != [0; 3]
    }

    /// Puts the limits that are set here into `limits`. It raises one only if `may_raise` agrees
    /// to that key and value.
    pub(crate) fn apply_limits(
        &self,
        limits: &mut Limits,
        mut may_raise: impl FnMut(&'static str, &dyn Display) -> bool,
    ) {
        if let Some(own) =
            self.timeout.filter(|own| own.0 <= limits.timeout || may_raise("timeout", own))
        {
            limits.timeout = own.0;
        }
        let bytes = |size: Option<Size>| size.map(|size| size.0);
        for (key, own, limit) in [
            ("fuel", self.fuel, &mut limits.fuel),
            ("memory", bytes(self.memory), &mut limits.memory),
            ("input", bytes(self.input), &mut limits.input),
            ("result", bytes(self.result), &mut limits.result),
            ("write_bytes", bytes(self.write_bytes), &mut limits.write_bytes),
            ("write_files", self.write_files, &mut limits.write_files),
            ("requests", self.requests, &mut limits.requests),
            ("net_bytes", bytes(self.net_bytes), &mut limits.net_bytes),
            ("output", bytes(self.output), &mut limits.output),
        ] {
            *limit = own.filter(|own| own <= limit || may_raise(key, own)).unwrap_or(*limit);
        }
    }
}

/// Where a secret's value is found and where it may go, as under `[secrets.NAME]`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(try_from = "SecretKeys")]
pub(crate) struct SecretSettings {
    /// The host's environment variable that holds it, if that is not called like the secret.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub env: Option<String>,
    pub hosts: Vec<HostGrant>,
    #[serde(flatten)]
    pub slot: SecretSlot,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SecretKeys {
    env: Option<String>,
    hosts: Vec<HostGrant>,
    header: Option<String>,
    query: Option<String>,
}

impl TryFrom<SecretKeys> for SecretSettings {
    type Error = &'static str;

    fn try_from(SecretKeys { env, hosts, header, query }: SecretKeys) -> Result<Self, Self::Error> {
        match (header.map(SecretSlot::Header), query.map(SecretSlot::Query)) {
            (Some(slot), None) | (None, Some(slot)) => Ok(Self { env, hosts, slot }),
            _ => Err("a secret needs one of `header` and `query`, to say where it goes"),
        }
    }
}

/// How much of the past is kept, as under `[history]`.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(crate) struct Retention {
    pub max_age: Timeout,
    pub max_size: Size,
}

impl Default for Retention {
    fn default() -> Self {
        Self { max_age: Timeout(Duration::from_hours(30 * 24)), max_size: Size(1 << 30) }
    }
}

/// What compiling one skill may take, as under `[compile]`.
#[derive(Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Compile {
    size: Option<Size>,
    time: Option<Timeout>,
    memory: Option<Size>,
}

impl Compile {
    pub(super) fn limits(&self) -> CompileLimits {
        let default = CompileLimits::default();
        CompileLimits {
            size: self.size.map_or(default.size, |size| size.0),
            time: self.time.map_or(default.time, |time| time.0),
            memory: self.memory.map_or(default.memory, |size| size.0),
        }
    }
}
