//! The `skillcell` command. It parses arguments and prints; the library does the work.

mod agent;
mod args;
mod author;
mod commands;
mod consent;
mod conversations;
mod describe;
mod exec;
mod input;
mod install;
mod mcp;
mod memory;
mod preview;
mod progress;
mod publish;
mod report;
mod runs;
mod servers;
mod session;
mod signals;
mod terminal;
mod test;

use clap::Parser;
use skillcell::{Failure, Outcome};
use tracing_subscriber::filter::{LevelFilter, Targets};
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use crate::args::{Cli, Command};
use crate::report::Exit;
use crate::session::Session;

fn main() {
    skillcell::isolate_compiler();
    let Cli { command, common } = Cli::parse();
    start_logging();
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let is_lasting =
        matches!(command, Command::Agent(_) | Command::Run { .. } | Command::Mcp { .. });
    if !is_lasting {
        // A single call runs on this thread, and needs another only for signals and requests.
        runtime.worker_threads(1);
    }
    let runtime = runtime.enable_all().build().expect("the system can start a runtime");
    let mut session = Session::new(common, is_lasting);
    let exit = runtime.block_on(commands::run(command, &mut session)).unwrap_or_else(
        |Mistake(failure)| {
            report::outcome(&Outcome::from(failure), session.common.json);
            Exit::Usage
        },
    );
    session.tidy();
    runtime.block_on(session.end_servers());
    // Dropping the host would only take time and memory, and dropping the runtime would wait for
    // any name lookup that a call has abandoned.
    std::process::exit(exit.code());
}

/// Wrong usage or configuration: something that kept the work from starting.
struct Mistake(Failure);

impl From<Failure> for Mistake {
    fn from(failure: Failure) -> Self {
        Self(failure)
    }
}

impl From<skillcell::CatalogError> for Mistake {
    fn from(error: skillcell::CatalogError) -> Self {
        Self(error.into())
    }
}

impl From<skillcell::Error> for Mistake {
    fn from(error: skillcell::Error) -> Self {
        match error {
            skillcell::Error::Catalog(error) => error.into(),
            error => Self::new(error),
        }
    }
}

impl Mistake {
    fn new(message: impl ToString) -> Self {
        Self(Failure::invalid_input(message.to_string()))
    }
}

/// `SKILLCELL_LOG` takes levels by target, such as `debug` or `skillcell_flow=debug`, and also
/// shows each span's time.
fn start_logging() {
    let log = tracing_subscriber::fmt::layer().with_writer(|| terminal::LogWriter);
    let chosen = std::env::var("SKILLCELL_LOG").ok().and_then(|text| text.parse::<Targets>().ok());
    let log = match chosen {
        Some(mut targets) => {
            // rmcp quotes addresses and answers, tokens and all, so it speaks only if asked by name.
            if !targets.iter().any(|(target, _)| target == "rmcp") {
                targets = targets.with_target("rmcp", LevelFilter::OFF);
            }
            log.with_span_events(FmtSpan::CLOSE).with_filter(targets).boxed()
        }
        None => {
            let targets = Targets::new()
                .with_target("skillcell_package::wheels", tracing::Level::INFO)
                .with_target("skillcell", tracing::Level::WARN)
                .with_target("skillcell_catalog::python", tracing::Level::INFO)
                .with_target("skillcell_sandbox::program", tracing::Level::INFO);
            log.without_time().with_target(false).with_level(false).with_filter(targets).boxed()
        }
    };
    tracing_subscriber::registry().with(log).init();
}
