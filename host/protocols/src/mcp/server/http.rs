//! Any number of clients, over streamable HTTP on this machine alone.

use std::net::{Ipv4Addr, SocketAddr};
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use axum::Router;
use axum::extract::{Request, State};
use axum::http::{StatusCode, header};
use axum::response::{IntoResponse, Response};
use axum::routing::any;
use axum::serve::ListenerExt;
use rmcp::transport::common::http_header::HEADER_SESSION_ID;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{
    SessionManager, StreamableHttpServerConfig, StreamableHttpService,
};
use skillcell_core::CancellationToken;
use tokio::net::TcpListener;

use super::handler::Handler;
use super::{MAX_MESSAGE, Server, Token};

const PATH: &str = "/mcp";
/// Only the older revisions have sessions.
const MAX_SESSIONS: usize = 256;
/// How long a session lasts with no request and no open stream.
const SESSION_IDLE: Duration = Duration::from_mins(30);
/// How long a connection can delay stopping.
const LINGER: Duration = Duration::from_secs(1);

/// A port on a loopback address. It parses from `8080`, `localhost:8080` or `[::1]:8080`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(SocketAddr);

/// Text that is not an [`Address`].
#[derive(Debug, thiserror::Error)]
pub enum InvalidAddress {
    /// It is no address at all.
    #[error("write a port, or a loopback address and a port, such as 127.0.0.1:8080")]
    Malformed,
    /// Other machines could reach it.
    #[error("only loopback is served; use 127.0.0.1, and a tunnel such as `ssh -L` from elsewhere")]
    NotLoopback,
}

impl FromStr for Address {
    type Err = InvalidAddress;

    fn from_str(text: &str) -> Result<Self, InvalidAddress> {
        let address = match text.strip_prefix("localhost:").unwrap_or(text).parse::<u16>() {
            Ok(port) => SocketAddr::from((Ipv4Addr::LOCALHOST, port)),
            Err(_) => text.parse().map_err(|_| InvalidAddress::Malformed)?,
        };
        address.ip().is_loopback().then_some(Self(address)).ok_or(InvalidAddress::NotLoopback)
    }
}

impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// A port that is open for [`Server::http`].
#[derive(Debug)]
pub struct Listener {
    socket: TcpListener,
    address: SocketAddr,
}

impl Listener {
    /// Opens the port or, for port 0, any free one.
    pub async fn bind(address: Address) -> io::Result<Self> {
        let socket = TcpListener::bind(address.0).await?;
        Ok(Self { address: socket.local_addr()?, socket })
    }

    /// What to tell clients.
    pub fn url(&self) -> String {
        format!("http://{}{PATH}", self.address)
    }
}

struct Door {
    token: Token,
    sessions: Arc<LocalSessionManager>,
    service: StreamableHttpService<Handler, LocalSessionManager>,
}

pub(super) async fn serve(
    server: Arc<Server>,
    Listener { socket, address }: Listener,
    token: Token,
    stop: CancellationToken,
) -> io::Result<()> {
    // A page elsewhere can point its own name at this machine, but cannot claim one of these. The
    // port may be a tunnel's.
    let own = address.to_string();
    let hosts = ["localhost", "127.0.0.1", "[::1]", own.rsplit_once(':').map_or("", |(ip, _)| ip)];
    let config = StreamableHttpServerConfig::default()
        .with_allowed_hosts(hosts)
        .with_allowed_origins(hosts.map(|host| format!("http://{host}:*")))
        .with_max_request_body_bytes(MAX_MESSAGE)
        .with_json_response(true)
        .with_cancellation_token(stop.clone());
    let mut sessions = LocalSessionManager::default();
    sessions.session_config.keep_alive = Some(SESSION_IDLE);
    let (sessions, closing) = (Arc::new(sessions), stop.clone());
    let handler = move || Ok(Handler::new(server.clone(), closing.clone()));
    let service = StreamableHttpService::new(handler, sessions.clone(), config);

    let routes = Router::new()
        .route(PATH, any(answer))
        .fallback(async || (StatusCode::NOT_FOUND, format!("MCP is at {PATH}\n")))
        .with_state(Arc::new(Door { token, sessions, service }));
    // Events are small, and each is wanted at once.
    let socket = socket.tap_io(|connection| drop(connection.set_nodelay(true)));
    let serving =
        axum::serve(socket, routes).with_graceful_shutdown(stop.clone().cancelled_owned());
    tokio::select! {
        served = serving => served,
        () = async { stop.cancelled().await; tokio::time::sleep(LINGER).await } => Ok(()),
    }
}

async fn answer(State(door): State<Arc<Door>>, request: Request) -> Response {
    let authorization = request.headers().get(header::AUTHORIZATION);
    if !authorization.and_then(|value| value.to_str().ok()).is_some_and(|it| door.token.admits(it))
    {
        let advice = "send the server's token, as the header `Authorization: Bearer TOKEN`\n";
        let challenge = [(header::WWW_AUTHENTICATE, "Bearer")];
        return (StatusCode::UNAUTHORIZED, challenge, advice).into_response();
    }
    let response = door.service.handle(request).await;
    // Only the answer shows that a request has opened a session.
    if let Some(opened) = response.headers().get(HEADER_SESSION_ID).and_then(|id| id.to_str().ok())
        && door.sessions.sessions.read().await.len() > MAX_SESSIONS
    {
        let _ = door.sessions.close_session(&opened.into()).await;
        let advice = format!("{MAX_SESSIONS} sessions are open; close one, or try again later\n");
        return (StatusCode::SERVICE_UNAVAILABLE, advice).into_response();
    }
    response.into_response()
}
