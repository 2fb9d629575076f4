//! Keeps what a server was given in confidence out of the messages that quote it.

use super::Endpoint;

/// A shorter value, such as `1` or `true`, is no credential, and hiding it would garble a message.
const SHORTEST: usize = 8;

/// The longest first, since one may contain another.
pub(super) struct Secrets(Vec<String>);

impl Secrets {
    pub(super) fn of(endpoint: &Endpoint) -> Self {
        let values: Vec<String> = match endpoint {
            Endpoint::Command(launch) => {
                launch.secret_env.iter().map(|(_, value)| value.to_string_lossy().into()).collect()
            }
            Endpoint::Http(address) => address.secrets().collect(),
        };
        // Standard error is scrubbed a line at a time.
        let lines = values.iter().flat_map(|value| value.lines()).map(str::trim);
        let mut lines: Vec<_> =
            lines.filter(|own| own.len() >= SHORTEST).map(String::from).collect();
        lines.sort_by_key(|line| std::cmp::Reverse(line.len()));
        Self(lines)
    }

    pub(super) fn scrub(&self, text: &str) -> String {
        self.0.iter().fold(text.into(), |text, secret| text.replace(secret, "[secret]"))
    }
}
