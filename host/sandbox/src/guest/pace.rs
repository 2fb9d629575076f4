//! Makes a busy guest share its thread, which is also what lets a deadline or a cancellation reach it.

use std::time::{Duration, Instant};

use async_trait::async_trait;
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

#[async_trait]
impl CallHookHandler<Guest> for Pacer {
    async fn handle_call_event(
        &self,
        mut store: StoreContextMut<'_, Guest>,
        event: CallHook,
    ) -> wasmtime::Result<()> {
        if matches!(event, CallHook::CallingHost)
            && store.data().last_pause.elapsed() > TIME_PER_TURN
        {
            // Unlike a pause for fuel, this lets the runtime look at its timers and sockets first.
            tokio::task::yield_now().await;
            store.data_mut().last_pause = Instant::now();
        }
        Ok(())
    }
}
