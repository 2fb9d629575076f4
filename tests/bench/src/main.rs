//! Times the library beside its peers, in one run. `scripts/bench` builds what it needs and starts it.

mod calls;
mod commits;
mod load;
mod ours;
mod stock;

use std::path::PathBuf;

use anyhow::{Context, Result};

/// The one component that skillcell and stock wasmtime both run.
const WORKLOAD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../guests/built/workload.wasm");

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let guests = PathBuf::from(args.next().context("start this with scripts/bench")?);
    let parts: &[measure::Part<'_>] = &[
        #[cfg(feature = "extism")]
        ("small", &|| calls::small(&guests)),
        ("languages", &|| calls::languages(&guests)),
        ("threads", &calls::two_threads),
        ("files", &calls::many_files),
        ("compute", &calls::compute),
        ("deadline", &load::deadline),
        ("fairness", &load::beside_spinning_guests),
        ("commit", &commits::durable),
        ("soak", &load::a_million_calls),
    ];
    measure::run(parts, args)
}
