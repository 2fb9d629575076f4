//! Telling a model of tools that came, changed or went during its run.

use std::collections::BTreeMap;
use std::sync::Arc;

use skillcell_core::directory::{CALL, SEARCH};
use skillcell_core::{Tool, Toolbox};
use tokio::sync::watch;

/// How many tools of each kind one notice names.
const NAMED: usize = 20;

type Tools = BTreeMap<String, Arc<dyn Tool>>;

pub(crate) struct News {
    toolbox: Arc<dyn Toolbox>,
    changes: watch::Receiver<()>,
    known: Tools,
}

impl News {
    /// Gives the tools to start with too.
    pub(crate) async fn start(toolbox: Arc<dyn Toolbox>) -> (Self, Vec<Arc<dyn Tool>>) {
        let changes = toolbox.changes();
        let tools = toolbox.tools().await;
        (Self { toolbox, changes, known: by_name(&tools) }, tools)
    }

    /// What is different since the last time. It has names alone: a skill's own words must not
    /// reach the model as the user's.
    pub(crate) async fn next(&mut self) -> Option<String> {
        self.changes.has_changed().ok().filter(|&changed| changed)?;
        self.changes.mark_unchanged();
        let earlier = std::mem::replace(&mut self.known, by_name(&self.toolbox.tools().await));
        let is_changed = |name: &&String| {
            earlier.get(*name).is_some_and(|tool| tool.spec() != self.known[*name].spec())
        };
        let lines = [
            line("New", self.known.keys().filter(|name| !earlier.contains_key(*name))),
            line("Changed", self.known.keys().filter(is_changed)),
            line("Removed", earlier.keys().filter(|name| !self.known.contains_key(*name))),
        ];
        let lines: String = lines.into_iter().flatten().collect();
        (!lines.is_empty()).then(|| {
            format!("{lines}`{SEARCH}` gives a tool's inputs, and `{CALL}` runs it. Go on with the task.")
        })
    }
}

fn by_name(tools: &[Arc<dyn Tool>]) -> Tools {
    tools.iter().map(|tool| (tool.spec().name.clone(), tool.clone())).collect()
}

fn line<'a>(label: &str, mut names: impl Iterator<Item = &'a String>) -> Option<String> {
    let named: Vec<_> = names.by_ref().take(NAMED).map(|name| format!("`{name}`")).collect();
    let more = match names.count() {
        0 => String::new(),
        count => format!(" and {count} more"),
    };
    (!named.is_empty()).then(|| format!("{label} tools: {}{more}.\n", named.join(", ")))
}
