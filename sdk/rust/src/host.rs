//! Logging and progress: to the host in a component, to standard error in a native test.

use std::fmt::Display;

#[cfg(target_family = "wasm")]
use crate::component::bindings::skillcell::skill::host as imports;

#[cfg(not(target_family = "wasm"))]
mod imports {
    #[derive(Debug)]
    pub enum Level {
        Debug,
        Info,
        Warn,
        Error,
    }

    pub fn log(level: Level, message: &str) {
        eprintln!("{level:?}: {message}");
    }

    pub fn progress(done: u64, total: Option<u64>, message: &str) {
        match total {
            Some(total) => eprintln!("{done}/{total}: {message}"),
            None => eprintln!("{done}: {message}"),
        }
    }
}

/// Says how far the call has come: `done` units of `total`, where that is known.
pub fn progress(done: u64, total: Option<u64>, message: impl Display) {
    imports::progress(done, total, &message.to_string());
}

/// Adds lines to the call's log.
pub mod log {
    use std::fmt::Display;

    use super::imports::{Level, log};

    /// Logs a detail for the skill's author.
    pub fn debug(message: impl Display) {
        log(Level::Debug, &message.to_string());
    }

    /// Logs what the call is doing.
    pub fn info(message: impl Display) {
        log(Level::Info, &message.to_string());
    }

    /// Logs something that the user may need to look at.
    pub fn warn(message: impl Display) {
        log(Level::Warn, &message.to_string());
    }

    /// Logs something that went wrong.
    pub fn error(message: impl Display) {
        log(Level::Error, &message.to_string());
    }
}
