//! An output file, written as a draft first because it may be the input too.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Component, Path, PathBuf};

use skillcell_sdk::{Context, Failure, Result};

use super::encode::{Encoder, Style};
use crate::column::Column;
use crate::format::{BUFFER_BYTES, Format, is_markdown};
use crate::read::{BYTE_ORDER_MARK, Source};
use crate::row::Cell;

pub struct TableFile {
    path: String,
    draft: PathBuf,
    file: File,
    encoder: Encoder,
    buffer: Vec<u8>,
}

impl TableFile {
    pub fn create(path: String, source: &Source, columns: &[Column]) -> Result<Self> {
        let in_place = source.path.as_deref().is_some_and(|input| is_same_path(input, &path));
        let style = match (Format::of(&path), source.delimiter()) {
            // Whatever opened this file before must still be able to.
            (Some(Format::Csv | Format::Tsv), Some(delimiter)) if in_place => {
                Style::Delimited { delimiter, keep_spelling: true }
            }
            (Some(Format::Csv), _) => Style::Delimited { delimiter: b',', keep_spelling: false },
            (Some(Format::Tsv), _) => Style::Delimited { delimiter: b'\t', keep_spelling: false },
            (Some(Format::Json), _) => Style::JsonList,
            (Some(Format::Jsonl), _) => Style::JsonLines,
            (None, _) if is_markdown(&path) => Style::Markdown,
            (None, _) => {
                return Err(Failure::invalid_input(format!(
                    "The name {path} does not tell which format to write. End `output` in .csv, \
                     .tsv, .json, .jsonl or .md."
                )));
            }
        };

        let mut buffer = Vec::new();
        if in_place && source.has_byte_order_mark {
            buffer.extend_from_slice(BYTE_ORDER_MARK);
        }
        let encoder = Encoder::begin(style, columns, &mut buffer);
        if let Some(folder) = Path::new(&path).parent() {
            fs::create_dir_all(folder).context(&path)?;
        }
        // In the sandbox `/tmp` needs no grant, and a file can be renamed out of it.
        let sandboxed = cfg!(target_family = "wasm");
        let draft =
            PathBuf::from(if sandboxed { "/tmp/draft".into() } else { format!("{path}.draft") });
        let file = File::create(&draft).context(&path)?;
        Ok(Self { path, draft, file, encoder, buffer })
    }

    pub fn write_row(
        &mut self,
        columns: &[Column],
        cells: &mut dyn Iterator<Item = Cell>,
    ) -> Result<()> {
        self.encoder.row(columns, cells, &mut self.buffer);
        if self.buffer.len() >= BUFFER_BYTES {
            self.file.write_all(&self.buffer).context(&self.path)?;
            self.buffer.clear();
        }
        Ok(())
    }

    /// Puts the file in its place and returns its path.
    pub fn finish(mut self) -> Result<String> {
        self.encoder.end(&mut self.buffer);
        self.file.write_all(&self.buffer).context(&self.path)?;
        // If the output is a link, it is the file behind it that is replaced.
        let place = fs::canonicalize(&self.path).unwrap_or_else(|_| self.path.clone().into());
        fs::rename(&self.draft, place).context(&self.path)?;
        Ok(self.path)
    }
}

fn is_same_path(a: &str, b: &str) -> bool {
    let parts = |path| Path::new(path).components().filter(|part| *part != Component::CurDir);
    parts(a).eq(parts(b))
}
