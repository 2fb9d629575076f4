//! Lines of standard input, for a chat and its approvals.

use std::io::{self, BufRead, Read, stdin};
use std::sync::Arc;

use rustix::termios::{QueueSelector, tcflush};
use skillcell::Size;
use tokio::sync::Mutex;
use tokio::task::{JoinHandle, spawn_blocking};

const LINE_BYTES: u64 = 16 << 20;

/// Whoever holds the lock has the user's attention.
pub(super) type Keyboard = Arc<Mutex<Keys>>;

#[derive(Default)]
pub(super) struct Keys {
    /// A read cannot be stopped, so one that is given up serves whoever wants a line next.
    reading: Option<JoinHandle<io::Result<Option<String>>>>,
}

impl Keys {
    /// The next line, or `None` at the end. Dropping the future loses nothing.
    pub(super) async fn line(&mut self) -> io::Result<Option<String>> {
        let line = self.reading.get_or_insert_with(|| spawn_blocking(read_line)).await;
        self.reading = None;
        line?
    }

    /// What was typed before a question was shown is no answer to it.
    pub(super) fn forget_typed(&mut self) {
        let _ = tcflush(stdin(), QueueSelector::IFlush);
        self.reading.take_if(|reading| reading.is_finished());
    }
}

fn read_line() -> io::Result<Option<String>> {
    let mut line = String::new();
    match stdin().lock().take(LINE_BYTES + 1).read_line(&mut line)? as u64 {
        0 => Ok(None),
        1..=LINE_BYTES => Ok(Some(line)),
        _ => Err(io::Error::other(format!("a line is over the limit of {}", Size(LINE_BYTES)))),
    }
}
