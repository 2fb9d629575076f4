//! Anthropic's Messages API.

mod reply;
mod request;

use async_trait::async_trait;
use skillcell_core::Context;

use super::http::Headers;
use super::link::Link;
use crate::{Model, ModelError, Profile, Reply, Request};

pub(super) const PATH: &str = "v1/messages";

pub(super) fn headers(key: Option<&str>) -> Headers {
    let key = key.map(|key| ("x-api-key", key.into()));
    key.into_iter().chain([("anthropic-version", "2023-06-01".into())]).collect()
}

pub(super) struct Messages(pub(super) Link);

#[async_trait]
impl Model for Messages {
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
