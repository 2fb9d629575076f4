//! The providers of models, and choosing one by name.
//!
//! Each API has a module, with a `request` that writes its body and a `reply` that reads its stream.
//! All else they share: [`link`] sends a request, and [`settings`] has what differs between models.

mod chat;
mod embeddings;
mod fault;
mod http;
mod link;
mod messages;
mod responses;
mod retry;
mod settings;
mod shape;

use std::sync::Arc;

pub use chat::ChatCompletions;
pub use settings::{Key, ModelSettings};

use self::embeddings::Embeddings;
use self::link::Link;
use self::messages::Messages;
use self::responses::Responses;
use self::settings::{Api, Choice};
use crate::{Embedder, Model};

/// Why a model cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum SetupError {
    #[error(
        "no model is set; pass `--model PROVIDER/NAME` or set SKILLCELL_MODEL, to a name such as \
         `anthropic/claude-sonnet-5-6`; the providers are {}",
        settings::providers()
    )]
    NoModel,
    #[error(
        "the model `{0}` is not of the form PROVIDER/NAME, such as `anthropic/claude-sonnet-5-6`"
    )]
    BadModel(String),
    #[error(
        "there is no provider `{0}`, only {all}; for any Chat Completions server, \
         pass `--model compatible/NAME` and `--base-url URL`",
        all = settings::providers()
    )]
    UnknownProvider(String),
    #[error(
        "a `compatible` model needs its server; pass `--base-url URL` or set SKILLCELL_BASE_URL \
         or the model's `base_url`, to a URL such as http://127.0.0.1:8080/v1"
    )]
    NoBaseUrl,
    #[error("the base URL `{0}` is not an HTTP or HTTPS URL such as http://127.0.0.1:8080/v1")]
    BadBaseUrl(String),
    #[error("the model `{model}` needs an API key; set {variable}")]
    NoKey { model: String, variable: String },
    #[error("the API key holds characters that no key has; check {0}")]
    BadKey(String),
    #[error("the model `{model}` cannot be used as set: {rule}")]
    BadSetting { model: String, rule: &'static str },
    #[error("`{0}` is of a provider that has no embeddings; name a model of another")]
    NoEmbeddings(String),
    #[error("cannot set up HTTP: {0}")]
    Http(String),
}

/// The model named `PROVIDER/NAME`. Nothing is sent until it is first asked for a reply.
pub fn connect(
    model: Option<&str>,
    settings: &ModelSettings,
) -> Result<Arc<dyn Model>, SetupError> {
    let choice = Choice::new(given(model).ok_or(SetupError::NoModel)?, settings)?;
    Ok(match choice.api {
        Api::Messages => Arc::new(Messages(Link::new(choice, messages::PATH)?)),
        Api::Responses => Arc::new(Responses(Link::new(choice, responses::PATH)?)),
        Api::Chat => Arc::new(ChatCompletions(Link::new(choice, chat::PATH)?)),
    })
}

/// The embedding model named `PROVIDER/NAME`. Nothing is sent until it is first used.
pub fn embedder(name: &str, settings: &ModelSettings) -> Result<Arc<dyn Embedder>, SetupError> {
    let choice = Choice::new(name, settings)?;
    match choice.api {
        Api::Messages => Err(SetupError::NoEmbeddings(name.into())),
        Api::Responses | Api::Chat => {
            Ok(Arc::new(Embeddings(Link::new(choice, embeddings::PATH)?)))
        }
    }
}

/// An empty setting counts as none, since that is how many scripts unset a variable.
fn given(setting: Option<&str>) -> Option<&str> {
    setting.map(str::trim).filter(|setting| !setting.is_empty())
}
