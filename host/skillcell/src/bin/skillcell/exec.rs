//! `skillcell exec`, which stands in for `python` on a command line.

use std::sync::Arc;

use serde_json::{Value, json};
use skillcell::{Context, ErrorKind, Outcome};

use crate::args::Common;
use crate::progress::Progress;
use crate::report::{self, Exit};
use crate::session::Session;
use crate::signals::interruptible;
use crate::{Mistake, consent, terminal};

/// What a shell reports of a program that Ctrl-C has ended.
const INTERRUPTED: i32 = 130;

pub(crate) async fn run(
    session: &mut Session,
    name: &str,
    words: &[String],
    keep_on_failure: bool,
) -> Result<Exit, Mistake> {
    let (key, target, args) = parse(words)?;
    let mut skill = session.skill(name).await?;
    if consent::review_trust(session, std::slice::from_ref(&skill))? {
        skill = session.skill(name).await?;
    }
    let tool = skill.python().ok_or_else(|| {
        Mistake::new(format!(
            "`{}` has no Python scripts; to run your own, use `skillcell exec python SCRIPT`",
            skill.name()
        ))
    })?;
    let (cwd, json) = (cwd(&session.common), session.common.json);
    let input =
        json!({ key: target, "args": args, "cwd": cwd, "keep_on_failure": keep_on_failure });
    let work = async |mut cx: Context| {
        cx.inherit_stdin = true;
        cx.console = (!json).then(|| Arc::new(terminal::Streams::new()) as _);
        tool.call(input, &cx).await
    };
    let outcome = interruptible(Progress::of_one_call(), work).await;

    let exit_code = exit_code(&outcome);
    if json {
        terminal::json(&outcome);
    } else {
        // Like `python`, it says nothing of what went as the script meant it to.
        let (discarded, denied) = (outcome.discarded.clone(), outcome.denied.clone());
        let surprises = match exit_code {
            Some(_) => Outcome { discarded, denied, ..Outcome::default() },
            None => Outcome { data: Value::Null, ..outcome.clone() },
        };
        report::outcome(&surprises, false);
    }
    consent::print_remedies(session, &outcome);
    consent::print_how_to_apply(session, &outcome, false);
    Ok(match (exit_code, outcome.error()) {
        (Some(code), _) => Exit::Script(code),
        (None, Some(ErrorKind::Cancelled)) => Exit::Script(INTERRUPTED),
        (None, Some(ErrorKind::InvalidInput)) => Exit::Usage,
        (None, _) => Exit::Error,
    })
}

/// The field of `run` that `python`'s arguments ask for, its value, and the script's own arguments.
fn parse(words: &[String]) -> Result<(&str, &str, &[String]), Mistake> {
    let Some((first, rest)) = words.split_first() else {
        return Err(Mistake::new("say what to run: SCRIPT, -m MODULE, -c CODE, or -"));
    };
    let (key, attached) = match first.split_at_checked(2) {
        Some(("-m", attached)) => ("module", attached),
        Some(("-c", attached)) => ("code", attached),
        // Skills' instructions often ask for unbuffered output or no bytecode files, as is so anyway.
        Some(("-u" | "-B", "")) => return parse(rest),
        Some(_) if first.starts_with('-') => {
            return Err(Mistake::new(format!("`exec` has no option {first}; see its --help")));
        }
        _ => return Ok(("script", first, rest)),
    };
    match (attached, rest) {
        ("", []) => Err(Mistake::new(format!("{first} needs the {key} to run"))),
        ("", [value, args @ ..]) => Ok((key, value, args)),
        _ => Ok((key, attached, rest)),
    }
}

/// The current folder from the top of the workspace, or that top if we are outside it.
fn cwd(common: &Common) -> String {
    let within = || {
        let (root, here) = (common.workspace.as_ref()?, std::env::current_dir().ok()?);
        Some(here.strip_prefix(root.canonicalize().ok()?).ok()?.to_str()?.to_owned())
    };
    within().filter(|path| !path.is_empty()).unwrap_or_else(|| ".".into())
}

/// The script's own code, if that tells all: it did not crash, and no commit was refused.
fn exit_code(outcome: &Outcome) -> Option<i32> {
    let code = i32::try_from(outcome.data["exit_code"].as_i64()?).ok()?;
    (outcome.error() == (code != 0).then_some(ErrorKind::Failed)).then_some(code)
}
