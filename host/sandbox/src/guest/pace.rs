//! Makes a busy guest share its thread, which is also what lets a deadline or a cancellation reach it.

use std::future::poll_fn;
use std::task::Poll;
use std::time::{Duration, Instant};

use futures::future::BoxFuture;
use wasmtime::{CallHook, CallHookHandler, Store, StoreContextMut};

use super::Guest;

/// A guest that computes pauses after this much fuel: some tens of microseconds.
const FUEL_PER_TURN: u64 = 500_000;
/// A loop of host calls burns hardly any fuel, so it is paused by the clock.
const TIME_PER_TURN: Duration = Duration::from_millis(1);

pub(super) fn install(store: &mut Store<Guest>, fuel: u64) {
    store.set_fuel(fuel).expect("fuel is on");
    store.fuel_async_yield_interval(Some(FUEL_PER_TURN)).expect("fuel is on");
    store.call_hook_async(Pacer);
}

struct Pacer;

/// Written out rather than with `async_trait`: this runs around every call across the boundary, and
/// a future that holds nothing is not allocated.
impl CallHookHandler<Guest> for Pacer {
    fn handle_call_event<'hook: 'future, 'store: 'future, 'future>(
        &'hook self,
        mut store: StoreContextMut<'store, Guest>,
        event: CallHook,
    ) -> BoxFuture<'future, wasmtime::Result<()>> {
        if !matches!(event, CallHook::CallingHost)
            || store.data().last_pause.elapsed() < TIME_PER_TURN
        {
            return Box::pin(poll_fn(|_| Poll::Ready(Ok(()))));
        }
        Box::pin(async move {
            // Unlike a pause for fuel, this lets the runtime look at its timers and sockets first.
            tokio::task::yield_now().await;
            store.data_mut().last_pause = Instant::now();
            Ok(())
        })
    }
}
