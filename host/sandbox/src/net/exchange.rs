//! One request, from the guest to the server and back. Bodies are held whole, so that they can be
//! counted and scrubbed.

use std::error::Error as StdError;
use std::sync::Arc;

use bytes::Bytes;
use bytesize::ByteSize;
use http::{HeaderMap, HeaderValue, Method, Request, Response, header};
use http_body_util::{BodyExt, Full};
use parking_lot::Mutex;
use skillcell_core::{Capability, Denial, ErrorKind, Failure, Grant};
use url::{Host, Position, Url};
use wasmtime_wasi_http::{Error, RequestOptions, Result, WasiBody};

use super::client::Prohibited;
use super::hosts::host_at;
use super::{HostGrant, Network, responder};
use crate::Limits;

/// The requests of one call. They run on tasks of their own.
pub(crate) struct Session {
    network: Arc<Network>,
    limits: Limits,
    dry_run: bool,
    traffic: Mutex<Traffic>,
}

/// What a call has done on the network.
#[derive(Default)]
pub(crate) struct Traffic {
    requests: u64,
    bytes: u64,
    pub effects: Vec<String>,
    pub denied: Vec<Denial>,
    /// The limit that it passed, which fails the call whatever the guest makes of it.
    pub overrun: Option<Failure>,
}

/// A request that has passed every check that needs no lookup.
pub(crate) struct Approved {
    request: reqwest::Request,
    body: WasiBody,
    host: Host,
    port: u16,
    effect: Option<String>,
}

impl Session {
    pub(crate) fn new(network: Arc<Network>, limits: Limits, dry_run: bool) -> Self {
        Self { network, limits, dry_run, traffic: Mutex::default() }
    }

    pub(crate) fn finish(&self) -> Traffic {
        std::mem::take(&mut self.traffic.lock())
    }

    /// Checks a request while the guest waits, so that its effect is known before the call can end.
    /// An ungranted name is not even looked up, since a lookup can carry data out.
    pub(crate) fn approve(&self, request: Request<WasiBody>) -> Result<Approved> {
        let (http::request::Parts { method, uri, mut headers, .. }, body) = request.into_parts();
        let mut url = Url::parse(&uri.to_string()).map_err(|_| Error::HttpRequestUriInvalid)?;
        let (Some(host), Some(port), "", None) =
            (url.host(), url.port_or_known_default(), url.username(), url.password())
        else {
            return Err(Error::HttpRequestUriInvalid);
        };
        let host = host.to_owned();
        if !self.network.hosts.iter().any(|grant| grant.covers(&host, port)) {
            return Err(self.deny_host(host, port));
        }
        // One opens a tunnel, and the other asks for the request back.
        if matches!(method, Method::CONNECT | Method::TRACE) {
            return Err(Error::HttpRequestMethodInvalid);
        }
        let effect = (!matches!(method, Method::GET | Method::HEAD | Method::OPTIONS)).then(|| {
            format!("{method:.20} {:.300}", &url[..Position::AfterPath], method = method.as_str())
        });
        if let Some(effect) = effect.as_ref().filter(|_| self.dry_run) {
            return Err(self.deny(Capability::Net, format!("{effect} in a dry run")));
        }

        // Scrubbing needs to see each response whole and unencoded.
        headers.remove(header::ACCEPT_ENCODING);
        for secret in &self.network.secrets {
            match secret.insert(&mut url, &mut headers) {
                Ok(true) => drop(headers.remove(header::RANGE)),
                Ok(false) => {}
                Err(_) => {
                    let target = format!("{} for {}", secret.name, &url[..Position::AfterPort]);
                    return Err(self.deny(Capability::Secret, target));
                }
            }
        }

        let mut traffic = self.traffic.lock();
        traffic.requests += 1;
        if traffic.requests > self.limits.requests {
            let message = format!(
                "the skill made more than {} requests; raise `requests`",
                self.limits.requests
            );
            traffic.overrun.get_or_insert(Failure::new(ErrorKind::TooLarge, message));
            return Err(Error::ConnectionLimitReached);
        }
        traffic.effects.extend(effect.clone());
        let mut request = reqwest::Request::new(method, url);
        *request.headers_mut() = headers;
        Ok(Approved { request, body, host, port, effect })
    }

    pub(crate) async fn send(
        &self,
        approved: Approved,
        options: RequestOptions,
    ) -> Result<Response<WasiBody>> {
        let Approved { mut request, body, host, port, effect } = approved;
        let body = self.collect(body, |error| error, Error::HttpRequestBodySize(None)).await?;
        if !body.is_empty() || !request.method().is_safe() {
            request.headers_mut().insert(header::CONTENT_LENGTH, body.len().into());
            *request.body_mut() = Some(body.into());
        }
        let is_head = request.method() == Method::HEAD;
        let failed = |error: reqwest::Error| {
            // With no connection, nothing has left.
            if error.is_connect() || error.is_builder() {
                let effects = &mut self.traffic.lock().effects;
                let own = effects.iter().position(|own| Some(own) == effect.as_ref());
                own.map(|own| effects.remove(own));
            }
            self.failed(error, &host, port)
        };
        let response = match &self.network.responder {
            Some(responder) => responder::ask(&**responder, &request)?,
            None => {
                let secure = request.url().scheme() == "https";
                let client = self.network.clients.get(&self.network.hosts, port, secure);
                let response = client.map_err(failed)?.execute(request);
                let response = match options.first_byte_timeout {
                    Some(limit) => tokio::time::timeout(limit, response)
                        .await
                        .map_err(|_| Error::HttpResponseTimeout)?,
                    None => response.await,
                };
                response.map_err(failed)?.into()
            }
        };

        let (head, body) = response.into_parts();
        let is_encoded =
            head.headers.get(header::CONTENT_ENCODING).is_some_and(|coding| coding != "identity");
        if is_encoded && !self.network.secrets.is_empty() {
            return Err(Error::HttpResponseContentCoding(None));
        }
        let body = self
            .network
            .scrub(self.collect(body, failed, Error::HttpResponseBodySize(None)).await?);
        let mut headers = self.scrub_headers(&head.headers);
        if !is_head && headers.contains_key(header::CONTENT_LENGTH) {
            headers.insert(header::CONTENT_LENGTH, body.len().into());
        }
        let mut response = Response::new(Full::from(body).map_err(Error::from).boxed_unsync());
        (*response.status_mut(), *response.headers_mut()) = (head.status, headers);
        Ok(response)
    }

    /// Reads a body, counting it against the call's limit.
    async fn collect<B: BodyExt<Data = Bytes> + Unpin>(
        &self,
        mut body: B,
        failed: impl Fn(B::Error) -> Error,
        too_large: Error,
    ) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        while let Some(frame) = body.frame().await {
            let data = frame.map_err(&failed)?.into_data().unwrap_or_default();
            let mut traffic = self.traffic.lock();
            traffic.bytes += data.len() as u64;
            if traffic.bytes > self.limits.net_bytes {
                let limit = ByteSize(self.limits.net_bytes);
                let message =
                    format!("the skill sent and received more than {limit}; raise `net_bytes`");
                traffic.overrun.get_or_insert(Failure::new(ErrorKind::TooLarge, message));
                return Err(too_large);
            }
            bytes.extend_from_slice(&data);
        }
        Ok(bytes)
    }

    /// A header whose very name holds a secret is dropped. Names have lost their case by now.
    fn scrub_headers(&self, headers: &HeaderMap) -> HeaderMap {
        let secrets = &self.network.secrets;
        let is_clean =
            |name: &str| secrets.iter().all(|secret| !name.contains(&secret.value.to_lowercase()));
        let scrub = |value: &HeaderValue| {
            HeaderValue::try_from(self.network.scrub(value.as_bytes().into())).ok()
        };
        let clean = headers.iter().filter(|(name, _)| is_clean(name.as_str()));
        clean.filter_map(|(name, value)| Some((name.clone(), scrub(value)?))).collect()
    }

    /// The guest gets a code and no text, since the client's messages repeat the URL.
    fn failed(&self, error: reqwest::Error, host: &Host, port: u16) -> Error {
        if let Some(Prohibited(address)) = causes(&error).find_map(|cause| cause.downcast_ref()) {
            // No command is offered: whoever owns the name chose this address, and the user must know it.
            let address = HostGrant::only(host_at(*address), port);
            self.deny(
                Capability::Net,
                format!("{address}, the private address that {host} leads to"),
            );
            return Error::DestinationIpProhibited;
        }
        let kind = causes(&error)
            .filter_map(|cause| cause.downcast_ref::<std::io::Error>())
            .last()
            .map(|cause| cause.kind());
        let code = match kind {
            _ if error.is_timeout() => Error::ConnectionTimeout,
            _ if error.is_builder() => {
                Error::InternalError(Some("the system has no usable root certificates".into()))
            }
            _ if causes(&error).any(|cause| cause.to_string().contains("peer certificate")) => {
                Error::TlsCertificateError
            }
            _ if !error.is_connect() => Error::HttpResponseIncomplete,
            Some(std::io::ErrorKind::ConnectionRefused) => Error::ConnectionRefused,
            Some(std::io::ErrorKind::InvalidData | std::io::ErrorKind::Other) => {
                Error::TlsProtocolError
            }
            _ => Error::DestinationUnavailable,
        };
        tracing::debug!(error = ?error.without_url(), "a request failed");
        code
    }

    fn deny_host(&self, host: Host, port: u16) -> Error {
        let target = format!("{:.300}", HostGrant::only(host, port).to_string());
        let grant = Grant {
            skill: self.network.skill.clone(),
            capability: Capability::Net,
            value: target.clone(),
        };
        let remedy =
            target.parse::<HostGrant>().is_ok_and(|_| !target.contains('*')).then_some(grant);
        Denial { capability: Capability::Net, target, remedy }
            .add_to(&mut self.traffic.lock().denied);
        Error::HttpRequestDenied
    }

    fn deny(&self, capability: Capability, target: String) -> Error {
        Denial { capability, target, remedy: None }.add_to(&mut self.traffic.lock().denied);
        Error::HttpRequestDenied
    }
}

pub(super) fn causes(error: &reqwest::Error) -> impl Iterator<Item = &(dyn StdError + 'static)> {
    std::iter::successors(error.source(), |&cause| cause.source())
}
