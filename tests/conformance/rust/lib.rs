//! The conformance skill, in Rust.

use std::hash::{BuildHasher, RandomState};
use std::hint::black_box;
use std::time::Duration;
use std::{fs, io};

use skillcell_sdk::http::{Request, send};
use skillcell_sdk::serde_json::{Value, json};
use skillcell_sdk::{Context, Failure, Outcome, Result, log, progress, skill, tool};

/// Gives back its value.
#[tool(read_only)]
fn echo(value: Value) -> Value {
    value
}

/// Gives a text, with its length in UTF-8.
#[tool(read_only)]
fn measure(text: &str) -> Value {
    json!({ "bytes": text.len(), "text": text })
}

/// Adds two numbers.
#[tool(read_only)]
fn add(
    /// The first.
    a: i64,
    #[default(1)] b: i64,
) -> i64 {
    a + b
}

/// Ends in the way that is asked for.
#[tool]
fn outcome(kind: &str) -> Result<Outcome<u8>> {
    let failure = match kind {
        "partial" => return Ok(Outcome::partial(1, "half is missing").next("echo")),
        "bytes" => return Ok(Outcome::success(1).attach_bytes("image/png", [0, 1, 2, 255])),
        "path" => return Ok(Outcome::success(1).attach_path("text/plain", "a.txt")),
        "talk" => {
            log::warn("careful");
            progress(1, Some(2), "half");
            println!("hello");
            return Ok(Outcome::success(1));
        }
        "crash" => panic!("boom"),
        "invalid-input" => Failure::invalid_input,
        "not-found" => Failure::not_found,
        "denied" => Failure::denied,
        "too-large" => Failure::too_large,
        "unavailable" => Failure::unavailable,
        _ => Failure::failed,
    };
    fs::write("lost.txt", "lost")?;
    Err(failure("as asked"))
}

/// Gives a file's text.
#[tool(read_only)]
fn read(path: &str) -> Result<String> {
    fs::read_to_string(path).context(path)
}

/// Writes a file.
#[tool]
fn write(path: &str, text: &str) -> Result<()> {
    fs::write(path, text).context(path)
}

/// Gives the sorted names in a folder.
#[tool(read_only)]
fn list(path: &str) -> Result<Vec<String>> {
    let entries = fs::read_dir(path).context(path)?;
    let names = entries.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
}

/// Loops for ever.
#[tool]
fn spin() {
    while black_box(true) {}
}

/// Sleeps for an hour.
#[tool]
fn sleep() {
    std::thread::sleep(Duration::from_secs(3600));
}

/// Takes memory for ever.
#[tool]
fn hoard() {
    loop {
        black_box(vec![1_u8; 1 << 20]).leak();
    }
}

/// Gives so many letters.
#[tool(read_only)]
fn repeat(count: usize) -> String {
    "x".repeat(count)
}

/// Gives a random text.
#[tool(read_only)]
fn random() -> String {
    RandomState::new().hash_one(0).to_string()
}

/// Gives an environment variable, if it is set.
#[tool(read_only)]
fn env(name: &str) -> Option<String> {
    std::env::var(name).ok()
}

/// Sends a request.
#[tool]
fn http(method: &str, url: &str, body: Option<String>) -> Result<Value> {
    let request = Request::builder().method(method).uri(url).header("x-probe", "1");
    let response = send(request.body(body.unwrap_or_default())?)?;
    let body = String::from_utf8_lossy(response.body());
    Ok(json!({ "status": response.status().as_u16(), "body": body }))
}

skill! {
    tools: [
        echo, measure, add, outcome, read, write, list, spin, sleep, hoard, repeat, random, env, http,
    ],
    wants: { write: ["**"] },
}
