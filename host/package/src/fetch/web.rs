//! Downloading one file.

use std::error::Error;
use std::time::Duration;

use reqwest::{Client, redirect};
use skillcell_core::is_loopback;
use url::Url;

use crate::FetchError;
use crate::source::may_lead;
use crate::unpack::{MAX_BYTES, TOO_MANY_BYTES};

const MAX_REDIRECTS: usize = 10;
const MAX_SILENCE: Duration = Duration::from_secs(30);
const MAX_TIME: Duration = Duration::from_mins(10);

pub(super) async fn download(url: &Url) -> Result<Vec<u8>, FetchError> {
    let from = url.clone();
    let redirects = redirect::Policy::custom(move |attempt| {
        if attempt.previous().len() > MAX_REDIRECTS {
            attempt.error("it redirects too often")
        } else if may_lead(&from, attempt.url()) {
            attempt.follow()
        } else {
            attempt.error("it redirects to plain HTTP or to this machine")
        }
    });
    let client = Client::builder()
        .redirect(redirects)
        .referer(false)
        .connect_timeout(MAX_SILENCE)
        .read_timeout(MAX_SILENCE)
        .timeout(MAX_TIME)
        .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")));
    let client =
        if is_loopback(url) { client.no_proxy() } else { client }.build().map_err(failed)?;
    let response = client.get(url.clone()).send().await;
    let mut response = response.and_then(|sent| sent.error_for_status()).map_err(failed)?;
    let (mut body, announced) = (Vec::new(), response.content_length().unwrap_or_default());
    while let Some(chunk) = response.chunk().await.map_err(failed)? {
        if announced.max((body.len() + chunk.len()) as u64) > MAX_BYTES {
            return Err(TOO_MANY_BYTES);
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body)
}

/// The URL may hold credentials, and the last cause says the most.
fn failed(error: reqwest::Error) -> FetchError {
    let error: &dyn Error = &error.without_url();
    let causes = std::iter::successors(Some(error), |&error| error.source());
    FetchError::refused(causes.last().unwrap_or(error))
}
