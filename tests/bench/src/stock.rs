//! wasmtime as its documentation sets it up: the default configuration, a pre-linked component,
//! async wasmtime-wasi and a new store for each call. It has no limits and checks nothing.

use std::path::Path;

use anyhow::{Result, anyhow};
use wasmtime::component::{Component, HasSelf, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};
use wasmtime_wasi_http::{
    Error, RequestOptions, WasiBody, WasiHttpCtx, WasiHttpCtxView, WasiHttpHooks, WasiHttpView,
};

use self::skillcell::skill::host;

wasmtime::component::bindgen!({ path: "../../wit", world: "skill", exports: { default: async } });

pub struct Stock(SkillPre<State>);

impl Stock {
    pub fn new(component: &Path) -> Result<Self> {
        let link = || {
            let engine = Engine::default();
            let mut linker = Linker::new(&engine);
            wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
            wasmtime_wasi_http::p2::add_only_http_to_linker_async(&mut linker)?;
            host::add_to_linker::<_, HasSelf<_>>(&mut linker, |state: &mut State| state)?;
            SkillPre::new(linker.instantiate_pre(&Component::from_file(&engine, component)?)?)
        };
        link().map(Self).map_err(|error| anyhow!("{error:#}"))
    }

    /// Calls that need no files are given none, which spares this peer from opening a folder.
    pub async fn call(&self, tool: &str, input: &str, workspace: Option<&Path>) -> Result<String> {
        let call = async {
            let mut wasi = WasiCtx::builder();
            if let Some(workspace) = workspace {
                wasi.preopened_dir(workspace, "/workspace", FsPerms::ReadWrite)?;
            }
            let state = State(wasi.build(), ResourceTable::new(), WasiHttpCtx::new(), Offline);
            let mut store = Store::new(self.0.engine(), state);
            let skill = self.0.instantiate_async(&mut store).await?;
            skill.skillcell_skill_tools().call_call(&mut store, tool, input).await
        };
        let returned = call.await.map_err(|error| anyhow!("{error:#}"))?;
        returned.map(|outcome| outcome.data).map_err(|failure| anyhow!(failure.message))
    }
}

struct State(WasiCtx, ResourceTable, WasiHttpCtx, Offline);

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

impl WasiHttpView for State {
    fn http(&mut self) -> WasiHttpCtxView<'_> {
        WasiHttpCtxView { table: &mut self.1, ctx: &mut self.2, hooks: &mut self.3 }
    }
}

impl host::Host for State {
    fn log(&mut self, _: host::Level, _: String) {}

    fn progress(&mut self, _: u64, _: Option<u64>, _: String) {}
}

/// Interpreters import HTTP, though nothing that is timed uses it.
struct Offline;

type Pending<T> = Box<dyn Future<Output = Result<T, Error>> + Send>;

impl WasiHttpHooks for Offline {
    fn send_request(
        &mut self,
        _: http::Request<WasiBody>,
        _: Option<RequestOptions>,
        _: Pending<()>,
    ) -> Pending<(http::Response<WasiBody>, Pending<()>)> {
        Box::new(async { Err(Error::HttpRequestDenied) })
    }
}
