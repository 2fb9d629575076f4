//! `echo` of the `workload` guest, behind Extism's calling convention.

use extism_pdk::{FnResult, Json, plugin_fn};
use serde_json::Value;

#[derive(serde::Deserialize)]
pub struct Input {
    value: Value,
}

#[plugin_fn]
pub fn echo(Json(input): Json<Input>) -> FnResult<Json<Value>> {
    Ok(Json(input.value))
}
