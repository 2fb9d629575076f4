//! What the clients of all APIs do alike: send a request until its reply arrives whole.

use std::time::Duration;

use futures::{StreamExt, TryStreamExt};
use serde::Serialize;
use skillcell_core::{Context, Event};

use super::fault::Fault;
use super::http::{Endpoint, json};
use super::retry;
use super::settings::{Api, Choice};
use crate::history::Block;
use crate::{ModelError, ModelSettings, Profile, Reply, SetupError};

/// How long the end of a response is waited for once its reply is whole.
const LINGER: Duration = Duration::from_secs(1);

/// A model, and the way to it.
pub(super) struct Link {
    pub(super) name: String,
    pub(super) profile: Profile,
    pub(super) settings: ModelSettings,
    pub(super) endpoint: Endpoint,
}

/// A reply that is put together from the events of a stream.
pub(super) trait Assemble: Default {
    fn take(&mut self, data: &str) -> serde_json::Result<Progress>;

    fn finish(self) -> Reply;
}

/// What an event did for a reply.
pub(super) enum Progress {
    /// It added this text, if any.
    Text(String),
    /// Only this proves that the reply is whole.
    End,
    Error,
}

impl Progress {
    pub(super) const NONE: Self = Self::Text(String::new());
}

impl Link {
    pub(super) fn new(choice: Choice<'_>, path: &str) -> Result<Self, SetupError> {
        let (url, key) = (choice.url(path)?, choice.key()?);
        let headers = match choice.api {
            Api::Messages => super::messages::headers(key.as_deref()),
            Api::Responses | Api::Chat => {
                key.iter().map(|key| ("authorization", format!("Bearer {key}"))).collect()
            }
        };
        let Choice { name, profile, settings, .. } = choice;
        Ok(Self {
            name: name.into(),
            profile,
            settings,
            endpoint: Endpoint::new(url, headers, key)?,
        })
    }

    pub(super) async fn reply<D: Assemble>(
        &self,
        body: impl Serialize,
        cx: &Context,
    ) -> Result<Reply, ModelError> {
        let body = json(body);
        retry::persist(self, cx, || self.attempt::<D>(body.clone(), cx)).await
    }

    async fn attempt<D: Assemble>(&self, body: bytes::Bytes, cx: &Context) -> Result<Reply, Fault> {
        let mut events = self.endpoint.events(body).await?.boxed();
        let mut draft = D::default();
        while let Some(data) = events.try_next().await? {
            match draft.take(&data) {
                Ok(Progress::Text(text)) if text.is_empty() => {}
                Ok(Progress::Text(text)) => cx.emit(Event::ModelText { text: &text }),
                Ok(Progress::End) => {
                    // A connection is used again only if it was read to its end.
                    let rest = events.try_for_each(|_| async { Ok(()) });
                    tokio::spawn(tokio::time::timeout(LINGER, rest));
                    return Ok(draft.finish());
                }
                Ok(Progress::Error) => return Err(self.endpoint.complaint(&data).in_stream()),
                Err(_) => return Err(self.endpoint.complaint(&data).malformed()),
            }
        }
        Err(ModelError::BrokeOff.into())
    }
}

/// Drops reasoning that led to nothing. It may lack its signature, and is refused if sent back.
pub(super) fn trim(blocks: &mut Vec<Block>) {
    let is_said = |block: &Block| match block {
        Block::Text(text) => !text.trim().is_empty(),
        Block::Call(_) => true,
        Block::Opaque(_) => false,
    };
    blocks.truncate(blocks.iter().rposition(is_said).map_or(0, |last| last + 1));
}
