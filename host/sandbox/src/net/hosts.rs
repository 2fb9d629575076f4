//! Which hosts a skill may reach, and at which addresses.

use std::fmt;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};
use std::str::FromStr;

use serde::{Deserialize, Serialize};
use skillcell_core::is_loopback_host;
use url::Host;

/// A host that may be reached: `example.com`, `*.example.com` or an address, with an optional port.
///
/// Without a port it covers 80 and 443. `*.example.com` covers every name below `example.com`, but
/// not that one. `localhost` also covers the loopback addresses.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct HostGrant {
    host: Host,
    below: bool,
    port: Option<u16>,
}

/// Text that is not a host.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not a host such as `example.com`, `*.example.com` or `localhost:8080`")]
pub struct InvalidHost(String);

impl HostGrant {
    /// The narrowest grant for a host and port.
    pub(crate) fn only(host: Host, port: u16) -> Self {
        Self { host, below: false, port: Some(port).filter(|port| !matches!(port, 80 | 443)) }
    }

    pub(crate) fn covers(&self, host: &Host, port: u16) -> bool {
        let covers_port = self.port.map_or(matches!(port, 80 | 443), |own| own == port);
        covers_port
            && match (&self.host, host) {
                (Host::Domain(own), Host::Domain(name)) => {
                    let above = name.strip_suffix('.').unwrap_or(name).strip_suffix(own);
                    above.is_some_and(|above| {
                        if self.below {
                            above.len() > 1 && above.ends_with('.')
                        } else {
                            above.is_empty()
                        }
                    })
                }
                (Host::Domain(own), _) => {
                    own == "localhost" && !self.below && is_loopback_host(host)
                }
                (own, host) => own == host,
            }
    }
}

/// Whether to connect to `address`, which a granted name has resolved to. Anyone can make their name
/// resolve to the user's router or a cloud's metadata service, so such an address needs its own grant.
pub(crate) fn may_connect(grants: &[HostGrant], address: IpAddr, port: u16) -> bool {
    is_public(address) || grants.iter().any(|grant| grant.covers(&host_at(address), port))
}

pub(crate) fn host_at(address: IpAddr) -> Host {
    match address.to_canonical() {
        IpAddr::V4(address) => Host::Ipv4(address),
        IpAddr::V6(address) => Host::Ipv6(address),
    }
}

fn is_public(address: IpAddr) -> bool {
    match address.to_canonical() {
        IpAddr::V4(address) => is_public_v4(address),
        IpAddr::V6(address) => is_public_v6(address),
    }
}

fn is_public_v4(address: Ipv4Addr) -> bool {
    let is_special = matches!(
        address.octets(),
        // This network; multicast and reserved; carriers' private range; protocols; benchmarks.
        [0 | 224.., ..] | [100, 64..128, ..] | [192, 0, 0, _] | [198, 18 | 19, ..]
        // Azure's services for its own machines.
        | [168, 63, 129, 16]
    );
    !(is_special
        || address.is_private()
        || address.is_loopback()
        || address.is_link_local()
        || address.is_documentation())
}

fn is_public_v6(address: Ipv6Addr) -> bool {
    let v4 = |high: u16, low: u16| Ipv4Addr::from_bits(u32::from(high) << 16 | u32::from(low));
    match address.segments() {
        // NAT64 and 6to4 lead to the IPv4 address within them.
        [0x64, 0xff9b, 0, 0, 0, 0, high, low] | [0x2002, high, low, ..] => {
            is_public_v4(v4(high, low))
        }
        // Protocols, Teredo among them, and documentation.
        [0x2001, ..0x200 | 0xdb8, ..] => false,
        [first, ..] => (0x2000..0x3fff).contains(&first),
    }
}

impl FromStr for HostGrant {
    type Err = InvalidHost;

    fn from_str(text: &str) -> Result<Self, InvalidHost> {
        let parse = || {
            let (below, rest) = text.strip_prefix("*.").map_or((false, text), |rest| (true, rest));
            let (name, port) = match rest.rsplit_once(':') {
                Some((name, port)) if !rest.ends_with(']') => (name, Some(port.parse().ok()?)),
                _ => (rest, None),
            };
            let host = Host::parse(name.strip_suffix('.').unwrap_or(name)).ok()?;
            let is_sound = match &host {
                Host::Domain(name) => {
                    name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
                }
                Host::Ipv4(_) | Host::Ipv6(_) => !below,
            };
            is_sound.then_some(Self { host, below, port })
        };
        parse().ok_or_else(|| InvalidHost(text.into()))
    }
}

impl TryFrom<String> for HostGrant {
    type Error = InvalidHost;

    fn try_from(text: String) -> Result<Self, InvalidHost> {
        text.parse()
    }
}

impl From<HostGrant> for String {
    fn from(grant: HostGrant) -> Self {
        grant.to_string()
    }
}

impl fmt::Display for HostGrant {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if self.below { "*." } else { "" }, self.host)?;
        self.port.map_or(Ok(()), |port| write!(f, ":{port}"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn covers(grant: &str, url: &str) -> bool {
        let url: url::Url = url.parse().unwrap();
        let grant: HostGrant = grant.parse().unwrap();
        grant.covers(&url.host().unwrap().to_owned(), url.port_or_known_default().unwrap())
    }

    fn connects(grants: &str, address: &str, port: u16) -> bool {
        let grants: Vec<_> = grants.split(' ').map(|grant| grant.parse().unwrap()).collect();
        may_connect(&grants, address.parse().unwrap(), port)
    }

    #[test]
    fn a_name_covers_itself_on_the_usual_ports() {
        for url in ["https://example.com", "http://EXAMPLE.com./a"] {
            assert!(covers("Example.com", url), "{url}");
        }
        let others = "https://example.com:8443 https://a.example.com https://badexample.com \
            https://example.com.evil.test https://example.com@evil.test";
        for url in others.split(' ') {
            assert!(!covers("example.com", url), "{url}");
        }
        assert!(covers("example.com:8443", "https://example.com:8443"));
        assert!(!covers("example.com:8443", "https://example.com"));
    }

    #[test]
    fn a_wildcard_covers_only_names_below() {
        assert!(covers("*.example.com", "https://a.b.example.com"));
        assert!(!covers("*.example.com", "https://example.com"));
        assert!(!covers("*.example.com", "https://badexample.com"));
    }

    #[test]
    fn an_address_is_covered_however_it_is_spelled_and_only_by_its_own_grant() {
        for url in ["http://127.0.0.1:81", "http://0x7f.1:81", "http://2130706433:81"] {
            assert!(covers("127.0.0.1:81", url) && covers("localhost:81", url), "{url}");
            assert!(!covers("localhost", url) && !covers("*.localhost:81", url), "{url}");
        }
        assert!(covers("[::1]", "http://[0::1]") && covers("localhost", "http://[::1]"));
        assert!(!covers("localhost", "http://0.0.0.0"));
    }

    #[test]
    fn what_is_not_a_host_is_refused() {
        for text in [
            "",
            "*",
            "*.",
            "a.*.com",
            "https://a.com",
            "a.com/b",
            "a.com:x",
            "a.com:99999",
            "*.10.0.0.1",
        ] {
            assert!(text.parse::<HostGrant>().is_err(), "{text}");
        }
    }

    #[test]
    fn a_granted_name_may_resolve_only_to_public_addresses() {
        let inner = "0.0.0.0 10.1.2.3 100.64.0.1 100.100.100.200 127.0.0.53 168.63.129.16 169.254.169.254 \
            172.16.0.1 172.31.255.255 192.0.0.192 192.168.1.1 198.18.0.1 224.0.0.1 255.255.255.255 \
            :: ::1 ::10.0.0.1 ::ffff:10.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::1 2001::1 2002:7f00:1:: \
            fc00::1 fd00:ec2::254 fe80::1 fec0::1 ff02::1";
        for address in inner.split(' ') {
            assert!(!connects("example.com", address, 443), "{address}");
        }
        for address in
            "1.1.1.1 100.128.0.1 172.32.0.1 ::ffff:1.1.1.1 64:ff9b::1.1.1.1 2606:4700::1".split(' ')
        {
            assert!(connects("example.com", address, 443), "{address}");
        }
    }

    #[test]
    fn an_inner_address_needs_a_grant_that_names_it_or_localhost() {
        assert!(connects("db.corp 10.0.0.5", "10.0.0.5", 443));
        assert!(!connects("db.corp 10.0.0.5", "10.0.0.6", 443));
        assert!(!connects("db.corp:22 10.0.0.5", "10.0.0.5", 22));
        assert!(
            connects("localhost:81", "::1", 81) && connects("localhost:81", "::ffff:127.0.0.1", 81)
        );
        assert!(!connects("localhost", "169.254.169.254", 80));
    }
}
