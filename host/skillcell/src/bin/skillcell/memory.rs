//! `memory list`, `search` and `forget`.

use clap::Subcommand;
use skillcell::{Context, Found, Note};

use crate::Mistake;
use crate::report::Exit;
use crate::session::Session;
use crate::terminal::{self, line};

#[derive(Subcommand)]
pub(crate) enum Action {
    /// List every note, newest first
    #[command(after_help = "Example:\n  skillcell memory list")]
    List,
    /// Find notes as an agent does
    #[command(after_help = "Example:\n  skillcell memory search 'release day'")]
    Search {
        /// Plain words
        query: String,
        /// The most notes to show
        #[arg(long, value_name = "N", default_value_t = 10)]
        most: u32,
    },
    /// Delete notes
    #[command(after_help = "Example:\n  skillcell memory forget 12 13")]
    Forget {
        /// Their numbers, as listed
        #[arg(required = true, value_name = "NOTE")]
        ids: Vec<i64>,
    },
}

pub(crate) async fn run(session: &mut Session, action: Option<Action>) -> Result<Exit, Mistake> {
    let (host, json) = (session.host()?, session.common.json);
    match action.unwrap_or(Action::List) {
        Action::List => list(&host.notes(u32::MAX)?, json),
        Action::Search { query, most } => {
            let Found { notes, shortfall } =
                host.search_memory(&query, most, &Context::new()).await?;
            list(&notes, json);
            if let Some(shortfall) = shortfall {
                terminal::message("partial: ", &shortfall);
                return Ok(Exit::Partial);
            }
        }
        Action::Forget { ids } => host.forget(&ids)?,
    }
    Ok(Exit::Success)
}

fn list(notes: &[Note], json: bool) {
    if json {
        return terminal::json(&notes);
    }
    for Note { id, text, run } in notes {
        line(format!("{id}  {}  {text}", humantime::format_rfc3339_seconds(run.datetime())));
    }
}
