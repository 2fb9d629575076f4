//! What each command does.

use std::sync::Arc;

use skillcell::{Builder, CancellationToken, Context, Limits, Outcome, Skill, agent};
use tokio::signal::unix::{SignalKind, signal};

use crate::args::{Cli, Command};
use crate::progress::Progress;
use crate::report::{self, Exit};
use crate::{Mistake, describe, input};

pub(crate) async fn run(cli: Cli) -> Result<Exit, Mistake> {
    let (host, json) = (cli.host(), cli.json);
    match cli.command {
        Command::List => describe::list(&host.open()?.skills().await, json),
        Command::Show { skill } => describe::show(&*open_skill(host, &skill).await?, json),
        Command::Call { skill, tool, input, dry_run, allowed } => {
            let skill = open_skill(host.settings(allowed.into()), &skill).await?;
            let tool = skill.tool(&tool)?;
            let input = input::read(&input, skill.permit().limits.input)?;
            let mut cx = context(Progress::of_one_call());
            cx.dry_run = dry_run;
            let outcome = tool.call(input, &cx).await;
            return Ok(if dry_run { report::dry_run } else { report::outcome }(&outcome, json));
        }
        Command::Run { flow, input, allowed } => {
            let flow = host.settings(allowed.into()).open()?.flow(&flow).await?;
            let input = input::read(&input, Limits::default().input)?;
            let outcome = flow.call(input, &context(Progress::of_steps())).await;
            return Ok(report::outcome(&outcome, json));
        }
        Command::Agent { task, model, base_url, max_steps, allowed } => {
            let model =
                agent::connect(model.as_deref(), base_url.as_deref()).map_err(Mistake::new)?;
            let agent = host.settings(allowed.into()).open()?.agent(model).max_steps(max_steps);
            let progress = Progress::of_agent();
            let outcome: Outcome = agent.run(&task, &context(progress.clone())).await;
            return Ok(report::answer(&outcome, &progress.last_reply(), json));
        }
    }
    Ok(Exit::Success)
}

/// The skill with this name or, if it looks like one, at this path.
async fn open_skill(mut host: Builder, skill: &str) -> Result<Arc<Skill>, Mistake> {
    let is_path = skill.contains(['/', '.']);
    let name = if is_path { host.add_skill(skill)?.to_string() } else { skill.into() };
    Ok(host.open()?.skill(&name).await?)
}

/// The context of this command's run, which a signal cancels.
fn context(progress: Arc<Progress>) -> Context {
    let cx = Context::new().observed_by(progress);
    cancel_on(SignalKind::interrupt(), cx.cancel.clone());
    cancel_on(SignalKind::terminate(), cx.cancel.clone());
    cx
}

/// The first signal lets a commit under way finish. A second leaves at once, and the next command
/// then rolls that commit back.
fn cancel_on(kind: SignalKind, cancel: CancellationToken) {
    let Ok(mut signals) = signal(kind) else { return };
    tokio::spawn(async move {
        signals.recv().await;
        cancel.cancel();
        signals.recv().await;
        std::process::exit(128 + kind.as_raw_value());
    });
}
