//! Two WASI proposals that are still drafts, but that many published components import.

use wasmtime::StoreContextMut;
use wasmtime::component::{ComponentType, Lift, Linker, Lower};

use super::Guest;
use crate::wit::host::{self, Host};

/// A draft's version must match exactly.
const CONFIG: [&str; 2] = ["wasi:config/store@0.2.0-draft", "wasi:config/store@0.2.0-rc.1"];
const LOGGING: [&str; 2] = ["wasi:logging/logging", "wasi:logging/logging@0.1.0-draft"];

type Store<'a> = StoreContextMut<'a, Guest>;

#[derive(ComponentType, Lower)]
#[component(variant)]
#[expect(dead_code, reason = "reading the environment cannot fail")]
enum ConfigError {
    #[component(name = "upstream")]
    Upstream(String),
    #[component(name = "io")]
    Io(String),
}

#[derive(Clone, Copy, ComponentType, Lift)]
#[component(enum)]
#[repr(u8)]
#[expect(dead_code, reason = "only guests make these")]
enum Level {
    #[component(name = "trace")]
    Trace,
    #[component(name = "debug")]
    Debug,
    #[component(name = "info")]
    Info,
    #[component(name = "warn")]
    Warn,
    #[component(name = "error")]
    Error,
    #[component(name = "critical")]
    Critical,
}

pub(super) fn add_to_linker(linker: &mut Linker<Guest>) -> wasmtime::Result<()> {
    // A guest's configuration is its environment, and so needs the same grants.
    for name in CONFIG {
        let mut config = linker.instance(name)?;
        config.func_wrap("get", |store: Store<'_>, (key,): (String,)| {
            let found = store.data().env().iter().find(|(name, _)| *name == key);
            Ok((Ok::<_, ConfigError>(found.map(|(_, value)| value.clone())),))
        })?;
        config.func_wrap("get-all", |store: Store<'_>, ()| {
            Ok((Ok::<_, ConfigError>(store.data().env().to_vec()),))
        })?;
    }
    LOGGING.into_iter().try_for_each(|name| linker.instance(name)?.func_wrap("log", log))
}

fn log(
    mut store: Store<'_>,
    (level, context, message): (Level, String, String),
) -> wasmtime::Result<()> {
    let level = match level {
        Level::Trace | Level::Debug => host::Level::Debug,
        Level::Info => host::Level::Info,
        Level::Warn => host::Level::Warn,
        Level::Error | Level::Critical => host::Level::Error,
    };
    let message = if context.is_empty() { message } else { format!("{context}: {message}") };
    store.data_mut().log(level, message)
}
