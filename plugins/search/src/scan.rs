//! Finding lines in one file, with ripgrep's engine.

use std::{
    fs::File,
    io::{self, BufReader},
};

use grep_matcher::{LineTerminator, Matcher};
use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use grep_searcher::{
    BinaryDetection, Searcher, SearcherBuilder, Sink, SinkContext, SinkContextKind, SinkFinish,
    SinkMatch,
};
use skillcell_sdk::{Failure, Result};
use tree::WorkspacePath;

/// Most files fit, and so cost one read and one more to find their end.
const READ_BYTES: usize = 64 << 10;
/// A file with a longer line is skipped, since holding it could use up the call's memory.
const MAX_LINE_BYTES: usize = 64 << 20;
/// How much of a line a result shows. Minified files have lines of megabytes.
const SHOWN_BYTES: usize = 300;

/// A compiled pattern, and buffers that serve for every file.
pub struct Scanner {
    matcher: RegexMatcher,
    searcher: Searcher,
}

/// A line that a scan found.
pub struct Line<'a> {
    pub role: Role,
    pub number: u64,
    pub bytes: &'a [u8],
    matcher: &'a RegexMatcher,
}

/// Why a scan reports a line.
pub enum Role {
    Before,
    Match,
    After,
}

impl Scanner {
    /// Scans for `pattern`, reporting `context` lines on each side of a match.
    pub fn new(pattern: &str, ignore_case: bool, context: usize) -> Result<Self> {
        let matcher = RegexMatcherBuilder::new()
            .case_insensitive(ignore_case)
            .multi_line(true)
            .crlf(true)
            .build(pattern)
            .map_err(Failure::invalid_input)?;
        let searcher = SearcherBuilder::new()
            .line_terminator(LineTerminator::crlf())
            .binary_detection(BinaryDetection::quit(0))
            .heap_limit(Some(MAX_LINE_BYTES))
            .before_context(context)
            .after_context(context)
            .build();
        Ok(Self { matcher, searcher })
    }

    /// Gives `found` each line until it returns `false`, and returns how many bytes were read.
    ///
    /// A binary file gives `None`. That can come to light late, so forget any lines found in it.
    pub fn scan(
        &mut self,
        path: &WorkspacePath,
        found: impl FnMut(Line) -> bool,
    ) -> Result<Option<u64>> {
        // The searcher peeks at the first three bytes, which should not be a call on the host.
        let file = BufReader::with_capacity(READ_BYTES, File::open(path)?);
        let mut sink = Lines { matcher: &self.matcher, found, length: None };
        self.searcher.search_reader(&self.matcher, file, &mut sink)?;
        Ok(sink.length)
    }
}

impl Line<'_> {
    /// The line without its end or, if it is long, the part around its first match.
    pub fn shown(&self) -> String {
        let line = String::from_utf8_lossy(self.bytes);
        let line = line.trim_end_matches(['\r', '\n']);
        if line.len() <= SHOWN_BYTES {
            return line.into();
        }
        let focus = self.matcher.find(line.as_bytes()).ok().flatten().map_or(0, |m| m.start());
        let start = line.floor_char_boundary(focus.saturating_sub(SHOWN_BYTES / 3));
        let end = line.floor_char_boundary(start + SHOWN_BYTES);
        let ellipsis = |is_cut| if is_cut { "…" } else { "" };
        [ellipsis(start > 0), &line[start..end], ellipsis(end < line.len())].concat()
    }
}

struct Lines<'a, F> {
    matcher: &'a RegexMatcher,
    found: F,
    length: Option<u64>,
}

impl<F: FnMut(Line) -> bool> Lines<'_, F> {
    fn report(&mut self, role: Role, number: Option<u64>, bytes: &[u8]) -> io::Result<bool> {
        let number = number.expect("a searcher counts lines by default");
        Ok((self.found)(Line { role, number, bytes, matcher: self.matcher }))
    }
}

impl<F: FnMut(Line) -> bool> Sink for Lines<'_, F> {
    type Error = io::Error;

    fn matched(&mut self, _: &Searcher, line: &SinkMatch) -> io::Result<bool> {
        self.report(Role::Match, line.line_number(), line.bytes())
    }

    fn context(&mut self, _: &Searcher, line: &SinkContext) -> io::Result<bool> {
        let role = if *line.kind() == SinkContextKind::After { Role::After } else { Role::Before };
        self.report(role, line.line_number(), line.bytes())
    }

    fn finish(&mut self, _: &Searcher, finish: &SinkFinish) -> io::Result<()> {
        self.length = finish.binary_byte_offset().is_none().then(|| finish.byte_count());
        Ok(())
    }
}
