//! A server on loopback that gives canned responses on any path, and a client's view of it.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use axum::Json;
use axum::http::{HeaderMap, StatusCode, Uri};
use axum::response::{IntoResponse, Response};
use parking_lot::Mutex;
use serde_json::Value;
use skillcell_agent::history::Message;
use skillcell_agent::{ModelError, ModelSettings, Reply, Request, connect};
use skillcell_core::{Context, Event, ToolSpec};
use tokio::net::TcpListener;

use crate::server::{KEY, event};

pub(crate) struct Posted {
    pub(crate) target: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Value,
}

pub(crate) struct Canned {
    pub(crate) settings: ModelSettings,
    pub(crate) cx: Context,
    pub(crate) tools: Vec<ToolSpec>,
    pub(crate) posted: Arc<Mutex<Vec<Posted>>>,
    /// The wait before each retry.
    pub(crate) waits: Arc<Mutex<Vec<Duration>>>,
}

impl Canned {
    /// Once the script has run out, it refuses.
    pub(crate) async fn start(script: impl IntoIterator<Item = Response>) -> Self {
        let script = Arc::new(Mutex::new(VecDeque::from_iter(script)));
        let (posted, waits) = (Arc::new(Mutex::new(Vec::new())), Arc::new(Mutex::new(Vec::new())));
        let log = posted.clone();
        let serve = move |uri: Uri, headers, Json(body)| async move {
            log.lock().push(Posted { target: uri.to_string(), headers, body });
            script.lock().pop_front().unwrap_or(StatusCode::BAD_REQUEST.into_response())
        };
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let settings = ModelSettings {
            base_url: Some(format!("http://{}", listener.local_addr().unwrap())),
            key: Some(KEY.into()),
            ..ModelSettings::default()
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(serve)).into_future());
        let log = waits.clone();
        let cx = Context::new().observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
            if let Event::ModelRetrying { wait, .. } = event {
                log.lock().push(wait);
            }
        }));
        Self { settings, cx, tools: Vec::new(), posted, waits }
    }

    pub(crate) async fn ask(&self, model: &str) -> Result<Reply, ModelError> {
        self.tell(model, &[Message::User("Do it.".into())]).await
    }

    /// The body of the request for this history.
    pub(crate) async fn body(&self, model: &str, history: &[Message]) -> Value {
        _ = self.tell(model, history).await;
        self.posted.lock().pop().unwrap().body
    }

    async fn tell(&self, model: &str, history: &[Message]) -> Result<Reply, ModelError> {
        let request = Request { system: "Be brief.", tools: &self.tools, history };
        connect(Some(model), &self.settings).unwrap().reply(request, &self.cx).await
    }
}

pub(crate) fn stream<T: std::fmt::Display>(events: impl IntoIterator<Item = T>) -> Response {
    events.into_iter().flat_map(event).collect::<Vec<_>>().into_response()
}

pub(crate) fn document(status: u16, headers: &[(&'static str, &str)], body: Value) -> Response {
    let mut response = (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
    for (name, value) in headers {
        response.headers_mut().insert(*name, value.parse().unwrap());
    }
    response
}
