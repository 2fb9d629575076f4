//! A change set as a unified diff.

use std::fmt::Write as _;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use similar::TextDiff;

use super::disk::Disk;
use crate::changes::{Body, Write};
use crate::{ChangeSet, Kind, Location, Mount};

/// The largest file that is compared, and about the longest diff.
const MAX_BYTES: usize = 1 << 20;
/// After this the diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

pub(super) fn diff(changes: &ChangeSet, disk: &mut Disk) -> io::Result<String> {
    let (mut diff, deadline) = (String::new(), Instant::now() + PATIENCE);
    let moved_from = |write: &Write| match write {
        Write::File(file) if let Body::Stored(from) = &file.body => Some(from.clone()),
        _ => None,
    };
    let moved: std::collections::HashSet<_> =
        changes.writes.values().filter_map(moved_from).collect();
    for (at, write) in changes.writes.iter().filter(|(at, _)| at.mount == Mount::Workspace) {
        if diff.len() > MAX_BYTES {
            return Ok(diff + "The rest of the diff is left out.\n");
        }
        let was_file =
            changes.before(at).is_some_and(|node| node.kind == Kind::File) && !moved.contains(at);
        let before = was_file.then(|| Body::Stored(at.clone()));
        let after = if let Write::File(file) = write { Some(&file.body) } else { None };
        if let Some(from) = moved_from(write) {
            let _ = writeln!(diff, "rename from {}\nrename to {}", one_line(&from), one_line(at));
        }
        if before.is_none() && (after.is_none() || moved_from(write).is_some()) {
            continue;
        }
        let name = |side, body: Option<&Body>| {
            body.map_or("/dev/null".into(), |_| format!("{side}/{}", one_line(at)))
        };
        let (old_name, new_name) = (name("a", before.as_ref()), name("b", after));
        let _ = match (text(disk, before.as_ref())?, text(disk, after)?) {
            (Some(old), Some(new)) => {
                let lines = TextDiff::configure().deadline(deadline).diff_lines(&old, &new);
                write!(diff, "--- {old_name}\n+++ {new_name}\n{}", lines.unified_diff())
            }
            _ => writeln!(diff, "Binary or large files {old_name} and {new_name} differ"),
        };
    }
    Ok(diff)
}

/// A name with a line break in it could pass for more of the diff.
fn one_line(at: &Location) -> String {
    at.to_string().replace('\n', "\\n")
}

/// The text of a file, which is empty if there is no file, or `None` if it cannot be shown.
fn text(disk: &mut Disk, body: Option<&Body>) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    if let Some(body) = body {
        disk.read(body)?.take(MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
    }
    Ok(String::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_BYTES && !text.contains('\0')))
}
