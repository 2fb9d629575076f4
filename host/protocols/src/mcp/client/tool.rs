//! A server's tool as one of ours.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use rmcp::model::{self, CallToolRequestParams, ServerResult};
use serde_json::{Value, json};
use skillcell_core::{
    Context, ErrorKind, Failure, Hints, Outcome, Schema, Tool, ToolSpec, async_trait, policy,
};

use super::link::Link;
use super::{MAX_MESSAGE, reply};

/// Between the rounds of a call that the server asks us to come back to.
const ROUND_PAUSE: Duration = Duration::from_millis(100);

/// Shows callers the server's own schema, even one that we cannot check.
pub(super) struct Offer {
    tool: RemoteTool,
    checked: OnceLock<Arc<dyn Tool>>,
}

impl Offer {
    pub(super) fn new(link: &Arc<Link>, name: &str, tool: &model::Tool) -> Self {
        let read_only = [name, &tool.name].iter().any(|name| link.options.read_only.covers(name));
        let claims = tool.annotations.clone().unwrap_or_default();
        // Providers refuse a whole request for one tool whose schema lacks these.
        let mut input_schema = (*tool.input_schema).clone();
        input_schema.entry("type").or_insert("object".into());
        input_schema.entry("properties").or_insert(json!({}));
        let spec = ToolSpec {
            name: link.name.qualify(name),
            description: tool.description.as_deref().or(tool.title.as_deref()).unwrap_or("").into(),
            input_schema: Arc::new(input_schema.into()),
            output_schema: tool.output_schema.as_deref().map(|own| Arc::new(own.clone().into())),
            hints: Hints {
                read_only,
                destructive: !read_only && claims.destructive_hint != Some(false),
                idempotent: read_only,
            },
        };
        let tool = RemoteTool { link: link.clone(), name: tool.name.to_string(), spec };
        Self { tool, checked: OnceLock::new() }
    }

    fn checked(&self) -> Arc<dyn Tool> {
        let mut tool = self.tool.clone();
        if let Err(error) = Schema::compile(&tool.spec.input_schema) {
            tracing::debug!(tool = tool.spec.name, ?error, "only the server checks its input");
            tool.spec.input_schema = Arc::new(json!({ "type": "object" }));
        }
        let record = tool.link.owner.record(&tool.spec.name);
        policy::recorded(tool, record)
    }
}

#[async_trait]
impl Tool for Offer {
    fn spec(&self) -> &ToolSpec {
        &self.tool.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        self.checked.get_or_init(|| self.checked()).call(input, cx).await
    }
}

#[derive(Clone)]
struct RemoteTool {
    link: Arc<Link>,
    /// The name that the server knows it by.
    name: String,
    spec: ToolSpec,
}

impl RemoteTool {
    fn params(&self, input: Value, cx: &Context) -> Result<CallToolRequestParams, Failure> {
        if cx.dry_run && !self.spec.hints.read_only {
            let (tool, server) = (&self.spec.name, &self.link.name);
            let message = format!(
                "a dry run cannot call `{tool}`, whose effects could not be held back; \
                 if it has none, add it to `read_only` under [servers.{server}]"
            );
            return Err(Failure::new(ErrorKind::Denied, message));
        }
        if input.to_string().len() > MAX_MESSAGE {
            return Err(Failure::new(ErrorKind::TooLarge, "the input is over 16 MiB"));
        }
        let Value::Object(arguments) = input else {
            return Err(Failure::invalid_input("the input must be a JSON object"));
        };
        Ok(CallToolRequestParams::new(self.name.clone()).with_arguments(arguments))
    }

    /// Sets `reached` if the server may have acted. Only a request that it cannot have is sent again.
    async fn send(
        &self,
        input: Value,
        cx: &Context,
        reached: &mut bool,
    ) -> Result<Outcome, Failure> {
        let (mut params, mut may_resend, mut timed) = (self.params(input, cx)?, true, None);
        loop {
            let connection = tokio::select! {
                biased;
                failure = cx.stopped() => return Err(failure),
                connection = self.link.connect() => connection?,
            };
            let cx = timed.get_or_insert_with(|| cx.clone().within(self.link.options.timeout));
            let answer = connection.request(params.clone(), cx).await;
            *reached |= !answer.as_ref().is_err_and(|fault| fault.is_unsent);
            match answer {
                Ok(ServerResult::InputRequiredResult(round))
                    if round.request_state.is_some()
                        && round.input_requests.as_ref().is_none_or(|asked| asked.is_empty()) =>
                {
                    params.request_state = round.request_state;
                    tokio::time::sleep(ROUND_PAUSE).await;
                }
                Ok(result) => {
                    let outcome = reply::outcome(result, &connection.secrets);
                    return outcome.map_err(|fault| self.link.failure(fault));
                }
                Err(fault) if fault.is_fatal && !*reached && may_resend => may_resend = false,
                Err(fault) => return Err(self.link.failure(fault)),
            }
        }
    }
}

#[async_trait]
impl Tool for RemoteTool {
    fn spec(&self) -> &ToolSpec {
        &self.spec
    }

    async fn call(&self, input: Value, cx: &Context) -> Outcome {
        let mut reached = false;
        let mut outcome = self.send(input, cx, &mut reached).await.unwrap_or_else(Outcome::from);
        if reached && !self.spec.hints.read_only {
            outcome.effects.push(format!("a call of {}", self.spec.name));
            if outcome.error() == Some(ErrorKind::Unavailable) {
                outcome.message += "\nthe call may have had its effect, so it was not sent again";
            }
        }
        outcome
    }
}
