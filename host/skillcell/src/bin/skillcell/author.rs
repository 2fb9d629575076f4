//! The commands `new`, `build` and `doctor`.

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use serde_json::json;
use skillcell::authoring::{self, Built, Finding, Project, Readiness, ToolchainError};
use skillcell::{Error, ErrorKind, Failure, Outcome, Size};

use crate::report::{self, Exit};
use crate::session::Session;
use crate::{Mistake, terminal};

#[derive(Args)]
pub(crate) struct New {
    /// The folder to make, which names the skill
    name: PathBuf,
    /// The language to write it in
    #[arg(long, value_parser = PossibleValuesParser::new(authoring::languages()))]
    lang: String,
}

#[derive(Args)]
pub(crate) struct Build {
    /// The folder of its source
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Build again whenever the source changes
    #[arg(long)]
    watch: bool,
    /// Also put the component in this folder of skills
    #[arg(long, value_name = "DIR")]
    into: Option<PathBuf>,
}

pub(crate) fn new(session: &mut Session, New { name, lang }: New) -> Result<(), Mistake> {
    let project = session.any_host()?.create(&name, &lang)?;
    // Without a `/`, `call` would take it for a name.
    let path = if name.components().count() > 1 { name } else { PathBuf::from(".").join(name) };
    let path = path.to_string_lossy();
    let next = ["build", "test"].map(|command| session.command_line([command, &path]));
    if session.common.json {
        let (name, folder) = (project.name(), project.folder().to_string_lossy());
        terminal::json(&json!({ "name": name, "language": lang, "folder": folder, "next": next }));
    } else {
        terminal::line(format!("made `{}` in {path}. Next:", project.name()));
        next.iter().for_each(|command| terminal::line(format!("  {command}")));
    }
    Ok(())
}

pub(crate) async fn build(session: &mut Session, args: Build) -> Result<Exit, Mistake> {
    let project = Project::open(&args.folder).map_err(Mistake::new)?;
    let (host, json) = (session.host_for_source(project.folder())?, session.common.json);
    let build = authoring::Build::of(project.clone()).output(show_output);
    let build = args.into.into_iter().fold(build, authoring::Build::copy_into);
    if args.watch {
        let report = |built| {
            conclude(&project, built, json);
            terminal::status("Watching for changes. Ctrl-C ends it.");
        };
        return Ok(failed(&host.watch(&build, report).await, json));
    }
    Ok(conclude(&project, host.build(&build).await, json))
}

/// Shows a line that a toolchain has printed.
pub(crate) fn show_output(line: &str) {
    terminal::stream(&format!("{line}\n"));
}

/// Says why a build failed.
pub(crate) fn failed(error: &Error, json: bool) -> Exit {
    let is_missing = matches!(error, Error::Toolchain(ToolchainError::Missing { .. }));
    let kind = if is_missing { ErrorKind::Unavailable } else { ErrorKind::Failed };
    let exit = report::outcome(&Outcome::from(Failure::new(kind, error.to_string())), json);
    if is_missing { Exit::Usage } else { exit }
}

fn conclude(project: &Project, built: Result<Built, Error>, json: bool) -> Exit {
    let Built { component, copy, bytes, manifest, renewed, .. } = match built {
        Ok(built) => built,
        Err(error) => return failed(&error, json),
    };
    let (component, copy) = (component.display(), copy.map(|copy| copy.display().to_string()));
    if json {
        terminal::json(&json!({
            "name": project.name(), "language": project.language(),
            "component": component.to_string(), "copy": copy, "bytes": bytes,
            "tools": manifest.tools, "renewed": renewed,
        }));
        return Exit::Success;
    }
    terminal::line(format!("built {component} ({})", Size(bytes)));
    for tool in &manifest.tools {
        let about = tool.description.lines().next().unwrap_or_default();
        terminal::line(format!("  {}  {about:.100}", tool.name));
    }
    copy.inspect(|copy| terminal::line(format!("copied to {copy}")));
    renewed.iter().for_each(|setting| terminal::line(format!("renewed: {setting}")));
    Exit::Success
}

pub(crate) async fn doctor(session: &mut Session) -> Result<(), Mistake> {
    let languages = session.any_host()?.toolchains().await;
    if session.common.json {
        terminal::json(&json!({ "languages": languages }));
        return Ok(());
    }
    for Readiness { language, ready, needs } in languages {
        terminal::line(format!("{language}: {}", if ready { "ready" } else { "not ready" }));
        for Finding { what, found, install, .. } in needs {
            terminal::line(match found {
                Some(found) => format!("  {what}: {found}"),
                None => format!("  {what}: missing. To install it: {install}"),
            });
        }
    }
    Ok(())
}
