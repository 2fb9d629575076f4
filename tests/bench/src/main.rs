//! Times skillcell beside its peers, in one run. `scripts/bench` builds what it needs and starts it.

mod calls;
mod command;
mod commits;
mod load;
mod measure;
mod ours;
mod stock;

use std::path::PathBuf;

use anyhow::{Context, Result};

/// The one component that skillcell and stock wasmtime both run.
const WORKLOAD: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../guests/built/workload.wasm");

fn main() -> Result<()> {
    let mut args = std::env::args().skip(1);
    let mut path = || args.next().map(PathBuf::from).context("start this with scripts/bench");
    let first = path()?;
    if first.as_os_str() == command::PEAK_MEMORY {
        return command::report_peak_memory(args);
    }
    let (skillcell, extism_guest) = (first, path()?);
    let wanted: Vec<_> = args.collect();

    let parts: &[(&str, &dyn Fn() -> Result<()>)] = &[
        ("small", &|| calls::small(&extism_guest)),
        ("threads", &calls::two_threads),
        ("files", &calls::many_files),
        ("compute", &calls::compute),
        ("deadline", &load::deadline),
        ("fairness", &load::beside_spinning_guests),
        ("commit", &commits::durable),
        ("soak", &load::a_million_calls),
        ("command", &|| command::whole_process(&skillcell)),
    ];
    println!("| Work | skillcell | Beside it | Ratio | Goal |\n|---|--:|---|--:|---|");
    let chosen = |name: &str| wanted.is_empty() || wanted.iter().any(|one| one == name);
    parts.iter().filter(|(name, _)| chosen(name)).try_for_each(|(_, part)| part())
}
