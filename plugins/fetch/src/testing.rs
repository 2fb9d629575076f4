//! Responses for a test's transport to give.

use skillcell_sdk::http::{Response, header::HeaderName};

pub fn response(status: u16, header: (HeaderName, &str), body: &[u8]) -> Response<Vec<u8>> {
    Response::builder()
        .status(status)
        .header(header.0, header.1.as_bytes())
        .body(body.into())
        .unwrap()
}
