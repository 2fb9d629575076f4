//! Ctrl-C, and requests to stop.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, OnceLock};

use skillcell::{CancellationToken, Context, Observer};
use tokio::signal::unix::{SignalKind, signal};

/// What a signal cancels. With nothing under way, it ends the process.
static UNDER_WAY: Mutex<Option<CancellationToken>> = Mutex::new(None);

static IS_TERMINATED: AtomicBool = AtomicBool::new(false);

/// Whether the process has been told to end. Ctrl-C asks only that the work under way does.
pub(crate) fn is_terminated() -> bool {
    IS_TERMINATED.load(Ordering::SeqCst)
}

/// Does `work` in the context of a new run, which a signal cancels.
pub(crate) async fn interruptible<T>(
    observer: Arc<dyn Observer>,
    work: impl AsyncFnOnce(Context) -> T,
) -> T {
    let mut cx = Context::new().observed_by(observer);
    cancellable(async |cancel| {
        cx.cancel = cancel;
        work(cx).await
    })
    .await
}

/// The first signal cancels `work`, which lets a commit under way finish. A second leaves at once,
/// and the next command then rolls that commit back.
pub(crate) async fn cancellable<T>(work: impl AsyncFnOnce(CancellationToken) -> T) -> T {
    static LISTENING: OnceLock<()> = OnceLock::new();
    LISTENING.get_or_init(|| {
        [SignalKind::interrupt(), SignalKind::terminate()].into_iter().for_each(listen)
    });
    let cancel = CancellationToken::new();
    replace(Some(cancel.clone()));
    let done = work(cancel).await;
    replace(None);
    done
}

fn listen(kind: SignalKind) {
    let Ok(mut signals) = signal(kind) else { return };
    tokio::spawn(async move {
        while signals.recv().await.is_some() {
            IS_TERMINATED.fetch_or(kind == SignalKind::terminate(), Ordering::SeqCst);
            match replace(None) {
                Some(run) => run.cancel(),
                None => std::process::exit(128 + kind.as_raw_value()),
            }
        }
    });
}

fn replace(run: Option<CancellationToken>) -> Option<CancellationToken> {
    std::mem::replace(&mut UNDER_WAY.lock().expect("nothing panics with the lock"), run)
}
