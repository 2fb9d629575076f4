//! Which addresses are this machine, where plain HTTP is safe and a proxy is of no use.

use std::net::Ipv4Addr;

use url::{Host, Url};

/// Whether `url` leads to this machine, whatever a name server says.
pub fn is_loopback(url: &Url) -> bool {
    url.host().is_some_and(|host| is_loopback_host(&host))
}

/// Whether `host` is `localhost` or a loopback address.
pub fn is_loopback_host(host: &Host<impl AsRef<str>>) -> bool {
    match host {
        // With a scheme that `url` does not know, such as `git`, an IPv4 address is left as a name.
        Host::Domain(name) => {
            name.as_ref() == "localhost"
                || name.as_ref().parse().is_ok_and(|address: Ipv4Addr| address.is_loopback())
        }
        Host::Ipv4(address) => address.is_loopback(),
        Host::Ipv6(address) => address.is_loopback(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_this_machine_is_loopback() {
        let loopback = |url| is_loopback(&Url::parse(url).unwrap());
        for url in ["http://LOCALHOST:1", "http://127.0.0.2", "http://[::1]", "git://127.0.0.2/a"] {
            assert!(loopback(url), "{url}");
        }
        for url in ["http://localhost.example", "http://192.0.2.1", "git://127.0.0.1.a", "file:///"]
        {
            assert!(!loopback(url), "{url}");
        }
    }
}
