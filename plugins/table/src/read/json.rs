//! Reads a JSON list or JSON Lines one object at a time, keeping each value's source text.

use std::borrow::Cow;
use std::fmt;
use std::io::Read;

use foldhash::HashMap;
use serde::de::{Deserialize, Deserializer, MapAccess, Visitor};
use serde_json::value::RawValue;
use skillcell_sdk::{Context, Result};

use super::{NOT_UTF8, count_lines};
use crate::format::{BUFFER_BYTES, Format};
use crate::row::{Cell, Place, Row, Syntax, Visit};

pub struct Objects {
    /// Every key met so far, in the order of first meeting.
    pub names: Vec<String>,
    positions: HashMap<String, usize>,
    must_be_list: bool,
}

impl Objects {
    pub fn new(format: Format) -> Self {
        Self {
            names: Vec::new(),
            positions: HashMap::default(),
            must_be_list: format == Format::Json,
        }
    }

    pub fn scan(&mut self, path: Option<&str>, bytes: impl Read, visit: Visit) -> Result<()> {
        let place = Place { path, line: 1 };
        let mut window = Window { bytes, text: String::new(), cut: Vec::new(), start: 0, place };
        if window.eat(b'[')? {
            while !window.eat(b']')? {
                window.object(|object, place| self.visit_row(object, place, visit))?;
                if !window.eat(b',')? && window.peek()? != Some(b']') {
                    return Err(window.place.invalid("expected `,` or `]` after an object."));
                }
            }
            return match window.peek()? {
                Some(_) => Err(window.place.invalid("there is more text after the list ends.")),
                None => Ok(()),
            };
        }
        while window.peek()?.is_some() {
            if self.must_be_list {
                return Err(window.place.invalid(
                    "expected a list of objects, starting with `[`. For one object on each line, \
                     set `parse.format` to \"jsonl\".",
                ));
            }
            window.object(|object, place| self.visit_row(object, place, visit))?;
        }
        Ok(())
    }

    fn visit_row(&mut self, object: Object, place: Place, visit: Visit) -> Result<()> {
        let mut cells = vec![Cell::ABSENT; self.names.len()];
        for (guess, entry) in object.0.iter().enumerate() {
            let position = self.position(&entry.key, guess);
            cells.resize(self.names.len(), Cell::ABSENT);
            if cells[position].syntax != Syntax::Absent {
                let key = &entry.key;
                return Err(
                    place.invalid(format_args!("the key \"{key}\" appears twice. Rename one."))
                );
            }
            cells[position] = Cell { text: &entry.text, syntax: entry.syntax };
        }
        visit(&Row { cells: &cells, place })
    }

    /// Objects nearly always list their keys in one order, so `guess` saves the hashing.
    fn position(&mut self, key: &str, guess: usize) -> usize {
        if self.names.get(guess).is_some_and(|name| name == key) {
            return guess;
        }
        if let Some(&position) = self.positions.get(key) {
            return position;
        }
        self.positions.insert(key.to_owned(), self.names.len());
        self.names.push(key.to_owned());
        self.names.len() - 1
    }
}

/// The part of the input that is in memory.
///
/// `serde_json` can read from a stream, but only from a string does it lend out what it parses,
/// which is several times as fast.
struct Window<'p, R> {
    bytes: R,
    text: String,
    /// The start of a character that the last read cut through.
    cut: Vec<u8>,
    /// How much of `text` has been parsed.
    start: usize,
    place: Place<'p>,
}

impl<R: Read> Window<'_, R> {
    fn object(&mut self, visit: impl FnOnce(Object, Place) -> Result<()>) -> Result<()> {
        self.peek()?;
        loop {
            let rest = &self.text[self.start..];
            let mut objects = serde_json::Deserializer::from_str(rest).into_iter();
            let (line, problem, may_be_cut) = match objects.next() {
                Some(Ok(object)) => {
                    visit(object, self.place)?;
                    self.advance(objects.byte_offset());
                    return Ok(());
                }
                // A number cut after its `.` or `e` is reported as bad syntax, not as an early end.
                Some(Err(error)) => {
                    let at_end = error.line() as u64 > count_lines(rest.as_bytes())
                        && error.column() >= rest.rsplit('\n').next().map_or(0, str::len);
                    (error.line().max(1) as u64 - 1, error.to_string(), error.is_eof() || at_end)
                }
                None => (0, "the list is never closed".to_owned(), true),
            };
            if !may_be_cut || !self.refill()? {
                // The parser's own position counts from the start of the object.
                let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(it, _)| it);
                let place = Place { line: self.place.line + line, ..self.place };
                return Err(place.invalid(format_args!("not a valid JSON object: {problem}.")));
            }
        }
    }

    /// Moves past `wanted` if it is next.
    fn eat(&mut self, wanted: u8) -> Result<bool> {
        let found = self.peek()? == Some(wanted);
        self.start += usize::from(found);
        Ok(found)
    }

    /// Moves past white space, and returns the byte after it.
    fn peek(&mut self) -> Result<Option<u8>> {
        loop {
            let rest = &self.text.as_bytes()[self.start..];
            let spaces = rest.len() - rest.trim_ascii_start().len();
            let next = rest.get(spaces).copied();
            self.advance(spaces);
            if next.is_some() || !self.refill()? {
                return Ok(next);
            }
        }
    }

    fn advance(&mut self, length: usize) {
        self.place.line += count_lines(&self.text.as_bytes()[self.start..][..length]);
        self.start += length;
    }

    /// Drops what is parsed and reads more. Returns false at the end of the input.
    fn refill(&mut self) -> Result<bool> {
        self.text.drain(..self.start);
        self.start = 0;
        // Growing with the text keeps the parses of one huge object few.
        let wanted = self.text.len().max(BUFFER_BYTES) as u64;
        let mut bytes = self.bytes.by_ref().take(wanted);
        let read = bytes.read_to_end(&mut self.cut).context(self.place.path.unwrap_or("rows"))?;
        let valid = match str::from_utf8(&self.cut) {
            Ok(text) => text,
            Err(error) => {
                let valid = &self.cut[..error.valid_up_to()];
                if error.error_len().is_some() || read == 0 {
                    let line =
                        self.place.line + count_lines(self.text.as_bytes()) + count_lines(valid);
                    return Err(Place { line, ..self.place }.invalid(NOT_UTF8));
                }
                str::from_utf8(valid).expect("these bytes were just checked")
            }
        };
        self.text.push_str(valid);
        self.cut.drain(..valid.len());
        Ok(read > 0)
    }
}

/// An object's entries in their order. Only text with escapes in it is copied.
struct Object<'a>(Vec<Entry<'a>>);

struct Entry<'a> {
    key: Cow<'a, str>,
    text: Cow<'a, str>,
    syntax: Syntax,
}

/// A bare `Cow` is always deserialized as a copy.
#[derive(serde::Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

impl<'de> Deserialize<'de> for Object<'de> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        deserializer.deserialize_map(Self(Vec::with_capacity(16)))
    }
}

impl<'de> Visitor<'de> for Object<'de> {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("an object for each row")
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> std::result::Result<Self, A::Error> {
        while let Some((Text(key), value)) = map.next_entry::<Text, &RawValue>()? {
            let source = value.get();
            let (text, syntax) = match source.as_bytes() {
                [b'n', ..] => ("".into(), Syntax::Null),
                [b'"', inner @ .., b'"'] if !inner.contains(&b'\\') => {
                    (source[1..source.len() - 1].into(), Syntax::String)
                }
                [b'"', ..] => {
                    let Text(text) =
                        serde_json::from_str(source).map_err(serde::de::Error::custom)?;
                    (text, Syntax::String)
                }
                [b'[' | b'{', ..] => (minify(source), Syntax::Json),
                _ => (source.into(), Syntax::Json),
            };
            self.0.push(Entry { key, text, syntax });
        }
        Ok(self)
    }
}

/// Drops the white space between tokens, so that a nested value fits on a line and equals its twin.
fn minify(json: &str) -> Cow<'_, str> {
    if !json.bytes().any(|byte| byte.is_ascii_whitespace()) {
        return json.into();
    }
    let (mut in_string, mut escaped) = (false, false);
    let mut minified = json.to_owned();
    minified.retain(|c| {
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
        in_string || !c.is_ascii_whitespace()
    });
    minified.into()
}
