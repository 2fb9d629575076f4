//! The few requests of the OCI distribution API that one artifact takes.
//!
//! The `oci-client` crate reads manifests, tokens and errors whole, whatever their size, and follows
//! a registry from HTTPS to HTTP. Here every answer is bounded and every address is checked.

use std::error::Error;
use std::time::Duration;

use bytes::Bytes;
use http_auth::ChallengeParser;
use reqwest::header::{ACCEPT, CONTENT_LENGTH, CONTENT_TYPE, LOCATION, WWW_AUTHENTICATE};
use reqwest::{Method, RequestBuilder, Response, StatusCode, redirect};
use serde_json::Value;
use url::Url;

use super::credentials::Login;
use super::layout::{Descriptor, MANIFEST};
use super::{Reference, RegistryError};

type Result<T> = std::result::Result<T, RegistryError>;

/// The most bytes of a manifest, a token or an error.
const DOCUMENT_LIMIT: u64 = 1 << 20;
const MOST_REDIRECTS: usize = 5;
/// The longest silence. A request may take this long, plus its bytes at the slowest rate.
const PATIENCE: Duration = Duration::from_secs(30);
const SLOWEST_BYTES_PER_SECOND: u64 = 64 << 10;
/// An index is accepted only so that it can be refused by name, rather than not be found.
const ACCEPTED: &str = "application/vnd.oci.image.manifest.v1+json, \
    application/vnd.oci.image.index.v1+json, application/vnd.docker.distribution.manifest.v2+json";

/// A connection to one repository.
pub(super) struct Client<'a> {
    http: reqwest::Client,
    reference: &'a Reference,
    /// What a token is asked for: `pull`, or `pull,push`.
    actions: &'static str,
    /// It is looked for only once the registry has asked for one.
    login: Option<Login>,
    token: Option<String>,
}

impl<'a> Client<'a> {
    pub(super) fn new(reference: &'a Reference, actions: &'static str) -> Result<Self> {
        let http = reqwest::Client::builder()
            .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")))
            .connect_timeout(PATIENCE)
            .redirect(redirect::Policy::none());
        let http = if reference.is_local() { http.no_proxy() } else { http };
        let http = http.build().map_err(|why| unreachable(reference, why))?;
        Ok(Self { http, reference, actions, login: None, token: None })
    }

    pub(super) async fn manifest(&mut self) -> Result<Vec<u8>> {
        let url = self.reference.manifest_url();
        let response = self.send(Method::GET, url, 0, |get| get.header(ACCEPT, ACCEPTED)).await?;
        self.document(response).await
    }

    /// The bytes of a blob, or `None` if there are more than were declared.
    pub(super) async fn blob(&mut self, blob: &Descriptor) -> Result<Option<Vec<u8>>> {
        let url = self.reference.url(["blobs", &blob.digest]);
        let response = self.send(Method::GET, url, blob.size, |get| get).await?;
        self.read(response, blob.size).await
    }

    pub(super) async fn put_blob(&mut self, blob: &Descriptor, bytes: Vec<u8>) -> Result<()> {
        let uploads = self.reference.url(["blobs", "uploads", ""]);
        let begun = self.send(Method::POST, uploads, 0, |post| post.header(CONTENT_LENGTH, 0));
        let begun = begun.await?;
        let mut url = self.location(&begun)?;
        url.query_pairs_mut().append_pair("digest", &blob.digest);
        self.put(url, "application/octet-stream", bytes.into()).await
    }

    pub(super) async fn put_manifest(&mut self, manifest: Vec<u8>) -> Result<()> {
        self.put(self.reference.manifest_url(), MANIFEST, manifest.into()).await
    }

    async fn put(&mut self, url: Url, media_type: &str, body: Bytes) -> Result<()> {
        let fill = |put: RequestBuilder| put.header(CONTENT_TYPE, media_type).body(body.clone());
        self.send(Method::PUT, url, body.len() as u64, fill).await.map(drop)
    }

    /// Sends a request that moves `size` bytes, through redirects and at most one challenge.
    async fn send(
        &mut self,
        method: Method,
        mut url: Url,
        size: u64,
        fill: impl Fn(RequestBuilder) -> RequestBuilder,
    ) -> Result<Response> {
        let (mut redirects, mut was_challenged) = (0, false);
        while redirects <= MOST_REDIRECTS {
            let is_registry = self.reference.is_served_at(&url);
            let time = PATIENCE + Duration::from_secs(size / SLOWEST_BYTES_PER_SECOND);
            let request = fill(self.http.request(method.clone(), url.clone())).timeout(time);
            let request = match &self.token {
                _ if !is_registry => request,
                Some(token) => request.bearer_auth(token),
                None => self.with_login(request),
            };
            let response = request.send().await.map_err(|why| unreachable(self.reference, why))?;
            match response.status() {
                StatusCode::UNAUTHORIZED if is_registry && !was_challenged => {
                    self.answer(&response).await?;
                    was_challenged = true;
                }
                status if status.is_redirection() => {
                    url = self.location(&response)?;
                    redirects += 1;
                }
                _ => return self.successful(response).await,
            }
        }
        Err(self.faulty("redirects too often"))
    }

    /// Finds the user's login and, if the registry takes tokens, gets one from the service it names.
    async fn answer(&mut self, refusal: &Response) -> Result<()> {
        if self.login.is_none() {
            let registry = self.reference.registry().to_owned();
            let found = tokio::task::spawn_blocking(move || Login::find(&registry)).await;
            self.login = found.expect("looking for a login does not panic")?;
        }
        let Some((realm, service)) = bearer_challenge(refusal) else { return Ok(()) };
        let mut url = self.follow(refusal, &realm)?;
        url.query_pairs_mut()
            .extend_pairs(service.map(|service| ("service", service)))
            .append_pair(
                "scope",
                &format!("repository:{}:{}", self.reference.path(), self.actions),
            );
        let request = self.with_login(self.http.get(url)).timeout(PATIENCE);
        let response = request.send().await.map_err(|why| unreachable(self.reference, why))?;
        let grant = self.json(self.successful(response).await?).await?;
        let token = grant["token"].as_str().or(grant["access_token"].as_str());
        self.token = Some(token.ok_or_else(|| self.faulty("gave no token"))?.into());
        Ok(())
    }

    fn with_login(&self, request: RequestBuilder) -> RequestBuilder {
        match &self.login {
            Some(login) => request.basic_auth(&login.user, Some(&login.password)),
            None => request,
        }
    }

    fn location(&self, response: &Response) -> Result<Url> {
        let location = response.headers().get(LOCATION).and_then(|value| value.to_str().ok());
        self.follow(response, location.ok_or_else(|| self.faulty("did not say where to go on"))?)
    }

    /// The address that `response` names, if it is safe to go there.
    fn follow(&self, response: &Response, address: &str) -> Result<Url> {
        let url = response.url().join(address).ok().filter(|url| self.reference.may_lead_to(url));
        url.ok_or_else(|| self.faulty("leads to an address that is not HTTPS, or is this machine"))
    }

    async fn successful(&self, response: Response) -> Result<Response> {
        Err(match response.status() {
            status if status.is_success() => return Ok(response),
            StatusCode::NOT_FOUND => RegistryError::NotFound,
            StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN => match &self.login {
                Some(login) => RegistryError::LoginRefused { from: login.from.clone() },
                None => RegistryError::NoLogin { registry: self.reference.registry().into() },
            },
            status => {
                let body = self.json(response).await.unwrap_or_default();
                let why = body["errors"][0]["message"].as_str().unwrap_or("no reason given");
                let secrets = self.token.iter().chain(self.login.iter().map(|one| &one.password));
                let why = secrets.fold(why.to_owned(), |why, secret| why.replace(secret, "…"));
                self.faulty(&format!("answered {status} ({why:.300})"))
            }
        })
    }

    /// The body as JSON, which is null if it is none.
    async fn json(&self, response: Response) -> Result<Value> {
        Ok(serde_json::from_slice(&self.document(response).await?).unwrap_or_default())
    }

    async fn document(&self, response: Response) -> Result<Vec<u8>> {
        let document = self.read(response, DOCUMENT_LIMIT).await?;
        document.ok_or_else(|| self.faulty("sent a manifest or a token of more than 1 MiB"))
    }

    /// The body, or `None` as soon as it has passed `limit`.
    async fn read(&self, mut response: Response, limit: u64) -> Result<Option<Vec<u8>>> {
        let mut body = Vec::new();
        while body.len() as u64 <= limit {
            let chunk = tokio::time::timeout(PATIENCE, response.chunk()).await;
            let chunk = chunk.map_err(|_| self.faulty("stopped sending"))?;
            match chunk.map_err(|why| unreachable(self.reference, why))? {
                Some(chunk) => body.extend_from_slice(&chunk),
                None => return Ok(Some(body)),
            }
        }
        Ok(None)
    }

    fn faulty(&self, what: &str) -> RegistryError {
        RegistryError::Faulty { registry: self.reference.registry().into(), what: what.into() }
    }
}

/// The realm and the service that a registry which takes tokens names.
fn bearer_challenge(refusal: &Response) -> Option<(String, Option<String>)> {
    let headers = refusal.headers().get_all(WWW_AUTHENTICATE).into_iter();
    let mut challenges = headers.flat_map(|header| header.to_str()).flat_map(ChallengeParser::new);
    let bearer = challenges
        .find_map(|one| one.ok().filter(|one| one.scheme.eq_ignore_ascii_case("bearer")))?;
    let parameter = |wanted: &str| {
        let found = bearer.params.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted));
        found.map(|(_, value)| value.to_unescaped())
    };
    Some((parameter("realm")?, parameter("service")))
}

/// The address is left out, since that of a blob can carry a token.
fn unreachable(reference: &Reference, error: reqwest::Error) -> RegistryError {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&error| error.source());
    let why = causes.last().map(ToString::to_string).unwrap_or_default();
    RegistryError::Unreachable { registry: reference.registry().into(), why }
}
