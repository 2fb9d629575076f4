//! `read`: part of a text file, or an image.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read},
};

use skillcell_sdk::{Context, Failure, Outcome, Result, data, tool};
use tree::WorkspacePath;

/// Leaves room for the image to grow by a third as base64, within the default limit on a result.
const MAX_IMAGE_BYTES: u64 = 10 << 20;
const BUFFER_BYTES: usize = 64 << 10;
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

#[data]
#[derive(Default)]
pub struct Excerpt {
    path: String,
    /// The text, with its line ends as they are in the file. Empty for an image.
    content: String,
    /// The size of the whole file in bytes.
    size: u64,
    /// The first line in `content`, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    start_line: Option<u64>,
    /// The last line in `content`, if it has any.
    #[serde(skip_serializing_if = "Option::is_none")]
    end_line: Option<u64>,
    /// Whether `max_bytes` cut the text short.
    truncated: bool,
    /// The input that reads on from the cut.
    #[serde(skip_serializing_if = "Option::is_none")]
    rest: Option<Position>,
}

#[data]
#[derive(Clone, Copy)]
struct Position {
    start_line: u64,
    skip_bytes: u64,
}

/// Reads a text file, or some of its lines. A PNG, JPEG, GIF or WebP image comes back as an
/// attachment.
#[tool(read_only, idempotent)]
pub fn read(
    /// The file, relative to the workspace.
    path: &str,
    /// The first line to read, counting from 1.
    #[default(1)]
    #[schemars(range(min = 1))]
    start_line: u64,
    /// The last line to read. Leave it out to read to the end.
    end_line: Option<u64>,
    /// The most text to return. The result says how to get the rest.
    #[default(64 << 10)]
    #[schemars(range(min = 4))]
    max_bytes: usize,
    /// Bytes of the first line to leave out, to go on with a line that was cut.
    #[default]
    skip_bytes: u64,
) -> Result<Outcome<Excerpt>> {
    let path = WorkspacePath::new(path)?;
    let end_line = end_line.unwrap_or(u64::MAX);
    if end_line < start_line {
        return Err(Failure::invalid_input(format!(
            "`end_line` {end_line} is before `start_line` {start_line}; both count from the top"
        )));
    }
    let start = Position { start_line, skip_bytes };
    read_file(&path, start, end_line, max_bytes).context(&path)
}

fn read_file(
    path: &WorkspacePath,
    start: Position,
    end_line: u64,
    max_bytes: usize,
) -> Result<Outcome<Excerpt>> {
    let file = File::open(path)?;
    let metadata = file.metadata()?;
    if metadata.is_dir() {
        return Err(Failure::invalid_input("this is a folder; use `list` to see what it holds"));
    }
    let excerpt = Excerpt { path: path.to_string(), size: metadata.len(), ..Excerpt::default() };
    let mut reader = BufReader::with_capacity(BUFFER_BYTES, file);
    let head = reader.fill_buf()?;
    if let Some(media_type) = image_type(head) {
        return attach_image(reader, media_type, excerpt);
    }
    if head.contains(&0) {
        return Err(Failure::invalid_input(format!(
            "this is a binary file of {} bytes; `read` takes UTF-8 text, PNG, JPEG, GIF and WebP",
            excerpt.size
        )));
    }
    if head.starts_with(BYTE_ORDER_MARK) {
        reader.consume(BYTE_ORDER_MARK.len());
    }
    seek(&mut reader, start)?;
    Ok(take_lines(&mut reader, start, end_line, max_bytes)?.into_outcome(excerpt))
}

fn image_type(head: &[u8]) -> Option<&'static str> {
    match head {
        [0x89, b'P', b'N', b'G', ..] => Some("image/png"),
        [0xff, 0xd8, 0xff, ..] => Some("image/jpeg"),
        [b'G', b'I', b'F', b'8', b'7' | b'9', b'a', ..] => Some("image/gif"),
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => Some("image/webp"),
        _ => None,
    }
}

fn attach_image(mut file: impl Read, media_type: &str, data: Excerpt) -> Result<Outcome<Excerpt>> {
    let size = data.size;
    if size > MAX_IMAGE_BYTES {
        return Err(Failure::too_large(format!(
            "this image has {size} bytes, and the most is {MAX_IMAGE_BYTES}; scale it down first"
        )));
    }
    let mut bytes = Vec::new();
    file.read_to_end(&mut bytes)?;
    let message = format!("The file is attached as {media_type}.");
    Ok(Outcome::success(data).message(message).attach_bytes(media_type, bytes))
}

/// Reads up to a position, keeping nothing.
fn seek(reader: &mut impl BufRead, Position { start_line, skip_bytes }: Position) -> Result<()> {
    for line in 1..start_line {
        let exists = reader.skip_until(b'\n')? > 0;
        if reader.fill_buf()?.is_empty() {
            let last = if exists { line } else { 0 };
            return Err(Failure::invalid_input(format!(
                "`start_line` {start_line} is past the end; the last line is {last}"
            )));
        }
    }
    let mut skipped = reader.take(skip_bytes);
    if skipped.skip_until(b'\n')? as u64 != skip_bytes {
        return Err(Failure::invalid_input(format!(
            "line {start_line} is shorter than `skip_bytes`; leave that out to read the whole line"
        )));
    }
    Ok(())
}

/// Text that is not yet decoded, and where it lies in its file.
struct Lines {
    bytes: Vec<u8>,
    first: u64,
    last: Option<u64>,
    rest: Option<Position>,
}

/// Reads whole lines while they fit in `max_bytes`, or as much of the first line as does.
fn take_lines(
    reader: &mut impl BufRead,
    start: Position,
    end_line: u64,
    max_bytes: usize,
) -> io::Result<Lines> {
    let mut lines = Lines { bytes: Vec::new(), first: start.start_line, last: None, rest: None };
    // One byte too many tells a line that just fits from one that was cut.
    let mut reader = reader.take((max_bytes as u64).saturating_add(1));
    for line in start.start_line..=end_line {
        let whole_lines = lines.bytes.len();
        if reader.read_until(b'\n', &mut lines.bytes)? == 0 {
            break;
        }
        if lines.bytes.len() <= max_bytes {
            lines.last = Some(line);
        } else if whole_lines > 0 {
            lines.bytes.truncate(whole_lines);
            lines.rest = Some(Position { start_line: line, skip_bytes: 0 });
        } else {
            let cut = character_start(&lines.bytes, max_bytes);
            lines.bytes.truncate(cut);
            lines.last = Some(line);
            lines.rest = Some(Position { skip_bytes: start.skip_bytes + cut as u64, ..start });
        }
    }
    Ok(lines)
}

/// Where the UTF-8 character that covers `index` begins.
fn character_start(bytes: &[u8], index: usize) -> usize {
    let continues = |byte: u8| byte & 0xc0 == 0x80;
    (index.saturating_sub(3)..=index).rfind(|&start| !continues(bytes[start])).unwrap_or(index)
}

impl Lines {
    fn into_outcome(self, excerpt: Excerpt) -> Outcome<Excerpt> {
        let excerpt = Excerpt {
            content: String::from_utf8_lossy(&self.bytes).into(),
            start_line: self.last.and(Some(self.first)),
            end_line: self.last,
            truncated: self.rest.is_some(),
            rest: self.rest,
            ..excerpt
        };
        let input = match self.rest {
            None => return Outcome::success(excerpt),
            Some(Position { start_line, skip_bytes: 0 }) => format!("`start_line` {start_line}"),
            Some(Position { start_line, skip_bytes }) => {
                format!("`start_line` {start_line} and `skip_bytes` {skip_bytes}")
            }
        };
        let message = format!("The text stops at `max_bytes`. Read on with {input}.");
        Outcome::partial(excerpt, message).next("read")
    }
}
