//! One `tools/call`, from its request to its result.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use rmcp::model::{
    CallToolRequestParams, CallToolResult, ProgressNotificationParam, ProgressToken,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, Peer, RoleServer};
use serde_json::Value;
use skillcell_core::{Context, ErrorKind, Event, Failure, Outcome, Tool};
use tokio::sync::{mpsc, oneshot};

use super::Server;

/// How many reports of progress wait for a slow client. Later ones are dropped.
const BACKLOG: usize = 16;

impl Server {
    /// rmcp cancels `request.ct` when the client cancels or goes away, and when the server stops.
    /// The call itself is never dropped, so it always ends in the journal.
    ///
    /// It starts on this thread, where a small one ends. Any other goes on among the workers.
    pub(super) async fn call(
        self: Arc<Self>,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        let workers = self.workers.clone();
        let mut call = Box::pin(async move { self.answer(params, request).await });
        let first_turn = poll_fn(|task| {
            let _timers_and_tasks = workers.enter();
            Poll::Ready(call.as_mut().poll(task))
        });
        match first_turn.await {
            Poll::Ready(result) => result,
            Poll::Pending => (workers.spawn(call).await)
                .unwrap_or_else(|error| Err(ErrorData::internal_error(error.to_string(), None))),
        }
    }

    async fn answer(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResult, ErrorData> {
        let mut cx = Context::new();
        (cx.cancel, cx.embed_media) = (request.ct, true);
        let tool = match cx.unless_stopped(self.offer.find(&name)).await.flatten() {
            Ok(tool) => tool,
            Err(Failure { kind: ErrorKind::NotFound, message }) => {
                return Err(ErrorData::invalid_params(message, None));
            }
            Err(failure) => return Ok(self.reply(failure.into(), None)),
        };
        let input = arguments.unwrap_or_default().into();
        let outcome = match request.meta.get_progress_token() {
            Some(token) => {
                Box::pin(self.with_progress(&*tool, input, cx, token, request.peer)).await
            }
            None => self.counted(&*tool, input, &cx).await,
        };
        Ok(self.reply(outcome, Some(tool.spec())))
    }

    async fn counted(&self, tool: &dyn Tool, input: Value, cx: &Context) -> Outcome {
        let _under_way = self.under_way.subscribe();
        // The server may have stopped waiting for calls before this one was counted.
        if cx.cancel.is_cancelled() {
            return cx.stopped().await.into();
        }
        tool.call(input, cx).await
    }

    /// Returns only once the last report has been sent, so that none comes after the result.
    async fn with_progress(
        &self,
        tool: &dyn Tool,
        input: Value,
        cx: Context,
        token: ProgressToken,
        client: Peer<RoleServer>,
    ) -> Outcome {
        let (reporter, mut reports) = mpsc::channel(BACKLOG);
        let cx = cx.observed_by(Arc::new(move |_: &Context, event: Event<'_>| {
            if let Event::Progress { done, total, message } = event {
                let mut report = ProgressNotificationParam::new(token.clone(), done as f64);
                report.total = total.map(|total| total as f64);
                report.message = (!message.is_empty()).then(|| message.into());
                let _ = reporter.try_send(report);
            }
        }));
        let (under_way, ended) = oneshot::channel::<()>();
        let call = async {
            let _under_way = under_way;
            self.counted(tool, input, &cx).await
        };
        let forward = async {
            let (mut ended, mut furthest) = (pin!(ended), f64::NEG_INFINITY);
            loop {
                let report = tokio::select! {
                    biased;
                    Some(report) = reports.recv() => report,
                    _ = &mut ended => break,
                };
                // Progress must rise, but a call that runs again after a conflict starts over.
                if report.progress > furthest {
                    furthest = report.progress;
                    let _ = client.notify_progress(report).await;
                }
            }
        };
        tokio::join!(call, forward).0
    }
}
