//! Secrets, which a guest knows only by their placeholders.

use std::fmt;

use http::{HeaderMap, HeaderName, HeaderValue};
use regex::bytes::{Regex, RegexBuilder};
use serde::{Deserialize, Serialize};
use skillcell_core::is_loopback_host;
use url::{Host, Url, form_urlencoded};

use super::hosts::HostGrant;

/// A value that the host puts into a skill's requests.
#[derive(Clone)]
pub struct Secret {
    /// The environment variable in which the guest finds the placeholder.
    pub name: String,
    /// The value. It must not be empty.
    pub value: String,
    /// The only hosts that it is sent to.
    pub hosts: Vec<HostGrant>,
    /// The only place in a request where it is put.
    pub slot: SecretSlot,
}

/// A place in a request.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SecretSlot {
    /// The header of this name.
    Header(String),
    /// The query parameter of this name.
    Query(String),
}

/// The placeholder stood in its slot, in a request that the secret may not go with.
pub(super) struct Misdirected;

impl Secret {
    /// It needs no escaping anywhere, and none is the start of another.
    pub(crate) fn placeholder(&self) -> String {
        format!("skillcell.secret.{}.placeholder", self.name)
    }

    /// Puts the value in place of the placeholder, and says whether there was one.
    pub(super) fn insert(
        &self,
        url: &mut Url,
        headers: &mut HeaderMap,
    ) -> Result<bool, Misdirected> {
        let placeholder = self.placeholder();
        let is_safe = self.may_go_to(url);
        let mut found = false;
        let mut fill = |text: &str, value: &str| {
            found |= text.contains(&placeholder);
            text.replace(&placeholder, if is_safe { value } else { &placeholder })
        };
        match &self.slot {
            SecretSlot::Header(name) => {
                let is_slot = |header: &HeaderName| header.as_str().eq_ignore_ascii_case(name);
                for (_, value) in headers.iter_mut().filter(|(header, _)| is_slot(header)) {
                    if let Ok(text) = value.to_str() {
                        *value = HeaderValue::try_from(fill(text, &self.value))
                            .map_err(|_| Misdirected)?;
                        value.set_sensitive(true);
                    }
                }
            }
            SecretSlot::Query(name) => {
                let pairs = url.query().into_iter().flat_map(|query| query.split('&'));
                let pairs = pairs.map(|pair| match pair.split_once('=') {
                    Some((key, _)) if key == name => fill(pair, &self.in_query()),
                    _ => pair.into(),
                });
                let query = pairs.reduce(|all, pair| format!("{all}&{pair}"));
                url.set_query(query.as_deref());
            }
        }
        if found && !is_safe { Err(Misdirected) } else { Ok(found) }
    }

    fn may_go_to(&self, url: &Url) -> bool {
        let (Some(host), Some(port)) = (url.host(), url.port_or_known_default()) else {
            return false;
        };
        let host: Host = host.to_owned();
        (url.scheme() == "https" || is_loopback_host(&host))
            && self.hosts.iter().any(|own| own.covers(&host, port))
    }

    /// Matches the value with each character as it is, or escaped as in a URL, JSON or HTML, since
    /// servers differ in which ones they escape. Text that only looks like a secret is left alone.
    pub(super) fn spellings(&self) -> Regex {
        let spellings = |c: char| {
            let text = c.to_string();
            let json = serde_json::Value::from(&*text).to_string();
            let in_url: String = text.bytes().map(|byte| format!("%(?:25)?{byte:02x}")).collect();
            let units: String = text.encode_utf16().map(|unit| format!(r"\\u{unit:04x}")).collect();
            let other = match c {
                ' ' => "+",
                '/' => r"\/",
                '&' => "&amp;",
                _ => &json[1..json.len() - 1],
            };
            let (code, other, plain) = (c as u32, regex::escape(other), regex::escape(&text));
            format!("(?:(?i-u:{in_url}|{units}|&#x{code:x};|&#{code};)|{other}|{plain})")
        };
        let pattern: String = self.value.chars().map(spellings).collect();
        RegexBuilder::new(&pattern)
            .size_limit(usize::MAX)
            .build()
            .expect("every character is escaped")
    }

    fn in_query(&self) -> String {
        form_urlencoded::byte_serialize(self.value.as_bytes()).collect()
    }
}

/// Shows the name alone.
impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Secret").field(&self.name).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn secret() -> Secret {
        let (hosts, slot) =
            (vec!["api.example.com".parse().unwrap()], SecretSlot::Query("key".into()));
        Secret { name: "KEY".into(), value: "a/b \"c".into(), hosts, slot }
    }

    fn sent(url: &str) -> Option<String> {
        let mut url = url.replace('$', &secret().placeholder()).parse().unwrap();
        secret().insert(&mut url, &mut HeaderMap::new()).ok()?;
        Some(url.as_str().replace(&secret().placeholder(), "$"))
    }

    #[test]
    fn it_goes_only_in_its_slot_to_its_hosts_over_https() {
        let url = "https://api.example.com/$?q=$&key=$&flag";
        assert_eq!(sent(url).unwrap(), "https://api.example.com/$?q=$&key=a%2Fb+%22c&flag");
        assert_eq!(sent("http://api.example.com/?key=$"), None);
        assert_eq!(sent("https://example.com/?key=$"), None);
        assert_eq!(sent("https://example.com/").unwrap(), "https://example.com/");
    }

    #[test]
    fn each_spelling_is_scrubbed_and_nothing_else() {
        let text = br#"a/b "c, a%2Fb+%22c, a/b%20%22c, a%252fb "c, a\/b \"c, a\u002Fb &#34;c, A/b "c, a/b"#;
        assert_eq!(
            *secret().spellings().replace_all(text, b"_"),
            *br#"_, _, _, _, _, _, A/b "c, a/b"#
        );
    }
}
