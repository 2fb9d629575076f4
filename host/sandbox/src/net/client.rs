//! HTTP clients that connect only to addresses that have been checked.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::Arc;
use std::time::Duration;

use parking_lot::Mutex;
use reqwest::dns::{Name, Resolve, Resolving};
use reqwest::{Client, redirect, retry};

use super::hosts::{HostGrant, may_connect};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// One skill's clients, so that no connection is shared with a skill that has other grants. There is
/// one for each port, which a resolver is not told.
#[derive(Default)]
pub(super) struct Clients(Mutex<HashMap<(u16, bool), Client>>);

impl Clients {
    pub(super) fn get(
        &self,
        grants: &Arc<[HostGrant]>,
        port: u16,
        secure: bool,
    ) -> reqwest::Result<Client> {
        let mut clients = self.0.lock();
        if let Some(client) = clients.get(&(port, secure)) {
            return Ok(client.clone());
        }
        // A proxy, a redirect or a retry would each send something that nobody has checked.
        let client = Client::builder()
            .no_proxy()
            .redirect(redirect::Policy::none())
            .retry(retry::never())
            .dns_resolver(CheckingResolver { grants: grants.clone(), port })
            .connect_timeout(CONNECT_TIMEOUT)
            .pool_max_idle_per_host(4)
            .user_agent(concat!("skillcell/", env!("CARGO_PKG_VERSION")));
        // Plain HTTP need not wait for the system's certificates to load.
        let client = if secure { client } else { client.tls_certs_only([]) }.build()?;
        Ok(clients.entry((port, secure)).or_insert(client).clone())
    }
}

/// The client connects to just the addresses that this gives, so a name cannot pass the check with
/// one address and then resolve to another.
struct CheckingResolver {
    grants: Arc<[HostGrant]>,
    port: u16,
}

/// A name resolved to this address, and to none that may be reached.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not a public address")]
pub(super) struct Prohibited(pub IpAddr);

impl Resolve for CheckingResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (grants, port) = (self.grants.clone(), self.port);
        Box::pin(async move {
            let found = tokio::net::lookup_host((name.as_str(), port)).await?;
            let (allowed, refused): (Vec<_>, Vec<_>) =
                found.partition(|at| may_connect(&grants, at.ip(), port));
            match refused.first() {
                Some(first) if allowed.is_empty() => Err(Prohibited(first.ip()).into()),
                _ => Ok(Box::new(allowed.into_iter()) as _),
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn a_name_that_resolves_to_an_ungranted_inner_address_is_not_connected_to() {
        let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let client = Clients::default().get(&Arc::default(), port, false).unwrap();
        let error = client.get(format!("http://localhost:{port}")).send().await.unwrap_err();
        assert!(
            super::super::exchange::causes(&error).any(|cause| cause.is::<Prohibited>()),
            "{error:?}"
        );
        listener.set_nonblocking(true).unwrap();
        assert!(listener.accept().is_err());
    }
}
