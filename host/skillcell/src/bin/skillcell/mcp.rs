//! `skillcell mcp`. Standard input and output may carry the protocol, so nothing else touches them.

use std::path::{self, PathBuf};
use std::sync::Arc;

use skillcell::mcp::{self, Address, Listener, Selection, Server, TOKEN_VARIABLE, Token};
use skillcell::{Failure, Home, Host};

use crate::args::{Common, Offered};
use crate::report::{self, Exit};
use crate::session::Session;
use crate::signals::cancellable;
use crate::{Mistake, consent, terminal};

pub(crate) async fn serve(
    session: &mut Session,
    http: Option<Address>,
    Offered { only, except, unprefixed, list }: Offered,
) -> Result<Exit, Mistake> {
    session.common.json = false;
    let (host, anywhere) = (session.host()?, Arc::new(from_anywhere(&session.common)));
    let selection = Selection { only, except, unprefixed, listing: list };
    host.prepare_python_in_background();
    // It may have to compile skills, which the handshake need not wait for.
    tokio::spawn(report_untrusted(host.clone(), anywhere.clone()));
    // Other servers' tools are outside the sandbox, and one of those servers may be this command.
    let server = Server::new(host.sandboxed(), selection)
        .remedies(move |outcome| consent::remedy_commands(&anywhere, outcome));
    let serving = cancellable(async |stop| match http {
        None => Ok(server.stdio(stop).await),
        Some(address) => {
            let (listener, token) = open(address).await?;
            Ok::<_, Mistake>(server.http(listener, token, stop).await)
        }
    });
    let served = serving.await;
    host.stop_preparing_python().await;
    Ok(match served? {
        Ok(()) => Exit::Success,
        Err(error) => report::outcome(&Failure::failed(error.to_string()).into(), false),
    })
}

/// A session whose commands work in any folder: the user cannot see where a client started us.
fn from_anywhere(Common { workspace, skills, json }: &Common) -> Session {
    let absolute = |path: &PathBuf| path::absolute(path).unwrap_or_else(|_| path.clone());
    let workspace = Some(absolute(workspace.as_ref().unwrap_or(&".".into())));
    Session::new(
        Common { workspace, skills: skills.iter().map(absolute).collect(), json: *json },
        false,
    )
}

async fn open(address: Address) -> Result<(Listener, Token), Mistake> {
    let (token, place) = match std::env::var_os(TOKEN_VARIABLE).filter(|text| !text.is_empty()) {
        Some(text) => {
            let invalid = |error| Mistake::new(format!("cannot use {TOKEN_VARIABLE}: {error}"));
            (text.to_string_lossy().parse().map_err(invalid)?, TOKEN_VARIABLE.into())
        }
        None => {
            let (token, path) = mcp::stored_token(&Home::from_env()?)?;
            (token, path.display().to_string())
        }
    };
    let listener = Listener::bind(address).await.map_err(|error| {
        Mistake::new(format!("cannot listen on {address}: {error}; choose another port, or 0"))
    })?;
    terminal::status(&format!("Clients need the bearer token in {place}"));
    terminal::status(&format!("Serving MCP at {}", listener.url()));
    Ok((listener, token))
}

/// Says which settings are ignored, since nobody can be asked. The catalog tells of later ones.
async fn report_untrusted(host: Host, session: Arc<Session>) {
    for skill in host.untrusted().await {
        consent::print_untrusted(&skill);
        consent::print_how_to_trust(&session, &skill);
    }
}
