//! Our tools, for any client.
//!
//! Start with [`Server`]. `offer` decides what a client sees, `call` and `reply` take a request to
//! its result, and `handler` joins them to rmcp, which speaks both revisions of the protocol.

mod call;
mod guides;
mod handler;
mod http;
mod lines;
mod offer;
mod reply;
mod schema;
mod selection;
mod stdio;
mod token;

use std::io;
use std::sync::Arc;

use skillcell_core::{CancellationToken, Outcome, Toolbox};
use tokio::runtime::Handle;
use tokio::sync::watch;
use tokio::task::JoinSet;

pub use self::http::{Address, InvalidAddress, Listener};
pub use self::offer::Listing;
use self::offer::Offer;
pub use self::selection::Selection;
pub use self::token::{InvalidToken, Token};

/// The largest message that is read: an input at its default limit of 16 MiB, and room to spare.
const MAX_MESSAGE: usize = 20 << 20;

type Remedies = dyn Fn(&Outcome) -> Vec<String> + Send + Sync;

/// Serves a toolbox, and tells clients when its tools change. Each call is a run of its own, on a
/// task of its own.
#[must_use]
pub struct Server {
    offer: Offer,
    remedies: Box<Remedies>,
    workers: Handle,
    /// Each call under way holds a receiver.
    under_way: watch::Sender<()>,
}

impl Server {
    /// A server for the part of `toolbox` that `selection` chooses. Calls run on the current
    /// runtime.
    pub fn new(toolbox: Arc<dyn Toolbox>, selection: Selection) -> Self {
        let offer = Offer::new(toolbox, selection);
        Self {
            offer,
            workers: Handle::current(),
            remedies: Box::new(|_| Vec::new()),
            under_way: watch::Sender::new(()),
        }
    }

    /// Gives the commands by which the user could grant what a call was denied. The model is shown
    /// them, so that it can ask.
    pub fn remedies(self, of: impl Fn(&Outcome) -> Vec<String> + Send + Sync + 'static) -> Self {
        Self { remedies: Box::new(of), ..self }
    }

    /// Serves one client on standard input and output, until it leaves or `stop` is cancelled. No
    /// call is under way when this returns.
    pub async fn stdio(self, stop: CancellationToken) -> io::Result<()> {
        self.run(stop, stdio::serve).await
    }

    /// Serves every client that has `token`, until `stop` is cancelled. No call is under way when
    /// this returns.
    pub async fn http(
        self,
        listener: Listener,
        token: Token,
        stop: CancellationToken,
    ) -> io::Result<()> {
        self.run(stop, |server, stop| http::serve(server, listener, token, stop)).await
    }

    async fn run<F: Future>(
        self,
        stop: CancellationToken,
        serve: impl FnOnce(Arc<Self>, CancellationToken) -> F,
    ) -> F::Output {
        let (server, stop) = (Arc::new(self), stop.child_token());
        let mut follower = JoinSet::new();
        follower.spawn({
            let server = server.clone();
            async move { server.offer.follow().await }
        });
        let served = {
            let _cancels_calls = stop.clone().drop_guard();
            serve(server.clone(), stop).await
        };
        server.under_way.closed().await;
        served
    }
}
