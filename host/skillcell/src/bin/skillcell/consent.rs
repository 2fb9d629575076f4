//! Tells the user what a skill lacks and how to give it, and at a terminal asks whether to.

use std::collections::BTreeMap;
use std::io::{IsTerminal, stderr, stdin};
use std::sync::Arc;

use skillcell::{Grants, Outcome, Scope, Server, Skill, SkillName};

use crate::session::Session;
use crate::{Mistake, terminal};

/// Deals with every skill and server that waits for trust, for a run that may call any of them.
pub(crate) async fn review_all_trust(session: &mut Session) -> Result<(), Mistake> {
    let host = session.host()?;
    review_trust(session, &host.untrusted().await)?;
    review_servers(session, &host.untrusted_servers())
}

/// Deals with the project's settings for agents and models, before any model is chosen.
pub(crate) fn review_proposals(session: &mut Session) -> Result<(), Mistake> {
    let host = session.host()?;
    let proposals = host.proposals();
    if proposals.is_empty() {
        return Ok(());
    }
    terminal::status(
        "You have not trusted these settings, which decide where your files and keys go, and the cost:",
    );
    proposals.iter().for_each(|proposal| terminal::status(&format!("  {proposal}")));
    if confirm("Trust them?") {
        return Ok(host.trust_proposals(&proposals)?);
    }
    let command = session.command_line(["trust"]);
    terminal::status(&format!("They are ignored. To accept them: {command}"));
    Ok(())
}

/// Deals with the untrusted settings of `skills` before they run, and says whether any changed.
pub(crate) fn review_trust(session: &mut Session, skills: &[Arc<Skill>]) -> Result<bool, Mistake> {
    let mut changed = false;
    for skill in skills.iter().filter(|skill| !skill.permit().untrusted.is_empty()) {
        print_untrusted(skill);
        if confirm("Trust them?") {
            session.host()?.trust(skill)?;
            changed = true;
        } else {
            print_how_to_trust(session, skill);
        }
    }
    Ok(changed)
}

pub(crate) fn print_untrusted(skill: &Skill) {
    let name = skill.name();
    terminal::status(&format!("You have not trusted these settings for `{name}` as it is now:"));
    skill.permit().untrusted.iter().for_each(|setting| terminal::status(&format!("  {setting}")));
}

pub(crate) fn print_how_to_trust(session: &Session, skill: &Skill) {
    let command = session.command_line(["trust", session.spelling(skill.name())]);
    terminal::status(&format!("They are ignored. To accept them: {command}"));
}

/// Deals with `servers`, which wait for trust, before anything could want them.
pub(crate) fn review_servers(
    session: &mut Session,
    servers: &[Arc<Server>],
) -> Result<(), Mistake> {
    for server in servers {
        let name = server.name();
        terminal::status(&match server.scope() {
            Scope::Project => {
                format!("This project defines the server `{name}`, outside the sandbox:")
            }
            Scope::User => {
                format!("Your server `{name}` would run this project's files, outside the sandbox:")
            }
        });
        server.untrusted().iter().for_each(|setting| terminal::status(&format!("  {setting}")));
        if confirm("Trust it?") {
            session.host()?.trust_server(server)?;
        } else {
            let command = session.command_line(["trust", name.as_str()]);
            terminal::status(&format!("It is ignored. To accept it: {command}"));
        }
    }
    Ok(())
}

pub(crate) fn print_remedies(session: &Session, outcome: &Outcome) {
    for command in remedy_commands(session, outcome) {
        terminal::status(&format!("to grant that: {command}"));
    }
}

/// Says how to land the writes that a dry run or a failed command has left waiting.
pub(crate) fn print_how_to_apply(session: &Session, outcome: &Outcome, dry_run: bool) {
    let is_held = !outcome.discarded.is_empty() || (dry_run && !outcome.changes.is_empty());
    if is_held && !session.common.json {
        let id = outcome.id.to_string();
        let command = session.command_line(["apply", &id].into_iter().chain(session.path_grants()));
        terminal::status(&format!("to apply it: {command}"));
    }
}

/// For each skill, the command that would grant what it was denied.
pub(crate) fn remedy_commands(session: &Session, outcome: &Outcome) -> Vec<String> {
    remedies(outcome).iter().map(|(skill, grants)| grant_command(session, skill, grants)).collect()
}

pub(crate) fn grant_command(session: &Session, skill: &SkillName, grants: &Grants) -> String {
    let options: Vec<_> =
        grants.access.iter().map(|(capability, _)| format!("--{capability}")).collect();
    let values: Vec<_> = grants.access.iter().map(|(_, value)| not_an_option(value)).collect();
    let pairs = options.iter().zip(&values).flat_map(|(option, value)| [option.as_str(), value]);
    session.command_line(["grant", session.spelling(skill)].into_iter().chain(pairs))
}

/// After a call of `skill` that failed and left no trace, offers to grant what it was denied. Says
/// whether to run it again.
pub(crate) fn offer_grants(
    session: &mut Session,
    skill: &Skill,
    outcome: &Outcome,
) -> Result<bool, Mistake> {
    let left_a_trace = outcome.committed || !outcome.effects.is_empty();
    let can_repeat = outcome.error().is_some() && !left_a_trace && !session.common.json;
    let Some(grants) = remedies(outcome).remove(skill.name()).filter(|_| can_repeat) else {
        return Ok(false);
    };
    if !confirm("Grant it and run again?") {
        return Ok(false);
    }
    session.host()?.grant(skill, &grants, Scope::Project)?;
    Ok(true)
}

fn remedies(outcome: &Outcome) -> BTreeMap<&SkillName, Grants> {
    let mut remedies = BTreeMap::<_, Grants>::new();
    // The command line cannot show such a path as it is, so the user could not know what they grant.
    let is_shown = |value: &str| terminal::escape(value, |_| false) == value;
    for grant in outcome
        .denied
        .iter()
        .filter_map(|denial| denial.remedy.as_ref())
        .filter(|grant| is_shown(&grant.value))
    {
        remedies
            .entry(&grant.skill)
            .or_default()
            .access
            .push((grant.capability, grant.value.clone()));
    }
    remedies
}

fn not_an_option(value: &str) -> String {
    if value.starts_with('-') { format!("./{value}") } else { value.into() }
}

/// Asks, if there is a person to ask. Anything but yes is no.
pub(crate) fn confirm(question: &str) -> bool {
    if !can_ask() {
        return false;
    }
    terminal::stream(&format!("{question} [y/N] "));
    let mut answer = String::new();
    stdin().read_line(&mut answer).is_ok() && is_yes(&answer)
}

pub(crate) fn can_ask() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

pub(crate) fn is_yes(answer: &str) -> bool {
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
