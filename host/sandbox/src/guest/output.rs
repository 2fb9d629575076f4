//! What a guest prints, logs and reports. None of it reaches the host's own streams from here.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{self, Poll};
use std::time::{Duration, Instant};

use async_trait::async_trait;
use bytes::Bytes;
use parking_lot::Mutex;
use skillcell_core::{Console, Event, Level, LogLine, Output};
use tokio::io::AsyncWrite;
use wasmtime_wasi::cli::{IsTerminal, StdoutStream};
use wasmtime_wasi::p2::{OutputStream, Pollable, StreamError, StreamResult};

use super::Guest;
use crate::wit::host;

/// What a log line costs beyond its text, so that empty lines are not free.
const BYTES_PER_LOG_LINE: u64 = 32;
/// Progress is for people to watch: reports that come faster, or are longer, are cut.
const PROGRESS_INTERVAL: Duration = Duration::from_millis(100);
const PROGRESS_BYTES: usize = 200;

pub(super) struct Capture {
    limit: u64,
    streams: Option<[Stream; 2]>,
    logs: Vec<LogLine>,
    logged_bytes: u64,
    dropped_bytes: u64,
    last_progress: Option<Instant>,
}

impl Capture {
    pub(super) fn new(limit: u64) -> Self {
        let logs = Vec::new();
        Self { limit, streams: None, logs, logged_bytes: 0, dropped_bytes: 0, last_progress: None }
    }

    /// Standard output and standard error.
    pub(super) fn streams(&mut self, console: Option<&Arc<dyn Console>>) -> [Stream; 2] {
        let stream = |pass_on: PassOn| match console {
            Some(console) => Stream::Passed(console.clone(), pass_on),
            None => {
                Stream::Kept(Arc::new(Mutex::new(Kept { limit: self.limit, ..Kept::default() })))
            }
        };
        let both = || [stream(|to, bytes| to.stdout(bytes)), stream(|to, bytes| to.stderr(bytes))];
        self.streams.get_or_insert_with(both).clone()
    }

    /// Whether nothing has been printed, logged or reported.
    pub(super) fn is_empty(&self) -> bool {
        let is_empty =
            |stream: &Stream| matches!(stream, Stream::Kept(kept) if kept.lock().is_empty());
        self.logged_bytes == 0
            && self.last_progress.is_none()
            && self.streams.iter().flatten().all(is_empty)
    }

    pub(super) fn finish(self) -> Output {
        let mut dropped_bytes = self.dropped_bytes;
        let text = |stream: Stream| {
            let Stream::Kept(kept) = stream else { return String::new() };
            let kept = kept.lock();
            dropped_bytes += kept.dropped_bytes;
            String::from_utf8_lossy(&kept.bytes).into_owned()
        };
        let [stdout, stderr] = self.streams.map(|both| both.map(text)).unwrap_or_default();
        Output { stdout, stderr, logs: self.logs, dropped_bytes }
    }
}

impl host::Host for Guest {
    fn log(&mut self, level: host::Level, message: String) -> wasmtime::Result<()> {
        let level = match level {
            host::Level::Debug => Level::Debug,
            host::Level::Info => Level::Info,
            host::Level::Warn => Level::Warn,
            host::Level::Error => Level::Error,
        };
        let (capture, cost) = (&mut self.capture, BYTES_PER_LOG_LINE + message.len() as u64);
        capture.logged_bytes += cost;
        if capture.logged_bytes <= capture.limit {
            self.cx.emit(Event::Log { level, message: &message });
            capture.logs.push(LogLine { level, message });
        } else {
            capture.dropped_bytes += cost;
        }
        Ok(())
    }

    fn progress(&mut self, done: u64, total: Option<u64>, message: String) -> wasmtime::Result<()> {
        let last = &mut self.capture.last_progress;
        if last.is_none_or(|last| last.elapsed() >= PROGRESS_INTERVAL) {
            *last = Some(Instant::now());
            let message = &message[..message.floor_char_boundary(PROGRESS_BYTES)];
            self.cx.emit(Event::Progress { done, total, message });
        }
        Ok(())
    }
}

#[derive(Clone)]
pub(super) enum Stream {
    Kept(Arc<Mutex<Kept>>),
    Passed(Arc<dyn Console>, PassOn),
}

type PassOn = fn(&dyn Console, &[u8]) -> io::Result<()>;

/// The start of what is written. Writing never fails, so a talkative guest still finishes.
#[derive(Default)]
pub(super) struct Kept {
    limit: u64,
    bytes: Vec<u8>,
    dropped_bytes: u64,
}

impl Kept {
    fn is_empty(&self) -> bool {
        self.bytes.is_empty() && self.dropped_bytes == 0
    }
}

impl Stream {
    fn take(&self, bytes: &[u8]) -> io::Result<()> {
        let mut kept = match self {
            Self::Kept(kept) => kept.lock(),
            Self::Passed(console, pass_on) => return pass_on(&**console, bytes),
        };
        let room = (kept.limit - kept.bytes.len() as u64).min(bytes.len() as u64);
        kept.bytes.extend(&bytes[..room as usize]);
        kept.dropped_bytes += bytes.len() as u64 - room;
        Ok(())
    }
}

/// Even a console is none: colours would only be escaped.
impl IsTerminal for Stream {
    fn is_terminal(&self) -> bool {
        false
    }
}

impl StdoutStream for Stream {
    fn async_stream(&self) -> Box<dyn AsyncWrite + Send + Sync> {
        Box::new(self.clone())
    }

    fn p2_stream(&self) -> Box<dyn OutputStream> {
        Box::new(self.clone())
    }
}

impl OutputStream for Stream {
    fn write(&mut self, bytes: Bytes) -> StreamResult<()> {
        self.take(&bytes).map_err(|_| StreamError::Closed)
    }

    fn flush(&mut self) -> StreamResult<()> {
        Ok(())
    }

    fn check_write(&mut self) -> StreamResult<usize> {
        Ok(super::MAX_WRITE)
    }
}

#[async_trait]
impl Pollable for Stream {
    async fn ready(&mut self) {}
}

impl AsyncWrite for Stream {
    fn poll_write(
        self: Pin<&mut Self>,
        _: &mut task::Context<'_>,
        bytes: &[u8],
    ) -> Poll<io::Result<usize>> {
        Poll::Ready(self.take(bytes).map(|()| bytes.len()))
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut task::Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut task::Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }
}
