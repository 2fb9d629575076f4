//! The contents of a file within a transaction, and handles to them.
//!
//! As on a real disk, contents have no name: a handle stays good when its file is renamed or
//! removed, and all handles to one file see the same bytes.

use std::fs::{File, Permissions};
use std::io::{self, Read};
use std::os::unix::fs::{FileExt, PermissionsExt};
use std::sync::Arc;
use std::time::SystemTime;

use parking_lot::Mutex;

use super::Metadata;
use super::quota::Meter;
use crate::changes::{Body, NewFile};
use crate::{FsError, Kind, Location, Node, Store};

/// The most that one read returns, so that a guest cannot choose the size of our buffers.
const MAX_READ: u64 = 1 << 20;

/// A file's bytes. Those of a stored file are copied when it is first written.
#[derive(Clone)]
pub(super) struct Contents(Arc<Mutex<State>>);

struct State {
    body: Body,
    len: u64,
    origin: Option<Node>,
    modified: SystemTime,
    /// Whether the guest chose `modified`.
    dated: bool,
    /// The stored or spilled file. It is open only while there are handles.
    disk: Option<File>,
    handles: usize,
}

impl Contents {
    pub(super) fn empty() -> Self {
        Self::new(Body::Memory(Vec::new()), None)
    }

    pub(super) fn stored(at: Location, node: Node) -> Self {
        Self::new(Body::Stored(at), Some(node))
    }

    fn new(body: Body, origin: Option<Node>) -> Self {
        let len = origin.map_or(0, |node| node.size);
        let modified = origin.map_or_else(SystemTime::now, |node| node.modified_time());
        let state = State { body, len, origin, modified, dated: false, disk: None, handles: 0 };
        Self(Arc::new(Mutex::new(state)))
    }

    pub(super) fn metadata(&self) -> Metadata {
        let state = self.0.lock();
        Metadata { kind: Kind::File, size: state.len, modified: state.modified }
    }

    pub(super) fn is_open(&self) -> bool {
        self.0.lock().handles > 0
    }

    /// Whether its permission bits forbid writing.
    pub(super) fn is_read_only(&self) -> bool {
        self.0.lock().origin.is_some_and(|node| node.mode & 0o222 == 0)
    }

    pub(super) fn open(
        &self,
        store: &mut dyn Store,
        meter: &Arc<Meter>,
        (readable, writable): (bool, bool),
    ) -> Result<FileHandle, FsError> {
        meter.file_opened()?;
        self.0.lock().handles += 1;
        let handle =
            FileHandle { contents: self.clone(), meter: meter.clone(), readable, writable };
        self.0.lock().connect(store)?;
        Ok(handle)
    }

    /// Takes the bytes out, for a commit.
    pub(super) fn take(&self) -> NewFile {
        let mut state = self.0.lock();
        let body = std::mem::replace(&mut state.body, Body::Memory(Vec::new()));
        state.len = 0;
        NewFile { body, origin: state.origin, modified: state.dated.then_some(state.modified) }
    }
}

impl State {
    fn connect(&mut self, store: &mut dyn Store) -> Result<(), FsError> {
        match &self.body {
            _ if self.disk.is_some() => {}
            Body::Memory(_) => {}
            Body::Kept(_) => unreachable!("a transaction makes no such body"),
            Body::Stored(at) => {
                let (file, len) = match store.open(at, &self.origin.expect("a stored file has one"))
                {
                    Err(error) if error.kind() == io::ErrorKind::NotFound => {
                        return Err(FsError::Overtaken(at.to_string()));
                    }
                    opened => opened?,
                };
                self.len = len;
                self.disk = Some(file);
            }
            Body::Spilled(path) => {
                let file = File::options().read(true).write(true).open(path);
                self.disk = Some(file.map_err(FsError::Staging)?);
            }
        }
        Ok(())
    }

    fn disk(&self) -> &File {
        self.disk.as_ref().expect("a file with a handle is connected")
    }

    /// Makes the body our own and `len` bytes long.
    fn resize(&mut self, len: u64, meter: &Meter) -> io::Result<()> {
        match &mut self.body {
            Body::Spilled(_) => {}
            Body::Memory(_) if meter.fits_in_memory(len.saturating_sub(self.len)) => {}
            Body::Stored(_) if meter.fits_in_memory(len) => {
                let mut bytes = Vec::new();
                self.disk().take(len).read_to_end(&mut bytes)?;
                (self.body, self.disk) = (Body::Memory(bytes), None);
            }
            _ => self.spill(len, meter)?,
        }
        match &mut self.body {
            Body::Memory(bytes) => bytes.resize(len as usize, 0),
            _ if len != self.len => self.disk().set_len(len)?,
            _ => {}
        }
        (self.len, self.modified, self.dated) = (len, SystemTime::now(), false);
        Ok(())
    }

    fn spill(&mut self, len: u64, meter: &Meter) -> io::Result<()> {
        // It may become a workspace file, so it gets the permissions that any new file would.
        let ordinary = Permissions::from_mode(0o666);
        let spilled = tempfile::Builder::new().permissions(ordinary).tempfile_in(&meter.scratch)?;
        let (mut file, path) = spilled.into_parts();
        self.len = match &self.body {
            Body::Memory(bytes) => io::copy(&mut bytes.as_slice(), &mut file)?,
            _ => io::copy(&mut self.disk().take(len), &mut file)?,
        };
        (self.body, self.disk) = (Body::Spilled(path), Some(file));
        Ok(())
    }

    /// Pays for writing `written` bytes and ending up `len` long, and makes it so long.
    fn prepare(&mut self, len: u64, written: u64, meter: &Meter) -> Result<(), FsError> {
        let copied = if matches!(self.body, Body::Stored(_)) { self.len.min(len) } else { 0 };
        meter.charge(copied.saturating_add(written.max(len.saturating_sub(self.len))))?;
        self.resize(len, meter).map_err(FsError::Staging)
    }
}

/// An open file.
pub struct FileHandle {
    contents: Contents,
    meter: Arc<Meter>,
    readable: bool,
    writable: bool,
}

impl FileHandle {
    /// Whether it was opened for reading.
    pub fn is_readable(&self) -> bool {
        self.readable
    }

    /// Whether it was opened for writing.
    pub fn is_writable(&self) -> bool {
        self.writable
    }

    /// Its size and time.
    pub fn metadata(&self) -> Metadata {
        self.contents.metadata()
    }

    /// Up to `most` bytes from `offset` on. There are none only at the end of the file.
    pub fn read_at(&self, offset: u64, most: u64) -> Result<Vec<u8>, FsError> {
        if !self.readable {
            return Err(FsError::BadHandle);
        }
        let state = self.contents.0.lock();
        let count = state.len.saturating_sub(offset).min(most).min(MAX_READ) as usize;
        match &state.body {
            _ if count == 0 => Ok(Vec::new()),
            Body::Memory(bytes) => Ok(bytes[offset as usize..][..count].to_vec()),
            _ => {
                let mut bytes = vec![0; count];
                let read = state.disk().read_at(&mut bytes, offset)?;
                bytes.truncate(read);
                Ok(bytes)
            }
        }
    }

    /// Writes all of `data` at `offset`, or else at the end.
    pub fn write_at(&self, offset: Option<u64>, data: &[u8]) -> Result<(), FsError> {
        let mut state = self.for_writing()?;
        if data.is_empty() {
            return Ok(());
        }
        let offset = offset.unwrap_or(state.len);
        let len = state.len.max(offset.saturating_add(data.len() as u64));
        state.prepare(len, data.len() as u64, &self.meter)?;
        match &mut state.body {
            Body::Memory(bytes) => bytes[offset as usize..][..data.len()].copy_from_slice(data),
            _ => state.disk().write_all_at(data, offset).map_err(FsError::Staging)?,
        }
        Ok(())
    }

    /// Cuts the file, or fills it up with zeros.
    pub fn set_len(&self, len: u64) -> Result<(), FsError> {
        self.for_writing().map_err(|_| FsError::Invalid)?.prepare(len, 0, &self.meter)
    }

    /// Sets the time at which it counts as modified.
    pub fn set_modified(&self, time: SystemTime) -> Result<(), FsError> {
        let mut state = self.for_writing()?;
        let len = state.len;
        state.prepare(len, 0, &self.meter)?;
        (state.modified, state.dated) = (time, true);
        Ok(())
    }

    fn for_writing(&self) -> Result<parking_lot::MutexGuard<'_, State>, FsError> {
        self.writable.then(|| self.contents.0.lock()).ok_or(FsError::BadHandle)
    }
}

impl Drop for FileHandle {
    fn drop(&mut self) {
        self.meter.file_closed();
        let mut state = self.contents.0.lock();
        state.handles -= 1;
        if state.handles == 0 {
            state.disk = None;
        }
    }
}
