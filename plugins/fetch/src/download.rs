//! From a URL to the response at the end of its redirects.

use skillcell_sdk::{
    Context, Failure, Result,
    http::{Request, Response, StatusCode, header},
};
use url::Url;

const MAX_REDIRECTS: usize = 10;
const USER_AGENT: &str = concat!("skillcell-fetch/", env!("CARGO_PKG_VERSION"));
const ACCEPT: &str = "text/markdown, text/html;q=0.9, */*;q=0.8";

/// Sends one request.
pub type Transport<'a> = &'a dyn Fn(Request<[u8; 0]>) -> Result<Response<Vec<u8>>>;

/// Gives a successful response, and the URL that it came from.
pub fn download(address: &str, send: Transport) -> Result<(Url, Response<Vec<u8>>)> {
    let mut url = Url::parse(address).ok().filter(is_web).ok_or_else(|| {
        Failure::invalid_input(format!("`{address}` is not a whole http:// or https:// URL"))
    })?;
    for _ in 0..=MAX_REDIRECTS {
        let request = Request::get(url.as_str())
            .header(header::USER_AGENT, USER_AGENT)
            .header(header::ACCEPT, ACCEPT)
            .body([]);
        let response = send(request.map_err(Failure::invalid_input).context(url.as_str())?)?;
        match response.status().as_u16() {
            200..=299 => return Ok((url, response)),
            301 | 302 | 303 | 307 | 308 => url = location(&url, &response).context(url.as_str())?,
            _ => return Err(refusal(response.status())).context(url.as_str()),
        }
    }
    Err(Failure::failed(format!("{address} redirects more than {MAX_REDIRECTS} times")))
}

fn is_web(url: &Url) -> bool {
    matches!(url.scheme(), "http" | "https")
}

fn location(from: &Url, redirect: &Response<Vec<u8>>) -> Result<Url> {
    let Some(location) = redirect.headers().get(header::LOCATION) else {
        return Err(Failure::failed("it redirects without saying where"));
    };
    let location = String::from_utf8_lossy(location.as_bytes());
    from.join(&location).ok().filter(is_web).ok_or_else(|| {
        Failure::failed(format!("it redirects to `{location}`, which is not an http or https URL"))
    })
}

fn refusal(status: StatusCode) -> Failure {
    let message = format!("the server answered {status}");
    match status.as_u16() {
        404 => Failure::not_found(message),
        429 | 500..=599 => Failure::unavailable(message),
        _ => Failure::failed(message),
    }
}

#[cfg(test)]
mod tests {
    use skillcell_sdk::FailureKind::{self, *};

    use super::*;
    use crate::testing::response;

    fn answer(status: u16, location: &str) -> Result<Response<Vec<u8>>> {
        Ok(response(status, (header::LOCATION, location), b""))
    }

    #[track_caller]
    fn fails(address: &str, send: Transport, kind: FailureKind, words: &str) {
        let failure = download(address, send).unwrap_err();
        assert!(failure.kind == kind && failure.message.contains(words), "{failure:?}");
    }

    #[test]
    fn a_location_is_relative_to_the_last_url() {
        let (url, _) =
            download("http://a.test/old#top", &|request| match &*request.uri().to_string() {
                "http://a.test/old" => answer(301, "https://b.test/docs/v1/"),
                "https://b.test/docs/v1/" => answer(307, "../é?v=2"),
                _ => answer(200, ""),
            })
            .unwrap();
        assert_eq!(url.as_str(), "https://b.test/docs/%C3%A9?v=2");
    }

    #[test]
    fn ten_redirects_are_followed_and_no_more() {
        let count_down: Transport = &|request| match request.uri().path()[1..].parse::<u8>()? {
            0 => answer(200, ""),
            left => answer(302, &(left - 1).to_string()),
        };
        assert_eq!(download("http://a.test/10", count_down).unwrap().0.path(), "/0");
        fails("http://a.test/11", count_down, Failed, "more than 10 times");
    }

    #[test]
    fn only_web_urls_are_requested() {
        for address in ["", "a.test/page", "file:///notes", "http://"] {
            fails(address, &|_| answer(200, ""), InvalidInput, "not a whole http");
        }
        fails("http://a.test", &|_| answer(302, "ftp://a.test"), Failed, "`ftp://a.test`");
        fails("http://a.test", &|_| Ok(response(302, (header::AGE, "0"), b"")), Failed, "where");
    }

    #[test]
    fn a_status_says_whether_to_try_again() {
        for (status, kind) in
            [(404, NotFound), (429, Unavailable), (503, Unavailable), (403, Failed)]
        {
            let words = format!("http://a.test/: the server answered {status}");
            fails("http://a.test", &|_| answer(status, ""), kind, &words);
        }
    }
}
