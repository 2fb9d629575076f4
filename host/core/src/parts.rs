//! The calls that a flow or an agent makes on its way to one outcome.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use serde_json::Value;
use tokio::task::{self, JoinSet};
use tracing::Instrument;

use crate::{Change, ChangeKind, Context, Denial, Event, Failure, Outcome, Spent, Tool, Usage};

/// Runs calls side by side, each known by a key `K`, and adds up what they changed, were denied
/// and used. Dropping it drops the calls under way.
pub struct Parts<K> {
    tasks: JoinSet<Outcome>,
    calls: HashMap<task::Id, (K, Arc<dyn Tool>, Context)>,
    tally: Tally,
}

impl<K> Parts<K> {
    /// Starts a call on a task of its own, since a guest holds its thread while it computes.
    pub fn start(&mut self, key: K, tool: Arc<dyn Tool>, input: Value, cx: Context) {
        let call = {
            let (tool, cx) = (tool.clone(), cx.clone());
            async move { tool.call(input, &cx).await }
        };
        let task = self.tasks.spawn(call.in_current_span());
        self.calls.insert(task.id(), (key, tool, cx));
    }

    /// How many calls were started, and not yet returned by [`Self::join_next`].
    pub fn under_way(&self) -> usize {
        self.tasks.len()
    }

    /// The next call to end, or `None` if none is under way. A tool that panics has failed.
    ///
    /// Dropping the future loses no call.
    pub async fn join_next(&mut self) -> Option<(K, Outcome)> {
        let joined = self.tasks.join_next_with_id().await?;
        let id = joined.as_ref().map_or_else(|error| error.id(), |(id, _)| *id);
        let (key, tool, cx) = self.calls.remove(&id).expect("`start` records every task");
        let outcome = joined.map(|(_, outcome)| outcome).unwrap_or_else(|error| {
            let tool = &tool.spec().name;
            let outcome = Failure::failed(format!("`{tool}` crashed: {error}")).into();
            // The panic unwound through the policy that would have said this.
            cx.emit(Event::CallFinished { tool, outcome: &outcome });
            outcome
        });
        self.tally.include(&outcome);
        Some((key, outcome))
    }

    /// Waits for the calls under way, then gives `whole` the changes, denials and usage of all.
    pub async fn finish(mut self, whole: Outcome) -> Outcome {
        while self.join_next().await.is_some() {}
        self.tally.onto(whole)
    }
}

impl<K> Default for Parts<K> {
    fn default() -> Self {
        Self { tasks: JoinSet::new(), calls: HashMap::new(), tally: Tally::default() }
    }
}

/// Sorted by path and host, so that it reads the same whichever call ended first.
#[derive(Default)]
struct Tally {
    changes: BTreeMap<String, ChangeKind>,
    denied: BTreeMap<String, Vec<Denial>>,
    effects: Vec<String>,
    committed: bool,
    usage: Usage,
    spent: Option<Box<Spent>>,
}

impl Tally {
    fn include(&mut self, part: &Outcome) {
        use ChangeKind::{Created, Deleted, Modified};

        for Change { path, kind } in &part.changes {
            let net = match (self.changes.remove(path), *kind) {
                (Some(Created), Deleted) => continue,
                (Some(Created), _) => Created,
                (Some(Deleted), Created) => Modified,
                (_, latest) => latest,
            };
            self.changes.insert(path.clone(), net);
        }
        for denial in &part.denied {
            denial.clone().add_to(self.denied.entry(denial.target.clone()).or_default());
        }
        self.effects.extend_from_slice(&part.effects);
        self.committed |= part.committed;
        self.usage.include(part.usage);
        part.spent.iter().for_each(|spent| self.spent.get_or_insert_default().include(**spent));
    }

    fn onto(self, whole: Outcome) -> Outcome {
        let changes = self.changes.into_iter().map(|(path, kind)| Change { path, kind });
        let denied = self.denied.into_values().flatten().collect();
        let Self { effects, committed, usage, spent, .. } = self;
        Outcome { changes: changes.collect(), effects, denied, committed, usage, spent, ..whole }
    }
}

#[cfg(test)]
mod tests {
    use super::ChangeKind::{Created, Deleted, Modified};
    use super::*;

    fn net(kinds: &[ChangeKind]) -> Option<ChangeKind> {
        let mut tally = Tally::default();
        for &kind in kinds {
            let changes = vec![Change { path: "a".into(), kind }];
            tally.include(&Outcome { changes, ..Outcome::default() });
        }
        tally.onto(Outcome::default()).changes.pop().map(|change| change.kind)
    }

    #[test]
    fn changes_to_one_path_come_to_their_net_effect() {
        assert_eq!(net(&[Created, Modified]), Some(Created));
        assert_eq!(net(&[Created, Modified, Deleted]), None);
        assert_eq!(net(&[Created, Deleted, Created]), Some(Created));
        assert_eq!(net(&[Deleted, Created]), Some(Modified));
        assert_eq!(net(&[Modified, Deleted]), Some(Deleted));
    }
}
