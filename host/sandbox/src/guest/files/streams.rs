//! A position in an open file, as a WASI stream. It is always ready.

use std::sync::Arc;

use async_trait::async_trait;
use bytes::Bytes;
use skillcell_workspace::FileHandle;
use wasmtime_wasi::p2::{InputStream, OutputStream, Pollable, StreamError, StreamResult};

use super::convert::stream_error;
use crate::guest::MAX_WRITE;

pub(super) struct Reader {
    pub file: Arc<FileHandle>,
    pub offset: u64,
}

pub(super) struct Writer {
    pub file: Arc<FileHandle>,
    /// `None` appends.
    pub offset: Option<u64>,
}

impl InputStream for Reader {
    fn read(&mut self, most: usize) -> StreamResult<Bytes> {
        let bytes = self.file.read_at(self.offset, most as u64).map_err(stream_error)?;
        self.offset += bytes.len() as u64;
        if bytes.is_empty() && most > 0 { Err(StreamError::Closed) } else { Ok(bytes.into()) }
    }
}

impl OutputStream for Writer {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.file.write_at(self.offset, &bytes).map_err(stream_error)?;
        self.offset = self.offset.map(|offset| offset.saturating_add(bytes.len() as u64));
        Ok(())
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
