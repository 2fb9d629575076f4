//! Keeps the history, and the dry runs that wait to be applied, within an age and a size.

use std::collections::HashSet;
use std::io;
use std::time::{Duration, SystemTime};

use cap_std::fs::Dir;
use skillcell_core::Id;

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
    for (time, item) in items {
        if age(time) < MIN_AGE || (age(time) < max_age && size <= max_size) {
            break;
        }
        size = size.saturating_sub(match item {
            Item::Record(number) => remove_record(shared, number, spared)?,
            Item::Held(id) if spared.contains(&id) => 0,
            Item::Held(id) => {
                let size = size_of_files(&shared.held.open_dir(id.to_string())?)?;
                shared.held.remove_dir_all(id.to_string()).map(|()| size)?
            }
        });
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

/// Gives the bytes freed. The record goes last, so that a crash leaves no file unaccounted for.
fn remove_record(shared: &Shared, number: u64, spared: &HashSet<Id>) -> io::Result<u64> {
    let record = shared.history.read_even_void(number)?.unwrap_or_default();
    if record
        .intents
        .iter()
        .any(|intent| spared.contains(&intent.id) || spared.contains(&intent.run))
    {
        return Ok(0);
    }
    let mut freed = 0;
    for place in
        record.ops().map(|op| shared.history.kept(op)).chain([shared.history.place(number)?])
    {
        if let Some(node) = place.stat()? {
            optional(place.folder.remove_file(&place.name))?;
            freed += node.size;
        }
    }
    Ok(freed)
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
