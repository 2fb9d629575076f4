//! A skill that has just been added, updated or restored, in words. Much of the text is the skill's own.

use std::path::Path;

use skillcell::{Candidate, Capability, Scope, SkillName, Wheels};

use crate::session::Session;
use crate::terminal;

/// How many of a list are shown. `--json` has them all.
const SHOWN: usize = 12;
/// How many characters of a description are.
const ABOUT: usize = 120;

pub(crate) fn added(session: &Session, candidate: &Candidate, path: &Path, scope: Scope) {
    let (report, Candidate { name, summary, pin, .. }) = (Report(session), candidate);
    let title = format!("`{name}` {:.40}", summary.version);
    report.line(format!("Added {} as {}", title.trim_end(), path.display()));
    let more = if summary.description.chars().nth(ABOUT).is_some() { "…" } else { "" };
    report.row("about", [format!("{:.ABOUT$}{more}", summary.description)]);
    report.row("scripts", &summary.needs.scripts);
    report.row("wheels", pin.wheels.keys().map(|file| Wheels::package_of(file)));
    report.details(candidate, "wants", &summary.wanted(), scope);
}

pub(crate) fn updated(session: &Session, candidate: &Candidate, scope: Scope) {
    let (report, Candidate { name, summary, changes, .. }) = (Report(session), candidate);
    let Some(changes) = changes.as_ref().filter(|changes| !changes.is_empty()) else {
        report.line(format!("`{name}` is up to date."));
        return report.missing(candidate);
    };
    report.line(format!("Updated `{name}`"));
    if changes.earlier_version != summary.version {
        let [old, new] = [&changes.earlier_version, &summary.version]
            .map(|version| if version.is_empty() { "none" } else { version.as_str() });
        report.row("version", [format!("{old:.40} -> {new:.40}")]);
    }
    report.row("added", &changes.added);
    report.row("changed", &changes.changed);
    report.row("removed", &changes.removed);
    report.details(candidate, "now wants", &changes.wanted, scope);
}

pub(crate) fn restored(session: &Session, name: &SkillName, was_needed: bool) {
    Report(session).line(match was_needed {
        true => format!("Restored `{name}`"),
        false => format!("`{name}` is as it is pinned."),
    });
}

/// The command grants for that one run the files that the skill wants and was `refused`.
pub(crate) fn how_to_run(
    session: &Session,
    candidate: &Candidate,
    refused: &[(Capability, String)],
) {
    let (name, scripts) = (candidate.name.as_str(), &candidate.summary.needs.scripts);
    let script = match scripts.first() {
        None => {
            let command = session.command_line(["show", name]);
            return terminal::status(&format!("To see its tools: {command}"));
        }
        Some(only) if scripts.len() == 1 && !only.starts_with('-') => only,
        Some(_) => "SCRIPT",
    };
    let allowed = refused.iter().filter_map(|(kind, value)| match (kind, value.as_str()) {
        (Capability::Read, "**") => Some(["--allow-read", "**"]),
        (Capability::Write, "**") => Some(["--allow-write", "**"]),
        _ => None,
    });
    // Whatever follows the script is the script's.
    let exec = session.command_line(["exec"].into_iter().chain(allowed.flatten()));
    let script = shlex::try_quote(script).unwrap_or_default();
    terminal::status(&format!("To run it: {exec} {name} {script}"));
}

/// Grants of one kind, as what they let a skill do. None is left out.
pub(crate) fn access(grants: &[(Capability, String)]) -> String {
    let verb = grants.first().map_or("", |(kind, _)| match kind {
        Capability::Read => "read",
        Capability::Write => "read and write",
        Capability::Net => "reach",
        Capability::Env => "see the value of",
        Capability::Secret => "use the secret",
    });
    let values = grants.iter().map(|(_, value)| match value.as_str() {
        "**" => "the workspace's files (**)",
        value => value,
    });
    format!("{verb} {}", values.collect::<Vec<_>>().join(", "))
}

struct Report<'a>(&'a Session);

impl Report<'_> {
    fn details(
        &self,
        candidate: &Candidate,
        label: &str,
        wanted: &[(Capability, String)],
        scope: Scope,
    ) {
        let Candidate { name, pin, summary, wheels, .. } = candidate;
        let needs = &summary.needs;
        self.row("revision", &pin.revision);
        self.row("signed by", &pin.signer);
        for kind in wanted.chunk_by(|one, other| one.0 == other.0) {
            self.row(label, [access(kind)]);
        }
        for (what, all) in [
            ("native modules", &needs.native),
            ("starting programs, in", &needs.subprocesses),
            ("shell and Node scripts", &needs.foreign_scripts),
        ] {
            self.row("cannot work", listed(all).map(|all| format!("{what}: {all}")));
        }
        let links = listed(candidate.left_out());
        self.row("left out", links.map(|all| format!("links to no file of its own: {all}")));
        self.missing(candidate);

        let packages = needs.packages.iter().filter(|own| !wheels.missing.contains_key(*own));
        let packages: Vec<_> = packages.take(SHOWN).collect();
        if let Some(all) = listed(&packages) {
            let options = packages.iter().flat_map(|package| ["--with", package.as_str()]);
            let command = self.0.command_line(["update", name.as_str()].into_iter().chain(options));
            self.row("lacks", [format!("{all}, which it imports and does not declare")]);
            self.row(
                "",
                [format!("if those are the packages' names: {command}{}", scope.option())],
            );
        }
    }

    fn missing(&self, candidate: &Candidate) {
        let credentials = listed(candidate.credentials());
        self.row("left out", credentials.map(|all| format!("what may be credentials: {all}")));
        for (package, why) in candidate.wheels.missing.iter().take(SHOWN) {
            self.row("left out", [format!("{package:.100}: {why}")]);
        }
    }

    fn row(&self, label: &str, items: impl IntoIterator<Item = impl AsRef<str>>) {
        listed(items).into_iter().for_each(|all| self.line(format!("  {label:12} {all}")));
    }

    /// With `--json`, a person who is asked to grant must still see what they are asked about.
    fn line(&self, text: String) {
        if self.0.common.json { terminal::status(&text) } else { terminal::line(text) }
    }
}

fn listed(items: impl IntoIterator<Item = impl AsRef<str>>) -> Option<String> {
    let mut items = items.into_iter();
    let shown: Vec<_> = items.by_ref().take(SHOWN).map(|item| item.as_ref().to_owned()).collect();
    let shown = Some(shown.join(", ")).filter(|shown| !shown.is_empty())?;
    Some(match items.count() {
        0 => shown,
        more => format!("{shown} and {more} more"),
    })
}
