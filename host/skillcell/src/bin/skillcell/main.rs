//! The `skillcell` command. It parses arguments and prints; the library does the work.

mod args;
mod commands;
mod describe;
mod input;
mod progress;
mod report;
mod terminal;

use clap::Parser;
use skillcell::{Failure, Outcome};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::FmtSpan;
use tracing_subscriber::prelude::*;

use crate::args::{Cli, Command};
use crate::report::Exit;

fn main() {
    let cli = Cli::parse();
    start_logging();
    let mut runtime = match cli.command {
        Command::Agent { .. } | Command::Run { .. } => tokio::runtime::Builder::new_multi_thread(),
        // One call at a time needs no more threads, and starts sooner without them.
        _ => tokio::runtime::Builder::new_current_thread(),
    };
    let json = cli.json;
    let runtime = runtime.enable_all().build().expect("the system can start a runtime");
    let exit = runtime.block_on(commands::run(cli)).unwrap_or_else(|Mistake(failure)| {
        report::outcome(&Outcome::from(failure), json);
        Exit::Usage
    });
    // The system frees the engine's pool much faster than dropping it would.
    std::process::exit(exit as i32);
}

/// Wrong usage or configuration: something that kept the work from starting.
struct Mistake(Failure);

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
        Some(targets) => log.with_span_events(FmtSpan::CLOSE).with_filter(targets).boxed(),
        None => {
            let targets = Targets::new()
                .with_target("skillcell", tracing::Level::WARN)
                .with_target("skillcell_sandbox::program", tracing::Level::INFO);
            log.without_time().with_target(false).with_level(false).with_filter(targets).boxed()
        }
    };
    tracing_subscriber::registry().with(log).init();
}
