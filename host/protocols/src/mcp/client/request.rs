//! One `tools/call`, with its progress and its cancellation.

use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use rmcp::RoleClient;
use rmcp::model::{CallToolRequest, CallToolRequestParams, ServerResult};
use rmcp::service::{PeerRequestOptions, RequestHandle, ServiceError};
use skillcell_core::{Context, ErrorKind, Event, Failure};
use tokio::runtime::Handle;

use super::connection::Connection;
use super::fault::Fault;
use super::tap::Progress;

/// How long a stopped call waits for its cancellation to be sent. The program may be about to exit.
const NOTICE: Duration = Duration::from_millis(250);

impl Connection {
    pub(super) async fn request(
        &self,
        params: CallToolRequestParams,
        cx: &Context,
    ) -> Result<ServerResult, Fault> {
        let mut fault = match self.exchange(params, cx).await {
            Ok(result) => return Ok(result),
            Err(fault) => fault,
        };
        fault.is_fatal |= fault.doubts_session && self.process.is_none();
        Err(self.explain(fault).await)
    }

    async fn exchange(
        &self,
        params: CallToolRequestParams,
        cx: &Context,
    ) -> Result<ServerResult, Fault> {
        let mut progress = self.signals.progress.subscribe();
        let (request, options) = (CallToolRequest::new(params), PeerRequestOptions::no_options());
        let sent = tokio::select! {
            biased;
            failure = cx.stopped() => return Err(stopped(failure).unsent()),
            sent = self.peer.send_cancellable_request(request.into(), options) => sent,
        };
        let mut pending = Pending(None);
        let request = pending.0.insert(sent.map_err(|error| Fault::from(error).unsent())?);
        let tell = |Progress { token, done, total, message }, own: &_| {
            if token == *own {
                cx.emit(Event::Progress { done, total, message: &self.secrets.scrub(&message) });
            }
        };
        let mut stop = std::pin::pin!(cx.stopped());
        let answer = loop {
            tokio::select! {
                biased;
                answer = &mut request.rx => break answer,
                failure = &mut stop => {
                    if let Some(notice) = pending.cancel() {
                        let _ = tokio::time::timeout(NOTICE, notice).await;
                    }
                    return Err(stopped(failure));
                }
                news = progress.recv() => {
                    news.into_iter().for_each(|news| tell(news, &request.progress_token));
                }
            }
        };
        let earlier = (0..progress.len()).filter_map(|_| progress.try_recv().ok());
        earlier.for_each(|news| tell(news, &request.progress_token));
        pending.0 = None;
        let answer = answer.unwrap_or(Err(ServiceError::TransportClosed));
        // A server that answers with an error is not dying, even if that costs us the session.
        let is_answer = matches!(answer, Ok(_) | Err(ServiceError::McpError(_)));
        self.signals.answered.fetch_or(is_answer, Relaxed);
        Ok(answer?)
    }
}

fn stopped(failure: Failure) -> Fault {
    let what = match failure.kind {
        ErrorKind::Timeout => "did not answer in time; if it is only slow, raise `timeout`",
        _ => "was told that the call is cancelled",
    };
    Fault::new(failure.kind, what)
}

/// A request that is cancelled if its caller goes away.
struct Pending(Option<RequestHandle<RoleClient>>);

impl Pending {
    fn cancel(&mut self) -> Option<impl Future + use<>> {
        let request = self.0.take()?;
        Some(Handle::try_current().ok()?.spawn(request.cancel(None)))
    }
}

impl Drop for Pending {
    fn drop(&mut self) {
        self.cancel();
    }
}
