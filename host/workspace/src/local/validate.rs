//! Whether what a transaction read still holds.

use std::collections::BTreeSet;
use std::io;

use super::Shared;
use super::intent::{After, Op, Record};
use crate::changes::{Reads, listing_digest};
use crate::{Location, Node};

/// The paths in `reads` that have changed since, by our commits or by anyone else.
///
/// A folder that `ops` would make and that exists by now is no conflict: its operation is dropped.
/// That does not go for a folder that is moved there.
pub(super) fn overtaken(
    shared: &Shared,
    reads: &Reads,
    ops: &mut Vec<Op>,
) -> io::Result<BTreeSet<Location>> {
    let mut lost = BTreeSet::new();

    // Our own commits are found by number, since timestamps and inodes can repeat.
    let newest = shared.history.head()?.decided;
    for number in reads.version.unwrap_or(newest) + 1..=newest {
        let record = shared.history.read(number)?.unwrap_or_default();
        let was_read = |op: &&Op| op.displaced().is_some() && reads.nodes.contains_key(&op.at);
        lost.extend(record.ops().filter(was_read).map(|op| op.at.clone()));
    }

    let mut disk = shared.disk();
    let mut nodes: Vec<_> = reads.nodes.iter().filter(|(at, _)| at.mount.is_shared()).collect();
    nodes.sort_unstable_by_key(|(at, _)| (&at.mount, at.path.split().0));
    for (at, seen) in nodes {
        let now = disk.stat(at)?;
        let is_folder = |node: &Option<Node>| node.is_some_and(|node| node.is_folder());
        if now == *seen || (is_folder(&now) && is_folder(seen)) {
            continue;
        }
        match ops.binary_search_by_key(&at, |op| &op.at) {
            Ok(index)
                if is_folder(&now)
                    && seen.is_none()
                    && matches!(ops[index].after, After::Folder { like: None }) =>
            {
                ops.remove(index);
            }
            _ => drop(lost.insert(at.clone())),
        }
    }
    for (folder, seen) in reads.listings.iter().filter(|(at, _)| at.mount.is_shared()) {
        if listing_digest(&disk.list(folder)?) != *seen {
            lost.insert(folder.clone());
        }
    }
    Ok(lost)
}

/// Whether a transaction read something that `record` changes, and so cannot be checked before
/// that has landed.
pub(super) fn depends_on(reads: &Reads, record: &Record) -> bool {
    let was_listed = |at: Option<Location>| at.is_some_and(|at| reads.listings.contains_key(&at));
    record.ops().any(|op| {
        reads.nodes.contains_key(&op.at) || (op.changes_listing() && was_listed(op.at.parent()))
    })
}
