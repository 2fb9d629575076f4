//! `runs` and `runs show`.

use std::time::Duration;

use skillcell::{Call, Run, Status, Thread};

use crate::report::effects;
use crate::terminal::{self, line};

pub(crate) const LISTED: u32 = 30;

pub(crate) fn list(runs: &[Run], json: bool) {
    if json {
        return terminal::json(&runs);
    }
    for Run { id, title, status, saved } in runs {
        let time = humantime::format_rfc3339_seconds(id.datetime());
        let status = status.map_or("unfinished".into(), in_a_word);
        line(format!("{id}  {time}  {status:13}  {title}{}", if *saved { " (saved)" } else { "" }));
    }
}

pub(crate) fn show(calls: &[Call], conversations: &[Thread], json: bool) {
    if json {
        return terminal::json(&calls);
    }
    for Call { step, provenance, dry_run, outcome, .. } in calls {
        let (status, time) =
            (in_a_word(outcome.status), Duration::from_micros(outcome.usage.micros));
        let what = format!("{step} {}", provenance.tool);
        line(format!("{}  {}: {status} in {time:.1?}", outcome.id, what.trim_start()));
        let message = Some(outcome.message.clone()).filter(|message| !message.is_empty());
        effects(outcome, *dry_run)
            .into_iter()
            .chain(message)
            .for_each(|text| line(format!("  {text}")));
    }
    for Thread { id, step, title, .. } in conversations {
        line(format!("{id}  {}: {title}", format!("{step} conversation").trim_start()));
    }
}

fn in_a_word(status: Status) -> String {
    match status {
        Status::Success => "success".into(),
        Status::Partial => "partial".into(),
        Status::Waiting => "waiting".into(),
        Status::Error { kind } => kind.to_string(),
    }
}
