//! `skillcell test`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;
use skillcell::authoring::{Build, Project};
use skillcell::cases::{Cases, Mismatch, Suite, Verdict};
use skillcell::{Card, Context, Home, Outcome};

use crate::report::{self, Exit};
use crate::session::Session;
use crate::signals::cancellable;
use crate::{Mistake, author, terminal};

/// How many lines of each thing that a failed case said are shown. `--json` has them all.
const LINES_SHOWN: usize = 20;

#[derive(Args)]
pub(crate) struct Test {
    /// The skill's folder or .wasm file [default: the current folder]
    skill: Option<String>,
    /// Run only the cases whose names contain this
    filter: Option<String>,
    /// The file of cases [default: cases.toml in the skill's folder]
    #[arg(long, value_name = "FILE")]
    cases: Option<PathBuf>,
}

pub(crate) async fn run(session: &mut Session, args: Test) -> Result<Exit, Mistake> {
    let (Test { skill, filter, cases }, json) = (args, session.common.json);
    // Within a skill's folder, a lone word that names no file is a filter.
    let is_filter = |word: &str| {
        !word.contains('/') && !Path::new(word).exists() && Path::new(Cases::FILE_NAME).exists()
    };
    let (skill, filter) = match (skill, filter) {
        (Some(word), None) if is_filter(&word) => (None, Some(word)),
        given => given,
    };
    let (skill, home) = (Path::new(skill.as_deref().unwrap_or(".")), Home::from_env()?);
    let cases = cases.map_or_else(|| Cases::of(skill), |file| Cases::read(&file))?;
    let cases = cases.only(filter.unwrap_or_default())?;
    let (file, count) = (cases.path().display().to_string(), cases.count());
    if let Some(project) = Project::open(skill).ok().filter(Project::is_out_of_date)
        && let Some(exit) = build_if_own(session, project).await?
    {
        return Ok(exit);
    }

    let (mut verdicts, mut passed, mut failed) = (Vec::new(), 0, 0);
    let report = |verdict: Verdict| {
        *if verdict.passed() { &mut passed } else { &mut failed } += 1;
        if json { verdicts.push(verdict) } else { print(&verdict, &file) }
    };
    let work = async |cancel| {
        let mut cx = Context::new();
        cx.cancel = cancel;
        match cx.unless_stopped(Suite::load(skill, cases, &home)).await {
            Ok(suite) => suite?.run(&cx, report).await,
            Err(_cancelled) => Ok(()),
        }
    };
    cancellable(work).await?;

    let not_run = count - passed - failed;
    if json {
        terminal::json(&json!({
            "file": file, "passed": passed, "failed": failed, "not_run": not_run, "cases": verdicts,
        }));
    } else {
        let rest = if not_run > 0 { format!(", {not_run} not run") } else { String::new() };
        terminal::line(format!("{passed} passed, {failed} failed{rest}"));
    }
    Ok(if passed == count { Exit::Success } else { Exit::Error })
}

/// Gives the exit status if the build fails.
async fn build_if_own(session: &mut Session, project: Project) -> Result<Option<Exit>, Mistake> {
    let (host, name) = (session.host_for_source(project.folder())?, project.name().clone());
    if host.owns(&project) {
        terminal::status(&format!("building `{name}`"));
        let built = host.build(&Build::of(project).output(author::show_output)).await;
        return Ok(built.err().map(|error| author::failed(&error, session.common.json)));
    }
    let build = session.command_line(["build", &project.folder().to_string_lossy()]);
    let advice = format!("Building runs its code outside the sandbox. If you trust it: {build}");
    if project.component().exists() {
        terminal::status(&format!("testing `{name}` as it came. {advice}"));
    } else if !project.folder().join(Card::FILE_NAME).exists() {
        return Err(Mistake::new(format!("`{name}` has not been built. {advice}")));
    }
    Ok(None)
}

fn print(Verdict { name, line, mismatches, outcome }: &Verdict, file: &str) {
    let Some(outcome) = outcome else { return terminal::line(format!("ok      {name}")) };
    terminal::line(format!("FAILED  {name} ({file}:{line})"));
    for Mismatch { what, diff } in mismatches {
        let legend = if diff.is_empty() { "" } else { " (-expected +actual)" };
        terminal::line(format!("  {what}{legend}"));
        diff.split_terminator('\n').for_each(|line| terminal::line(format!("    {line}")));
    }
    print_what_it_said(outcome);
}

/// The cause of a mismatch is often in something that the case does not look at.
fn print_what_it_said(outcome: &Outcome) {
    let ending = outcome.error().map_or("message".into(), |kind| format!("error ({kind})"));
    let output = &outcome.output;
    let logs: Vec<_> =
        output.logs.iter().map(|log| format!("{} {}", log.level, log.message)).collect();
    for (label, text) in [
        (&*ending, &outcome.message),
        ("stdout", &output.stdout),
        ("stderr", &output.stderr),
        ("log", &logs.join("\n")),
        ("call", &report::effects(outcome, false).join("\n")),
    ] {
        let lines = text.lines().take(LINES_SHOWN);
        lines.for_each(|line| terminal::line(format!("  {label}: {line:.700}")));
    }
}
