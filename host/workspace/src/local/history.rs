//! The intent log: one numbered record for each batch of commits, and the files that it displaced.
//!
//! The folder holds `head`, `<number>.json` for each record, and each displaced file under its
//! operation's tag. A record is called `<number>.void` while none of its targets is changed: until
//! its files are staged, and after it is rolled back.

use std::collections::HashSet;
use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::FileExt;
use std::path::Path;
use std::sync::Arc;

use cap_std::fs::Dir;
use skillcell_core::Id;

use super::disk::{Place, reopen};
use super::intent::{Op, Record};
use super::{fault, open_folder, optional};

/// The version of all that this module stores.
const FORMAT: u64 = 1;
const CUT: &str = "cut-runs";

pub(super) struct History {
    pub folder: Arc<Dir>,
    head: File,
}

/// How far the newest record has come. Each field is the number of a record.
///
/// It is overwritten in place, so reading it is one cheap call and writing it needs no free space.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Head {
    /// It can be read, and its files may be changing.
    pub begun: u64,
    /// It has landed whole, or has been rolled back.
    pub decided: u64,
    /// Nothing of it is left beside the workspace's files.
    pub settled: u64,
}

impl History {
    pub(super) fn open(path: &Path) -> io::Result<Self> {
        let mut options = File::options();
        let head = options.read(true).write(true).create(true).open(path.join("head"))?;
        let history = Self { folder: open_folder(path)?.into(), head };
        history.head().map(|_| history)
    }

    pub(super) fn head(&self) -> io::Result<Head> {
        let mut words = [[0; 8]; 4];
        self.head.read_at(words.as_flattened_mut(), 0)?;
        let [format, begun, decided, settled] = words.map(u64::from_le_bytes);
        if format > FORMAT {
            let message =
                format!("its format {format} is from a newer skillcell; upgrade to use it");
            return Err(io::Error::other(message));
        }
        Ok(Head { begun, decided, settled })
    }

    pub(super) fn set_head(&self, Head { begun, decided, settled }: Head) -> io::Result<()> {
        let words = [FORMAT, begun, decided, settled].map(u64::to_le_bytes);
        fault::step()?;
        self.head.write_all_at(words.as_flattened(), 0)
    }

    pub(super) fn sync_head(&self) -> io::Result<()> {
        fault::step()?;
        self.head.sync_data()
    }

    /// Whether a record is under way or was cut short. The head is not written until the files are
    /// staged, and not synced until they have landed, so the record itself is the first sign.
    pub(super) fn has_unsettled(&self) -> io::Result<bool> {
        let head = self.head()?;
        Ok(head.begun > head.settled
            || self.folder.try_exists(void(head.settled + 1))?
            || self.is_live(head.settled + 1)?)
    }

    /// Writes a record as void, and gives the files to sync before it can be relied on.
    pub(super) fn write(&self, number: u64, record: &Record) -> io::Result<[File; 2]> {
        let mut file = self.folder.create(void(number))?.into_std();
        fault::step()?;
        file.write_all(&serde_json::to_vec(record)?)?;
        Ok([file, reopen(&self.folder)?])
    }

    pub(super) fn is_live(&self, number: u64) -> io::Result<bool> {
        self.folder.try_exists(live(number))
    }

    pub(super) fn mark_live(&self, number: u64) -> io::Result<()> {
        fault::step()?;
        self.folder.rename(void(number), &self.folder, live(number))
    }

    pub(super) fn mark_void(&self, number: u64) -> io::Result<()> {
        optional(self.folder.rename(live(number), &self.folder, void(number)))?;
        reopen(&self.folder)?.sync_all()
    }

    /// A record that has landed or may yet. There is none if it is void, or if a crash tore it, in
    /// which case no target had been touched.
    pub(super) fn read(&self, number: u64) -> io::Result<Option<Record>> {
        self.parse(&live(number))
    }

    /// A record that may have touched files, if only for a moment.
    pub(super) fn read_even_void(&self, number: u64) -> io::Result<Option<Record>> {
        self.read(number)?.map_or_else(|| self.parse(&void(number)), |found| Ok(Some(found)))
    }

    /// The numbers of the records that are decided, oldest first.
    pub(super) fn numbers(&self) -> io::Result<Vec<u64>> {
        let (mut numbers, decided) = (Vec::new(), self.head()?.decided);
        for entry in self.folder.entries()? {
            let name = entry?.file_name();
            let number = name.to_str().and_then(|name| name.split_once('.')?.0.parse().ok());
            numbers.extend(number.filter(|number: &u64| *number <= decided));
        }
        numbers.sort_unstable();
        Ok(numbers)
    }

    /// The runs whose first commits have been pruned, while later ones are still here.
    pub(super) fn cut_runs(&self) -> io::Result<HashSet<Id>> {
        optional(self.folder.read(CUT))?
            .map_or(Ok(HashSet::new()), |json| Ok(serde_json::from_slice(&json)?))
    }

    pub(super) fn set_cut_runs(&self, runs: &HashSet<Id>) -> io::Result<()> {
        let draft = format!("{CUT}-{}", std::process::id());
        let mut file = self.folder.create(&draft)?;
        file.write_all(&serde_json::to_vec(runs)?)?;
        file.sync_all()?;
        self.folder.rename(draft, &self.folder, CUT)
    }

    /// The file of a record.
    pub(super) fn place(&self, number: u64) -> io::Result<Place> {
        let name = if self.is_live(number)? { live(number) } else { void(number) };
        Ok(Place { folder: self.folder.clone(), name })
    }

    /// Where the file that `op` displaced is kept.
    pub(super) fn kept(&self, op: &Op) -> Place {
        Place { folder: self.folder.clone(), name: op.tag.clone() }
    }

    fn parse(&self, name: &str) -> io::Result<Option<Record>> {
        let bytes = optional(self.folder.read(name))?;
        Ok(bytes.and_then(|bytes| serde_json::from_slice(&bytes).ok()))
    }
}

fn live(number: u64) -> String {
    format!("{number}.json")
}

fn void(number: u64) -> String {
    format!("{number}.void")
}
