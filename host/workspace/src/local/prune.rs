//! Keeps the history, and the dry runs that wait to be applied, within an age and a size.

use std::collections::{BTreeSet, HashSet};
use std::io;
use std::time::{Duration, SystemTime};

use cap_std::fs::Dir;
use skillcell_core::Id;

use super::disk::Place;
use super::intent::Record;
use super::{Shared, open_folder, optional};

/// Calls under way may still read what a recent commit displaced.
const MIN_AGE: Duration = Duration::from_secs(3600);
/// A scratch file this old has lost its process.
const SCRATCH_AGE: Duration = Duration::from_secs(24 * 3600);

enum Item {
    Record(u64),
    Held(Id),
}

pub(super) fn prune(
    shared: &Shared,
    max_age: Duration,
    max_size: u64,
    spared: &HashSet<Id>,
) -> io::Result<()> {
    let (history, settled) = (&shared.history, shared.history.head()?.settled);
    let mut size = size_of_files(&history.folder)?;
    let mut items = Vec::new();
    for number in history.numbers()?.into_iter().filter(|number| *number <= settled) {
        items.extend(
            history.place(number)?.stat()?.map(|node| (node.modified_time(), Item::Record(number))),
        );
    }
    for entry in shared.held.entries()? {
        let entry = entry?;
        if let Some(id) = entry.file_name().to_str().and_then(|name| name.parse().ok()) {
            size += size_of_files(&entry.open_dir()?)?;
            items.push((entry.metadata()?.modified()?.into_std(), Item::Held(id)));
        }
    }

    items.sort_by_key(|(time, _)| *time);
    let mut doomed = BTreeSet::new();
    for (time, item) in items {
        if age(time) < MIN_AGE || (age(time) < max_age && size <= max_size) {
            break;
        }
        size = size.saturating_sub(match item {
            Item::Held(id) if spared.contains(&id) => 0,
            Item::Held(id) => {
                let size = size_of_files(&shared.held.open_dir(id.to_string())?)?;
                shared.held.remove_dir_all(id.to_string()).map(|()| size)?
            }
            Item::Record(number) => {
                let record = history.read_even_void(number)?.unwrap_or_default();
                if record
                    .intents
                    .iter()
                    .any(|one| spared.contains(&one.id) || spared.contains(&one.run))
                {
                    continue;
                }
                doomed.insert(number);
                let size = |place: Place| Ok(place.stat()?.map_or(0, |node| node.size));
                files_of(shared, number, &record)?.map(size).sum::<io::Result<u64>>()?
            }
        });
    }
    if !doomed.is_empty() {
        note_cut_runs(shared, &doomed)?;
        doomed.into_iter().try_for_each(|number| remove_record(shared, number))?;
    }

    for entry in open_folder(&shared.scratch)?.entries()? {
        let entry = entry?;
        if let Some(found) = optional(entry.metadata())?
            && age(found.modified()?.into_std()) > SCRATCH_AGE
        {
            optional(entry.remove_file())?;
        }
    }
    Ok(())
}

/// Keeps `undo` from taking back what is left of a run as if that were all of it.
fn note_cut_runs(shared: &Shared, doomed: &BTreeSet<u64>) -> io::Result<()> {
    let (mut cut, mut left) = (shared.history.cut_runs()?, HashSet::new());
    for number in shared.history.numbers()? {
        let runs = shared
            .history
            .read(number)?
            .unwrap_or_default()
            .intents
            .into_iter()
            .map(|intent| intent.run);
        if doomed.contains(&number) { cut.extend(runs) } else { left.extend(runs) }
    }
    shared.history.set_cut_runs(&(&cut & &left))
}

fn remove_record(shared: &Shared, number: u64) -> io::Result<()> {
    let (record, disk) =
        (shared.history.read_even_void(number)?.unwrap_or_default(), &mut shared.disk());
    // A displaced file that could not go into the history is still on its shelf.
    let shelved = record.ops().filter_map(|op| op.slots(disk).ok()).map(|[_, old]| old);
    for place in shelved.chain(files_of(shared, number, &record)?) {
        if place.stat()?.is_some() {
            optional(place.folder.remove_file(&place.name))?;
        }
    }
    Ok(())
}

/// The record's own file comes last, so that a crash while removing them leaves none unaccounted for.
fn files_of<'a>(
    shared: &'a Shared,
    number: u64,
    record: &'a Record,
) -> io::Result<impl Iterator<Item = Place> + 'a> {
    Ok(record.ops().map(|op| shared.history.kept(op)).chain([shared.history.place(number)?]))
}

fn size_of_files(folder: &Dir) -> io::Result<u64> {
    folder
        .entries()?
        .map(|entry| Ok(optional(entry?.metadata())?.map_or(0, |found| found.len())))
        .sum()
}

fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}
