//! Replies that come from no server.

use std::fmt::Debug;

use http::{HeaderMap, Method, Response};
use reqwest::{Body, Request};
use url::Url;
use wasmtime_wasi_http::{Error, Result};

/// Answers a skill's requests in the place of the network.
///
/// It sees a request as a server would: after the grant check, and with any secret filled in. Its
/// reply is counted and scrubbed like a server's.
pub trait Responder: Debug + Send + Sync {
    /// The reply. With none, the guest finds the connection refused.
    fn respond(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Option<Response<Vec<u8>>>;
}

pub(super) fn ask(responder: &dyn Responder, request: &Request) -> Result<Response<Body>> {
    let body = request.body().and_then(Body::as_bytes).unwrap_or_default();
    let reply = responder.respond(request.method(), request.url(), request.headers(), body);
    Ok(reply.ok_or(Error::ConnectionRefused)?.map(Body::from))
}
