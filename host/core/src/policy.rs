//! What holds for every tool, written once around the [`Tool`] trait.

use std::sync::{Arc, OnceLock};
use std::time::Instant;

use async_trait::async_trait;
use serde_json::Value;
use tracing::Instrument;
use tracing::field::{Empty, display};

use crate::{Context, Event, Failure, Outcome, Record, Schema, SchemaError, Tool, ToolSpec};

/// Gives `tool` what callers expect of any tool: its input is checked against its schema, and each
/// call is timed, traced and told to the context's observers.
pub fn standard(tool: impl Tool + 'static) -> Arc<dyn Tool> {
    wrap(tool, None)
}

/// As [`standard`], and each call goes into `record` before anyone hears how it ended.
pub fn recorded(tool: impl Tool + 'static, record: Box<dyn Record>) -> Arc<dyn Tool> {
    wrap(tool, Some(record))
}

fn wrap(tool: impl Tool + 'static, record: Option<Box<dyn Record>>) -> Arc<dyn Tool> {
    Arc::new(Observed { tool: Validated { tool, schema: OnceLock::new() }, record })
}

struct Validated<T> {
    tool: T,
    /// Compiled at the first call, since most tools on offer are never called.
    schema: OnceLock<Result<Schema, SchemaError>>,
}

impl<T: Tool> Validated<T> {
    fn check(&self, input: &Value) -> Result<(), Failure> {
        let spec = self.tool.spec();
        let compile = || Schema::compile(&spec.input_schema);
        match self.schema.get_or_init(compile) {
            Ok(schema) => schema.check(input),
            Err(error) => Err(Failure::failed(format!(
                "`{}` has an input schema that cannot be used: {error}",
                spec.name
            ))),
        }
    }
}

#[async_trait]
impl<T: Tool> Tool for Validated<T> {
    fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        match self.check(&input) {
            Ok(()) => self.tool.call(input, cx).await,
            Err(failure) => failure.into(),
        }
    }
}

struct Observed<T> {
    tool: T,
    record: Option<Box<dyn Record>>,
}

#[async_trait]
impl<T: Tool> Tool for Observed<T> {
    fn spec(&self) -> &ToolSpec {
        self.tool.spec()
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let tool = self.spec().name.as_str();
        let span = tracing::info_span!("call", tool, step = %cx.step, error = Empty);
        let started = Instant::now();
        cx.emit(Event::CallStarted { tool, input: &input });
        let mut outcome = self.tool.call(input, cx).instrument(span.clone()).await;
        outcome.usage.micros = started.elapsed().as_micros() as u64;
        span.record("error", outcome.error().map(display));
        if let Some(record) = &self.record {
            record.keep(&outcome, cx).await;
        }
        cx.emit(Event::CallFinished { tool, outcome: &outcome });
        outcome
    }
}
