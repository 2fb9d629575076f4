//! `skillcell.lock`: where each added skill came from, and what it must still be.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillcell_core::{Digest, SkillName, Source, SourceError};
use toml::Spanned;

use crate::Requirement;

const FORMAT: u64 = 1;
const HEADING: &str = "# Written by `skillcell add`, `update` and `remove`.\n";

/// The contents of a lock file. A project's may be a stranger's, so nothing in it gives any access.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Lock {
    format: u64,
    /// Each pinned skill.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub skills: BTreeMap<SkillName, Pin>,
}

/// One skill in a [`Lock`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Pin {
    /// Where it was added from, less any credentials.
    pub source: String,
    /// Which of the source's skills it is.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub path: String,
    /// The commit, or the digest of the OCI manifest, that the source stood for.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub revision: Option<String>,
    /// The digest of what was installed, wheels included.
    pub digest: Digest,
    /// The public key that signed it, and must sign its updates.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signer: Option<String>,
    /// The packages that the user named.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub with: BTreeSet<Requirement>,
    /// The digest of each wheel that was unpacked into it, by the name of its file.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub wheels: BTreeMap<String, Digest>,
}

/// All that every format has in common.
#[derive(Deserialize)]
struct Versioned {
    format: Spanned<u64>,
}

impl Lock {
    /// What the file is called.
    pub const FILE_NAME: &str = "skillcell.lock";

    /// Reads the file in `folder`, if there is one.
    pub fn read(folder: &Path) -> Result<Self, SourceError> {
        let path = folder.join(Self::FILE_NAME);
        if !path.exists() {
            return Ok(Self { format: FORMAT, skills: BTreeMap::new() });
        }
        let source = Source::read(&path)?;
        let Versioned { format } = source.toml()?;
        let mistake = match *format.get_ref() {
            FORMAT => return source.toml(),
            ..FORMAT => "there is no such format of lock file",
            _ => "this lock file is from a newer skillcell; upgrade to use it",
        };
        Err(source.error(format.span(), mistake))
    }

    /// The text of the file, which is the same for the same pins.
    pub fn text(&self) -> String {
        format!("{HEADING}{}", toml::to_string(self).expect("it is all tables of text"))
    }
}
