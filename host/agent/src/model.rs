//! What the loop needs of a provider.

use async_trait::async_trait;
use skillcell_core::{Context, ErrorKind, Failure, Tokens, ToolSpec};

use crate::Profile;
use crate::history::{Block, Message};

/// A language model behind some provider's API.
#[async_trait]
pub trait Model: Send + Sync {
    /// The model's name at its provider.
    fn name(&self) -> &str;

    /// Its window, its price and the like.
    fn profile(&self) -> &Profile;

    /// Gets one whole reply, and emits its text to `cx` as it arrives. To stop, drop the future.
    async fn reply(&self, request: Request<'_>, cx: &Context) -> Result<Reply, ModelError>;
}

/// A model that turns texts into vectors, which lie close for texts of like meaning.
#[async_trait]
pub trait Embedder: Send + Sync {
    /// The model's name. Vectors of different models cannot be compared.
    fn name(&self) -> &str;

    /// A vector for each text.
    async fn embed(&self, texts: &[&str], cx: &Context) -> Result<Vec<Vec<f32>>, ModelError>;
}

/// Everything that a model is shown.
#[derive(Clone, Copy, Debug)]
pub struct Request<'a> {
    /// The system prompt.
    pub system: &'a str,
    /// The tools that it may call.
    pub tools: &'a [ToolSpec],
    /// The conversation so far.
    pub history: &'a [Message],
}

/// A reply that arrived in full.
#[derive(Clone, Debug)]
pub struct Reply {
    /// What the model wrote.
    pub blocks: Vec<Block>,
    /// Why it stopped writing.
    pub stop: Stop,
    /// The size of the request and the reply.
    pub tokens: Tokens,
}

/// Why a model stopped writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stop {
    /// It had finished.
    #[default]
    Finished,
    /// It reached its token limit, so the last block may lack its end.
    TokenLimit,
    /// The provider's content filter stopped it.
    Filtered,
}

/// Why there is no reply.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum ModelError {
    #[error("cannot reach the model at {server}: {cause}; check the base URL, and that it runs")]
    Unreachable { server: String, cause: String },
    #[error("the model's server was silent for {seconds} s; try again")]
    Stalled { seconds: u64 },
    #[error("the model's server answered HTTP {status}: {message}{}", advice(*status))]
    Rejected { status: u16, message: String },
    #[error("the model's server reported an error: {0}")]
    Reported(String),
    #[error("the model's reply broke off before its end, so none of it was acted on; try again")]
    BrokeOff,
    #[error("the model's server did not answer as its API should: {0}; check the base URL")]
    Malformed(String),
    #[error("the request does not fit the model's window: {0}")]
    Overflow(String),
    #[error("the model's reply passed the limit of {mebibytes} MiB")]
    TooLarge { mebibytes: usize },
}

/// Whether the same request may get another status later.
pub(crate) fn is_passing(status: u16) -> bool {
    matches!(status, 408 | 409 | 429 | 500..600)
}

fn advice(status: u16) -> &'static str {
    match status {
        401 | 403 => "; check the API key",
        300..=399 | 404 | 405 => {
            "; check the model's name and the base URL, which often ends in /v1 (not for `anthropic`)"
        }
        _ => "",
    }
}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        let kind = match error {
            ModelError::Unreachable { .. }
            | ModelError::Stalled { .. }
            | ModelError::Reported(_)
            | ModelError::BrokeOff => ErrorKind::Unavailable,
            ModelError::Rejected { status, .. } if is_passing(status) => ErrorKind::Unavailable,
            ModelError::Rejected { .. } | ModelError::Malformed(_) => ErrorKind::Failed,
            ModelError::Overflow(_) | ModelError::TooLarge { .. } => ErrorKind::TooLarge,
        };
        Self::new(kind, error.to_string())
    }
}
