//! Hears a server's notices in the order in which they came.
//!
//! rmcp gives each to a task of its own, where progress could overtake other progress, and an answer
//! could overtake the notice that the tools have changed.

use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rmcp::RoleClient;
use rmcp::model::{
    ClientJsonRpcMessage, JsonRpcMessage, ProgressNotificationParam, ProgressToken,
    ServerJsonRpcMessage, ServerNotification,
};
use rmcp::transport::Transport;
use tokio::sync::{broadcast, watch};

/// What is known of one connection.
pub(super) struct Signals {
    /// Of every call. One that falls behind skips to the latest.
    pub progress: broadcast::Sender<Progress>,
    /// The tools have changed since they were listed.
    pub stale: AtomicBool,
    pub lost: AtomicBool,
    /// A call has had its answer.
    pub answered: AtomicBool,
    changed: watch::Sender<()>,
}

#[derive(Clone)]
pub(super) struct Progress {
    pub token: ProgressToken,
    pub done: u64,
    pub total: Option<u64>,
    pub message: Arc<str>,
}

impl Signals {
    pub(super) fn new(changed: watch::Sender<()>) -> Self {
        let (stale, lost, answered) = Default::default();
        Self { progress: broadcast::Sender::new(256), stale, lost, answered, changed }
    }

    pub(super) fn tools_changed(&self) {
        self.stale.store(true, Relaxed);
        self.changed.send_replace(());
    }
}

impl From<&ProgressNotificationParam> for Progress {
    fn from(notice: &ProgressNotificationParam) -> Self {
        // Ours counts whole units, so a share of one becomes a percentage.
        let scale = if notice.total == Some(1.0) { 100.0 } else { 1.0 };
        let units = |amount: f64| (amount * scale).round() as u64;
        Self {
            token: notice.progress_token.clone(),
            done: units(notice.progress),
            total: notice.total.map(units),
            message: format!("{:.1000}", notice.message.as_deref().unwrap_or_default()).into(),
        }
    }
}

pub(super) struct Tap<T> {
    pub transport: T,
    pub signals: Arc<Signals>,
}

impl<T: Transport<RoleClient>> Transport<RoleClient> for Tap<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ClientJsonRpcMessage,
    ) -> impl Future<Output = Result<(), T::Error>> + Send + 'static {
        self.transport.send(message)
    }

    async fn receive(&mut self) -> Option<ServerJsonRpcMessage> {
        loop {
            let message = self.transport.receive().await;
            let Some(JsonRpcMessage::Notification(notice)) = &message else {
                self.signals.lost.fetch_or(message.is_none(), Relaxed);
                return message;
            };
            match &notice.notification {
                ServerNotification::ToolListChangedNotification(_) => self.signals.tools_changed(),
                ServerNotification::ProgressNotification(progress) => {
                    let _ = self.signals.progress.send((&progress.params).into());
                }
                _ => return message,
            }
        }
    }

    async fn close(&mut self) -> Result<(), T::Error> {
        self.transport.close().await
    }
}
