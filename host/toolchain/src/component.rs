//! Makes a component of a core module that implements the `skill` world over WASI preview 1.

use wasi_preview1_component_adapter_provider::{
    WASI_SNAPSHOT_PREVIEW1_ADAPTER_NAME as PREVIEW1, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER,
};
use wit_component::{ComponentEncoder, StringEncoding, embed_component_metadata};
use wit_parser::Resolve;

use crate::{Result, ToolchainError};

const WIT: &str = include_str!("../wit/skill.wit");

/// `wasm` as a component, which it may be already.
pub(crate) fn of(mut wasm: Vec<u8>) -> Result<Vec<u8>> {
    if !wasmparser::Parser::is_core_wasm(&wasm) {
        return Ok(wasm);
    }
    let mut wit = Resolve::default();
    wit.push_source("skill.wit", WIT)
        .and_then(|package| wit.select_world(&[package], None))
        .and_then(|world| embed_component_metadata(&mut wasm, &wit, world, StringEncoding::UTF8))
        .expect("that WIT is valid");
    ComponentEncoder::default()
        .validate(true)
        .module(&wasm)
        .and_then(|encoder| {
            encoder.adapter(PREVIEW1, WASI_SNAPSHOT_PREVIEW1_REACTOR_ADAPTER)?.encode()
        })
        .map_err(|error| ToolchainError::Component(format!("{error:#}")))
}
