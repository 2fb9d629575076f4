//! The Chat Completions API, as OpenAI defined it and many servers imitate it.

mod reply;
mod request;

use std::pin::pin;

use async_trait::async_trait;
use futures::TryStreamExt;
use skillcell_core::{Context, Event};

use self::reply::{Chunk, Draft};
use super::http::Endpoint;
use crate::{Model, ModelError, Profile, Reply, Request, SetupError};

/// A model on any server that streams Chat Completions.
pub struct ChatCompletions {
    model: String,
    endpoint: Endpoint,
    profile: Profile,
}

impl ChatCompletions {
    /// `base_url` is what comes before `/chat/completions`. `key` is sent as a bearer token.
    pub fn new(model: &str, base_url: &str, key: Option<&str>) -> Result<Self, SetupError> {
        let endpoint = Endpoint::new(base_url, "chat/completions", key)?;
        Ok(Self { model: model.into(), endpoint, profile: Profile::default() })
    }
}

#[async_trait]
impl Model for ChatCompletions {
    fn name(&self) -> &str {
        &self.model
    }

    fn profile(&self) -> &Profile {
        &self.profile
    }

    async fn reply(&self, request: Request<'_>, cx: &Context) -> Result<Reply, ModelError> {
        let body = request::Body::new(&self.model, request);
        let mut events = pin!(self.endpoint.events(&body).await?);
        let mut draft = Draft::default();
        while let Some(data) = events.try_next().await? {
            // Only this proves that a reply is whole: some servers give no `finish_reason`.
            if data.trim() == "[DONE]" {
                return Ok(draft.finish());
            }
            let chunk: Chunk = serde_json::from_str(&data)
                .map_err(|_| ModelError::Malformed(self.endpoint.explain(&data)))?;
            if chunk.is_error() {
                return Err(ModelError::Reported(self.endpoint.explain(&data)));
            }
            let text = draft.add(chunk);
            if !text.is_empty() {
                cx.emit(Event::ModelText { text });
            }
        }
        Err(ModelError::BrokeOff)
    }
}
