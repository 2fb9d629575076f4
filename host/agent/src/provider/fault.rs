//! What a server's error means: whether the request was too long, and whether to send it again.

use std::time::{Duration, SystemTime};

use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::ModelError;
use crate::model::is_passing;

/// Few servers have a code for an overflow, so the others are known by their words.
const OVERFLOW: &[&str] = &[
    // Anthropic
    "prompt is too long",
    "exceed context limit",
    // OpenAI
    "context_length_exceeded",
    "exceeds the context window",
    // Gemini
    "exceeds the maximum number of tokens",
    // llama.cpp
    "exceed_context_size_error",
    // vLLM
    "maximum context length",
    "maximum model length",
    // Ollama
    "exceeds the context length",
];

/// Parts of the codes of errors that pass.
const PASSING: &[&str] =
    &["overload", "rate_limit", "server_error", "api_error", "timeout", "unavailable", "exhausted"];

/// Why one attempt failed.
pub(super) struct Fault {
    pub(super) error: ModelError,
    pub(super) retry: Retry,
}

pub(super) enum Retry {
    Never,
    Soon,
    After(Duration),
}

impl Retry {
    pub(super) fn soon_if(helps: bool) -> Self {
        if helps { Self::Soon } else { Self::Never }
    }
}

impl From<ModelError> for Fault {
    fn from(error: ModelError) -> Self {
        Self { retry: Retry::soon_if(matches!(error, ModelError::BrokeOff)), error }
    }
}

/// A server's account of an error.
pub(super) struct Complaint {
    /// Short, and without the key, which some servers repeat.
    message: String,
    /// Its type, code and status, as far as it has them.
    codes: Vec<String>,
    is_overflow: bool,
}

impl Complaint {
    pub(super) fn read(body: &str, key: Option<&str>) -> Self {
        let json: Value = serde_json::from_str(body).unwrap_or_default();
        let places = [&json["error"], &json[0]["error"], &json["response"]["error"]];
        let error = places.into_iter().find(|error| !error.is_null()).unwrap_or(&json);
        let message = error["message"].as_str().or(error.as_str()).unwrap_or(body.trim());
        let codes =
            ["type", "code", "status"].into_iter().filter_map(|field| match &error[field] {
                Value::String(code) if code != "error" => Some(code.to_lowercase()),
                Value::Number(code) => Some(code.to_string()),
                _ => None,
            });
        let codes: Vec<_> = codes.collect();
        let is_overflow =
            mentions(&codes, OVERFLOW) || mentions(&[message.to_lowercase()], OVERFLOW);
        let message = match key {
            _ if message.is_empty() => "no reason given".into(),
            Some(key) => format!("{:.500}", message.replace(key, "[key]")),
            None => format!("{message:.500}"),
        };
        Self { message, codes, is_overflow }
    }

    /// It came with a status other than success.
    pub(super) fn rejected(self, status: u16, headers: &HeaderMap) -> Fault {
        if status == 413 || (self.is_overflow && status != 429) {
            return ModelError::Overflow(self.message).into();
        }
        let header = |name: &str| headers.get(name)?.to_str().ok();
        let helps = match header("x-should-retry") {
            Some("true") => true,
            Some("false") => false,
            // An empty account also gives 429.
            _ => is_passing(status) && !mentions(&self.codes, &["insufficient_quota"]),
        };
        let retry = match asked_wait(header("retry-after-ms"), header("retry-after")) {
            Some(wait) if helps => Retry::After(wait),
            _ => Retry::soon_if(helps),
        };
        Fault { error: ModelError::Rejected { status, message: self.message }, retry }
    }

    /// It came as an event, after HTTP 200.
    pub(super) fn in_stream(self) -> Fault {
        if self.is_overflow {
            return ModelError::Overflow(self.message).into();
        }
        let helps = self.codes.is_empty()
            || mentions(&self.codes, PASSING)
            || self.codes.iter().any(|code| code.parse().is_ok_and(is_passing));
        Fault { error: ModelError::Reported(self.message), retry: Retry::soon_if(helps) }
    }

    /// It came in the place of what the API should send.
    pub(super) fn malformed(self) -> Fault {
        ModelError::Malformed(self.message).into()
    }
}

fn mentions(texts: &[String], signs: &[&str]) -> bool {
    texts.iter().any(|text| signs.iter().any(|sign| text.contains(sign)))
}

fn asked_wait(milliseconds: Option<&str>, seconds_or_date: Option<&str>) -> Option<Duration> {
    let number = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
    let date = |text| httpdate::parse_http_date(text).ok()?.duration_since(SystemTime::now()).ok();
    let exact = milliseconds.and_then(number).map(|wait| wait / 1000);
    exact.or_else(|| seconds_or_date.and_then(number)).or_else(|| seconds_or_date.and_then(date))
}
