//! What each command does.

use std::path::Path;

use skillcell::{Error, Limits, Outcome, Proposal, Scope};

use crate::args::{Command, RunAction};
use crate::progress::Progress;
use crate::report::{self, Exit};
use crate::servers::Listed;
use crate::session::Session;
use crate::signals::interruptible;
use crate::{
    Mistake, agent, author, consent, describe, exec, input, install, mcp, runs, servers, terminal,
};

pub(crate) async fn run(command: Command, session: &mut Session) -> Result<Exit, Mistake> {
    let json = session.common.json;
    let scope = |global| if global { Scope::User } else { Scope::Project };
    match command {
        Command::List => {
            let host = session.host()?;
            let (skills, servers) = tokio::join!(host.skills(), Listed::all(&host));
            describe::list(&skills, &servers, json);
        }
        Command::Show { skill } => match session.server(&skill)? {
            Some(server) => servers::show(&session.host()?, server, json).await?,
            None => describe::show(&*session.skill(&skill).await?, json),
        },
        Command::Call { skill, tool, input, dry_run, allowed } => {
            session.allow(allowed);
            if session.server(&skill)?.is_some() {
                return servers::call(session, &skill, &tool, &input, dry_run).await;
            }
            return call(session, &skill, &tool, &input, dry_run).await;
        }
        Command::Exec { skill, words, keep_on_failure, allowed } => {
            session.allow(allowed);
            return exec::run(session, &skill, &words, keep_on_failure).await;
        }
        Command::Run { flow, input, allowed } => {
            session.allow(allowed);
            return run_flow(session, &flow, &input).await;
        }
        Command::Agent(options) => return agent::run(session, options).await,
        Command::Mcp { http, offered, allowed } => {
            session.allow(allowed);
            return mcp::serve(session, http, offered).await;
        }
        Command::Add(add) => return install::add(session, add).await,
        Command::Update(update) => return install::update(session, update).await,
        Command::Restore(restore) => return install::restore(session, restore).await,
        Command::Remove(remove) => return install::remove(session, remove),
        Command::Grant { skill: name, access, global } => {
            let nothing = || {
                Mistake::new("say what to grant: --read, --write, --net, --env, --secret or --own")
            };
            let (grants, skill) =
                (access.grants().ok_or_else(nothing)?, session.skill(&name).await?);
            session.host()?.grant(&skill, &grants, scope(global))?;
            let skill = session.skill(&name).await?;
            consent::review_trust(session, &[skill])?;
            describe::granted(&*session.skill(&name).await?, json);
        }
        Command::Revoke { skill: name, access, global } => {
            let (host, grants) = (session.host()?, access.grants());
            let is_server = grants.is_none() && servers::revoke(&host, &name)?;
            let is_agents = grants.is_none()
                && name.as_str() == Proposal::SUBJECT
                && host.revoke_proposals()?;
            if is_agents {
                terminal::status("The project's agents and models are no longer trusted.");
            }
            match host.revoke(&name, grants.as_ref(), scope(global)) {
                Err(Error::NotGranted { .. }) if is_server || is_agents => {
                    return Ok(Exit::Success);
                }
                revoked => revoked?,
            }
            // Settings can outlive their skill.
            if let Ok(skill) = session.skill(name.as_str()).await {
                describe::granted(&skill, json);
                let left = skill.permit().grants();
                if grants.is_none()
                    && left
                        .as_object()
                        .is_some_and(|all| all.values().any(|list| list[0].is_string()))
                {
                    let command = session.command_line(
                        ["revoke", name.as_str()]
                            .into_iter()
                            .chain((!global).then_some("--global")),
                    );
                    terminal::status(&format!(
                        "That comes from the other skillcell.toml. To revoke it: {command}"
                    ));
                }
            }
        }
        Command::Trust { skill } => {
            let skills = match &skill {
                Some(name) if session.server(name)?.is_some() => Vec::new(),
                Some(name) => vec![session.skill(name).await?],
                None => session.host()?.untrusted().await,
            };
            let host = session.host()?;
            let servers = servers::untrusted(&host, skill.as_deref());
            skills.iter().try_for_each(|skill| host.trust(skill))?;
            let proposals = if skill.is_none() { host.proposals() } else { Vec::new() };
            if !proposals.is_empty() {
                host.trust_proposals(&proposals)?;
            }
            // A server has all the user's rights, so none is accepted along with a skill's grants.
            let (named, offered) =
                servers.split_at(if skill.is_some() { servers.len() } else { 0 });
            named.iter().try_for_each(|server| host.trust_server(server))?;
            if json || offered.is_empty() || !skills.is_empty() || !proposals.is_empty() {
                describe::trusted(&skills, named, &proposals, json);
            }
            consent::review_servers(session, offered)?;
        }
        Command::New(new) => author::new(session, new)?,
        Command::Build(build) => return author::build(session, build).await,
        Command::Doctor => author::doctor(session).await?,
        Command::Test(args) => return crate::test::run(session, args).await,
        Command::Publish(args) => return crate::publish::run(session, args).await,
        Command::Apply { id, allowed } => {
            session.allow(allowed);
            let host = session.host()?;
            let outcome =
                interruptible(Progress::of_one_call(), async |cx| host.apply(id, &cx).await).await;
            return Ok(conclude(session, &outcome));
        }
        Command::Undo { id } => {
            let host = session.host()?;
            let outcome =
                interruptible(Progress::of_one_call(), async |cx| host.undo(id, &cx).await).await;
            return Ok(conclude(session, &outcome));
        }
        Command::Conversations { action } => crate::conversations::run(session, action)?,
        Command::Memory { action } => return crate::memory::run(session, action).await,
        Command::Runs { action } => match (session.host()?, action) {
            (host, None) => runs::list(&host.runs(runs::LISTED)?, json),
            (host, Some(RunAction::Show { id })) => {
                runs::show(&host.calls(id)?, &host.conversations_of(id)?, json);
            }
            (host, Some(RunAction::Save { id })) => host.set_saved(id, true)?,
            (host, Some(RunAction::Unsave { id })) => host.set_saved(id, false)?,
        },
    }
    Ok(Exit::Success)
}

async fn call(
    session: &mut Session,
    name: &str,
    tool: &str,
    input: &str,
    dry_run: bool,
) -> Result<Exit, Mistake> {
    let mut skill = session.skill(name).await?;
    skill.tool(tool)?;
    if consent::review_trust(session, std::slice::from_ref(&skill))? {
        skill = session.skill(name).await?;
    }
    let input = input::read(input, skill.permit().limits.input)?;
    loop {
        let tool = skill.tool(tool)?;
        let work = async |mut cx: skillcell::Context| {
            cx.dry_run = dry_run;
            tool.call(input.clone(), &cx).await
        };
        let outcome = interruptible(Progress::of_one_call(), work).await;
        let exit =
            if dry_run { report::dry_run } else { report::outcome }(&outcome, session.common.json);
        consent::print_remedies(session, &outcome);
        consent::print_how_to_apply(session, &outcome, dry_run);
        if !consent::offer_grants(session, &skill, &outcome)? {
            return Ok(exit);
        }
        skill = session.skill(name).await?;
    }
}

async fn run_flow(session: &mut Session, path: &Path, input: &str) -> Result<Exit, Mistake> {
    consent::review_all_trust(session).await?;
    let host = session.host()?;
    let (flow, input) = (host.flow(path).await?, input::read(input, Limits::default().input)?);
    let title = format!("flow: {}", path.display());
    let work = async |cx| host.record_run(&title, &cx, flow.call(input, &cx)).await;
    Ok(conclude(session, &interruptible(Progress::of_steps(), work).await))
}

fn conclude(session: &Session, outcome: &Outcome) -> Exit {
    let exit = report::outcome(outcome, session.common.json);
    consent::print_remedies(session, outcome);
    exit
}
