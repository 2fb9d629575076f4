//! A folder as a zip that depends on nothing but its files' names and contents.

use std::io::{self, Cursor, Write};

use zip::write::SimpleFileOptions;
use zip::{CompressionMethod, DateTime, ZipWriter};

use super::Content;
use crate::Tree;

impl Content {
    /// Packs a folder's files, without the wheels, which whoever adds it takes from their index.
    pub fn of_folder(tree: &Tree) -> io::Result<Self> {
        let options = SimpleFileOptions::default()
            .compression_method(CompressionMethod::Deflated)
            .last_modified_time(DateTime::DEFAULT)
            .unix_permissions(0o644);
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        for path in tree.own_paths() {
            zip.start_file(path, options)?;
            zip.write_all(&tree.contents(path)?)?;
        }
        Ok(Self::Archive(zip.finish()?.into_inner()))
    }
}
