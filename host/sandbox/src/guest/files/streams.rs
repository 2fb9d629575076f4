//! A position in an open file, as a WASI stream. It is always ready.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use bytes::Bytes;
use skillcell_workspace::FileHandle;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::convert::stream_error;
use crate::guest::MAX_WRITE;

/// The offsets of a descriptor's newest reader and writer.
///
/// wasi-libc keeps one of each for an open file, and counts on a write moving the reader on, and a
/// read the writer. So a stream that starts just where the other one stands shares its offset.
#[derive(Default)]
pub(super) struct Offsets {
    reader: Weak<AtomicU64>,
    writer: Weak<AtomicU64>,
}

impl Offsets {
    pub(super) fn reader(&mut self, file: Arc<FileHandle>, start: u64) -> Reader {
        Reader { file, offset: offset(start, &mut self.reader, &self.writer) }
    }

    /// With no `start`, it appends.
    pub(super) fn writer(&mut self, file: Arc<FileHandle>, start: Option<u64>) -> Writer {
        Writer { file, offset: start.map(|start| offset(start, &mut self.writer, &self.reader)) }
    }
}

fn offset(start: u64, own: &mut Weak<AtomicU64>, other: &Weak<AtomicU64>) -> Arc<AtomicU64> {
    let shared = other.upgrade().filter(|other| other.load(Relaxed) == start);
    let offset = shared.unwrap_or_else(|| Arc::new(start.into()));
    *own = Arc::downgrade(&offset);
    offset
}

pub(super) struct Reader {
    file: Arc<FileHandle>,
    offset: Arc<AtomicU64>,
}

pub(super) struct Writer {
    file: Arc<FileHandle>,
    offset: Option<Arc<AtomicU64>>,
}

impl InputStream for Reader {
    fn read(&mut self, most: usize) -> StreamResult<Bytes> {
        let bytes =
            self.file.read_at(self.offset.load(Relaxed), most as u64).map_err(stream_error)?;
        self.offset.fetch_add(bytes.len() as u64, Relaxed);
        if bytes.is_empty() && most > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        let start =
            self.offset.as_ref().map(|offset| offset.fetch_add(bytes.len() as u64, Relaxed));
        self.file.write_at(start, &bytes).map_err(stream_error)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(MAX_WRITE)
    }
}

#[async_trait]
impl Pollable for Reader {
    async fn ready(&mut self) {}
}

#[async_trait]
impl Pollable for Writer {
    async fn ready(&mut self) {}
}
