//! Posting JSON and reading the answer, with bounds on time and size.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, future};
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response, Url, redirect};
use serde::Serialize;
use serde::de::DeserializeOwned;
use skillcell_core::is_loopback;
use sse_stream::SseByteStream;

use super::fault::{Complaint, Fault, Retry};
use crate::{ModelError, SetupError};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Long, because a local server sends nothing while it reads a large prompt.
const SILENCE: Duration = Duration::from_secs(300);

/// Each token comes wrapped in some 250 bytes, so this holds a reply of over 100,000.
const REPLY_MEBIBYTES: usize = 32;

/// How much of an error's body is read.
const ERROR_BYTES: usize = 16 << 10;

/// Names and values. The values may hold the key.
pub(super) type Headers = Vec<(&'static str, String)>;

/// One URL of a provider's API.
pub(super) struct Endpoint {
    client: Client,
    url: Url,
    key: Option<String>,
}

/// A body that is written once, however often it is sent.
pub(super) fn json(body: impl Serialize) -> Bytes {
    serde_json::to_vec(&body).expect("every key is a string").into()
}

impl Endpoint {
    pub(super) fn new(url: Url, headers: Headers, key: Option<String>) -> Result<Self, SetupError> {
        let mut always = HeaderMap::new();
        always.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        for (name, value) in headers {
            let mut value = HeaderValue::try_from(value).expect("the key was checked");
            value.set_sensitive(true);
            always.insert(name, value);
        }
        let mut client = Client::builder()
            .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")))
            .default_headers(always)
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
        Ok(Self { client, url, key })
    }

    /// Posts `body`, and gives the data of each event in the answer.
    pub(super) async fn events(
        &self,
        body: Bytes,
    ) -> Result<impl Stream<Item = Result<String, ModelError>> + use<>, Fault> {
        let response = self.post(body, "text/event-stream").await?;
        if is_document(&response) {
            return Err(self.read_complaint(response).await.malformed());
        }
        let events = SseByteStream::new(bytes_of(response)).map_err(|error| match error {
            sse_stream::Error::Body(ours) => ours.downcast().map_or(ModelError::BrokeOff, |e| *e),
            other => ModelError::Malformed(other.to_string()),
        });
        Ok(events.try_filter_map(|event| future::ok(event.data.filter(|data| !data.is_empty()))))
    }

    /// Posts `body`, and gives the answer, which is one JSON value.
    pub(super) async fn value<T: DeserializeOwned>(&self, body: Bytes) -> Result<T, Fault> {
        let response = self.post(body, "application/json").await?;
        let bytes = bytes_of(response).try_collect::<Vec<_>>().await?.concat();
        serde_json::from_slice(&bytes)
            .map_err(|_| self.complaint(&String::from_utf8_lossy(&bytes)).malformed())
    }

    pub(super) fn complaint(&self, body: &str) -> Complaint {
        Complaint::read(body, self.key.as_deref())
    }

    async fn post(&self, body: Bytes, accept: &'static str) -> Result<Response, Fault> {
        let request = self.client.post(self.url.clone()).header(ACCEPT, accept).body(body);
        let response = request.send().await.map_err(|error| self.unanswered(&error))?;
        if response.status().is_success() {
            return Ok(response);
        }
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        Err(self.read_complaint(response).await.rejected(status, &headers))
    }

    fn unanswered(&self, error: &reqwest::Error) -> Fault {
        if error.is_timeout() && !error.is_connect() {
            return ModelError::Stalled { seconds: SILENCE.as_secs() }.into();
        }
        let server = self.url.origin().ascii_serialization();
        // On this machine no network is to blame: the server is not running.
        let retry = Retry::soon_if(!(error.is_connect() && is_loopback(&self.url)));
        Fault { error: ModelError::Unreachable { server, cause: root_cause(error) }, retry }
    }

    async fn read_complaint(&self, mut response: Response) -> Complaint {
        let mut body = Vec::new();
        while body.len() < ERROR_BYTES
            && let Ok(Some(chunk)) = response.chunk().await
        {
            body.extend_from_slice(&chunk);
        }
        self.complaint(&String::from_utf8_lossy(&body))
    }
}

/// The size is counted here, ahead of any decoder, which would buffer an endless line.
fn bytes_of(response: Response) -> impl Stream<Item = Result<Bytes, ModelError>> {
    let mut received = 0;
    response.bytes_stream().map(move |chunk| {
        let chunk = chunk.map_err(|error| match error.is_timeout() {
            true => ModelError::Stalled { seconds: SILENCE.as_secs() },
            false => ModelError::BrokeOff,
        })?;
        received += chunk.len();
        let too_large = ModelError::TooLarge { mebibytes: REPLY_MEBIBYTES };
        if received > REPLY_MEBIBYTES << 20 { Err(too_large) } else { Ok(chunk) }
    })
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
