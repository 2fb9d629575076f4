//! Posting JSON and reading server-sent events, with bounds on time and size.

use std::error::Error;
use std::time::Duration;

use futures::{Stream, StreamExt, TryStreamExt, future};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderValue};
use reqwest::{Client, Response, Url, redirect};
use serde::Serialize;
use serde_json::Value;
use skillcell_core::is_loopback;
use sse_stream::SseByteStream;

use crate::{ModelError, SetupError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Long, because a local server sends nothing while it reads a large prompt.
const SILENCE: Duration = Duration::from_secs(300);

/// Each token comes wrapped in some 250 bytes, so this holds a reply of over 100,000.
const REPLY_MEBIBYTES: usize = 32;

/// How much of an error's body is read.
const ERROR_BYTES: usize = 16 << 10;

/// One URL of a provider's API.
pub(super) struct Endpoint {
    client: Client,
    url: Url,
    key: Option<String>,
}

impl Endpoint {
    pub(super) fn new(base: &str, path: &str, key: Option<&str>) -> Result<Self, SetupError> {
        let url = Url::parse(base).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let mut url = url.ok_or_else(|| SetupError::BadBaseUrl(base.into()))?;
        url.set_path(&format!("{}/{path}", url.path().trim_end_matches('/')));
        key.map(HeaderValue::from_str).transpose().map_err(|_| SetupError::BadKey)?;

        let mut client = Client::builder()
            .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(CONNECT_TIMEOUT)
            .read_timeout(SILENCE)
            // The conversation goes only where the user said.
            .redirect(redirect::Policy::none());
        if is_loopback(&url) {
            client = client.no_proxy();
            if url.scheme() == "http" {
                // Loading the system's certificates is slow, and fails where it has none.
                client = client.tls_certs_only([]);
            }
        }
        let client = client.build().map_err(|error| SetupError::Http(root_cause(&error)))?;
        Ok(Self { client, url, key: key.filter(|key| !key.is_empty()).map(Into::into) })
    }

    /// Posts `body`, and gives the data of each event in the answer.
    pub(super) async fn events(
        &self,
        body: &impl Serialize,
    ) -> Result<impl Stream<Item = Result<String, ModelError>>, ModelError> {
        let mut request = self.client.post(self.url.clone()).header(ACCEPT, "text/event-stream");
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let response = request.json(body).send().await.map_err(|error| {
            if error.is_timeout() && !error.is_connect() {
                return ModelError::Stalled { seconds: SILENCE.as_secs() };
            }
            let server = self.url.origin().ascii_serialization();
            ModelError::Unreachable { server, cause: root_cause(&error) }
        })?;

        if !response.status().is_success() {
            let status = response.status().as_u16();
            return Err(ModelError::Rejected { status, message: self.read_error(response).await });
        }
        if is_document(&response) {
            return Err(ModelError::Malformed(self.read_error(response).await));
        }
        Ok(data_of(response))
    }

    /// A server's account of an error, short and without the key, which some servers repeat.
    pub(super) fn explain(&self, body: &str) -> String {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = [&json["error"]["message"], &json["error"], &json["message"]];
        let message = places.into_iter().find_map(Value::as_str).unwrap_or(body.trim());
        match &self.key {
            _ if message.is_empty() => "no reason given".into(),
            Some(key) => format!("{:.500}", message.replace(key, "[key]")),
            None => format!("{message:.500}"),
        }
    }

    async fn read_error(&self, mut response: Response) -> String {
        let mut body = Vec::new();
        while body.len() < ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        self.explain(&String::from_utf8_lossy(&body))
    }
}

fn data_of(response: Response) -> impl Stream<Item = Result<String, ModelError>> {
    // Counted ahead of the decoder, which would buffer an endless line.
    let mut received = 0;
    let bytes = response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| match error.is_timeout() {
            true => ModelError::Stalled { seconds: SILENCE.as_secs() },
            false => ModelError::BrokeOff,
        })?;
        received += chunk.len();
        let too_large = ModelError::TooLarge { mebibytes: REPLY_MEBIBYTES };
        if received > REPLY_MEBIBYTES << 20 { Err(too_large) } else { Ok(chunk) }
    });
    SseByteStream::new(bytes)
        .map_err(|error| match error {
            sse_stream::Error::Body(ours) => ours.downcast().map_or(ModelError::BrokeOff, |e| *e),
            other => ModelError::Malformed(other.to_string()),
        })
        .try_filter_map(|event| future::ok(event.data.filter(|data| !data.is_empty())))
}

/// Whether a response is a web page or one JSON value. Servers label streams less reliably.
fn is_document(response: &Response) -> bool {
    let label = response.headers().get(CONTENT_TYPE).map_or(&[][..], HeaderValue::as_bytes);
    label.starts_with(b"application/json") || label.starts_with(b"text/html")
}

/// Such as "Connection refused". The errors around it add only the URL, which may hold a password.
fn root_cause(error: &dyn Error) -> String {
    error.source().map_or_else(|| error.to_string(), root_cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn url(base: &str) -> Url {
        Endpoint::new(base, "chat/completions", None).unwrap().url
    }

    #[test]
    fn the_path_is_added_to_the_base_url_as_it_stands() {
        assert_eq!(url("http://localhost").as_str(), "http://localhost/chat/completions");
        assert_eq!(url("http://localhost/v1/").as_str(), "http://localhost/v1/chat/completions");
        assert_eq!(url("http://[::1]/a?v=2").as_str(), "http://[::1]/a/chat/completions?v=2");
    }
}
