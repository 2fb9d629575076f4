//! Lets a test stop a commit at any step.

/// Marks a point just before the disk is changed. It does nothing in a real build.
#[cfg(not(feature = "faults"))]
pub(super) fn step() -> std::io::Result<()> {
    Ok(())
}

/// With `SKILLCELL_FAULT=KIND:N`, at the `N`th step the process is killed (`kill`), or the disk is
/// full for that step (`full`) or from then on (`stays-full`), or the process suspends itself (`stop`).
#[cfg(feature = "faults")]
pub(super) fn step() -> std::io::Result<()> {
    use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

    use rustix::process::{Signal, getpid, kill_process};

    static STEPS: AtomicU32 = AtomicU32::new(0);
    let Ok(fault) = std::env::var("SKILLCELL_FAULT") else { return Ok(()) };
    let (kind, chosen) = fault.split_once(':').expect("a kind and a step");
    let (chosen, step) = (chosen.parse().expect("a step"), STEPS.fetch_add(1, Relaxed));
    if step == chosen {
        eprintln!("fault at step {step}");
    }
    match kind {
        "kill" if step == chosen => Ok(kill_process(getpid(), Signal::KILL)?),
        "stop" if step == chosen => Ok(kill_process(getpid(), Signal::STOP)?),
        "full" if step == chosen => Err(rustix::io::Errno::NOSPC.into()),
        "stays-full" if step >= chosen => Err(rustix::io::Errno::NOSPC.into()),
        _ => Ok(()),
    }
}
