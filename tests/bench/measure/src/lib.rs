//! Timing, and the rows of the report.

use std::fmt::Display;
use std::time::{Duration, Instant};

use anyhow::Result;

/// Does some work once, and says how long one unit of it took.
pub type Contender<'a> = &'a mut dyn FnMut() -> Result<Duration>;

/// One part of the benchmark, by the name that chooses it.
pub type Part<'a> = (&'a str, &'a dyn Fn() -> Result<()>);

/// Runs the parts that are `wanted`, or all if none is named.
pub fn run(parts: &[Part<'_>], wanted: impl Iterator<Item = String>) -> Result<()> {
    let wanted: Vec<_> = wanted.collect();
    let chosen = |name: &str| wanted.is_empty() || wanted.iter().any(|one| one == name);
    parts.iter().filter(|(name, _)| chosen(name)).try_for_each(|(_, part)| part())
}

/// The median of each contender. They take turns, so that the machine's moods hit all alike, and
/// the first turn is a warm-up.
pub fn race<const N: usize>(rounds: usize, mut all: [Contender<'_>; N]) -> Result<[Duration; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (contender, times) in all.iter_mut().zip(&mut times) {
            times.push(contender()?);
        }
    }
    Ok(times.map(|mut times| median(times.split_off(1))))
}

pub fn median(mut times: Vec<Duration>) -> Duration {
    times.sort();
    times[times.len() / 2]
}

/// The mean time of `work`, done `count` times back to back.
pub async fn each(count: u32, mut work: impl AsyncFnMut() -> Result<()>) -> Result<Duration> {
    let start = Instant::now();
    for _ in 0..count {
        work().await?;
    }
    Ok(start.elapsed() / count)
}

/// A row for work at which we should be `goal` times as fast as a peer.
pub fn faster(work: &str, ours: Duration, (peer, theirs): (&str, Duration), goal: f64) {
    let ratio = theirs.div_duration_f64(ours);
    let beside = format!("{peer}: {theirs:.1?} | {ratio:.1}× as fast");
    row(work, format!("{ours:.1?}"), beside, format!("at least {goal}×"), ratio >= goal);
}

/// A row for work at which we should take at most `goal` times as long as a baseline.
pub fn no_slower(work: &str, ours: Duration, (peer, theirs): (&str, Duration), goal: f64) {
    let ratio = ours.div_duration_f64(theirs);
    let beside = format!("{peer}: {theirs:.1?} | {ratio:.2}× the time");
    row(work, format!("{ours:.1?}"), beside, format!("at most {goal}×"), ratio <= goal);
}

/// A row for a figure that has a bound of its own.
pub fn bounded(work: &str, ours: impl Display, goal: &str, met: bool) {
    row(work, ours.to_string(), " | ".into(), goal.into(), met);
}

fn row(work: &str, ours: String, beside: String, goal: String, met: bool) {
    println!("| {work} | {ours} | {beside} | {goal}: {} |", if met { "met" } else { "MISSED" });
}
