//! Changing a skill's grants in `skillcell.toml`, and nothing else in the file.

use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use skillcell_core::{SkillName, Source, SourceError};
use toml_edit::{Array, DocumentMut, Item, Table, TableLike, value};

use super::{Config, FILE_NAME};

const BYTE_ORDER_MARK: &str = "\u{feff}";

pub(crate) struct Editor {
    pub path: PathBuf,
    original: String,
    document: DocumentMut,
    skill: SkillName,
}

impl Editor {
    /// Edits the settings of `skill` in `config`, which was read from `folder`.
    pub(crate) fn new(config: &Config, folder: &Path, skill: SkillName) -> Self {
        let original = config.source.text().to_owned();
        let document = original.parse().expect("it has been parsed before");
        Self { path: folder.join(FILE_NAME), original, document, skill }
    }

    /// The list under `key`, which is made if need be.
    pub(crate) fn list(&mut self, key: &str) -> &mut Array {
        self.table()
            .entry(key)
            .or_insert(value(Array::new()))
            .as_array_mut()
            .expect("it was parsed as a list")
    }

    pub(crate) fn table(&mut self) -> &mut dyn TableLike {
        let mut skills = Table::new();
        skills.set_implicit(true);
        let skills = self.document.entry("skills").or_insert(skills.into());
        let skills = skills.as_table_like_mut().expect("it was parsed as a table");
        if !skills.contains_key(self.skill.as_str()) {
            skills.insert(self.skill.as_str(), Item::Table(Table::new()));
        }
        skills
            .get_mut(self.skill.as_str())
            .and_then(Item::as_table_like_mut)
            .expect("it was parsed as a table")
    }

    /// Takes out all of the skill's settings.
    pub(crate) fn remove_table(&mut self) {
        if let Some(skills) = self.document.get_mut("skills").and_then(Item::as_table_like_mut) {
            skills.remove(self.skill.as_str());
        }
    }

    /// The file as it would now be.
    pub(crate) fn result(&self) -> Result<Config, SourceError> {
        let mut text = self.document.to_string().replace("\r\n", "\n");
        if self.original.contains("\r\n") {
            text = text.replace('\n', "\r\n");
        }
        if self.original.starts_with(BYTE_ORDER_MARK) && !text.starts_with(BYTE_ORDER_MARK) {
            text.insert_str(0, BYTE_ORDER_MARK);
        }
        Config::parse(Source::new(self.path.display().to_string(), text))
    }

    pub(crate) fn save(&self, result: &Config) -> io::Result<()> {
        replace_file(&self.path, result.source.text().as_bytes())
    }
}

/// Replaces a file whole or not at all. It keeps its permissions, and a link to it stays a link.
pub(crate) fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize().unwrap_or_else(|_| path.into());
    let folder = path.parent().ok_or(io::ErrorKind::InvalidInput)?;
    std::fs::create_dir_all(folder)?;
    let mut file = tempfile::Builder::new()
        .permissions(PermissionsExt::from_mode(0o666))
        .tempfile_in(folder)?;
    if let Ok(earlier) = path.metadata() {
        file.as_file().set_permissions(earlier.permissions())?;
    }
    file.write_all(contents)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    Ok(())
}
