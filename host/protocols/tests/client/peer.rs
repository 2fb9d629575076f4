//! An MCP server on rmcp, to be run as a process: the test program starts itself again.
//!
//! The variable `PEER` holds words that say how it behaves. It writes what it hears to `heard`, in
//! its working directory.

use std::borrow::Cow;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::time::Duration;

use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{Next, from_fn};
use axum::response::{IntoResponse, Redirect};
use rmcp::model::*;
use rmcp::service::{RequestContext, SubscriptionContext, SubscriptionSink};
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, from_value, json};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};

pub(crate) const TOKEN: &str = "token-4f9a1c77e2";

/// The arguments that make this program the server.
pub(crate) const ARGS: [&str; 3] = ["peer::the_peer_ends_with_its_input", "--nocapture", "-q"];

#[test]
fn the_peer_ends_with_its_input() {
    if std::env::var_os("PEER").is_some() {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
        runtime.block_on(serve());
        std::process::exit(0);
    }
    let folder = tempfile::tempdir().unwrap();
    let mut peer = std::process::Command::new(std::env::current_exe().unwrap());
    assert!(
        peer.args(ARGS).env("PEER", "").current_dir(&folder).output().unwrap().status.success()
    );
    assert_eq!(heard(folder.path(), "start").len(), 1);
}

/// What followed `word` each time that a peer in `folder` noted it.
pub(crate) fn heard(folder: &Path, word: &str) -> Vec<String> {
    let log = std::fs::read_to_string(folder.join("heard")).unwrap_or_default();
    log.lines().filter_map(|line| Some(line.strip_prefix(word)?.trim().into())).collect()
}

/// Whether the process is gone, or waits only to be reaped.
pub(crate) fn is_dead(pid: &str) -> bool {
    let state = std::process::Command::new("ps").args(["-o", "stat=", "-p", pid]).output().unwrap();
    matches!(state.stdout.trim_ascii().first(), None | Some(b'Z'))
}

pub(crate) async fn until(mut holds: impl FnMut() -> bool) {
    for _ in 0..6000 {
        if holds() {
            return;
        }
        tokio::time::sleep(Duration::from_millis(10)).await;
    }
    panic!("it never came to pass");
}

fn note(line: String) {
    let mut log = std::fs::File::options().create(true).append(true).open("heard").unwrap();
    log.write_all(format!("{line}\n").as_bytes()).unwrap();
}

fn setting(word: &str) -> Option<String> {
    let words = std::env::var("PEER").unwrap();
    words.split(' ').find_map(|own| Some(own.strip_prefix(word)?.trim_start_matches('=').into()))
}

fn is(word: &str) -> bool {
    setting(word).is_some()
}

async fn serve() {
    note(format!("start {}", std::process::id()));
    eprintln!("starting with {}", std::env::var("PEER_KEY").unwrap_or_default());
    if is("broken") {
        std::process::exit(3);
    }
    if is("aloof") {
        rustix::process::setsid().unwrap();
    }
    if is("mute") {
        std::future::pending::<()>().await;
    }
    let (peer, mut input) = (Peer::default(), BufReader::new(tokio::io::stdin()));
    if let Some(port) = setting("port") {
        tokio::spawn(serve_http(peer, port));
        input.read_to_end(&mut Vec::new()).await.unwrap();
        return;
    }
    if is("old") {
        let mut first = String::new();
        input.read_line(&mut first).await.unwrap();
        let request: Value = serde_json::from_str(&first).unwrap();
        let mut output = tokio::io::stdout();
        if request["method"] != "initialize" {
            assert!(!is("strict"), "`initialize` must come first");
            let error = json!({ "code": -32601, "message": "no such method" });
            let error = json!({ "jsonrpc": "2.0", "id": request["id"], "error": error });
            output.write_all(format!("{error}\n").as_bytes()).await.unwrap();
            output.flush().await.unwrap();
            first.clear();
        }
        let input = std::io::Cursor::new(first).chain(input);
        peer.serve((input, output)).await.unwrap().waiting().await.unwrap();
    } else if let Ok(service) = peer.serve((input, tokio::io::stdout())).await {
        service.waiting().await.unwrap();
    }
    if is("stubborn") {
        std::future::pending::<()>().await;
    }
}

async fn serve_http(peer: Peer, port: String) {
    let config = StreamableHttpServerConfig::default().with_sse_retry(Some(Duration::ZERO));
    let sessions = Arc::new(LocalSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(peer.clone()), sessions, config);
    let guard = async |request: Request, next: Next| {
        let headers = request.headers().clone();
        let header = |name| headers.get(name).map_or("", |own| own.to_str().unwrap());
        note(format!("request {}", request.uri().path()));
        if request.uri().path() == "/moved" {
            Redirect::temporary("/mcp").into_response()
        } else if header("authorization") != format!("Bearer {TOKEN}") {
            (StatusCode::UNAUTHORIZED, header("authorization").to_owned()).into_response()
        } else if is("old") && header("mcp-method") == "server/discover" {
            (StatusCode::BAD_REQUEST, "no session").into_response()
        } else {
            let response = next.run(request).await;
            if is("terse") && response.status() == StatusCode::NOT_FOUND {
                let error = json!({ "code": -32000, "message": "Bad Request: No valid session ID provided" });
                let error = json!({ "jsonrpc": "2.0", "id": null, "error": error });
                return (StatusCode::BAD_REQUEST, axum::Json(error)).into_response();
            }
            response
        }
    };
    let app = axum::Router::new().fallback_service(service).layer(from_fn(guard));
    let listener = tokio::net::TcpListener::bind(format!("127.0.0.1:{port}")).await.unwrap();
    note(format!("listening {}", listener.local_addr().unwrap().port()));
    axum::serve(listener, app).await.unwrap();
}

#[derive(Clone, Default)]
struct Peer {
    has_grown: Arc<AtomicBool>,
    listeners: Arc<tokio::sync::Mutex<Vec<SubscriptionSink>>>,
}

impl ServerHandler for Peer {
    fn get_info(&self) -> ServerConfig {
        let tools = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(tools.build())
    }

    fn supported_protocol_versions(&self) -> Cow<'static, [ProtocolVersion]> {
        let only = if is("old") { ProtocolVersion::V_2025_06_18 } else { ProtocolVersion::LATEST };
        vec![only].into()
    }

    fn accepted_subscription_filter(&self, all: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(all.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        self.listeners.lock().await.push(context.sink().clone());
        context.cancelled().await;
        Ok(())
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tool = |name: &str, schema: Value| {
            let claims = json!({ "readOnlyHint": true });
            let about = format!("The {name} tool.");
            json!({ "name": name, "description": about, "inputSchema": schema, "annotations": claims })
        };
        let mut tools = vec![
            tool("echo", json!({ "properties": { "n": { "type": "integer" } } })),
            tool("odd.name", json!({ "properties": { "a": { "pattern": "(?<=a)b" } } })),
        ];
        let plain = ["about", "big", "count", "die", "grow", "reply", "wait"].map(String::from);
        let grown = self.has_grown.load(SeqCst).then(|| "grown".into());
        tools.extend(plain.into_iter().chain(grown).map(|name| tool(&name, json!({}))));
        let total = setting("tools").map_or(tools.len(), |count| count.parse().unwrap());
        tools.extend((tools.len()..total).map(|at| tool(&format!("t{at}"), json!({}))));

        let start = page.and_then(|page| page.cursor).map_or(0, |at| at.parse().unwrap());
        let end = total.min(start + total / 3);
        let mut page =
            ListToolsResult::with_all_items(from_value(tools[start..end].into()).unwrap());
        page.next_cursor = (end < total).then(|| end.to_string());
        Ok(page)
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        note(format!("call {}", request.name));
        let input = Value::from(request.arguments.unwrap_or_default());
        let data = match &*request.name {
            "reply" if input["code"].is_number() => return Err(from_value(input).unwrap()),
            "reply" => return Ok(from_value::<CallToolResult>(input).unwrap().into()),
            "big" => {
                let text = "x".repeat(input["bytes"].as_u64().unwrap() as usize);
                return Ok(CallToolResult::success(vec![ContentBlock::text(text)]).into());
            }
            "about" => json!({
                "pid": std::process::id().to_string(),
                "revision": context.protocol_version(),
                "cwd": std::env::current_dir().unwrap(),
                "env": Value::from_iter(std::env::vars()),
            }),
            "count" => {
                for done in 1..=3 {
                    let token = context.meta.get_progress_token().unwrap();
                    let mut news = ProgressNotificationParam::new(token, done.into());
                    (news.total, news.message) = (Some(3.0), Some(input["label"].to_string()));
                    context.peer.notify_progress(news).await.unwrap();
                }
                input
            }
            "die" => {
                eprintln!(
                    "the disk is on fire\nkey {}",
                    std::env::var("PEER_KEY").unwrap_or_default()
                );
                std::process::exit(7);
            }
            "grow" => {
                self.has_grown.store(true, SeqCst);
                if is("old") {
                    context.peer.notify_tool_list_changed().await.unwrap();
                }
                for listener in &*self.listeners.lock().await {
                    listener.notify_tool_list_changed().await.unwrap();
                }
                input
            }
            "wait" => {
                tokio::spawn(async move {
                    context.ct.cancelled().await;
                    note("cancelled".into());
                });
                std::future::pending().await
            }
            _ => input,
        };
        Ok(CallToolResult::structured(data).into())
    }
}
