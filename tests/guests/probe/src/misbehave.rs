//! Ways to use up what the host has.

use std::fs::{self, File};
use std::hint::black_box;
use std::io::Write;
use std::time::Duration;

use skillcell_sdk::{Failure, Result, log, tool};

pub(crate) fn spin() -> ! {
    loop {
        black_box(());
    }
}

/// Never returns.
#[tool(read_only)]
pub(crate) fn forever(how: &str) -> Result<()> {
    let mut buffer = vec![0_u8; if how == "fill" { 64 << 20 } else { 0 }];
    loop {
        match how {
            "compute" => spin(),
            "fill" => black_box(&mut buffer).fill(1),
            "sleep" => std::thread::sleep(Duration::from_secs(3600)),
            "random" => drop(wasip2::random::random::get_random_bytes(1 << 16)),
            "list" => drop(fs::read_dir(".")),
            _ => return Err(Failure::invalid_input(how)),
        }
    }
}

/// Calls itself without end.
#[tool(read_only)]
#[allow(unconditional_recursion, reason = "that is the test")]
pub(crate) fn recurse(#[default] depth: u32) -> u32 {
    static mut DEEPEST: u32 = 0;
    // A volatile write keeps the frames on the engine's stack, and off the one in linear memory.
    let below = recurse(depth + 1);
    unsafe { std::ptr::write_volatile(&raw mut DEEPEST, below) };
    depth
}

/// Uses `amount` of something, and ignores whatever errors it is given.
#[tool]
pub(crate) fn flood(what: &str, amount: usize) -> Result<String> {
    let chunks =
        || (0..amount).step_by(1 << 16).map(|done| vec![b'x'; (amount - done).min(1 << 16)]);
    match what {
        "memory" => drop(black_box(vec![1_u8; amount])),
        "result" => return Ok("x".repeat(amount)),
        "stdout" => chunks().for_each(|chunk| drop(std::io::stdout().write_all(&chunk))),
        "stderr" => chunks().for_each(|chunk| drop(std::io::stderr().write_all(&chunk))),
        "log" => (0..amount).for_each(|_| log::info("")),
        "bytes" => {
            let mut file = File::create("flood")?;
            chunks().for_each(|chunk| drop(file.write_all(&chunk)));
        }
        "sparse" => drop(File::create("/tmp/flood")?.set_len(amount as u64)),
        "files" => (0..amount).for_each(|index| drop(File::create(format!("flood{index}")))),
        "open" => {
            fs::write("/tmp/flood", "")?;
            (0..amount).for_each(|_| std::mem::forget(File::open("/tmp/flood")));
        }
        "handles" => (0..amount).for_each(|_| std::mem::forget(wasip2::cli::stdout::get_stdout())),
        "lookups" => {
            let long = "x".repeat(200);
            (0..amount).for_each(|index| drop(fs::metadata(format!("{long}{index}"))));
        }
        _ => return Err(Failure::invalid_input(what)),
    }
    std::io::stdout().flush()?;
    Ok(String::new())
}
