//! The list that clients see, kept in step with the toolbox.

use std::collections::{BTreeSet, HashSet};
use std::str::FromStr;
use std::sync::Arc;

use rmcp::model::{self, ToolAnnotations};
use skillcell_core::{Failure, Guide, Hints, Tool, ToolSpec, Toolbox, directory};
use tokio::sync::{Mutex, watch};

use super::schema::{self, Checks};
use super::selection::{Selected, Selection};

/// How much of a description is sent.
const DESCRIPTION_BYTES: usize = 8 << 10;

/// Whether clients get every tool, or a search tool and a call tool. Either way they can call both
/// of those, and every tool by its name.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Listing {
    /// Every tool, unless there are more than [`directory::MANY`].
    #[default]
    Auto,
    /// Every tool.
    All,
    /// `search_tools` and `call_tool`.
    Search,
}

impl FromStr for Listing {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text {
            "auto" => Ok(Self::Auto),
            "all" => Ok(Self::All),
            "search" => Ok(Self::Search),
            _ => Err("choose from auto, all and search"),
        }
    }
}

pub(super) type List = Arc<[model::Tool]>;

pub(super) struct Offer {
    selected: Arc<Selected>,
    directory: [Arc<dyn Tool>; 2],
    pub checks: Checks,
    /// Marked only when one list gives way to a different one.
    list: watch::Sender<Option<List>>,
    /// Held while a list is made, so that an older one never replaces a newer.
    seen: Mutex<Seen>,
}

struct Seen {
    changes: watch::Receiver<()>,
    /// What the user has been told is wrong with the current list.
    complaints: BTreeSet<String>,
}

impl Offer {
    pub(super) fn new(all: Arc<dyn Toolbox>, selection: Selection) -> Self {
        let seen = Seen { changes: all.changes(), complaints: BTreeSet::new() }.into();
        let selected = Arc::new(Selected { all, selection });
        let directory = [directory::search(selected.clone()), directory::call(selected.clone())];
        Self {
            selected,
            directory,
            checks: Checks::default(),
            list: watch::Sender::new(None),
            seen,
        }
    }

    pub(super) fn selection(&self) -> &Selection {
        &self.selected.selection
    }

    pub(super) async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        match self.directory.iter().find(|tool| tool.spec().name == name) {
            Some(tool) => Ok(tool.clone()),
            None => self.selected.find(name).await,
        }
    }

    pub(super) async fn guides(&self) -> Vec<Arc<dyn Guide>> {
        self.selected.guides().await
    }

    /// A tool as it was last listed.
    pub(super) fn listed(&self, name: &str) -> Option<model::Tool> {
        self.list.borrow().as_ref()?.iter().find(|tool| tool.name == name).cloned()
    }

    /// Is marked whenever the list has changed.
    pub(super) fn subscribe(&self) -> watch::Receiver<Option<List>> {
        self.list.subscribe()
    }

    /// Makes the list at once, and again at each change of the toolbox.
    pub(super) async fn follow(&self) {
        let mut changes = self.selected.changes();
        loop {
            self.list().await;
            if changes.changed().await.is_err() {
                return;
            }
        }
    }

    pub(super) async fn list(&self) -> List {
        let mut seen = self.seen.lock().await;
        let is_stale = seen.changes.borrow_and_update().has_changed();
        if let Some(list) = self.list.borrow().clone().filter(|_| !is_stale) {
            return list;
        }
        let mut tools = self.selected.all.tools().await;
        // Loading the tools counts as a change, which would have the same list made twice.
        if seen.changes.borrow_and_update().has_changed() {
            tools = self.selected.all.tools().await;
        }
        let (list, complaints) = self.make(tools);
        complaints.difference(&seen.complaints).for_each(|new| tracing::warn!("{new}"));
        seen.complaints = complaints;
        self.checks.forget_unused();
        self.list.send_if_modified(|old| old.replace(list.clone()).is_some_and(|old| old != list));
        list
    }

    fn make(&self, all: Vec<Arc<dyn Tool>>) -> (List, BTreeSet<String>) {
        let selection = self.selection();
        let mut complaints: BTreeSet<_> = selection.unmatched(&all).collect();
        let chosen = all.iter().map(|tool| tool.spec()).filter(|spec| selection.allows(&spec.name));
        let [search, call] = self.directory.each_ref().map(|tool| tool.spec());
        let description = search.description.clone() + &directory::overview(chosen.clone());
        let search = ToolSpec { description, ..search.clone() };
        let shown: Vec<_> = match selection.listing {
            Listing::Auto if chosen.clone().count() <= directory::MANY => chosen.collect(),
            Listing::All => chosen.collect(),
            Listing::Auto | Listing::Search => vec![&search, call],
        };
        let mut names = HashSet::new();
        let entry = |spec: &ToolSpec| {
            let name = selection.public_name(&spec.name);
            let entry = match names.insert(name.clone()) {
                true => describe(name, spec).ok_or("MCP takes only an object as input"),
                false => Err("another tool goes by the same name"),
            };
            let complain = |why| complaints.insert(format!("`{}` is not listed: {why}", spec.name));
            entry.map_err(complain).ok()
        };
        (shown.into_iter().filter_map(entry).collect(), complaints)
    }
}

fn describe(name: String, spec: &ToolSpec) -> Option<model::Tool> {
    let most = if name == directory::SEARCH { usize::MAX } else { DESCRIPTION_BYTES };
    let description = &spec.description[..spec.description.floor_char_boundary(most)];
    let description = (!description.is_empty()).then(|| description.to_owned().into());
    let mut tool = model::Tool::new_with_raw(name, description, schema::input(&spec.input_schema)?);
    tool.output_schema = spec.output_schema.as_deref().map(|data| schema::output(data).into());
    // Of a tool that claims nothing, a client assumes the worst, as it should.
    tool.annotations = (spec.hints != Hints::default()).then(|| {
        let Hints { read_only, destructive, idempotent } = spec.hints;
        ToolAnnotations::new().read_only(read_only).destructive(destructive).idempotent(idempotent)
    });
    Some(tool)
}
