//! The Chat Completions API, as OpenAI defined it and many servers imitate it.

mod reply;
mod request;

use async_trait::async_trait;
use skillcell_core::Context;

use super::link::Link;
use super::settings::Choice;
use crate::{Model, ModelError, ModelSettings, Profile, Reply, Request, SetupError};

pub(super) const PATH: &str = "chat/completions";

/// A model on any server that streams Chat Completions.
pub struct ChatCompletions(pub(super) Link);

impl ChatCompletions {
    /// A bare client, which reads no variable and sends each request once. For more, see
    /// [`connect`](crate::connect). `base_url` is what comes before `/chat/completions`.
    pub fn new(model: &str, base_url: &str, key: Option<&str>) -> Result<Self, SetupError> {
        let settings = ModelSettings {
            base_url: Some(base_url.into()),
            key: Some(key.unwrap_or_default().into()),
            retries: Some(0),
            ..ModelSettings::default()
        };
        Link::new(Choice::new(&format!("compatible/{model}"), &settings)?, PATH).map(Self)
    }
}

#[async_trait]
impl Model for ChatCompletions {
    fn name(&self) -> &str {
        &self.0.name
    }

    fn profile(&self) -> &Profile {
        &self.0.profile
    }

    async fn reply(&self, request: Request<'_>, cx: &Context) -> Result<Reply, ModelError> {
        self.0.reply::<reply::Draft>(request::Body::new(&self.0, request), cx).await
    }
}
