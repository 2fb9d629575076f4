//! Why a skill cannot be pushed or pulled.

use bytesize::ByteSize;

use super::layout::LAYER_LIMIT;

/// What went wrong with a registry, or with what it holds. No message has a password or a token.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[expect(missing_docs, reason = "the messages say it")]
pub enum RegistryError {
    #[error(
        "`{text:.300}` is not a usable reference: {why}; write one like oci://ghcr.io/owner/skill:1.0"
    )]
    Reference { text: String, why: String },
    #[error("cannot reach the registry {registry}: {why}; check the address and your network")]
    Unreachable { registry: String, why: String },
    #[error("the registry {registry} {what}; try again later, or ask whoever runs it")]
    Faulty { registry: String, what: String },
    #[error(
        "{reference} needs a login, or does not exist; run `docker login {registry}`, or set \
         SKILLCELL_REGISTRY={registry}, SKILLCELL_REGISTRY_USER and SKILLCELL_REGISTRY_PASSWORD"
    )]
    NoLogin { reference: String, registry: String },
    #[error(
        "the login from {from} was refused for {reference}; check its password, and that it has \
         the right to that repository"
    )]
    LoginRefused { reference: String, from: String },
    #[error("cannot take a login from {from}: {why}")]
    Credentials { from: String, why: String },
    #[error("the registry does not have {0}; check the repository's name and the tag")]
    NotFound(String),
    #[error("{reference} is not a skill: {why:.300}")]
    NotASkill { reference: String, why: String },
    #[error(
        "{reference} has {}, and a skill in a registry may have {}",
        ByteSize(*size), ByteSize(LAYER_LIMIT)
    )]
    TooLarge { reference: String, size: u64 },
    #[error(
        "what the registry sent for {0} does not match its digest, so it was damaged or altered; \
         tell its publisher"
    )]
    Altered(String),
    #[error("{reference} has a bad signature: {why:.400}; tell its publisher")]
    BadSignature { reference: String, why: String },
    #[error(
        "{reference} is {}, but the key pinned for it is {pinned}. If its publisher confirms the \
         change, `skillcell remove` the skill and `skillcell add` it again",
        now.as_ref().map_or("no longer signed".into(), |key| format!("now signed by {key}"))
    )]
    SignerChanged { reference: String, pinned: String, now: Option<String> },
    #[error("cannot sign with that key: {0}")]
    Signing(#[from] minisign::PError),
}
