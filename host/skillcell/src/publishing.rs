//! Puts a skill in an OCI registry.

use std::path::{Path, PathBuf};
use std::{fs, io};

use skillcell_catalog::{Origin, Skill};
use skillcell_core::{Digest, SkillName};
use skillcell_package::Tree;
use skillcell_package::registry::{self, Content};
pub use skillcell_package::registry::{KeyError, Reference, RegistryError, SigningKey};
use skillcell_workspace::Protected;

use crate::Home;

/// The very bytes of a skill that has loaded, packed for a registry.
pub struct Release(Content);

/// Why a skill is not fit to be published.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ReleaseError {
    #[error("`{0}` is bundled with skillcell, so everyone has it already")]
    Bundled(SkillName),
    #[error(
        "`{skill}` was not published, since it holds what may be credentials: {}; move them out of its folder",
        paths.join(", ")
    )]
    Credentials { skill: SkillName, paths: Vec<String> },
    #[error("`{0}` has changed since it was loaded; try again")]
    Changed(SkillName),
    #[error("cannot read {}: {cause}", path.display())]
    File { path: PathBuf, cause: io::Error },
}

impl Release {
    /// Packs `skill`, unless it holds credentials.
    pub fn of(skill: &Skill) -> Result<Self, ReleaseError> {
        let (name, identity) = (skill.name().clone(), skill.identity());
        let Some(path) = identity.origin.path() else { return Err(ReleaseError::Bundled(name)) };
        let (digest, content) = if let Origin::File(_) = identity.origin {
            let wasm = fs::read(path).map_err(unreadable(path))?;
            (Digest::of(&wasm), Content::Component(wasm))
        } else {
            let tree = Tree::read(path).map_err(unreadable(path))?;
            let credentials = tree.own_paths().filter(|path| Protected::is_credential(path));
            let paths: Vec<_> = credentials.map(String::from).collect();
            if !paths.is_empty() {
                return Err(ReleaseError::Credentials { skill: name, paths });
            }
            let digest = tree.digest().map_err(unreadable(path))?;
            (digest, Content::of_folder(&tree).map_err(unreadable(path))?)
        };
        if digest == identity.digest { Ok(Self(content)) } else { Err(ReleaseError::Changed(name)) }
    }

    /// Sends it, signed by `key` if there is one, and gives the digest of its manifest.
    pub async fn publish(
        self,
        reference: &Reference,
        key: Option<&SigningKey>,
    ) -> Result<String, RegistryError> {
        registry::push(reference, self.0, key).await
    }
}

impl Home {
    /// Where the key is that signs when the user names none. It is not among the settings, which
    /// people share.
    pub fn signing_key(&self) -> PathBuf {
        self.state.join("signing.key")
    }
}

fn unreadable(path: &Path) -> impl FnOnce(io::Error) -> ReleaseError {
    |cause| ReleaseError::File { path: path.into(), cause }
}
