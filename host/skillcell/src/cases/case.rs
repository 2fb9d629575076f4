//! One case, from what is written to its call.

use std::collections::BTreeMap;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};
use skillcell_catalog::{Permit, Skill};
use skillcell_core::{Context, Event, Outcome, SourceError};
use skillcell_sandbox::{Limits, Wants};
use skillcell_workspace::WorkspacePath;
use toml::Spanned;

use super::expect::Expected;
use super::file::{self, Grants};
use super::replies::Replies;
use super::scratch::Scratch;
use super::values::Values;
use super::{Cases, Mismatch};
use crate::{Error, Settings};

/// How many times its default a case may set a limit to.
const MAX_RAISE: u32 = 4;

/// The starting files. A folder has no contents.
type Files = BTreeMap<WorkspacePath, Option<Vec<u8>>>;

pub(super) struct Case<'a> {
    tool: &'a str,
    input: Value,
    files: Files,
    permit: Permit,
    replies: Arc<Replies>,
    expected: Expected,
}

impl<'a> Case<'a> {
    pub(super) fn new(
        case: &'a file::Case,
        of: &Cases,
        skill: &Skill,
    ) -> Result<Self, SourceError> {
        let values = &mut of.values();
        skill.tool(case.tool.get_ref()).map_err(|error| values.error(&case.tool, error))?;
        let grants = case.grants.clone().map_or_else(|| wanted(&skill.manifest().wants), Ok);
        let Grants { read, write, net } = grants.map_err(|why| {
            values.error(&case.name, format!("what the skill wants cannot be granted: {why}"))
        })?;
        let replies = Arc::new(Replies::new(&case.http, values)?);
        let permit = Permit {
            read,
            write,
            net,
            variables: case.env.clone().into_iter().collect(),
            responder: Some(replies.clone()),
            limits: case
                .limits
                .as_ref()
                .map_or(Ok(Limits::default()), |own| limits(own, values))?,
            ..Permit::default()
        };
        Ok(Self {
            tool: case.tool.get_ref(),
            input: case.input.as_ref().map_or(Ok(json!({})), |input| values.json(input))?,
            files: files(case, values)?,
            expected: Expected::new(&case.expect, values)?,
            permit,
            replies,
        })
    }

    pub(super) async fn run(
        self,
        skill: &Skill,
        cx: &Context,
    ) -> Result<(Outcome, Vec<Mismatch>), Error> {
        let scratch = Scratch::new()?;
        self.files
            .into_iter()
            .try_for_each(|(path, bytes)| scratch.put(&path, bytes.as_deref()))?;
        let skill = scratch.admit(skill, self.permit);

        let progress = Arc::new(Mutex::new(Vec::new()));
        let heard = progress.clone();
        let cx = cx.clone().observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
            if let Event::Progress { done, total, message } = event {
                heard.lock().push(json!({ "done": done, "total": total, "message": message }));
            }
        }));
        let outcome = skill.tool(self.tool)?.call(self.input, &cx).await;

        let mut mismatches = self.replies.finish();
        mismatches.extend(self.expected.check(&outcome, &progress.lock(), skill.name(), &scratch));
        Ok((outcome, mismatches))
    }
}

fn wanted(Wants { read, write, net, .. }: &Wants) -> serde_json::Result<Grants> {
    serde_json::from_value(json!({ "read": read, "write": write, "net": net }))
}

fn files(case: &file::Case, values: &mut Values) -> Result<Files, SourceError> {
    let mut files = Files::new();
    for (name, contents) in &case.files {
        let (path, bytes) = (values.path(name)?, values.bytes(contents)?);
        let is_folder = name.get_ref().ends_with('/');
        if is_folder && !bytes.is_empty() {
            return Err(values.error(contents, "a folder has no contents; write \"\""));
        }
        let mut above = name.get_ref().match_indices('/').map(|(end, _)| &name.get_ref()[..end]);
        if let Some(file) = above.find(|above| case.files.contains_key(*above)) {
            return Err(values.error(name, format!("`{file}` is a file, and not a folder")));
        }
        files.insert(path, (!is_folder).then_some(bytes));
    }
    Ok(files)
}

fn limits(written: &Spanned<Settings>, values: &Values) -> Result<Limits, SourceError> {
    let (settings, mut limits) = (written.get_ref(), Limits::default());
    let mut mistake = settings.sets_access().then(|| {
        "`limits` takes only limits; access goes under `grants`, and variables under `env`".into()
    });
    settings.apply_limits(&mut limits.times(MAX_RAISE), |key, _| {
        mistake =
            Some(format!("a case may raise `{key}` to {MAX_RAISE} times its default at most"));
        false
    });
    settings.apply_limits(&mut limits, |_, _| true);
    mistake.map_or(Ok(limits), |why: String| Err(values.error(written, why)))
}
