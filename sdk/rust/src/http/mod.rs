//! A blocking HTTP client, with the types of the [`http`] crate.
//!
//! ```no_run
//! use skillcell_sdk::http::{self, Request, header};
//!
//! let request = Request::post("https://api.example.com/notes")
//!     .header(header::CONTENT_TYPE, "text/plain")
//!     .body("Buy milk")?;
//! let created = http::send(request)?.status().is_success();
//! # Ok::<(), skillcell_sdk::Failure>(())
//! ```

#[cfg(target_family = "wasm")]
mod wasi;

pub use http::*;

use crate::{Context, Failure};

/// Sends a GET request with no headers. See [`send`].
pub fn get(url: impl AsRef<str>) -> crate::Result<Response<Vec<u8>>> {
    let url = url.as_ref();
    send(Request::get(url).body([]).map_err(Failure::invalid_input).context(url)?)
}

/// Sends a request and waits for the whole response.
///
/// Any status is a response, and redirects are not followed. A host that is not granted is
/// `denied`, a body over the limit is `too_large`, and trouble on the way is `unavailable`, as is
/// every request outside a component.
pub fn send(request: Request<impl AsRef<[u8]>>) -> crate::Result<Response<Vec<u8>>> {
    let (head, body) = request.into_parts();
    let host = host(&head.uri)?;
    exchange(&head, body.as_ref()).context(host)
}

/// The host as a grant spells it.
fn host(uri: &Uri) -> crate::Result<String> {
    match (uri.scheme_str(), uri.host(), uri.port()) {
        (Some("http" | "https"), Some(host), Some(port)) => Ok(format!("{host}:{port}")),
        (Some("http" | "https"), Some(host), None) => Ok(host.into()),
        _ => Err(Failure::invalid_input(format!("{uri} must start with http:// or https://"))),
    }
}

#[cfg(target_family = "wasm")]
use wasi::exchange;

#[cfg(not(target_family = "wasm"))]
fn exchange(_: &request::Parts, _: &[u8]) -> crate::Result<Response<Vec<u8>>> {
    Err(Failure::unavailable("only a skill that runs as a component can send requests"))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::FailureKind;

    #[test]
    fn a_native_request_is_unavailable_and_names_its_host() {
        let failure = get("http://user:password@localhost:8080/notes").unwrap_err();
        assert_eq!(failure.kind, FailureKind::Unavailable);
        assert!(failure.message.starts_with("localhost:8080: "), "{failure}");
    }

    #[test]
    fn only_a_whole_http_url_is_taken() {
        for url in ["", "localhost", "/notes", "ftp://localhost/", "http://local host/"] {
            assert_eq!(get(url).unwrap_err().kind, FailureKind::InvalidInput, "{url}");
        }
    }
}
