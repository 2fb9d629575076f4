//! Calls through the library, each on a fresh instance. Every answer is checked.

use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde_json::{Value, json};
use tokio::runtime::Runtime;

use crate::WORKLOAD;
use crate::ours::Ours;
use crate::stock::Stock;
use measure::{each, faster, no_slower, race};

const STOCK: &str = "stock wasmtime";

/// About 200 bytes of JSON, there and back.
pub struct Echo {
    input: Value,
    input_text: String,
    answer_text: String,
}

impl Echo {
    pub fn new() -> Self {
        let value = json!({
            "count": 42,
            "filters": { "language": "en", "since": "2026-01-01" },
            "query": "what did the supplier say about the late delivery of rain jackets",
            "tags": ["sales", "north", "october", "follow-up"],
        });
        let input = json!({ "value": value });
        Self { input_text: input.to_string(), answer_text: value.to_string(), input }
    }

    pub async fn on_ours(&self, ours: &Ours, count: u32) -> Result<Duration> {
        each(count, async || same(&ours.call("echo", &self.input).await?, &self.input["value"]))
            .await
    }

    async fn on_stock(&self, stock: &Stock, folder: Option<&Path>, count: u32) -> Result<Duration> {
        let call = || stock.call("echo", &self.input_text, folder);
        each(count, async || same(&call().await?, &self.answer_text)).await
    }
}

fn same<T: PartialEq + std::fmt::Debug>(got: T, expected: T) -> Result<()> {
    ensure!(got == expected, "got {got:?}, expected {expected:?}");
    Ok(())
}

fn start(component: impl AsRef<Path>) -> Result<(Runtime, Ours, Stock)> {
    let (runtime, ours) = Ours::warm(&component)?;
    Ok((runtime, ours, Stock::new(component.as_ref())?))
}

/// Each language's conformance skill, as `skillcell build` made it in `guests`.
pub fn languages(guests: &Path) -> Result<()> {
    let all =
        [("rust", "Rust"), ("python", "Python"), ("ts", "TypeScript"), ("go", "Go"), ("c", "C")];
    for (file, language) in all {
        let (runtime, ours, stock) = start(guests.join(format!("in-{file}.wasm")))?;
        let echo = Echo::new();
        // Some runtimes will not start without their working directory.
        let needs_folder = runtime.block_on(echo.on_stock(&stock, None, 1)).is_err();
        let folder = needs_folder.then_some(&*ours.workspace);
        let [ours, stock] = race(
            21,
            [&mut || runtime.block_on(echo.on_ours(&ours, 1000)), &mut || {
                runtime.block_on(echo.on_stock(&stock, folder, 300))
            }],
        )?;
        faster(&format!("Small call in {language}"), ours, (STOCK, stock), 2.0);
    }
    Ok(())
}

#[cfg(feature = "extism")]
pub fn small(guests: &Path) -> Result<()> {
    let ((runtime, ours, stock), echo) = (start(WORKLOAD)?, Echo::new());
    let compiled = extism::PluginBuilder::new(std::fs::read(guests.join("extism.wasm"))?)
        .with_cache_disabled()
        .compile()?;
    let on_extism = async || {
        let mut plugin = extism::Plugin::new_from_compiled(&compiled)?;
        same(plugin.call::<&str, &str>("echo", &echo.input_text)?, &echo.answer_text)
    };
    let [ours, extism, stock] = race(
        21,
        [
            &mut || runtime.block_on(echo.on_ours(&ours, 5000)),
            &mut || runtime.block_on(each(300, on_extism)),
            &mut || runtime.block_on(echo.on_stock(&stock, None, 1000)),
        ],
    )?;
    faster("Small call", ours, ("Extism", extism), 10.0);
    faster("Small call", ours, (STOCK, stock), 3.0);
    Ok(())
}

pub fn two_threads() -> Result<()> {
    let ((runtime, ours, stock), echo) = (start(WORKLOAD)?, Echo::new());
    let on_both = |work: &(dyn Fn() -> Result<Duration> + Sync)| {
        let (a, b) = std::thread::scope(|scope| {
            let other = scope.spawn(work);
            (work(), other.join().expect("it does not panic"))
        });
        Ok(a?.max(b?) / 2)
    };
    let [ours, stock] = race(
        15,
        [&mut || on_both(&|| runtime.block_on(echo.on_ours(&ours, 5000))), &mut || {
            on_both(&|| runtime.block_on(echo.on_stock(&stock, None, 1000)))
        }],
    )?;
    faster("Small calls on two threads, for each", ours, (STOCK, stock), 6.0);
    Ok(())
}

pub fn many_files() -> Result<()> {
    let started = start(WORKLOAD)?;
    let folder = started.1.workspace.join("many");
    std::fs::create_dir(&folder)?;
    (0..1000)
        .try_for_each(|index| std::fs::write(folder.join(format!("{index}.txt")), [b'x'; 4096]))?;
    let [ours, stock] = one_big_call(&started, "read_all", json!({ "folder": "many" }))?;
    faster("Reading 1,000 files of 4 KiB", ours, ("stock wasmtime-wasi", stock), 5.0);
    Ok(())
}

pub fn compute() -> Result<()> {
    let [ours, stock] = one_big_call(&start(WORKLOAD)?, "compute", json!({ "count": 1_000_000 }))?;
    no_slower("Sorting a million numbers, and JSON", ours, ("unmetered wasmtime", stock), 1.25);
    Ok(())
}

fn one_big_call(
    (runtime, ours, stock): &(Runtime, Ours, Stock),
    tool: &str,
    input: Value,
) -> Result<[Duration; 2]> {
    let text = input.to_string();
    let on_stock = || stock.call(tool, &text, Some(&ours.workspace));
    let answer = runtime.block_on(on_stock())?;
    race(
        21,
        [
            &mut || {
                runtime.block_on(each(1, async || {
                    same(&ours.call(tool, &input).await?.to_string(), &answer)
                }))
            },
            &mut || runtime.block_on(each(1, async || same(&on_stock().await?, &answer))),
        ],
    )
}
