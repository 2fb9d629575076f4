//! What can go wrong with a server, in the user's terms.

use std::error::Error;
use std::io;

use rmcp::model::ErrorCode;
use rmcp::service::{ClientInitializeError, ServiceError};
use rmcp::transport::DynamicTransportError;
use rmcp::transport::streamable_http_client::StreamableHttpError;
use skillcell_core::ErrorKind;

use super::process::Process;
use super::secrets::Secrets;

/// How some HTTP servers say that they no longer know the session, though they should answer 404.
const SERVER_ERROR: ErrorCode = ErrorCode(-32000);
/// The words with which the official SDKs and their examples then turn a request away unread.
const NO_SESSION: [&str; 2] =
    ["Bad Request: No valid session ID provided", "Bad Request: Server not initialized"];

pub(super) struct Fault {
    pub kind: ErrorKind,
    /// The rest of a sentence that begins with the server's name.
    pub what: String,
    /// The connection is of no more use.
    pub is_fatal: bool,
    /// The server cannot have acted on the request.
    pub is_unsent: bool,
    /// The server may have forgotten our session.
    pub doubts_session: bool,
}

impl Fault {
    pub(super) fn new(kind: ErrorKind, what: impl Into<String>) -> Self {
        Self { kind, what: what.into(), is_fatal: false, is_unsent: false, doubts_session: false }
    }

    pub(super) fn closed() -> Self {
        Self::fatal("closed the connection, or sent over 16 MiB at once")
    }

    pub(super) fn late(task: &str) -> Self {
        let what = format!("did not {task} in time; if it is only slow, raise `start_timeout`");
        Self::new(ErrorKind::Timeout, what)
    }

    pub(super) fn too_large() -> Self {
        Self::new(ErrorKind::TooLarge, "sent over 16 MiB; ask it for less")
    }

    pub(super) fn unsent(self) -> Self {
        Self { is_unsent: true, ..self }
    }

    fn fatal(what: impl Into<String>) -> Self {
        Self { is_fatal: true, ..Self::new(ErrorKind::Unavailable, what) }
    }

    /// Adds what the server's process has to tell, and takes out its secrets.
    pub(super) async fn explained(self, process: Option<&Process>, secrets: &Secrets) -> Self {
        let mut what = format!("{:.2000}", secrets.scrub(&self.what));
        if let Some(process) = process.filter(|_| self.is_fatal || self.kind == ErrorKind::Timeout)
        {
            if self.is_fatal {
                what = process.exit().await.unwrap_or(what);
            }
            what += &process.last_words();
        }
        Self { what, ..self }
    }
}

impl From<ServiceError> for Fault {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => {
                let kind = match error.code {
                    ErrorCode::INVALID_PARAMS => ErrorKind::InvalidInput,
                    _ => ErrorKind::Failed,
                };
                Self {
                    is_unsent: NO_SESSION.contains(&&*error.message),
                    doubts_session: [ErrorCode::INVALID_REQUEST, SERVER_ERROR]
                        .contains(&error.code),
                    ..Self::new(kind, format!("answered with an error: {}", error.message))
                }
            }
            ServiceError::TransportSend(error) => error.into(),
            ServiceError::TransportClosed => Self::closed(),
            ServiceError::ResponseTooLarge { .. } => Self::too_large(),
            error => Self::new(ErrorKind::Failed, format!("gave an answer of no use: {error}")),
        }
    }
}

impl From<ClientInitializeError> for Fault {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            ClientInitializeError::TransportError { error, .. } => error.into(),
            ClientInitializeError::ConnectionClosed(_) => Self::closed(),
            error => Self::new(ErrorKind::Unavailable, format!("failed the handshake: {error}")),
        }
    }
}

impl From<DynamicTransportError> for Fault {
    fn from(DynamicTransportError { error, .. }: DynamicTransportError) -> Self {
        use StreamableHttpError as Http;

        let Some(http) = error.downcast_ref::<Http<reqwest::Error>>() else {
            // A line that was not written to its end is no message.
            let is_unsent = error.is::<io::Error>();
            return Self { is_unsent, ..Self::fatal("stopped reading its input") };
        };
        let status = match http {
            Http::UnexpectedServerResponse(text) => text.strip_prefix("HTTP ").unwrap_or_default(),
            Http::AuthRequired(_) => "401",
            Http::InsufficientScope(_) => "403",
            _ => "",
        };
        match (http, status.get(..3).and_then(|code| code.parse().ok())) {
            (_, Some(code @ (401 | 403))) => {
                let what = format!("refused access (HTTP {code}); check `token_env` and `headers`");
                Self::new(ErrorKind::Denied, what).unsent()
            }
            (_, Some(code @ 300..400)) => Self::fatal(format!(
                "redirects (HTTP {code}), which is never followed; set `url` to where it leads"
            )),
            (_, Some(400 | 404 | 405)) => Self::fatal(format!("answered HTTP {status}")).unsent(),
            (Http::SessionExpired, _) => Self::fatal("keeps ending our session").unsent(),
            (Http::HttpStatus(status), _) => {
                Self::new(ErrorKind::Unavailable, format!("answered {status}"))
            }
            (Http::ResponseBodyTooLarge { .. }, _) => Self::too_large(),
            (Http::Client(error), _) => Self {
                is_unsent: error.is_connect(),
                ..Self::fatal(format!("cannot be reached: {}", root_cause(error)))
            },
            (error, _) => Self::fatal(format!("gave an answer of no use: {error}")),
        }
    }
}

/// The outer layers say little, and quote the address, which may hold a token.
pub(super) fn root_cause(error: &reqwest::Error) -> String {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map_or("the request failed".into(), ToString::to_string)
}
