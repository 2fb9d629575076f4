//! The SDKs and the templates, which are part of the program so that a skill builds anywhere.

use std::fs;
use std::path::Path;

use skillcell_core::{Digest, SkillName};

use crate::Result;
use crate::error::At;

type Files = &'static [(&'static str, &'static [u8])];

static SDKS: Files = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));
static TEMPLATES: Files = include!(concat!(env!("OUT_DIR"), "/templates.rs"));

/// The template that every language starts from.
const COMMON: &str = "common";
const PLACEHOLDER: &str = "{{name}}";
/// Holds the digest of the SDK that it lies in, and is written last.
const SDK_MARK: &str = ".digest";

pub(crate) fn write_template(template: &str, name: &SkillName, folder: &Path) -> Result<()> {
    let fill = |text: &str| text.replace(PLACEHOLDER, name.as_str());
    for (path, bytes) in under(TEMPLATES, COMMON).chain(under(TEMPLATES, template)) {
        write(&folder.join(fill(path)), fill(&String::from_utf8_lossy(bytes)))?;
    }
    Ok(())
}

pub(crate) fn sdk_digest(sdk: &str) -> Digest {
    let line = |(path, bytes)| format!("{} {path}\n", Digest::of(bytes));
    Digest::of(String::from_iter(under(SDKS, sdk).map(line)))
}

/// Makes `folder` hold the SDK. One that does already is left alone, since compilers go by dates.
pub(crate) fn write_sdk(sdk: &str, folder: &Path) -> Result<()> {
    let digest = sdk_digest(sdk).to_string();
    let files = || under(SDKS, sdk).chain([(SDK_MARK, digest.as_bytes())]);
    if files().all(|(path, bytes)| fs::read(folder.join(path)).is_ok_and(|own| own == bytes)) {
        return Ok(());
    }
    if folder.exists() {
        fs::remove_dir_all(folder).at(folder)?;
    }
    files().try_for_each(|(path, bytes)| write(&folder.join(path), bytes))
}

/// Writes a file, and any folder above it. A link in its place is replaced, not followed.
pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let _ = fs::remove_file(path);
    let folder = path.parent().map_or(Ok(()), fs::create_dir_all);
    folder.and_then(|()| fs::write(path, contents)).at(path)
}

fn under(files: Files, folder: &str) -> impl Iterator<Item = (&str, &[u8])> {
    files.iter().filter_map(move |&(path, bytes)| {
        Some((path.strip_prefix(folder)?.strip_prefix('/')?, bytes))
    })
}
