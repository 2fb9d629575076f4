//! Why a skill cannot be pushed or pulled.

use bytesize::ByteSize;

use super::layout::LAYER_LIMIT;

/// What went wrong with a registry, or with what it holds. No message has a password or a token.
/// Each speaks of the reference as "it", so the caller names that first.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum RegistryError {
    #[error("it is not a usable reference: {0}; write one like oci://ghcr.io/owner/skill:1.0")]
    Reference(String),
    #[error("cannot reach the registry {registry}: {why}; check the address and your network")]
    Unreachable { registry: String, why: String },
    #[error("the registry {registry} {what}; try again later, or ask whoever runs it")]
    Faulty { registry: String, what: String },
    #[error(
        "it needs a login, or does not exist; run `docker login {registry}`, or set \
         SKILLCELL_REGISTRY={registry}, SKILLCELL_REGISTRY_USER and SKILLCELL_REGISTRY_PASSWORD"
    )]
    NoLogin { registry: String },
    #[error(
        "the login from {from} was refused; check its password, and that it has \
         the right to that repository"
    )]
    LoginRefused { from: String },
    #[error("cannot take a login from {from}: {why}")]
    Credentials { from: String, why: String },
    #[error("the registry does not have it; check the repository's name and the tag")]
    NotFound,
    #[error("it is not a skill: {0:.300}")]
    NotASkill(String),
    #[error("it has {}, and a skill in a registry may have {}", ByteSize(*.0), ByteSize(LAYER_LIMIT))]
    TooLarge(u64),
    #[error(
        "what the registry sent does not match its digest, so it was damaged or altered; \
         tell its publisher"
    )]
    Altered,
    #[error("it has a bad signature: {0:.400}; tell its publisher")]
    BadSignature(String),
    #[error(
        "it is {}, but the key pinned for it is {pinned}. If its publisher confirms the \
         change, `skillcell remove` the skill and `skillcell add` it again",
        now.as_ref().map_or("no longer signed".into(), |key| format!("now signed by {key}"))
    )]
    SignerChanged { pinned: String, now: Option<String> },
    #[error("cannot sign with that key: {0}")]
    Signing(#[from] minisign::PError),
}
