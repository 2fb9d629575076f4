//! The changes of a dry run or a failed command, kept so that they can be applied later.
//!
//! Each has a folder named after its call, with `changes.json` and the new files by number.

use std::io;
use std::sync::Arc;
use std::time::SystemTime;

use cap_std::fs::Dir;
use serde::{Deserialize, Serialize};
use skillcell_core::{Capability, Denial, Digest, Id, SkillName};

use super::disk::Place;
use super::{Shared, optional};
use crate::changes::{Body, NewFile, Reads, Write};
use crate::{Access, ChangeSet, Kind, Location, Node};

const MANIFEST: &str = "changes.json";

/// What a dry run would have done.
pub struct Held {
    /// The skill that ran.
    pub skill: SkillName,
    /// The digest of its code.
    pub digest: Digest,
    /// What it read and wrote.
    pub changes: ChangeSet,
    /// What it was allowed to see of all that it looked for.
    seen: Vec<(Location, Kind)>,
}

#[derive(Serialize, Deserialize)]
struct Manifest {
    skill: SkillName,
    digest: Digest,
    version: Option<u64>,
    nodes: Vec<(Location, Option<Node>)>,
    listings: Vec<(Location, Digest)>,
    seen: Vec<(Location, Kind)>,
    writes: Vec<(Location, HeldWrite)>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
enum HeldWrite {
    Remove,
    Folder { like: Option<Node> },
    Moved { from: Location, origin: Option<Node> },
    Written { digest: Digest, origin: Option<Node>, modified: Option<SystemTime> },
}

pub(super) fn store(
    shared: &Shared,
    id: Id,
    digest: Digest,
    access: &Access,
    changes: &ChangeSet,
) -> io::Result<()> {
    write_out(shared, id, digest, access, changes)
        .inspect_err(|_| drop(shared.held.remove_dir_all(id.to_string())))
}

fn write_out(
    shared: &Shared,
    id: Id,
    digest: Digest,
    access: &Access,
    changes: &ChangeSet,
) -> io::Result<()> {
    shared.held.create_dir(id.to_string())?;
    let (folder, disk) = (shared.held.open_dir(id.to_string())?, &mut shared.disk());
    let mut writes = Vec::new();
    for (at, write) in &changes.writes {
        let write = match write {
            Write::Remove => HeldWrite::Remove,
            &Write::Folder { like } => HeldWrite::Folder { like },
            &Write::File(NewFile { body: Body::Stored(ref from), origin, .. }) => {
                HeldWrite::Moved { from: from.clone(), origin }
            }
            &Write::File(NewFile { ref body, origin, modified }) => {
                io::copy(&mut disk.read(body)?, &mut folder.create(writes.len().to_string())?)?;
                HeldWrite::Written {
                    digest: Digest::of_reader(disk.read(body)?)?,
                    origin,
                    modified,
                }
            }
            Write::Link(_) => unreachable!("skills create no links"),
        };
        writes.push((at.clone(), write));
    }
    let Reads { version, nodes, listings } = Reads::clone(&changes.reads);
    let found = nodes.iter().filter_map(|(at, node)| Some((at.clone(), node.as_ref()?.kind)));
    let listed = listings.keys().map(|at| (at.clone(), Kind::Folder));
    let seen = found.chain(listed).filter(|(at, kind)| access.reading(at).covers(*kind)).collect();
    let (nodes, listings) = (Vec::from_iter(nodes), Vec::from_iter(listings));
    let manifest =
        Manifest { skill: access.skill.clone(), digest, version, nodes, listings, seen, writes };
    folder.write(MANIFEST, serde_json::to_vec(&manifest)?)
}

pub(super) fn load(shared: &Shared, id: Id) -> io::Result<Option<Held>> {
    let Some(folder) = optional(shared.held.open_dir(id.to_string()))? else { return Ok(None) };
    let Manifest { skill, digest, version, nodes, listings, seen, writes } =
        serde_json::from_slice(&folder.read(MANIFEST)?)?;
    let folder = Arc::new(folder);
    let writes = writes
        .into_iter()
        .enumerate()
        .map(|(index, (at, write))| Ok((at, write.revive(&folder, index)?)));
    let reads = Reads {
        version,
        nodes: nodes.into_iter().collect(),
        listings: listings.into_iter().collect(),
    };
    let changes = ChangeSet {
        reads: reads.into(),
        writes: writes.collect::<io::Result<_>>()?,
        undoes: Vec::new(),
    };
    Ok(Some(Held { skill, digest, changes, seen }))
}

impl HeldWrite {
    fn revive(self, folder: &Arc<Dir>, index: usize) -> io::Result<Write> {
        Ok(match self {
            Self::Remove => Write::Remove,
            Self::Folder { like } => Write::Folder { like },
            Self::Moved { from, origin } => {
                Write::File(NewFile { body: Body::Stored(from), origin, modified: None })
            }
            Self::Written { digest, origin, modified } => {
                // Nothing here is synced, so a power cut may have torn it.
                let place = Place { folder: folder.clone(), name: index.to_string() };
                if Digest::of_reader(place.open()?.0)? != digest {
                    return Err(io::Error::other("its files are damaged"));
                }
                Write::File(NewFile { body: Body::Kept(place), origin, modified })
            }
        })
    }
}

impl Held {
    /// What it read or wrote that `access` does not allow.
    pub fn denied_by(&self, access: &Access) -> Vec<Denial> {
        let mut denied = Vec::new();
        for (at, write) in &self.changes.writes {
            let kind =
                if matches!(write, Write::Folder { .. }) { Kind::Folder } else { Kind::File };
            if !access.writing(at).covers(kind) {
                access.denial(Capability::Write, at).add_to(&mut denied);
            }
        }
        for (at, kind) in self.seen.iter().filter(|(at, _)| !self.changes.writes.contains_key(at)) {
            if !access.reading(at).covers(*kind) {
                access.denial(Capability::Read, at).add_to(&mut denied);
            }
        }
        denied
    }
}
