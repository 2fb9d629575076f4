//! What one version of a skill consists of, whoever may do what with it.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use skillcell_core::{Digest, SkillName};
use skillcell_package::{Card, Tree};
use skillcell_sandbox::{Binary, LoadError, Program, Sandbox};

use crate::Origin;
use crate::python::{self, Interpreter};
use crate::snapshots::Snapshots;

/// Instructions are read by a model, and kept in memory for as long as the skill is on offer.
const MAX_CARD_BYTES: u64 = 1 << 20;

pub(crate) struct Contents {
    pub digest: Digest,
    pub program: Option<Arc<Program>>,
    pub folder: Option<Arc<Folder>>,
    /// If it runs Python.
    pub interpreter: Option<Arc<Interpreter>>,
}

pub(crate) struct Folder {
    /// The real path of its snapshot.
    pub path: Arc<Path>,
    pub files: Vec<String>,
    pub card: Option<Card>,
}

#[derive(Clone)]
pub(crate) struct Loader {
    pub sandbox: Sandbox,
    pub snapshots: Arc<Snapshots>,
    pub interpreter: Arc<Interpreter>,
}

impl Loader {
    pub(crate) async fn load(
        &self,
        name: &SkillName,
        origin: &Origin,
    ) -> Result<Contents, LoadError> {
        let binary = match origin {
            Origin::Bundled(Some(bytes)) => Binary::Embedded(bytes),
            Origin::Bundled(None) => {
                let (digest, interpreter) = (python::digest(), Some(self.interpreter.clone()));
                return Ok(Contents { digest, program: None, folder: None, interpreter });
            }
            Origin::File(path) => Binary::File(path.clone()),
            Origin::Folder(path) => return self.load_folder(name, path).await,
        };
        let program = self.sandbox.load(name, binary).await?;
        let digest = program.digest();
        Ok(Contents { digest, program: Some(program.into()), folder: None, interpreter: None })
    }

    async fn load_folder(&self, name: &SkillName, folder: &Path) -> Result<Contents, LoadError> {
        let tree = Arc::new(Tree::read(folder)?);
        let components: Vec<_> = tree.components().collect();
        if tree.card().is_none() && components.len() != 1 {
            return Err(LoadError::NoTools(format!(
                "a skill's folder needs a SKILL.md that is not a link, or one .wasm file, and it has {}",
                components.len()
            )));
        }
        let (digest, path) = self.snapshots.of(folder, &tree).await?;
        let mut card = tree.card().map(|file| read_card(&path.join(file))).transpose()?;
        let mut program = None;
        if let [one] = components[..] {
            let file = path.join(one);
            match (self.sandbox.load(name, Binary::File(file.clone())).await, &mut card) {
                // It is more likely the file of some library for browsers than the skill's own.
                (Err(error), Some(card)) if !error.may_pass() && is_core_module(&file) => {
                    card.warnings.push(format!("is used without {one}, since {error}"));
                }
                (loaded, _) => program = Some(loaded?.into()),
            }
        }
        let has_scripts = card.is_some() && tree.paths().any(python::is_needed_for);
        let interpreter = has_scripts.then(|| self.interpreter.clone());
        interpreter.iter().for_each(Interpreter::expect_use);
        let folder =
            Folder { path: path.into(), files: tree.paths().map(Into::into).collect(), card };
        Ok(Contents { digest, program, folder: Some(folder.into()), interpreter })
    }
}

impl Contents {
    /// Whether its snapshot has been deleted with the rest of the cache.
    pub(crate) fn is_lost(&self) -> bool {
        self.folder.as_ref().is_some_and(|folder| !folder.path.exists())
    }
}

fn is_core_module(path: &Path) -> bool {
    let mut start = [0; 8];
    File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && start == *b"\0asm\x01\0\0\0"
}

fn read_card(path: &Path) -> Result<Card, LoadError> {
    let refuse = |why: &str| LoadError::NoTools(format!("its SKILL.md {why}"));
    if path.metadata()?.len() > MAX_CARD_BYTES {
        return Err(refuse("is over 1 MiB; move some of it to other files"));
    }
    match std::fs::read_to_string(path) {
        Ok(text) if text.trim().is_empty() => Err(refuse("is empty")),
        Ok(text) => Ok(Card::parse(&text)),
        Err(error) if error.kind() == io::ErrorKind::InvalidData => {
            Err(refuse("is not UTF-8; save it as that"))
        }
        Err(error) => Err(error.into()),
    }
}
