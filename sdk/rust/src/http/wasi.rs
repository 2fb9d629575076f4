//! One request and its response, over `wasi:http`.

use std::io::Write;

use http::{HeaderMap, Response, request::Parts, uri};
use wasip2::{
    http::{
        outgoing_handler,
        types::{
            ErrorCode, Fields, HeaderError, IncomingBody, IncomingResponse, Method, OutgoingBody,
            OutgoingRequest, Scheme, http_error_code,
        },
    },
    io::streams::StreamError,
};

use crate::{Failure, Result};

const CHUNK_BYTES: u64 = 1 << 20;

pub fn exchange(head: &Parts, content: &[u8]) -> Result<Response<Vec<u8>>> {
    let request = outgoing(head)?;
    let body = request.body().expect("a new request has its body");
    // Nothing drains the body before this, so writing a large one first would block for ever.
    let pending = outgoing_handler::handle(request, None).map_err(failure)?;
    // If this fails, the request was refused or answered early, and only the response says which.
    let _ = write(body, content);
    pending.subscribe().block();
    let response = pending.get().and_then(Result::ok).expect("a ready response is there once");
    incoming(&response.map_err(failure)?)
}

fn outgoing(Parts { method, uri, headers, .. }: &Parts) -> Result<OutgoingRequest> {
    let request = OutgoingRequest::new(fields(headers)?);
    let scheme =
        if uri.scheme() == Some(&uri::Scheme::HTTP) { Scheme::Http } else { Scheme::Https };
    let path = uri.path_and_query().map(ToString::to_string);
    request
        .set_method(&wasi_method(method))
        .and(request.set_scheme(Some(&scheme)))
        .and(request.set_authority(uri.authority().map(uri::Authority::as_str)))
        .and(request.set_path_with_query(path.as_deref()))
        .map_err(|()| Failure::invalid_input("the method or the URL is not valid"))?;
    Ok(request)
}

fn fields(headers: &HeaderMap) -> Result<Fields> {
    let fields = Fields::new();
    for (name, value) in headers {
        fields.append(name.as_str(), value.as_bytes()).map_err(|error| {
            Failure::invalid_input(match error {
                HeaderError::InvalidSyntax => format!("the header `{name}` is not valid"),
                _ => format!("a skill may not set the header `{name}`; leave it out"),
            })
        })?;
    }
    Ok(fields)
}

fn wasi_method(method: &http::Method) -> Method {
    match method.as_str() {
        "GET" => Method::Get,
        "HEAD" => Method::Head,
        "POST" => Method::Post,
        "PUT" => Method::Put,
        "DELETE" => Method::Delete,
        "CONNECT" => Method::Connect,
        "OPTIONS" => Method::Options,
        "TRACE" => Method::Trace,
        "PATCH" => Method::Patch,
        other => Method::Other(other.into()),
    }
}

fn write(body: OutgoingBody, content: &[u8]) -> Result<()> {
    let mut stream = body.write().expect("a new body has its stream");
    stream.write_all(content)?;
    stream.flush()?;
    // A body cannot finish while its stream is open.
    drop(stream);
    OutgoingBody::finish(body, None).map_err(failure)
}

fn incoming(incoming: &IncomingResponse) -> Result<Response<Vec<u8>>> {
    let mut response = Response::builder().status(incoming.status());
    for (name, value) in incoming.headers().entries() {
        response = response.header(name, value);
    }
    let body = incoming.consume().expect("a new response has its body");
    Ok(response.body(read(&body)?)?)
}

/// `Read::read_to_end` would lose the error's code.
fn read(body: &IncomingBody) -> Result<Vec<u8>> {
    let stream = body.stream().expect("a new body has its stream");
    let mut content = Vec::new();
    loop {
        match stream.blocking_read(CHUNK_BYTES) {
            Ok(chunk) => content.extend(chunk),
            Err(StreamError::Closed) => return Ok(content),
            Err(StreamError::LastOperationFailed(error)) => {
                let code = http_error_code(&error).unwrap_or(ErrorCode::HttpResponseIncomplete);
                return Err(failure(code));
            }
        }
    }
}

fn failure(code: ErrorCode) -> Failure {
    use ErrorCode::*;
    match code {
        HttpRequestDenied => Failure::denied("this request is not allowed"),
        DestinationIpProhibited => {
            Failure::denied("its address is private or local, and no grant names that address")
        }
        HttpRequestBodySize(_) => Failure::too_large("the request's body is too large"),
        HttpResponseBodySize(_) => Failure::too_large("the response's body is too large"),
        HttpRequestUriTooLong | HttpRequestHeaderSectionSize(_) | HttpRequestHeaderSize(_) => {
            Failure::too_large("the request's URL or headers are too large")
        }
        HttpResponseHeaderSectionSize(_) | HttpResponseHeaderSize(_) => {
            Failure::too_large("the response's headers are too large")
        }
        HttpRequestMethodInvalid | HttpRequestUriInvalid => {
            Failure::invalid_input("the method or the URL is not valid")
        }
        DnsError(_) | DnsTimeout | DestinationNotFound => {
            Failure::unavailable("cannot find an address for this name")
        }
        ConnectionRefused => Failure::unavailable("the connection was refused"),
        ConnectionLimitReached => Failure::unavailable("too many connections"),
        DestinationUnavailable | DestinationIpUnroutable => Failure::unavailable("cannot connect"),
        ConnectionTerminated | HttpResponseIncomplete => {
            Failure::unavailable("the connection ended before the response did")
        }
        ConnectionTimeout
        | ConnectionReadTimeout
        | ConnectionWriteTimeout
        | HttpResponseTimeout => Failure::unavailable("no answer came in time"),
        TlsCertificateError => Failure::unavailable("its TLS certificate is not valid"),
        TlsProtocolError | TlsAlertReceived(_) => Failure::unavailable("the TLS handshake failed"),
        HttpProtocolError => Failure::failed("the answer is not valid HTTP"),
        InternalError(Some(text)) => Failure::failed(text),
        other => Failure::failed(format!("the request failed with {other:?}")),
    }
}
