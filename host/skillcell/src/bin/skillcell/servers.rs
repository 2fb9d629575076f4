//! MCP servers, in `list`, `show`, `call` and `revoke`.

use std::sync::Arc;

use futures::future::join_all;
use serde_json::{Value, json};
use skillcell::{Failure, Host, Limits, Scope, Server, SkillName, ToolSpec, split_tool_name};

use crate::progress::Progress;
use crate::report::{self, Exit};
use crate::session::Session;
use crate::signals::interruptible;
use crate::terminal::{self, line};
use crate::{Mistake, consent, describe, input};

/// A server, and what came of asking for its tools.
pub(crate) struct Listed {
    pub server: Arc<Server>,
    /// With their bare names, as in a skill's manifest.
    pub tools: Vec<ToolSpec>,
    failure: Option<Failure>,
    clashes: bool,
}

impl Listed {
    /// Starts the trusted servers, side by side.
    pub(crate) async fn all(host: &Host) -> Vec<Self> {
        join_all(host.servers().into_iter().map(|server| Self::of(host, server))).await
    }

    async fn of(host: &Host, server: Arc<Server>) -> Self {
        let tools = server.tools().await;
        let specs = tools.iter().flatten().map(|tool| tool.spec()).filter_map(|spec| {
            Some(ToolSpec { name: split_tool_name(&spec.name)?.1.into(), ..spec.clone() })
        });
        Self {
            clashes: host.clashes(&server),
            tools: specs.collect(),
            failure: tools.err(),
            server,
        }
    }

    pub(crate) fn problem(&self) -> Option<String> {
        let name = self.server.name();
        let clash = self.clashes.then(|| {
            let winner = if self.server.is_trusted() { "server" } else { "skill" };
            format!("a server and a skill are both called `{name}`, and calls go to the {winner}; rename one")
        });
        clash.or(self.failure.as_ref().map(Failure::to_string))
    }

    pub(crate) fn as_json(&self) -> Value {
        json!({
            "name": self.server.name(),
            "from": if self.server.scope() == Scope::User { "user" } else { "project" },
            "target": self.server.target(),
            "sandboxed": false,
            "trusted": self.server.is_trusted(),
            "tools": self.tools,
        })
    }
}

pub(crate) fn summary(server: &Server) -> String {
    let whose = match server.scope() {
        Scope::User => "Your",
        Scope::Project => "The project's",
    };
    format!("{whose} MCP server, which runs outside the sandbox: {:.200}", server.target())
}

/// Withdraws the trust in a server, and says whether `name` was a server's.
pub(crate) fn revoke(host: &Host, name: &SkillName) -> Result<bool, Mistake> {
    let (was_trusted, server) = (host.revoke_server(name)?, host.server(name.as_str()));
    let is_in_use = server.as_ref().is_some_and(|server| server.is_trusted());
    if was_trusted {
        terminal::status(&format!("The server `{name}` is no longer trusted in this workspace."));
    } else if server.is_some() && !is_in_use {
        terminal::status(&format!("The server `{name}` was not trusted."));
    }
    if is_in_use {
        terminal::status(&format!(
            "Your own server `{name}` needs no trust. To stop using it, remove it from your skillcell.toml."
        ));
    }
    Ok(was_trusted || server.is_some())
}

/// The servers that wait for trust: all, or those of one name.
pub(crate) fn untrusted(host: &Host, name: Option<&str>) -> Vec<Arc<Server>> {
    let mut servers = host.untrusted_servers();
    servers.retain(|server| name.is_none_or(|name| server.name().as_str() == name));
    servers
}

/// Shows `server`, and what would be trusted under its name, which may be a project's namesake.
pub(crate) async fn show(host: &Host, server: Arc<Server>, json: bool) -> Result<(), Mistake> {
    let waiting = untrusted(host, Some(server.name().as_str()));
    let untrusted: Vec<_> = waiting.iter().flat_map(|server| server.untrusted()).collect();
    let listed = Listed::of(host, server).await;
    if let Some(failure) = listed.failure.clone().filter(|_| listed.server.is_trusted()) {
        return Err(failure.into());
    }
    if json {
        let mut all = listed.as_json();
        all["untrusted"] = untrusted.into();
        terminal::json(&all);
    } else {
        line(listed.server.name().to_string());
        line(format!("  {}", summary(&listed.server)));
        untrusted
            .iter()
            .for_each(|setting| line(format!("ignored  {setting}, until you trust it")));
        listed.tools.iter().for_each(describe::show_tool);
    }
    Ok(())
}

pub(crate) async fn call(
    session: &mut Session,
    name: &str,
    tool: &str,
    input: &str,
    dry_run: bool,
) -> Result<Exit, Mistake> {
    let host = session.host()?;
    consent::review_servers(session, &untrusted(&host, Some(name)))?;
    let gone = || Mistake::new(format!("the server `{name}` has just been removed"));
    let tool = host.server(name).ok_or_else(gone)?.tool(tool).await?;
    let input = input::read(input, Limits::default().input)?;
    let work = async |mut cx: skillcell::Context| {
        cx.dry_run = dry_run;
        tool.call(input, &cx).await
    };
    Ok(report::outcome(&interruptible(Progress::of_one_call(), work).await, session.common.json))
}
