//! Asks the user about the calls that need approval.

use std::sync::Arc;

use serde_json::Value;
use skillcell::agent::Approver;
use skillcell::{Context, async_trait};

use super::keyboard::Keyboard;
use crate::progress::Progress;
use crate::{consent, terminal};

pub(super) struct Approval {
    /// For every call, by `--yes`.
    pub is_given: bool,
    pub keyboard: Keyboard,
    pub progress: Arc<Progress>,
}

#[async_trait]
impl Approver for Approval {
    async fn approve(&self, tool: &str, input: &Value, cx: &Context) -> Result<(), String> {
        if self.is_given {
            return Ok(());
        }
        if !consent::can_ask() {
            terminal::status(&format!(
                "`{tool}` needs approval, and there is no terminal to ask at; `--yes` gives it"
            ));
            return Err("it needs the user's approval, and they cannot be asked".into());
        }
        let mut keys = self.keyboard.lock().await;
        // Its turn may have come because the whole run was stopped.
        if cx.cancel.is_cancelled() {
            return Err("the run was stopped".into());
        }
        let _quiet = self.progress.pause();
        keys.forget_typed();
        // All of the input, since the harm could be in whatever is left out.
        terminal::status(&format!("ask   {} {tool} {input}", cx.step));
        terminal::stream(&format!("Allow {tool}? [y/N] "));
        match keys.line().await {
            Ok(Some(answer)) if consent::is_yes(&answer) => Ok(()),
            _ => Err("the user refused it".into()),
        }
    }
}
