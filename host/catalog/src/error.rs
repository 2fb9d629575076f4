//! Why a skill or a tool cannot be had.

use std::path::Path;

use skillcell_core::{ErrorKind, Failure, SkillName};

use crate::Origin;

/// Why a skill or a tool cannot be had.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[expect(missing_docs, reason = "the messages describe the fields")]
pub enum CatalogError {
    #[error("there is no skill `{name}`{hint}")]
    UnknownSkill { name: String, hint: String },
    #[error("`{skill}` has no tool `{name}`{hint}")]
    UnknownTool { skill: SkillName, name: String, hint: String },
    #[error("two skills are called `{name}`: {first} and {second}; rename or remove one")]
    Clash { name: SkillName, first: Origin, second: Origin },
    #[error("cannot use {skill}: {why}")]
    Unusable { skill: String, why: String },
    #[error("{0}. Its last good version is still in use")]
    Outdated(Box<Self>),
}

impl CatalogError {
    pub(crate) fn unusable(path: &Path, why: impl ToString) -> Self {
        Self::Unusable { skill: path.display().to_string(), why: why.to_string() }
    }
}

impl From<CatalogError> for Failure {
    fn from(error: CatalogError) -> Self {
        let kind = match error {
            CatalogError::UnknownSkill { .. } | CatalogError::UnknownTool { .. } => {
                ErrorKind::NotFound
            }
            CatalogError::Clash { .. }
            | CatalogError::Unusable { .. }
            | CatalogError::Outdated(_) => ErrorKind::Unavailable,
        };
        Self::new(kind, error.to_string())
    }
}
