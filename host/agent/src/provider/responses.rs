//! OpenAI's Responses API, with nothing stored at the provider.

mod reply;
mod request;

use async_trait::async_trait;
use skillcell_core::Context;

use super::link::Link;
use crate::{Model, ModelError, Profile, Reply, Request};

pub(super) const PATH: &str = "responses";

pub(super) struct Responses(pub(super) Link);

#[async_trait]
impl Model for Responses {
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
