//! An instance that starts before its call has arrived.

use std::sync::Arc;
use std::time::Instant;

use skillcell_core::Context;
use wasmtime_wasi::clocks::WasiClocksView;
use wasmtime_wasi::p2::bindings::clocks::wall_clock::{self, Datetime};

use super::files::Mounts;
use super::http::Http;
use super::{Files, Guest, Setup};
use crate::Limits;

/// All that an instance can learn of its call while it stays untouched.
#[derive(Clone, PartialEq)]
pub(crate) struct Outlook {
    limits: Limits,
    env: Option<Arc<[(String, String)]>>,
    mounts: Mounts,
}

impl Setup {
    pub(crate) fn outlook(&self) -> Outlook {
        let mounts = self.files.as_ref().map(Files::mounts).unwrap_or_default();
        Outlook { limits: self.limits, env: self.env.clone(), mounts }
    }
}

impl Guest {
    /// One that is told of its mounts, and can reach neither them nor the network.
    pub(crate) fn ahead(Outlook { limits, env, mounts }: Outlook) -> Self {
        let setup = Setup { limits, env, ..Setup::default() };
        Self { promised: mounts, ..Self::new(setup, &Context::new()) }
    }

    /// Whether it has done nothing that might have gone otherwise within a call.
    pub(crate) fn is_untouched(&self) -> bool {
        !self.has_reached_out && self.capture.is_empty()
    }

    /// Gives it its call, whose `setup` has the outlook that it started with.
    pub(crate) fn adopt(&mut self, mut setup: Setup, cx: &Context) {
        self.http = Http::new(setup.network.take(), setup.limits, cx.dry_run);
        (self.setup, self.cx, self.last_pause) = (setup, cx.clone(), Instant::now());
    }
}

/// What is left in the store of an instance that has ended.
impl Default for Guest {
    fn default() -> Self {
        Self::new(Setup::default(), &Context::new())
    }
}

impl wall_clock::Host for Guest {
    fn now(&mut self) -> wasmtime::Result<Datetime> {
        self.has_reached_out = true;
        self.clocks().now()
    }

    fn resolution(&mut self) -> wasmtime::Result<Datetime> {
        self.clocks().resolution()
    }
}
