//! wasmtime as its documentation sets it up: the default configuration, a pre-linked component,
//! async wasmtime-wasi and a new store for each call. It has no limits and checks nothing.

use std::path::Path;

use anyhow::{Result, anyhow};
use wasmtime::component::{Component, Linker, ResourceTable};
use wasmtime::{Engine, Store};
use wasmtime_wasi::{FsPerms, WasiCtx, WasiCtxView, WasiView};

wasmtime::component::bindgen!({ path: "../../wit", world: "skill", exports: { default: async } });

pub struct Stock(SkillPre<State>);

struct State(WasiCtx, ResourceTable);

impl WasiView for State {
    fn ctx(&mut self) -> WasiCtxView<'_> {
        WasiCtxView { ctx: &mut self.0, table: &mut self.1 }
    }
}

impl Stock {
    pub fn new() -> Result<Self> {
        let engine = Engine::default();
        let mut linker = Linker::new(&engine);
        wasmtime_wasi::p2::add_to_linker_async(&mut linker)?;
        let component = Component::from_file(&engine, crate::WORKLOAD)?;
        Ok(Self(SkillPre::new(linker.instantiate_pre(&component)?)?))
    }

    /// Calls that need no files are given none, which spares this peer from opening a folder.
    pub async fn call(&self, tool: &str, input: &str, workspace: Option<&Path>) -> Result<String> {
        let mut wasi = WasiCtx::builder();
        if let Some(workspace) = workspace {
            wasi.preopened_dir(workspace, "/workspace", FsPerms::ReadWrite)?;
        }
        let mut store = Store::new(self.0.engine(), State(wasi.build(), ResourceTable::new()));
        let skill = self.0.instantiate_async(&mut store).await?;
        let returned = skill.skillcell_skill_tools().call_call(&mut store, tool, input).await?;
        returned.map(|outcome| outcome.data).map_err(|failure| anyhow!(failure.message))
    }
}
