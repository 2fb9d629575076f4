//! A server at an address.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use http::{HeaderName, HeaderValue};
use reqwest::{Client, redirect, retry};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use skillcell_core::{ErrorKind, is_loopback};
use url::Url;

use super::MAX_MESSAGE;
use super::fault::{Fault, root_cause};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// With a `host` of its own, a token would go to another site behind the URL's front end.
const OUR_HEADERS: [&str; 5] =
    ["accept", "content-length", "content-type", "host", "last-event-id"];

/// A URL with its headers. No value of this type sends one in the clear to another machine.
#[derive(Clone)]
pub struct Address {
    url: Url,
    headers: HashMap<HeaderName, HeaderValue>,
}

/// Why an address cannot be used. The message quotes nothing that could be a credential.
#[derive(Debug, thiserror::Error)]
#[expect(missing_docs, reason = "the messages say it")]
pub enum InvalidAddress {
    #[error("`url` must be an address such as \"https://example.com/mcp\"")]
    Url,
    #[error("`url` cannot hold a user or password; use `token_env` or `headers`")]
    Password,
    #[error("a token or a header is sent only over HTTPS or to this machine; use `https://`")]
    InTheClear,
    #[error("`{0:.80}` is not a header that can be set")]
    HeaderName(String),
    #[error("the value for the header `{0}` has a character that HTTP does not allow")]
    HeaderValue(HeaderName),
}

impl Address {
    /// An `http` or `https` URL.
    pub fn new(url: &str) -> Result<Self, InvalidAddress> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(InvalidAddress::Url)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(InvalidAddress::Password);
        }
        Ok(Self { url, headers: HashMap::new() })
    }

    /// Sends a header with every request. Its value is treated as a secret.
    pub fn header(mut self, name: &str, value: &str) -> Result<Self, InvalidAddress> {
        if self.url.scheme() != "https" && !is_loopback(&self.url) {
            return Err(InvalidAddress::InTheClear);
        }
        let is_free = |name: &HeaderName| {
            !name.as_str().starts_with("mcp-") && !OUR_HEADERS.contains(&name.as_str())
        };
        let parsed = name.parse().ok().filter(is_free);
        let name = parsed.ok_or_else(|| InvalidAddress::HeaderName(name.into()))?;
        let Ok(mut value) = HeaderValue::from_str(value) else {
            return Err(InvalidAddress::HeaderValue(name));
        };
        value.set_sensitive(true);
        self.headers.insert(name, value);
        Ok(self)
    }

    /// Sends a bearer token with every request.
    pub fn token(self, token: &str) -> Result<Self, InvalidAddress> {
        self.header("authorization", &format!("Bearer {}", token.trim()))
    }

    /// The scheme, host and port. Some servers take a token in the rest.
    pub fn origin(&self) -> String {
        self.url.origin().ascii_serialization()
    }

    /// The whole URL as it is sent, where no letter of the host can pass for another.
    pub fn url(&self) -> &str {
        self.url.as_str()
    }

    /// The parts that may be credentials.
    pub(super) fn secrets(&self) -> impl Iterator<Item = String> {
        let headers = self.headers.values().filter_map(|value| value.to_str().ok());
        let headers = headers.flat_map(|value| value.split([' ', ';']).chain([value]));
        let query = self.url.query_pairs().map(|(_, value)| value.into_owned());
        let path = self.url.path_segments().into_iter().flatten();
        headers.chain(path).map(String::from).chain(query)
    }

    pub(super) fn transport(&self) -> Result<StreamableHttpClientTransport<Client>, Fault> {
        // A redirect would take the headers elsewhere, and a retry could repeat an effect.
        let mut client = Client::builder()
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .connect_timeout(CONNECT_TIMEOUT)
            .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")));
        if is_loopback(&self.url) {
            client = client.no_proxy();
            if self.url.scheme() == "http" {
                // It need not wait for the system's certificates to load.
                client = client.tls_certs_only([]);
            }
        }
        let client = client.build().map_err(|error| {
            Fault::new(ErrorKind::Unavailable, format!("cannot be reached: {}", root_cause(&error)))
        })?;

        let mut config = StreamableHttpClientTransportConfig::with_uri(self.url.as_str())
            .custom_headers(self.headers.clone())
            .max_concurrent_requests(64)
            .max_json_response_size(MAX_MESSAGE)
            .max_sse_event_size(MAX_MESSAGE);
        // By default a broken stream is resumed for ever, so a call would not learn of a death.
        let mut resuming = ExponentialBackoff::default();
        (resuming.max_times, resuming.base_duration) = (Some(2), Duration::from_millis(250));
        config.retry_config = Arc::new(resuming);
        Ok(StreamableHttpClientTransport::with_client(client, config))
    }
}

#[cfg(test)]
mod tests {
    use super::super::Endpoint;
    use super::super::secrets::Secrets;
    use super::*;

    #[test]
    fn credentials_go_only_over_https_or_loopback() {
        let with_token = |url| Address::new(url).and_then(|address| address.token("t"));
        for url in ["https://a.example/mcp", "http://localhost:1", "http://[::1]/mcp"] {
            assert!(with_token(url).is_ok(), "{url}");
        }
        for url in ["http://a.example/mcp", "http://localhost.example", "http://192.0.2.1"] {
            assert!(matches!(with_token(url), Err(InvalidAddress::InTheClear)), "{url}");
        }
        assert!(matches!(with_token("https://me:pw@a.example"), Err(InvalidAddress::Password)));
        assert!(matches!(with_token("file:///mcp"), Err(InvalidAddress::Url)));
    }

    #[test]
    fn every_part_of_a_header_is_a_secret() {
        let address = Address::new("https://a.example").unwrap();
        let address = address.header("cookie", "id=4f9a1c77; theme=dark").unwrap();
        let secrets = Secrets::of(&Endpoint::Http(address.header("key", "a b c d e").unwrap()));
        assert_eq!(secrets.scrub("no id=4f9a1c77, nor a b c d e"), "no [secret], nor [secret]");
    }
}
