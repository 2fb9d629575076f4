//! `add`, `update`, `restore` and `remove`.

use std::collections::BTreeSet;

use clap::Args;
use serde_json::{Value, json};
use skillcell::{
    Addition, Candidate, Capability, Edits, Grants, Host, Requirement, Scope, SkillName,
};

use crate::consent::{self, confirm};
use crate::report::Exit;
use crate::session::Session;
use crate::{Mistake, preview, terminal};

#[derive(Args)]
pub(crate) struct Add {
    /// A folder; a .wasm, .zip or .skill file or its URL; a git URL, with #REF:PATH or
    /// /tree/REF/PATH; or oci://REFERENCE
    source: String,
    /// Which skill to take from a source that has several
    #[arg(long, value_name = "PATH")]
    path: Option<String>,
    /// What to call it [default: what its source does]
    #[arg(long)]
    name: Option<SkillName>,
    /// Also install this pure-Python package, for this skill alone
    #[arg(long, value_name = "PKG")]
    with: Vec<Requirement>,
    /// Add it to ~/.agents/skills, for every workspace, and not to the project's skills/
    #[arg(long)]
    global: bool,
}

#[derive(Args)]
pub(crate) struct Update {
    /// One skill [default: all that the lock file pins]
    name: Option<SkillName>,
    /// Also install this pure-Python package, for this skill alone
    #[arg(long, value_name = "PKG", requires = "name")]
    with: Vec<Requirement>,
    /// Renew, without asking, the grants that were tied to the old code. It grants nothing new
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub(crate) struct Restore {
    /// One skill [default: all that the lock file pins]
    name: Option<SkillName>,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub(crate) struct Remove {
    /// The skill
    name: SkillName,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
struct Target {
    /// Work on ~/.agents/skills, and not on the project's skills/
    #[arg(long)]
    global: bool,
    /// Go on even if that deletes files which were edited or put there by hand
    #[arg(long)]
    force: bool,
}

impl Target {
    fn edits(&self) -> Edits {
        if self.force { Edits::Discard } else { Edits::Keep }
    }
}

pub(crate) async fn add(session: &mut Session, add: Add) -> Result<Exit, Mistake> {
    let Add { source, path, name, with, global } = add;
    let (host, scope) = open(session, global)?;
    let source =
        source.parse().map_err(|error| Mistake::new(format!("cannot add that: {error}")))?;
    let (path, with) = (path.unwrap_or_default(), with.into_iter().collect());
    let candidate = host.fetch_addition(Addition { source, path, name, with, scope }).await?;
    let path = host.install(&candidate, Edits::Keep)?;
    preview::added(session, &candidate, &path, scope);
    consent::review_trust(session, &[host.skill(candidate.name.as_str()).await?])?;
    let refused = offer(session, &candidate.name, &candidate.summary.wanted(), scope).await?;
    preview::how_to_run(session, &candidate, &refused);
    if session.common.json {
        terminal::json(&as_json(&host, &candidate).await?);
    }
    Ok(Exit::Success)
}

pub(crate) async fn update(session: &mut Session, update: Update) -> Result<Exit, Mistake> {
    let one = async |session: &mut Session, name: &SkillName, scope| {
        update_one(session, name, scope, &update).await
    };
    each_pinned(session, update.name.as_ref(), &update.target, "updated", one).await
}

pub(crate) async fn restore(session: &mut Session, restore: Restore) -> Result<Exit, Mistake> {
    let one = async |session: &mut Session, name: &SkillName, scope| {
        restore_one(session, name, scope, restore.target.edits()).await
    };
    each_pinned(session, restore.name.as_ref(), &restore.target, "restored", one).await
}

/// Does `one` to the `only` skill, or else to each that is pinned, whatever becomes of the others.
async fn each_pinned(
    session: &mut Session,
    only: Option<&SkillName>,
    target: &Target,
    done: &str,
    one: impl AsyncFn(&mut Session, &SkillName, Scope) -> Result<Value, Mistake>,
) -> Result<Exit, Mistake> {
    let (host, scope) = open(session, target.global)?;
    let names = only.map_or_else(|| host.pinned(scope), |name| vec![name.clone()]);
    let (mut results, mut failures) = (Vec::new(), 0);
    for name in &names {
        match one(session, name, scope).await {
            Ok(result) => results.push(result),
            Err(mistake) if only.is_some() => return Err(mistake),
            Err(Mistake(failure)) => {
                terminal::message(&format!("error: `{name}` was not {done}: "), &failure.message);
                results.push(json!({ "name": name, "error": failure.message }));
                failures += 1;
            }
        }
    }
    if session.common.json {
        terminal::json(&results);
    } else if names.is_empty() {
        terminal::result(
            "No skill has been added here; `--global` chooses between yours and the project's.",
        );
    }
    Ok(match failures {
        0 => Exit::Success,
        _ if failures < names.len() => Exit::Partial,
        _ => Exit::Error,
    })
}

pub(crate) fn remove(
    session: &mut Session,
    Remove { name, target }: Remove,
) -> Result<Exit, Mistake> {
    let (host, scope) = open(session, target.global)?;
    host.remove(&name, scope, target.edits())?;
    match session.common.json {
        true => terminal::json(&json!({ "removed": name })),
        false => terminal::line(format!("Removed `{name}`, with its grants.")),
    }
    Ok(Exit::Success)
}

fn open(session: &mut Session, global: bool) -> Result<(Host, Scope), Mistake> {
    Ok(if global { (session.any_host()?, Scope::User) } else { (session.host()?, Scope::Project) })
}

async fn update_one(
    session: &mut Session,
    name: &SkillName,
    scope: Scope,
    update: &Update,
) -> Result<Value, Mistake> {
    let host = session.host()?;
    let pin = host.pin(name, scope)?;
    terminal::status(&format!("Fetching `{name}` from {}", pin.source));
    let with = BTreeSet::from_iter(update.with.iter().cloned());
    let candidate = host.fetch_update(name, with, scope).await?;
    host.install(&candidate, update.target.edits())?;
    preview::updated(session, &candidate, scope);

    let skill = host.skill(name.as_str()).await?;
    let lapsed = host.lapsed(&skill, pin.digest);
    if !host.chose_source(name, &candidate.pin, scope) {
        // The old digest is the lock file's word, and may be that of another skill of the user's.
        consent::review_trust(session, &[skill])?;
    } else if !lapsed.is_empty() {
        terminal::status("These grants were for the old code:");
        lapsed.iter().for_each(|setting| terminal::status(&format!("  {setting}")));
        if update.yes || confirm("Renew them?") {
            host.trust_only(&skill, &lapsed)?;
            terminal::status("They are renewed.");
        } else {
            consent::print_how_to_trust(session, &skill);
        }
    }
    let wanted = candidate.changes.as_ref().map_or(&[][..], |changes| &changes.wanted);
    offer(session, name, wanted, scope).await?;
    as_json(&host, &candidate).await
}

async fn restore_one(
    session: &mut Session,
    name: &SkillName,
    scope: Scope,
    edits: Edits,
) -> Result<Value, Mistake> {
    let host = session.host()?;
    let (pin, is_needed) = (host.pin(name, scope)?, !host.is_as_pinned(name, scope)?);
    if is_needed {
        let at =
            pin.revision.as_ref().map(|revision| format!(" at {revision}")).unwrap_or_default();
        terminal::status(&format!("Fetching `{name}` from {}{at}", pin.source));
        host.restore(name, scope, edits).await?;
    }
    preview::restored(session, name, is_needed);
    if is_needed {
        consent::review_trust(session, &[host.skill(name.as_str()).await?])?;
    }
    Ok(json!({ "name": name, "pin": pin, "restored": is_needed }))
}

/// Asks about each kind of access by itself, and says how to grant later what was not granted now.
/// Gives the latter.
async fn offer(
    session: &mut Session,
    name: &SkillName,
    wanted: &[(Capability, String)],
    scope: Scope,
) -> Result<Vec<(Capability, String)>, Mistake> {
    let (host, mut grants) = (session.host()?, Grants::of_wanted(wanted));
    // The user could not know what they grant.
    grants.access.retain(|(_, value)| terminal::escape(value, |_| false) == *value);
    let place = if scope == Scope::User { " in every workspace" } else { "" };
    let mut refused = Vec::new();
    for kind in grants.access.chunk_by(|one, other| one.0 == other.0) {
        let (words, grants) = (preview::access(kind), Grants { access: kind.into(), own: false });
        if confirm(&format!("Let `{name}` {words}{place}?")) {
            host.grant(&*host.skill(name.as_str()).await?, &grants, scope)?;
        } else {
            let command = consent::grant_command(session, name, &grants);
            terminal::status(&format!("Not granted. To grant it: {command}{}", scope.option()));
            refused.extend(grants.access);
        }
    }
    Ok(refused)
}

async fn as_json(host: &Host, candidate: &Candidate) -> Result<Value, Mistake> {
    let Candidate { name, pin, summary, wheels, changes, .. } = candidate;
    Ok(json!({
        "name": name,
        "pin": pin,
        "version": summary.version,
        "description": summary.description,
        "wants": summary.wants,
        "granted": host.skill(name.as_str()).await?.permit().grants(),
        "needs": summary.needs,
        "missing_packages": wheels.missing,
        "links_left_out": candidate.left_out(),
        "credentials_left_out": candidate.credentials(),
        "changes": changes,
    }))
}
