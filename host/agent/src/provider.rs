//! The providers of models, and choosing one by name.

mod chat;
mod http;

use std::sync::Arc;

pub use chat::ChatCompletions;

use crate::Model;

/// Not `OPENAI_API_KEY`, which would send a user's OpenAI key to whatever server the URL names.
const KEY_VARIABLE: &str = "SKILLCELL_API_KEY";

/// Why a model cannot be used.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum SetupError {
    #[error(
        "no model is set; pass `--model compatible/NAME` or set SKILLCELL_MODEL, and give its \
         server with `--base-url URL` or SKILLCELL_BASE_URL"
    )]
    NoModel,
    #[error("the model `{0}` is not of the form PROVIDER/NAME, such as `compatible/granite`")]
    BadModel(String),
    #[error(
        "there is no provider `{0}`; for any Chat Completions server, \
         pass `--model compatible/NAME` and `--base-url URL`"
    )]
    UnknownProvider(String),
    #[error(
        "a `compatible` model needs its server; pass `--base-url URL` or set SKILLCELL_BASE_URL, \
         to a URL such as http://127.0.0.1:8080/v1"
    )]
    NoBaseUrl,
    #[error("the base URL `{0}` is not an HTTP or HTTPS URL such as http://127.0.0.1:8080/v1")]
    BadBaseUrl(String),
    #[error("the API key holds characters that no key has; check {KEY_VARIABLE}")]
    BadKey,
    #[error("cannot set up HTTP: {0}")]
    Http(String),
}

/// What a user can set for a model, as under `[models."PROVIDER/NAME"]`. It overrides what is known.
#[derive(Clone, Debug, Default, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ModelSettings {
    /// As in the provider's own SDK.
    pub base_url: Option<String>,
    /// The environment variable with its key, in place of the provider's usual one.
    pub key_env: Option<String>,
    /// See [`Profile`](crate::Profile).
    pub window: Option<u64>,
    /// See [`Profile`](crate::Profile).
    pub max_output: Option<u64>,
    /// See [`Profile`](crate::Profile).
    pub price: Option<crate::Price>,
    /// See [`Profile`](crate::Profile).
    pub images: Option<bool>,
}

/// The model named `PROVIDER/NAME`, with the key in `SKILLCELL_API_KEY` if that is set.
///
/// Nothing is sent until the model is first asked for a reply.
pub fn connect(
    model: Option<&str>,
    settings: &ModelSettings,
) -> Result<Arc<dyn Model>, SetupError> {
    let model = given(model).ok_or(SetupError::NoModel)?;
    match model.split_once('/') {
        None | Some(("", _) | (_, "")) => Err(SetupError::BadModel(model.into())),
        Some(("compatible", name)) => {
            let base_url = given(settings.base_url.as_deref()).ok_or(SetupError::NoBaseUrl)?;
            let key = std::env::var(KEY_VARIABLE).ok();
            Ok(Arc::new(ChatCompletions::new(name, base_url, given(key.as_deref()))?))
        }
        Some((provider, _)) => Err(SetupError::UnknownProvider(provider.into())),
    }
}

/// An empty setting counts as none, since that is how many scripts unset a variable.
fn given(setting: Option<&str>) -> Option<&str> {
    setting.map(str::trim).filter(|setting| !setting.is_empty())
}
