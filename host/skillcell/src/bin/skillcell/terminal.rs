//! All printing goes through here, so that no text from a skill or a model can drive the terminal.
//!
//! A stream that has been closed, as by `head`, is no reason to abandon a run, so errors are dropped.

use std::borrow::Cow;
use std::fmt::Write as _;
use std::io::{self, IsTerminal, Write};

use parking_lot::Mutex;
use serde::Serialize;
use skillcell::Console;

/// Prints text of the result, which may have several lines.
pub(crate) fn result(text: &str) {
    let _ = writeln!(io::stdout().lock(), "{}", escape(text, is_layout));
}

/// Prints one line of the result. Text within it cannot pass for another line.
pub(crate) fn line(text: String) {
    result(&escape(&text, |_| false));
}

/// Prints the result as JSON. The escapes that keep a terminal safe are JSON's own, so it still
/// reads back exactly.
pub(crate) fn json(value: &impl Serialize) {
    let mut out = Escaping(io::BufWriter::new(io::stdout().lock()));
    let _ = serde_json::to_writer_pretty(&mut out, value);
    let _ = writeln!(out).and_then(|()| out.flush());
}

/// Escapes what passes through it, which must come in whole characters.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, text: &[u8]) -> io::Result<usize> {
        self.0.write_all(escape(&String::from_utf8_lossy(text), is_layout).as_bytes())?;
        Ok(text.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// Prints one line for the user to watch. Text within it cannot pass for another line.
pub(crate) fn status(line: &str) {
    let _ = io::stderr().write_all(format!("{}\n", escape(line, |_| false)).as_bytes());
}

/// Prints text that may have several lines, all but the first of them indented.
pub(crate) fn message(label: &str, text: &str) {
    let text = text.trim_end().replace('\n', "\n  ");
    stream(&format!("{label}{text}\n"));
}

/// Prints a piece of running text.
pub(crate) fn stream(text: &str) {
    let _ = io::stderr().write_all(escape(text, is_layout).as_bytes());
}

/// Passes on a script's output: escaped to a terminal, and byte for byte to anything else.
pub(crate) struct Streams {
    /// For each stream that is a terminal, the start of a character that has yet to come whole.
    pending: [Option<Mutex<Vec<u8>>>; 2],
}

impl Streams {
    pub(crate) fn new() -> Self {
        let terminals = [io::stdout().is_terminal(), io::stderr().is_terminal()];
        Self { pending: terminals.map(|is_terminal| is_terminal.then(Mutex::default)) }
    }
}

impl Console for Streams {
    fn stdout(&self, bytes: &[u8]) -> io::Result<()> {
        pass_on(bytes, self.pending[0].as_ref(), io::stdout().lock())
    }

    fn stderr(&self, bytes: &[u8]) -> io::Result<()> {
        pass_on(bytes, self.pending[1].as_ref(), io::stderr().lock())
    }
}

fn pass_on(bytes: &[u8], pending: Option<&Mutex<Vec<u8>>>, mut to: impl Write) -> io::Result<()> {
    let Some(mut pending) = pending.map(Mutex::lock) else {
        return to.write_all(bytes).and_then(|()| to.flush());
    };
    pending.extend(bytes);
    let last = pending.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
    let is_cut = str::from_utf8(last).is_err_and(|error| error.error_len().is_none());
    let whole = pending.len() - if is_cut { last.len() } else { 0 };
    let text = String::from_utf8_lossy(&pending[..whole]).replace("\r\n", "\n");
    pending.drain(..whole);
    to.write_all(escape(&text, is_layout).as_bytes()).and_then(|()| to.flush())
}

/// Takes the lines of the log.
pub(crate) struct LogWriter;

impl Write for LogWriter {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        message("", &String::from_utf8_lossy(line));
        Ok(line.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// `text` with each control character but those that `keep` allows written as `\u001b` is.
pub(crate) fn escape(text: &str, keep: fn(char) -> bool) -> Cow<'_, str> {
    let reorders = |c| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let is_unsafe = |c: char| (c.is_control() || reorders(c)) && !keep(c);
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match is_unsafe(c) {
            true => write!(escaped, "\\u{:04x}", c as u32).expect("a string can grow"),
            false => escaped.push(c),
        }
    }
    escaped.into()
}

fn is_layout(c: char) -> bool {
    matches!(c, '\n' | '\t')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_terminal_gets_whole_characters_and_no_controls_however_they_are_cut() {
        let (pending, mut shown) = (Mutex::default(), Vec::new());
        for byte in "é\x1b[2J\u{9b}\u{202e}\n".bytes().chain([0xff]) {
            pass_on(&[byte], Some(&pending), &mut shown).unwrap();
        }
        assert_eq!(shown, "é\\u001b[2J\\u009b\\u202e\n\u{fffd}".as_bytes());
    }
}
