//! A case's canned replies, which are all the network that it has.

use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, HeaderName, HeaderValue, Method, Response, StatusCode};
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_core::SourceError;
use skillcell_sandbox::Responder;
use toml::Spanned;
use url::Url;

use super::pattern::{Pattern, shown};
use super::values::Values;
use super::{Mismatch, file};

#[derive(Debug)]
pub(super) struct Replies {
    unused: Mutex<Vec<Exchange>>,
    mismatches: Mutex<Vec<Mismatch>>,
}

#[derive(Debug)]
struct Exchange {
    method: Method,
    url: Url,
    headers: Vec<(HeaderName, Pattern)>,
    body: Option<Pattern>,
    json: Option<Pattern>,
    reply: Response<Vec<u8>>,
}

impl Replies {
    pub(super) fn new(
        written: &[file::Exchange],
        values: &mut Values,
    ) -> Result<Self, SourceError> {
        let unused = written.iter().map(|one| Exchange::new(one, values));
        let unused = unused.collect::<Result<Vec<_>, _>>()?.into();
        Ok(Self { unused, mismatches: Mutex::default() })
    }

    /// What was wrong with the requests, and the replies that none asked for.
    pub(super) fn finish(&self) -> Vec<Mismatch> {
        let mut mismatches = std::mem::take(&mut *self.mismatches.lock());
        mismatches.extend(self.unused.lock().iter().map(|Exchange { method, url, .. }| {
            remark(format!("the reply to {method} {url} was not used"))
        }));
        mismatches
    }
}

impl Responder for Replies {
    fn respond(
        &self,
        method: &Method,
        url: &Url,
        headers: &HeaderMap,
        body: &[u8],
    ) -> Option<Response<Vec<u8>>> {
        let (mut unused, mut mismatches) = (self.unused.lock(), self.mismatches.lock());
        let request = format!("{:.20} {:.300}", method.as_str(), url.as_str());
        let Some(index) = unused.iter().position(|one| one.method == method && one.url == *url)
        else {
            mismatches.push(remark(format!("no [[case.http]] is left to answer {request}")));
            return None;
        };
        let exchange = unused.remove(index);
        mismatches.extend(exchange.headers.iter().filter_map(|(name, pattern)| {
            let value = headers.get(name).map_or(Value::Null, |own| shown(own.as_bytes().into()));
            pattern.check(format!("the header {name} of {request}"), &value)
        }));
        let (what, text) = (format!("the body of {request}"), || shown(body.into()));
        mismatches.extend(exchange.body.and_then(|pattern| pattern.check(&what, &text())));
        let json = || serde_json::from_slice(body).unwrap_or_else(|_| text());
        mismatches.extend(exchange.json.and_then(|pattern| pattern.check(&what, &json())));
        Some(exchange.reply)
    }
}

impl Exchange {
    fn new(written: &file::Exchange, values: &mut Values) -> Result<Self, SourceError> {
        let file::Exchange { method, url, expect, reply: answer } = written;
        let method = method.as_ref().map_or(Ok(Method::GET), |method| {
            let parsed = method.get_ref().to_uppercase().parse();
            parsed.map_err(|_| values.error(method, "write a method such as \"POST\""))
        })?;
        let is_web = |url: &Url| matches!(url.scheme(), "http" | "https");
        let url = Url::parse(url.get_ref()).ok().filter(is_web).ok_or_else(|| {
            values.error(url, "write a whole URL, such as \"https://example.com/notes\"")
        })?;
        let headers = expect.headers.iter();
        let headers =
            headers.map(|(name, to)| Ok((header_name(name, values)?, values.pattern(to)?)));
        Ok(Self {
            method,
            url,
            headers: headers.collect::<Result<_, _>>()?,
            body: expect.body.as_ref().map(|body| values.pattern(body)).transpose()?,
            json: expect.json.as_ref().map(|json| values.pattern(json)).transpose()?,
            reply: reply(answer, values)?,
        })
    }
}

fn reply(written: &file::Reply, values: &mut Values) -> Result<Response<Vec<u8>>, SourceError> {
    let mut headers = HeaderMap::new();
    let body = match (&written.body, &written.json) {
        (None, None) => Vec::new(),
        (Some(body), None) => values.bytes(body)?,
        (None, Some(json)) => {
            headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
            values.json(json)?.to_string().into()
        }
        (Some(_), Some(json)) => return Err(values.error(json, "give `body` or `json`, not both")),
    };
    headers.insert(CONTENT_LENGTH, body.len().into());
    for (name, value) in &written.headers {
        let parsed = value.get_ref().parse().map_err(|error| values.error(value, error))?;
        let inserted = headers.try_insert(header_name(name, values)?, parsed);
        inserted.map_err(|_| values.error(name, "this reply has too many headers"))?;
    }
    let status = written.status.as_ref().map_or(Ok(StatusCode::OK), |status| {
        StatusCode::from_u16(*status.get_ref()).map_err(|error| values.error(status, error))
    })?;
    let mut reply = Response::new(body);
    (*reply.status_mut(), *reply.headers_mut()) = (status, headers);
    Ok(reply)
}

fn header_name(name: &Spanned<String>, values: &Values) -> Result<HeaderName, SourceError> {
    name.get_ref().parse().map_err(|error| values.error(name, error))
}

fn remark(what: String) -> Mismatch {
    Mismatch { what, diff: String::new() }
}
