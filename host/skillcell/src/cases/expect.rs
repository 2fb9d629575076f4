//! What a case expects of its call.

use serde_json::{Map, Value, json};
use skillcell_core::{Outcome, SkillName, SourceError};
use skillcell_workspace::WorkspacePath;

use super::Mismatch;
use super::file::{Expect, Status};
use super::pattern::{Pattern, shown};
use super::scratch::Scratch;
use super::values::Values;

pub(super) struct Expected {
    /// Parts of the outcome, by the keys that name them.
    parts: Vec<(&'static str, Pattern)>,
    changes: Option<Pattern>,
    files: Vec<(WorkspacePath, Pattern)>,
}

impl Expected {
    pub(super) fn new(expect: &Expect, values: &mut Values) -> Result<Self, SourceError> {
        let status = match (&expect.status, expect.error) {
            (Some(status), Some(_)) if *status.get_ref() != Status::Error => {
                return Err(
                    values.error(status, "a call that ends in an `error` has no other status")
                );
            }
            (Some(status), _) => *status.get_ref(),
            (None, Some(_)) => Status::Error,
            (None, None) => Status::Success,
        };
        let mut parts = vec![("status", json!(status).into())];
        parts.extend(expect.error.map(|kind| ("error", json!(kind).into())));
        for (key, written) in [
            ("message", &expect.message),
            ("data", &expect.data),
            ("next", &expect.next),
            ("attachments", &expect.attachments),
            ("logs", &expect.logs),
            ("progress", &expect.progress),
            ("stdout", &expect.stdout),
            ("stderr", &expect.stderr),
            ("denied", &expect.denied),
        ] {
            if let Some(written) = written {
                parts.push((key, values.pattern(written)?));
            }
        }
        let changes = expect.changes.as_ref().map(|all| values.pattern(all)).transpose()?;
        let files = expect.files.iter().map(|(at, to)| Ok((values.path(at)?, values.pattern(to)?)));
        Ok(Self { parts, changes, files: files.collect::<Result<_, _>>()? })
    }

    pub(super) fn check(
        &self,
        outcome: &Outcome,
        progress: &[Value],
        skill: &SkillName,
        scratch: &Scratch,
    ) -> Vec<Mismatch> {
        let (own, output) = (skill.qualify(""), &outcome.output);
        let next = outcome.next.iter().map(|tool| tool.strip_prefix(&own).unwrap_or(tool));
        let actual = json!({
            "status": json!(outcome.status)["status"],
            "error": outcome.error(),
            "message": outcome.message,
            "data": outcome.data,
            "next": next.collect::<Vec<_>>(),
            "attachments": outcome.attachments,
            "logs": output.logs,
            "progress": progress,
            "stdout": output.stdout,
            "stderr": output.stderr,
            "denied": outcome.denied,
        });
        let parts =
            self.parts.iter().filter_map(|(key, pattern)| pattern.check(*key, &actual[key]));
        let files = self.files.iter().filter_map(|(at, pattern)| match scratch.read(at) {
            Ok(bytes) => pattern.check(format!("the file {}", at.as_str()), &shown(bytes)),
            Err(_) => pattern.check(format!("the file {} is missing", at.as_str()), &Value::Null),
        });
        parts.chain(self.check_changes(outcome)).chain(files).collect()
    }

    /// Unless the changes are given, only the files whose contents are expected may change.
    fn check_changes(&self, outcome: &Outcome) -> Option<Mismatch> {
        let mut changes: Map<_, _> = outcome
            .changes
            .iter()
            .map(|change| (change.path.clone(), json!(change.kind)))
            .collect();
        if let Some(pattern) = &self.changes {
            return pattern.check("changes", &changes.into());
        }
        changes.retain(|path, _| self.files.iter().all(|(own, _)| own.as_str() != path));
        let what = "changes that are in neither `expect.files` nor `expect.changes`";
        Pattern::from(json!({})).check(what, &changes.into())
    }
}
