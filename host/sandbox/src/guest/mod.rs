//! The host's side of one instance: all that it can ask for, and the limits that it runs under.

mod ahead;
mod drafts;
mod files;
mod http;
mod memory;
mod output;
mod pace;

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Instant;

use futures::FutureExt;
use skillcell_core::{Context, ErrorKind, Failure, Output, Usage};
use wasmtime::component::{HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::p2::bindings::clocks::wall_clock;
use wasmtime_wasi::p2::bindings::random::insecure_seed;
use wasmtime_wasi::p2::pipe::MemoryInputPipe;
use wasmtime_wasi::{I32Exit, WasiCtx, WasiCtxBuilder, WasiCtxView, WasiView};

pub(crate) use self::ahead::Outlook;
pub(crate) use self::files::Files;
use self::files::Mounts;
use self::http::Http;
use self::memory::MemoryMeter;
use self::output::Capture;
use crate::net::{Network, Traffic};
use crate::{Invocation, Limits, fault, wit};

/// What a preview 1 module is given in the place of the adapter's `proc_exit`.
pub(crate) const PROC_EXIT: &str = "skillcell-proc-exit";
/// Streams, descriptors and pollables, together.
pub(crate) const MAX_HANDLES: usize = 2_000;
/// The most that a stream takes in one write.
const MAX_WRITE: usize = 1 << 20;
/// The most random bytes in one request, which nothing can interrupt.
const MAX_RANDOM_BYTES: u64 = 1 << 20;
/// What a guest may hand over at once beyond its result limit, so that a small limit does not
/// break its reading and writing.
const TRANSFER_SLACK: u64 = 2 * MAX_WRITE as u64;

/// The data of a store.
pub(crate) struct Guest {
    table: ResourceTable,
    /// Clocks, randomness and standard streams. It is built on first use, which many calls skip.
    wasi: Option<WasiCtx>,
    setup: Setup,
    memory: MemoryMeter,
    capture: Capture,
    http: Http,
    cx: Context,
    /// When it last let other calls have the thread.
    last_pause: Instant,
    /// The mounts that it is told of while it has no files.
    promised: Mounts,
    /// Whether it has asked for a file, the network or the time of day.
    has_reached_out: bool,
}

/// What an instance is given. The default has no files, no network and no environment.
#[derive(Default)]
pub(crate) struct Setup {
    pub limits: Limits,
    pub files: Option<Files>,
    pub network: Option<Arc<Network>>,
    pub env: Option<Arc<[(String, String)]>>,
}

/// What is left when an instance has ended, however it did.
pub(crate) struct Remains {
    pub files: Option<Files>,
    pub output: Output,
    pub traffic: Traffic,
    pub usage: Usage,
}

/// Everything that a guest can import.
pub(crate) fn linker(engine: &Engine) -> wasmtime::Result<Linker<Guest>> {
    let mut linker = Linker::new(engine);
    wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
    wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
    wit::host::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    drafts::add_to_linker(&mut linker)?;
    linker.root().func_wrap(PROC_EXIT, |_, (code,)| Err::<(), _>(I32Exit(code).into()))?;
    linker.allow_shadowing(true);
    insecure_seed::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    wall_clock::add_to_linker::<_, HasSelf<_>>(&mut linker, |guest| guest)?;
    // The stock filesystem that this replaces is never given a folder.
    files::add_to_linker(&mut linker)?;
    Ok(linker)
}

impl Guest {
    /// Does `work` until `cx` stops it.
    pub(crate) async fn guarded<T>(
        store: &mut Store<Self>,
        cx: &Context,
        work: impl AsyncFnOnce(&mut Store<Self>) -> wasmtime::Result<T>,
    ) -> wasmtime::Result<T> {
        tokio::select! {
            biased;
            ended = AssertUnwindSafe(work(store)).catch_unwind() => {
                ended.unwrap_or_else(|_| Err(Failure::new(ErrorKind::Trap, HOST_PANICKED).into()))
            }
            reason = cx.stopped() => Err(reason.into()),
        }
    }

    /// Accounts for work that has `ended`. The store is given to `retire`, which takes it apart.
    pub(crate) fn finish<T>(
        store: Store<Self>,
        ended: wasmtime::Result<T>,
        retire: impl FnOnce(Store<Self>) -> Self,
    ) -> (Result<T, Failure>, Remains) {
        let limits = store.data().setup.limits;
        let fuel = limits.fuel - store.get_fuel().expect("fuel is on");
        let Self { setup, memory, capture, http, .. } = retire(store);
        let usage = Usage { fuel, memory_bytes: memory.used(), micros: 0 };
        let output = capture.finish();
        let result = ended.map_err(|error| match fault::explain(&error, &limits, &output.stderr) {
            Failure { kind: kind @ ErrorKind::Timeout, .. } => {
                Failure::new(kind, fault::late(&limits))
            }
            failure => failure,
        });
        let mut traffic = http.finish();
        let result = traffic.overrun.take().map_or(result, Err);
        (result, Remains { files: setup.files, output, traffic, usage })
    }

    /// Gives it what a command is started with, before it runs.
    pub(crate) fn start_with(&mut self, Invocation { args, env, stdin, .. }: &Invocation) {
        let mut wasi = self.wasi_builder(env);
        if self.cx.inherit_stdin {
            // This reads only when the guest does, so an input that stays open holds nothing up.
            wasi.inherit_stdin();
        } else {
            wasi.stdin(MemoryInputPipe::new(stdin.clone()));
        }
        self.wasi = Some(wasi.args(args).build());
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.setup.limits
    }

    fn env(&self) -> &[(String, String)] {
        self.setup.env.as_deref().unwrap_or_default()
    }

    /// The variables in `own` replace granted ones of the same names.
    fn wasi_builder(&mut self, own: &[(&str, String)]) -> WasiCtxBuilder {
        let [stdout, stderr] = self.capture.streams(self.cx.console.as_ref());
        let mut wasi = WasiCtx::builder();
        for (name, value) in self.env() {
            if own.iter().all(|(own, _)| own != name) {
                wasi.env(name, value);
            }
        }
        wasi.stdout(stdout).stderr(stderr).envs(own).initial_cwd("/workspace");
        wasi.max_random_size(MAX_RANDOM_BYTES);
        // Some toolchains import sockets whether or not they use them, so they link and fail.
        wasi.allow_tcp(false).allow_udp(false).allow_ip_name_lookup(false);
        wasi
    }

    pub(crate) fn new(mut setup: Setup, cx: &Context) -> Self {
        let mut table = ResourceTable::new();
        table.set_max_capacity(MAX_HANDLES);
        Self {
            table,
            wasi: None,
            memory: MemoryMeter::new(setup.limits.memory),
            capture: Capture::new(setup.limits.output),
            http: Http::new(setup.network.take(), setup.limits, cx.dry_run),
            setup,
            cx: cx.clone(),
            last_pause: Instant::now(),
            promised: Mounts::new(),
            has_reached_out: false,
        }
    }

    pub(crate) fn into_store(self, engine: &Engine) -> Store<Self> {
        let limits = self.setup.limits;
        let mut store = Store::new(engine, self);
        store.limiter(|guest| &mut guest.memory);
        store.set_hostcall_fuel(limits.result.saturating_add(TRANSFER_SLACK) as usize);
        store.set_max_component_handles(MAX_HANDLES);
        pace::install(&mut store, limits.fuel);
        store
    }
}

const HOST_PANICKED: &str = "skillcell itself failed while serving the skill; please report this";

/// Any guest with a hash map asks for this, and often for nothing else of WASI.
impl insecure_seed::Host for Guest {
    fn insecure_seed(&mut self) -> wasmtime::Result<(u64, u64)> {
        Ok(rand::random())
    }
}

impl WasiView for Guest {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        if self.wasi.is_none() {
            self.wasi = Some(self.wasi_builder(&[]).build());
        }
        let ctx = self.wasi.as_mut().expect("it was just built");
        WasiCtxView { ctx, table: &mut self.table }
    }
}
