//! When a request is sent again.

use std::time::Duration;

use skillcell_core::{Context, Event};
use tokio::time::Instant;

use super::fault::{Fault, Retry};
use super::link::Link;
use crate::ModelError;

const RETRIES: u32 = 5;
const FIRST_WAIT: Duration = Duration::from_millis(500);

/// A server that asks for more is given up on, so that a fallback model or the user can take over.
const LONGEST_WAIT: Duration = Duration::from_secs(60);

/// Makes attempts until one succeeds or no more would help, and then gives the last one's error.
pub(super) async fn persist<T, F: Future<Output = Result<T, Fault>>>(
    link: &Link,
    cx: &Context,
    attempt: impl Fn() -> F,
) -> Result<T, ModelError> {
    let mut retries = 0..link.settings.retries.unwrap_or(RETRIES);
    loop {
        let Fault { error, retry } = match attempt().await {
            Ok(value) => return Ok(value),
            Err(fault) => fault,
        };
        let wait = match (retries.next(), retry) {
            (None, _) | (_, Retry::Never) => return Err(error),
            (Some(earlier), Retry::Soon) => back_off(earlier),
            (Some(_), Retry::After(wait)) => wait,
        };
        if wait > LONGEST_WAIT || cx.deadline.is_some_and(|end| Instant::now() + wait >= end) {
            return Err(error);
        }
        cx.emit(Event::ModelRetrying { model: &link.name, reason: &error.to_string(), wait });
        tokio::time::sleep(wait).await;
    }
}

/// With jitter, or sub-agents that were refused together would come back together.
fn back_off(earlier: u32) -> Duration {
    let full = FIRST_WAIT.saturating_mul(2_u32.saturating_pow(earlier)).min(LONGEST_WAIT);
    full.mul_f64(rand::random_range(0.5..1.0))
}
