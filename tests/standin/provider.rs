//! The course of one request, which is the same for every API.

use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::extract::State;
use axum::http::HeaderMap;
use axum::response::Response;
use serde_json::Value;

use super::cache::{Cache, Usage};
use super::prompt::{Checked, Part, Prompt, require};
use super::reply::{Reply, Trouble, Turn};
use super::{Api, Exchange, KEY, Seen, chat, messages, responses};

/// Of every reply.
pub(super) const OUTPUT_TOKENS: u64 = 20;

/// The wire format of an API.
pub(super) trait Dialect {
    fn key<'a>(&self, headers: &'a HeaderMap) -> Option<&'a str> {
        header(headers, "authorization")?.strip_prefix("Bearer ")
    }

    fn read(&self, headers: &HeaderMap, body: &Value) -> Checked<Prompt>;

    /// What [`Self::read`] makes of the reasoning of reply `serial`, if that comes back whole.
    fn thought(&self, serial: usize) -> String;

    fn write(&self, turn: &Turn, asked: &Asked<'_>) -> Sent;

    fn refuse(&self, trouble: &Trouble) -> Sent;

    /// The events that end a stream with an error.
    fn fail(&self, trouble: &Trouble) -> String;
}

pub(super) struct Asked<'a> {
    pub body: &'a Value,
    pub usage: Usage,
    /// Makes the ids in the reply unique.
    pub serial: usize,
}

impl Asked<'_> {
    pub(super) fn call_id(&self, turn: &Turn, index: usize) -> String {
        turn.calls[index].id.clone().unwrap_or_else(|| format!("call_{:04}_{index}", self.serial))
    }
}

pub(super) enum Sent {
    Events(String),
    Json(u16, Value),
}

type Model = Box<dyn FnMut(&Seen) -> Reply + Send>;

pub(super) struct Provider {
    api: Api,
    model: Model,
    cache: Cache,
    /// The reasoning that it has signed, and the hash of the request that each answered.
    thoughts: HashMap<String, u64>,
    pub window: u64,
    pub exchanges: Vec<Exchange>,
    pub refusals: Vec<String>,
}

pub(super) async fn serve(
    State(provider): State<Arc<Mutex<Provider>>>,
    headers: HeaderMap,
    body: String,
) -> Response {
    let arrived = Instant::now();
    let response = provider.lock().unwrap().answer(&headers, body, arrived);
    match response {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

impl Provider {
    pub(super) fn new(api: Api, model: Model) -> Self {
        let (cache, thoughts, exchanges, refusals) = Default::default();
        Self { api, model, cache, thoughts, window: 1_000_000, exchanges, refusals }
    }

    fn dialect(&self) -> &'static dyn Dialect {
        match self.api {
            Api::Messages => &messages::Messages,
            Api::Responses => &responses::Responses,
            Api::Chat => &chat::Chat,
        }
    }

    fn answer(&mut self, headers: &HeaderMap, text: String, arrived: Instant) -> Option<Response> {
        let (dialect, body) = (self.dialect(), serde_json::from_str(&text).unwrap_or_default());
        let (prompt, prefixes) = match self.admit(headers, &body) {
            Ok(admitted) => admitted,
            Err(trouble) => {
                self.refusals.push(format!("{trouble:?}"));
                return Some(respond(dialect.refuse(&trouble), &[], None).0);
            }
        };
        let usage = self.cache.account(self.api, &body, &prompt, &prefixes);
        let request = Arc::new(Seen { body: text, parts: prompt.parts, usage, arrived });
        let asked = Asked { body: &body, usage, serial: self.exchanges.len() };
        let sent = match (self.model)(&request) {
            Reply::Turn(turn) => {
                self.thoughts.insert(dialect.thought(asked.serial), prefixes[prefixes.len() - 1]);
                Some(respond(dialect.write(&turn, &asked), &[], turn.cut))
            }
            Reply::Refuse(trouble, headers) => {
                Some(respond(dialect.refuse(&trouble), &headers, None))
            }
            Reply::FailMidway(trouble) => {
                let Sent::Events(whole) = dialect.write(&Turn::default(), &asked) else {
                    panic!("only a stream can fail midway")
                };
                let first = whole.split_inclusive("\n\n").next().unwrap();
                Some(respond(Sent::Events([first, &dialect.fail(&trouble)].concat()), &[], None))
            }
            Reply::Silence => None,
        };
        // Freeing a long request takes time, which must not count as the client's.
        drop(body);
        let (response, reply) = sent.unzip();
        let reply = reply.unwrap_or_default();
        self.exchanges.push(Exchange { request, reply, answered: Instant::now() });
        response
    }

    fn admit(&self, headers: &HeaderMap, body: &Value) -> Result<(Prompt, Vec<u64>), Trouble> {
        if self.dialect().key(headers) != Some(KEY) {
            return Err(Trouble::BadKey);
        }
        let (prompt, prefixes) = self.check(headers, body).map_err(Trouble::Invalid)?;
        match prompt.parts.iter().map(Part::tokens).sum() {
            tokens if tokens > self.window => {
                Err(Trouble::Overflow { tokens, window: self.window })
            }
            _ => Ok((prompt, prefixes)),
        }
    }

    fn check(&self, headers: &HeaderMap, body: &Value) -> Checked<(Prompt, Vec<u64>)> {
        let is_json = header(headers, "content-type") == Some("application/json");
        require(is_json, "content-type: expected application/json")?;
        let prompt = self.dialect().read(headers, body)?;
        prompt.check_pairs()?;
        let prefixes = prompt.prefixes();
        for (part, before) in prompt.parts.iter().zip([0].iter().chain(&prefixes)) {
            let Part::Thought(thought) = part else { continue };
            let signed = self.thoughts.get(thought).ok_or("invalid signature on reasoning")?;
            // OpenAI would drop the item and go on. It is refused here so that the loss is seen.
            let holds = signed == before || self.api == Api::Chat;
            require(holds, "reasoning was sent back after what came before it had changed")?;
        }
        Ok((prompt, prefixes))
    }
}

pub(super) fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

/// A server-sent event that is named after its type.
pub(super) fn event(data: Value) -> String {
    format!("event: {}\ndata: {data}\n\n", data["type"].as_str().unwrap())
}

/// The response, and its body again.
fn respond(sent: Sent, headers: &[(&str, &str)], cut: Option<usize>) -> (Response, String) {
    let (status, media_type, text) = match sent {
        Sent::Events(events) => (200, "text/event-stream; charset=utf-8", events),
        Sent::Json(status, body) => (status, "application/json", body.to_string()),
    };
    let mut bytes = text.into_bytes();
    bytes.truncate(cut.unwrap_or(usize::MAX));
    let text = String::from_utf8_lossy(&bytes).into();
    let head = Response::builder().status(status).header("content-type", media_type);
    let head = headers.iter().fold(head, |head, &(name, value)| head.header(name, value));
    (head.body(bytes.into()).unwrap(), text)
}
