//! Says why a guest did not return, and which limit to raise if it met one.

use bytesize::ByteSize;
use skillcell_core::{ErrorKind, Failure};
use wasmtime::Trap;
use wasmtime::component::ResourceTableError;
use wasmtime_wasi::I32Exit;

use crate::Limits;
use crate::guest::MAX_HANDLES;

/// How much of a crashed guest's standard error its message repeats.
const LAST_WORDS_BYTES: usize = 600;

/// The failure behind an error of the engine. Our own host functions end a call with a [`Failure`].
pub(crate) fn explain(error: &wasmtime::Error, limits: &Limits, stderr: &str) -> Failure {
    if let Some(failure) = error.downcast_ref::<Failure>() {
        return failure.clone();
    }
    // The engine keeps the types of two of its errors private.
    let cause = error.root_cause().to_string();
    let crash = match (error.downcast_ref(), error.downcast_ref()) {
        (Some(Trap::OutOfFuel), _) => {
            let message = format!("the skill used up its fuel of {}; raise `fuel`", limits.fuel);
            return Failure::new(ErrorKind::OutOfFuel, message);
        }
        _ if cause.contains("fuel allocated for hostcalls") => return result_too_large(limits),
        _ if cause.contains("handle limit exceeded")
            || matches!(error.downcast_ref(), Some(ResourceTableError::Full)) =>
        {
            let message = format!("the skill held more than {MAX_HANDLES} handles at once");
            return Failure::new(ErrorKind::TooLarge, message);
        }
        (Some(Trap::StackOverflow), _) => "the skill overflowed its stack".into(),
        (Some(Trap::UnreachableCodeReached), _) => "the skill crashed".into(),
        (_, Some(I32Exit(code))) => format!("the skill exited with code {code} and no result"),
        _ => format!("the skill crashed ({cause})"),
    };
    Failure::new(ErrorKind::Trap, crash + &last_words(stderr))
}

/// The end of a guest's standard error, where a panic or an exception says what went wrong.
pub(crate) fn last_words(stderr: &str) -> String {
    let tail = &stderr[stderr.ceil_char_boundary(stderr.len().saturating_sub(LAST_WORDS_BYTES))..];
    // A guest has no backtrace to show, whatever Rust's standard library suggests.
    let lines = tail.lines().filter(|line| !line.is_empty() && !line.contains("RUST_BACKTRACE"));
    match lines.collect::<Vec<_>>().join(" ") {
        words if words.is_empty() => words,
        words => format!(": {words}"),
    }
}

pub(crate) fn late(limits: &Limits) -> String {
    let limit = humantime::format_duration(limits.timeout);
    format!("the call passed its deadline (`timeout` is {limit})")
}

pub(crate) fn out_of_memory(limit: u64) -> Failure {
    let message =
        format!("the skill needs more than {} of memory; raise `memory`", ByteSize(limit));
    Failure::new(ErrorKind::OutOfMemory, message)
}

pub(crate) fn result_too_large(limits: &Limits) -> Failure {
    let limit = ByteSize(limits.result);
    let message = format!("the skill handed over more than {limit} at once; raise `result`");
    Failure::new(ErrorKind::TooLarge, message)
}
