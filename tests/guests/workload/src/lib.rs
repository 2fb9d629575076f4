//! The work that the benchmark times. Each host under test runs this same logic.

use serde_json::Value;
use skillcell_sdk::{Result, skill, tool};

/// Returns its argument.
#[tool(read_only)]
fn echo(value: Value) -> Value {
    value
}

/// Reads every file in a folder, and gives their total size.
#[tool(read_only)]
fn read_all(folder: &str) -> Result<usize> {
    let mut total = 0;
    for entry in std::fs::read_dir(folder)? {
        total += std::fs::read(entry?.path())?.len();
    }
    Ok(total)
}

/// Sorts some numbers and takes them through JSON, and gives the middle one.
#[tool(read_only)]
fn compute(count: usize) -> Result<u32> {
    let next = |x: &u32| Some(x.wrapping_mul(1_664_525).wrapping_add(1_013_904_223));
    let mut numbers: Vec<u32> = std::iter::successors(Some(1), next).take(count).collect();
    numbers.sort_unstable();
    let numbers: Vec<u32> = serde_json::from_str(&serde_json::to_string(&numbers)?)?;
    Ok(numbers[count / 2])
}

/// Replaces a file.
#[tool]
fn write(path: &str, text: &str) -> Result<()> {
    Ok(std::fs::write(path, text)?)
}

/// Never returns.
#[tool(read_only)]
fn spin() {
    loop {
        std::hint::black_box(());
    }
}

skill!(echo, read_all, compute, write, spin);
