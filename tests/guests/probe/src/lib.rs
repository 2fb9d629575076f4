//! A skill that does whatever a test asks of it, good or bad.

mod misbehave;
mod ops;
mod web;

use std::collections::BTreeMap;
use std::hash::{BuildHasher, RandomState};
use std::path::Path;
use std::sync::atomic::{AtomicU32, Ordering};

use serde_json::Value;
use skillcell_sdk::{Failure, Outcome, Result, log, progress, skill, tool};

use crate::ops::Op;

/// Returns its argument.
#[tool(read_only)]
fn echo(value: Value) -> Value {
    value
}

/// Runs file operations. At each `"pause"` among them it logs a line, which lets a test act.
#[tool]
fn files(ops: Vec<Value>, #[default] then: String) -> Result<Outcome<Vec<Value>>> {
    let mut results = Vec::new();
    for (index, ops) in ops.split(|op| op == "pause").enumerate() {
        if index > 0 {
            log::info("pause");
        }
        let ops: Vec<Op> = serde_json::from_value(ops.into())?;
        results.extend(ops::run(Path::new(""), &ops));
    }
    match then.as_str() {
        "" => Ok(Outcome::success(results)),
        "partial" => Ok(Outcome::partial(results, "some is missing").next("echo")),
        "fail" => Err(Failure::failed("as asked")),
        "panic" => panic!("as asked"),
        "exit" => std::process::exit(0),
        _ => misbehave::spin(),
    }
}

/// Adds one to the number in a file.
#[tool]
fn increment(path: &str) -> Result<u64> {
    let count = std::fs::read_to_string(path).map_or(Ok(0), |text| text.parse::<u64>())? + 1;
    std::fs::write(path, count.to_string())?;
    Ok(count)
}

/// Counts the calls that this instance has seen, and draws a random number.
#[tool(read_only)]
fn state() -> (u32, u64) {
    static CALLS: AtomicU32 = AtomicU32::new(0);
    (CALLS.fetch_add(1, Ordering::Relaxed) + 1, RandomState::new().hash_one(0))
}

/// Gives its environment variables.
#[tool(read_only)]
fn env() -> BTreeMap<String, String> {
    std::env::vars().collect()
}

/// Says some text in every way that it can.
#[tool(read_only)]
fn say(text: &str, #[default] fail: bool) -> Result<Outcome<String>> {
    print!("{text}");
    eprint!("{text}");
    std::io::Write::flush(&mut std::io::stdout())?;
    log::warn(text);
    progress(1, Some(2), text);
    if fail { Err(Failure::failed(text)) } else { Ok(Outcome::success(text.into()).message(text)) }
}

/// Attaches a workspace file.
#[tool(read_only)]
fn attach(path: &str) -> Outcome<()> {
    Outcome::success(()).attach_path("text/plain", path)
}

/// Tries to open a socket, and says how that went.
#[tool(read_only)]
fn connect(address: &str) -> String {
    format!("{:?}", std::net::TcpStream::connect(address).map(drop).map_err(|error| error.kind()))
}

skill! {
    tools: [
        echo, files, increment, state, env, say, attach, connect,
        web::request, misbehave::forever, misbehave::recurse, misbehave::flood,
    ],
    wants: { write: ["out/**"] },
}
