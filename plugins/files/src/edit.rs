//! `edit`: exact replacement, which leaves every other byte of the file alone.

use std::{borrow::Cow, fs};

use memchr::{memchr, memchr_iter, memmem};
use skillcell_sdk::{Context, Failure, Result, data, tool};
use tree::WorkspacePath;

#[data]
pub struct Edited {
    path: String,
    /// How many times `old` was replaced.
    replacements: usize,
    /// The line where the first replacement starts.
    line: usize,
}

/// Replaces exact text in a file. The text must occur once, unless `all` is set. The file keeps
/// its own line ends.
#[tool(destructive)]
pub fn edit(
    /// The file, relative to the workspace.
    path: &str,
    /// The text to replace, exactly as it is in the file, with its indentation.
    old: &str,
    /// The text to put in its place.
    new: &str,
    /// Replace every occurrence.
    #[default]
    all: bool,
) -> Result<Edited> {
    let path = WorkspacePath::new(path)?;
    if old.is_empty() {
        return Err(Failure::invalid_input("`old` is empty; to create or append, use `write`"));
    }
    let bytes = fs::read(&path).context(&path)?;
    // A caller who spells out a CR is editing the line ends themselves.
    let text = if old.contains('\r') { Text::exact(&bytes) } else { Text::with_lf(&bytes) };
    let (line, starts) = text.find(old.as_bytes(), all).context(&path)?;
    fs::write(&path, text.replace(&starts, old.len(), new)).context(&path)?;
    Ok(Edited { path: path.to_string(), replacements: starts.len(), line })
}

/// A file's bytes, and the view of them in which to look for text.
struct Text<'a> {
    original: &'a [u8],
    view: Cow<'a, [u8]>,
    /// Where in the view each LF is that has lost its CR.
    crlfs: Vec<usize>,
}

impl<'a> Text<'a> {
    fn exact(original: &'a [u8]) -> Self {
        Self { original, view: original.into(), crlfs: Vec::new() }
    }

    /// Views each CRLF as LF, which is what callers send whatever the file holds.
    fn with_lf(original: &'a [u8]) -> Self {
        let (mut view, mut crlfs, mut copied) = (Vec::new(), Vec::new(), 0);
        for cr in memmem::find_iter(original, "\r\n") {
            view.extend_from_slice(&original[copied..cr]);
            crlfs.push(view.len());
            copied = cr + 1;
        }
        if crlfs.is_empty() {
            return Self::exact(original);
        }
        view.extend_from_slice(&original[copied..]);
        Self { original, view: view.into(), crlfs }
    }

    /// The line of the first occurrence, and where in the view each one to replace starts.
    fn find(&self, old: &[u8], all: bool) -> Result<(usize, Vec<usize>)> {
        let Some(first) = memmem::find(&self.view, old) else {
            return Err(Failure::invalid_input(
                "`old` is not in the file; read it again and copy the text exactly, with its spaces",
            ));
        };
        let line = self.line_at(first);
        if all {
            return Ok((line, memmem::find_iter(&self.view, old).collect()));
        }
        // An occurrence that overlaps the first makes it just as ambiguous.
        match memmem::find(&self.view[first + 1..], old) {
            None => Ok((line, vec![first])),
            Some(distance) => Err(Failure::invalid_input(format!(
                "`old` occurs more than once, first on lines {line} and {}; \
                 include more of the text around it, or set `all`",
                self.line_at(first + 1 + distance)
            ))),
        }
    }

    /// The original bytes, with `new` in place of the `length` bytes of the view at each start.
    fn replace(&self, starts: &[usize], length: usize, new: &str) -> Vec<u8> {
        let new_crlf = new.replace("\r\n", "\n").replace('\n', "\r\n");
        let mostly_crlf = self.crlfs.len() * 2 >= self.line_at(self.view.len());
        let (mut edited, mut copied) = (Vec::with_capacity(self.original.len()), 0);
        for &start in starts {
            // In a file with both kinds of line end, the lines being replaced know best.
            let is_crlf = memchr(b'\n', &self.view[start..start + length])
                .map_or(mostly_crlf, |lf| self.crlfs.binary_search(&(start + lf)).is_ok());
            edited.extend_from_slice(&self.original[copied..self.original_offset(start)]);
            edited.extend_from_slice(if is_crlf { &new_crlf } else { new }.as_bytes());
            copied = self.original_offset(start + length);
        }
        edited.extend_from_slice(&self.original[copied..]);
        edited
    }

    fn original_offset(&self, offset: usize) -> usize {
        offset + self.crlfs.partition_point(|&lf| lf < offset)
    }

    fn line_at(&self, offset: usize) -> usize {
        1 + memchr_iter(b'\n', &self.view[..offset]).count()
    }
}
