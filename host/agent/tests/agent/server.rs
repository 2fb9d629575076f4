//! A Chat Completions server on loopback that plays a script, and rejects what real ones reject.

use std::collections::{HashSet, VecDeque};
use std::convert::Infallible;
use std::sync::{Arc, Mutex};

use axum::body::Body;
use axum::extract::State;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::serve::ListenerExt;
use axum::{Json, Router};
use futures::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::sync::Notify;

pub(crate) const KEY: &str = "sk-test-key";

pub(crate) enum Answer {
    Stream(Vec<u8>),
    /// These bytes, and then nothing, on a connection that stays open.
    Stall(Vec<u8>),
    /// Not even the headers.
    Silence,
    Json(u16, Value),
}

#[derive(Default)]
pub(crate) struct Server {
    script: Mutex<VecDeque<Answer>>,
    pub(crate) requests: Mutex<Vec<Value>>,
    pub(crate) asked: Notify,
}

impl Server {
    /// Gives the server and its base URL. It stops with the test's runtime.
    pub(crate) async fn start(script: impl IntoIterator<Item = Answer>) -> (Arc<Self>, String) {
        let script = Mutex::new(script.into_iter().collect());
        let server = Arc::new(Self { script, ..Self::default() });
        let app = Router::new().route("/v1/chat/completions", post(complete));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let listener = listener.tap_io(|socket| socket.set_nodelay(true).unwrap());
        tokio::spawn(axum::serve(listener, app.with_state(server.clone())).into_future());
        (server, url)
    }
}

async fn complete(
    State(server): State<Arc<Server>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let error = |status, message| Answer::Json(status, json!({ "error": { "message": message } }));
    let key = headers.get("authorization").map_or("", |value| value.to_str().unwrap());
    let answer = match check(&request) {
        _ if key != format!("Bearer {KEY}") => error(401, format!("wrong key: {key}")),
        Err(problem) => error(400, problem.into()),
        Ok(()) => server.script.lock().unwrap().pop_front().expect("the script has run out"),
    };
    server.requests.lock().unwrap().push(request);
    server.asked.notify_one();
    let body = match answer {
        Answer::Stream(bytes) => Body::from(bytes),
        Answer::Stall(bytes) => {
            Body::from_stream(stream::iter([Ok::<_, Infallible>(bytes)]).chain(stream::pending()))
        }
        Answer::Silence => std::future::pending().await,
        Answer::Json(status, body) => {
            return (StatusCode::from_u16(status).unwrap(), Json(body)).into_response();
        }
    };
    ([("content-type", "text/event-stream")], body).into_response()
}

fn check(request: &Value) -> Result<(), &'static str> {
    let require = |holds: bool, problem| holds.then_some(()).ok_or(problem);
    require(request["model"].is_string() && request["stream"] == true, "bad model or stream")?;
    let mut names = HashSet::new();
    for tool in list(&request["tools"]) {
        require(names.insert(function_name(tool)?), "two tools share a name")?;
        require(tool["function"]["parameters"]["type"] == "object", "bad parameters")?;
    }
    let (mut ids, mut unanswered) = (HashSet::new(), HashSet::new());
    for message in list(&request["messages"]) {
        let calls = list(&message["tool_calls"]);
        let has_content = message["content"].is_string() || !list(&message["content"]).is_empty();
        require(has_content || !calls.is_empty(), "no content")?;
        require(message["tool_calls"] != json!([]), "empty tool_calls")?;
        match message["role"].as_str() {
            Some("tool") => require(unanswered.remove(&message["tool_call_id"]), "stray result")?,
            Some("system" | "user" | "assistant") => require(unanswered.is_empty(), "no result")?,
            _ => return Err("bad role"),
        }
        for call in calls {
            function_name(call)?;
            let id = call["id"].as_str().unwrap_or_default();
            require(!id.is_empty() && ids.insert(id), "empty or repeated id")?;
            let arguments = call["function"]["arguments"].as_str().unwrap_or_default();
            let arguments: Value = serde_json::from_str(arguments).unwrap_or_default();
            require(arguments.is_object(), "bad arguments")?;
            unanswered.insert(&call["id"]);
        }
    }
    require(unanswered.is_empty(), "no result")
}

fn function_name(entry: &Value) -> Result<&str, &'static str> {
    let name = entry["function"]["name"].as_str().unwrap_or_default();
    let valid = entry["type"] == "function"
        && (1..=64).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "_-".contains(c));
    valid.then_some(name).ok_or("bad function")
}

pub(crate) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// One event for each delta, with nothing to end the reply.
pub(crate) fn unfinished(deltas: &[Value]) -> Vec<u8> {
    deltas.iter().flat_map(|delta| event(json!({ "choices": [{ "delta": delta }] }))).collect()
}

pub(crate) fn finished(deltas: &[Value], reason: &str) -> Vec<u8> {
    let end = event(json!({ "choices": [{ "finish_reason": reason }] }));
    [unfinished(deltas), end, event("[DONE]")].concat()
}

pub(crate) fn event(data: impl std::fmt::Display) -> Vec<u8> {
    format!("data: {data}\n\n").into()
}

pub(crate) fn reply(deltas: &[Value]) -> Answer {
    Answer::Stream(finished(deltas, "stop"))
}

pub(crate) fn text(text: &str) -> Value {
    json!({ "content": text })
}

/// A whole call in one delta, with no index.
pub(crate) fn call(id: &str, name: &str, arguments: impl ToString) -> Value {
    let function = json!({ "name": name, "arguments": arguments.to_string() });
    json!({ "tool_calls": [{ "id": id, "type": "function", "function": function }] })
}

pub(crate) fn output(answer: &str) -> Value {
    call("out", "output", json!({ "answer": answer }))
}
