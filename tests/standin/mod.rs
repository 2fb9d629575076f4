//! Strict stand-ins, on loopback, for Anthropic Messages, OpenAI Responses and Chat Completions.
//!
//! Each reads a request into [`Part`]s, refuses what the provider refuses, accounts for the cache, and
//! streams the [`Reply`] of a script that belongs to no provider. The rules come from the providers'
//! own Python packages, and no code is shared with the clients under test.

#![allow(dead_code, unused_imports, reason = "each program that includes it uses only a part")]

mod cache;
mod chat;
mod messages;
mod prompt;
mod provider;
mod reply;
mod responses;

use std::sync::{Arc, Mutex};
use std::time::Instant;

use axum::Router;
use axum::extract::DefaultBodyLimit;
use axum::routing::post;
use axum::serve::ListenerExt;
use tokio::sync::oneshot;

use self::provider::Provider;
pub(crate) use self::{
    cache::Usage,
    prompt::Part,
    reply::{Reply, Trouble},
};

/// The only key that is accepted.
pub(crate) const KEY: &str = "sk-stand-in";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Api {
    Messages,
    Responses,
    Chat,
}

impl Api {
    pub(crate) const ALL: [Self; 3] = [Self::Messages, Self::Responses, Self::Chat];

    /// A model's name, for which skillcell speaks this API.
    pub(crate) fn model(self) -> &'static str {
        match self {
            Self::Messages => "anthropic/claude-sonnet-5-6",
            Self::Responses => "openai/gpt-6.2-sol",
            Self::Chat => "compatible/stand-in",
        }
    }

    /// Where the command looks for that model's key.
    pub(crate) fn key_variable(self) -> &'static str {
        match self {
            Self::Messages => "ANTHROPIC_API_KEY",
            Self::Responses => "OPENAI_API_KEY",
            Self::Chat => "SKILLCELL_API_KEY",
        }
    }

    /// The path of the base URL, as in the provider's SDK, and the path from there.
    fn paths(self) -> [&'static str; 2] {
        match self {
            Self::Messages => ["", "/v1/messages"],
            Self::Responses => ["/v1", "/responses"],
            Self::Chat => ["/v1", "/chat/completions"],
        }
    }
}

/// A request that passed every check.
#[derive(Debug)]
pub(crate) struct Seen {
    pub body: String,
    pub parts: Vec<Part>,
    pub usage: Usage,
    /// When its last byte had come.
    pub arrived: Instant,
}

impl Seen {
    /// Whether the user or the loop has said something with `words` in it.
    pub(crate) fn says(&self, words: &str) -> bool {
        self.parts.iter().any(|part| matches!(part, Part::User(text) if text.contains(words)))
    }

    pub(crate) fn results(&self) -> Vec<&str> {
        let texts = self.parts.iter().filter_map(|part| match part {
            Part::Result { text, .. } => Some(text.as_str()),
            _ => None,
        });
        texts.collect()
    }
}

/// A request, and what became of it.
#[derive(Clone, Debug)]
pub(crate) struct Exchange {
    pub request: Arc<Seen>,
    /// The body that was sent back.
    pub reply: String,
    /// When that was ready to send.
    pub answered: Instant,
}

/// It serves from a thread of its own until it is dropped.
pub(crate) struct StandIn {
    pub api: Api,
    pub base_url: String,
    provider: Arc<Mutex<Provider>>,
    _running: oneshot::Sender<()>,
}

impl StandIn {
    /// One that gives these replies in turn.
    pub(crate) fn scripted(api: Api, script: impl IntoIterator<Item = Reply>) -> Self {
        let mut script = Vec::from_iter(script).into_iter();
        Self::start(api, move |_| script.next().expect("the script has run out"))
    }

    /// One in which `model` replies to each request that passes the checks.
    pub(crate) fn start(api: Api, model: impl FnMut(&Seen) -> Reply + Send + 'static) -> Self {
        let provider = Arc::new(Mutex::new(Provider::new(api, Box::new(model))));
        let app = Router::new()
            .route(&api.paths().concat(), post(provider::serve))
            .layer(DefaultBodyLimit::max(32 << 20))
            .with_state(provider.clone());
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        listener.set_nonblocking(true).unwrap();
        let base_url = format!("http://{}{}", listener.local_addr().unwrap(), api.paths()[0]);
        let (_running, dropped) = oneshot::channel();
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        let serve = async {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            let listener = listener.tap_io(|socket| _ = socket.set_nodelay(true));
            tokio::spawn(axum::serve(listener, app).into_future());
            _ = dropped.await;
        };
        std::thread::spawn(move || runtime.block_on(serve));
        Self { api, base_url, provider, _running }
    }

    /// Sets the most tokens that a request may have. The default is a million.
    pub(crate) fn window(self, tokens: u64) -> Self {
        self.provider.lock().unwrap().window = tokens;
        self
    }

    pub(crate) fn endpoint(&self) -> String {
        [&self.base_url, self.api.paths()[1]].concat()
    }

    /// The requests that passed, with their replies.
    pub(crate) fn exchanges(&self) -> Vec<Exchange> {
        self.provider.lock().unwrap().exchanges.clone()
    }

    /// Why the others did not.
    pub(crate) fn refusals(&self) -> Vec<String> {
        self.provider.lock().unwrap().refusals.clone()
    }

    /// The requests, of which none may have been refused.
    #[track_caller]
    pub(crate) fn requests(&self) -> Vec<Arc<Seen>> {
        assert_eq!(self.refusals(), [""; 0], "{:?}", self.api);
        self.exchanges().into_iter().map(|exchange| exchange.request).collect()
    }
}
