//! One client, on standard input and output.

use std::io;
use std::os::fd::AsFd;
use std::os::unix::net;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{ClientJsonRpcMessage, JsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::ServerInitializeError;
use rmcp::transport::Transport;
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::io::stdio_pipes;
use rmcp::{RoleServer, ServiceExt};
use skillcell_core::CancellationToken;
use tokio::io::{AsyncRead, AsyncWrite, empty};
use tokio::net::UnixStream;
use tokio::task::JoinSet;

use super::Server;
use super::handler::Handler;
use super::lines::{Line, Lines};

/// How long calls may go on once the input has ended. A script that pipes its requests in still
/// wants their answers, while a client that has left sends a signal after two seconds.
const GRACE: Duration = Duration::from_secs(1);

/// The conversation has a thread to itself. Among a runtime's workers, each message would pass from
/// one to another and wake the rest, which takes longer than a small call.
pub(super) async fn serve(server: Arc<Server>, stop: CancellationToken) -> io::Result<()> {
    let alone = move || {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(connect(server, stop));
        // A read of a terminal cannot be interrupted.
        runtime.shutdown_background();
        served
    };
    tokio::task::spawn_blocking(alone).await?
}

/// Pipes and sockets are polled, since handing each read and write to another thread would take
/// longer than a call. Files and terminals are left blocking.
async fn connect(server: Arc<Server>, stop: CancellationToken) -> io::Result<()> {
    match (socket(io::stdin()), socket(io::stdout())) {
        // Node gives its children these.
        (Some(input), Some(output)) => {
            converse(server, (polled(input)?, polled(output)?), stop).await
        }
        _ => converse(server, stdio_pipes(), stop).await,
    }
}

fn socket(stream: impl AsFd) -> Option<net::UnixStream> {
    let socket = net::UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().is_ok().then_some(socket)
}

fn polled(socket: net::UnixStream) -> io::Result<UnixStream> {
    socket.set_nonblocking(true)?;
    UnixStream::from_std(socket)
}

async fn converse(
    server: Arc<Server>,
    (input, output): (
        impl AsyncRead + Send + Unpin + 'static,
        impl AsyncWrite + Send + Unpin + 'static,
    ),
    stop: CancellationToken,
) -> io::Result<()> {
    let ended = CancellationToken::new();
    let client = Client {
        input: Lines::new(input),
        output: AsyncRwTransport::new(empty(), output),
        refusals: JoinSet::new(),
        ended: ended.clone(),
    };
    let session = async {
        match Handler::new(server, ended.clone()).serve_with_ct(client, stop.clone()).await {
            Ok(session) => session.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => {
                Ok(())
            }
            Err(error) => Err(io::Error::other(error)),
        }
    };
    let cancel_stragglers = async {
        ended.cancelled().await;
        tokio::time::sleep(GRACE).await;
        stop.cancel();
        std::future::pending().await
    };
    tokio::select! {
        result = session => result,
        never = cancel_stragglers => never,
    }
}

struct Client<R, T> {
    input: Lines<R>,
    output: T,
    /// rmcp may drop `receive` at any point, so its answers are written by a task.
    refusals: JoinSet<io::Result<()>>,
    /// Cancelled when the input has ended.
    ended: CancellationToken,
}

impl<R, T> Transport<RoleServer> for Client<R, T>
where
    R: AsyncRead + Send + Unpin,
    T: Transport<RoleServer, Error = io::Error>,
{
    type Error = io::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.output.send(message)
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        loop {
            self.refusals.join_next().await;
            match self.input.next().await {
                Ok(Some(Line::Message(
                    message @ (JsonRpcMessage::Request(_) | JsonRpcMessage::Notification(_)),
                ))) => return Some(message),
                // We ask nothing, and before the handshake rmcp would end at a stray answer.
                Ok(Some(Line::Message(_) | Line::Noise)) => {}
                Ok(Some(Line::Refused(answer))) => {
                    self.refusals.spawn(self.output.send(answer));
                }
                Ok(None) => break,
                Err(error) => {
                    tracing::warn!("cannot read standard input: {error}");
                    break;
                }
            }
        }
        self.ended.cancel();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.output.close().await
    }
}
