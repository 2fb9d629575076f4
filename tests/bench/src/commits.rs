//! What it costs to make a write durable.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::{Result, ensure};
use serde_json::json;
use skillcell::Context;
use tokio::task::JoinSet;

use crate::ours::Ours;
use measure::{each, faster, no_slower, race};

const AT_ONCE: u32 = 32;

/// Replaces a file as a careful program does.
fn replace(folder: &Path, text: &str) -> Result<()> {
    let mut draft = File::create(folder.join("draft"))?;
    draft.write_all(text.as_bytes())?;
    draft.sync_all()?;
    fs::rename(folder.join("draft"), folder.join("native"))?;
    Ok(File::open(folder)?.sync_all()?)
}

pub fn durable() -> Result<()> {
    let ((runtime, ours), text) = (Ours::warm(crate::WORKLOAD)?, "x".repeat(1000));
    let write = |index: u32| json!({ "path": index.to_string(), "text": text });
    let together = async || -> Result<Duration> {
        let call = |index| {
            let (host, input) = (ours.host.clone(), write(index));
            async move { host.call("workload", "write", input, &Context::new()).await }
        };
        let start = Instant::now();
        let outcomes = (0..AT_ONCE).map(call).collect::<JoinSet<_>>().join_all().await;
        ensure!(outcomes.iter().all(|outcome| outcome.committed));
        Ok(start.elapsed() / AT_ONCE)
    };
    let [alone, native, together] = race(
        31,
        [
            &mut || {
                runtime
                    .block_on(each(AT_ONCE, async || ours.call("write", &write(0)).await.map(drop)))
            },
            &mut || runtime.block_on(each(AT_ONCE, async || replace(&ours.workspace, &text))),
            &mut || runtime.block_on(together()),
        ],
    )?;
    no_slower(
        "A call that durably replaces one file",
        alone,
        ("native write, sync, rename and sync", native),
        3.0,
    );
    faster(
        &format!("{AT_ONCE} such calls at once, for each"),
        together,
        ("one at a time", alone),
        2.0,
    );
    Ok(())
}
