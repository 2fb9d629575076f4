//! How calls fare under load, and over a long life.

use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};
use serde_json::json;
use skillcell::{Context, ErrorKind, Outcome};
use tokio::task::JoinSet;

use crate::calls::Echo;
use crate::ours::Ours;
use measure::bounded;

fn spin(ours: &Ours, cx: &Context, count: usize) -> JoinSet<(Outcome, Instant)> {
    let spin = |(host, cx): (skillcell::Host, Context)| async move {
        (host.call("workload", "spin", json!({}), &cx).await, Instant::now())
    };
    std::iter::repeat_n((ours.host.clone(), cx.clone()), count).map(spin).collect()
}

pub fn deadline() -> Result<()> {
    let (runtime, ours) = Ours::warm(crate::WORKLOAD)?;
    let mut worst = Duration::ZERO;
    for _ in 0..20 {
        let cx = Context::new().within(Duration::from_millis(100));
        let deadline = cx.deadline.context("it was just set")?.into_std();
        for (outcome, ended) in runtime.block_on(async { spin(&ours, &cx, 8).join_all().await }) {
            ensure!(outcome.error() == Some(ErrorKind::Timeout), "{}", outcome.message);
            worst = worst.max(ended - deadline);
        }
    }
    let work = "From the deadline to the end of eight spinning guests, at worst";
    bounded(work, format!("{worst:.1?}"), "within 100 ms", worst < Duration::from_millis(100));
    Ok(())
}

pub fn beside_spinning_guests() -> Result<()> {
    let ((runtime, ours), cx) = (Ours::warm(crate::WORKLOAD)?, Context::new());
    let worst = runtime.block_on(async {
        let (spinning, mut worst) = (spin(&ours, &cx, 8), Duration::ZERO);
        for value in 0..200 {
            // Spawned, so that it has to get its turn on the threads that the others hold.
            let (host, start) = (ours.host.clone(), Instant::now());
            let call = async move {
                host.call("workload", "echo", json!({ "value": value }), &Context::new()).await
            };
            ensure!(tokio::spawn(call).await?.data == value);
            worst = worst.max(start.elapsed());
            tokio::time::sleep(Duration::from_millis(5)).await;
        }
        cx.cancel.cancel();
        let ended = spinning.join_all().await;
        ensure!(ended.iter().all(|(outcome, _)| outcome.error() == Some(ErrorKind::Cancelled)));
        Ok(worst)
    })?;
    let work = "A small call beside eight spinning guests, at worst";
    bounded(work, format!("{worst:.1?}"), "within 50 ms", worst < Duration::from_millis(50));
    Ok(())
}

pub fn a_million_calls() -> Result<()> {
    let ((runtime, ours), echo) = (Ours::warm(crate::WORKLOAD)?, Echo::new());
    let after = |calls| -> Result<f64> {
        runtime.block_on(echo.on_ours(&ours, calls))?;
        Ok(memory_stats::memory_stats().context("no figure for memory")?.physical_mem as f64 / 1e6)
    };
    let (early, late) = (after(100_000)?, after(900_000)?);
    let work = "Growth of memory from call 100,000 to call 1,000,000";
    bounded(work, format!("{:+.1} MB", late - early), "flat (under 5 MB)", late - early < 5.0);
    Ok(())
}
