//! A server's list of tools, under names that we can use.

use std::collections::BTreeMap;
use std::time::Duration;

use rmcp::model::{PaginatedRequestParams, SubscriptionFilter, Tool};
use rmcp::service::ServiceError;
use rmcp::{Peer, RoleClient};
use skillcell_core::{Digest, ErrorKind, check_name};
use tokio::sync::oneshot;

use super::MAX_MESSAGE;
use super::connection::Connection;
use super::fault::Fault;

const MAX_TOOLS: usize = 1000;
const RESUBSCRIBE_AFTER: Duration = Duration::from_secs(5);

/// By our name for each.
pub(super) type Listing = BTreeMap<String, Tool>;

pub(super) async fn fetch(peer: &Peer<RoleClient>) -> Result<Listing, Fault> {
    if peer.peer_info().is_some_and(|server| server.capabilities.tools.is_none()) {
        return Ok(Listing::new());
    }
    let (mut tools, mut bytes, mut cursor) = (Vec::new(), 0, None);
    // No honest server needs more pages than tools.
    for _ in 0..MAX_TOOLS {
        let page = PaginatedRequestParams::default().with_cursor(cursor);
        let page = peer.list_tools(Some(page)).await?;
        bytes += serde_json::to_vec(&page.tools).map_or(0, |json| json.len());
        tools.extend(page.tools);
        if tools.len() > MAX_TOOLS || bytes > MAX_MESSAGE {
            break;
        }
        cursor = page.next_cursor;
        if cursor.is_none() {
            return Ok(named(tools));
        }
    }
    let what = "lists over 1,000 tools or pages, or over 16 MiB; set it to offer fewer";
    Err(Fault::new(ErrorKind::TooLarge, what))
}

/// Since 2026-07-28 a server tells of changes only when asked. This asks, and from then on asks again
/// whenever the subscription ends. The notices themselves go to the tap.
pub(super) async fn subscribe(connection: &Connection) {
    let (peer, signals) = (connection.peer.clone(), connection.signals.clone());
    let must_ask = peer.peer_info().is_some_and(|server| {
        let tools = server.capabilities.tools.as_ref();
        !server.protocol_version.has_initialize()
            && tools.is_some_and(|tools| tools.list_changed == Some(true))
    });
    if !must_ask {
        return;
    }
    let (first, asked) = oneshot::channel::<()>();
    let mut filter = SubscriptionFilter::default();
    filter.tools_list_changed = Some(true);
    tokio::spawn(async move {
        let mut first = Some(first);
        while !peer.is_transport_closed() {
            let subscription = peer.listen(filter.clone()).await;
            let was_awaited = first.take().is_some_and(|first| first.send(()).is_ok());
            match subscription {
                Ok(mut subscription) => {
                    if !was_awaited {
                        signals.tools_changed();
                    }
                    while let Ok(Some(_)) = subscription.next().await {}
                }
                Err(ServiceError::McpError(_)) => return,
                Err(_) => {}
            }
            tokio::time::sleep(RESUBSCRIBE_AFTER).await;
        }
    });
    let _ = asked.await;
}

/// A name that we can use stays as it is. Whatever the order of the list, no other takes it.
fn named(mut tools: Vec<Tool>) -> Listing {
    tools.sort_by_cached_key(|tool| (check_name(&tool.name).is_err(), tool.name.clone()));
    tools.dedup_by(|a, b| a.name == b.name);
    let mut listing = Listing::new();
    for tool in tools {
        let words = tool.name.split(|c: char| !c.is_ascii_alphanumeric() && c != '-');
        let mut name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
        if check_name(&name).is_err() || listing.contains_key(&name) {
            let marked = format!("{name:.55}-{:.8}", Digest::of(&*tool.name));
            name = marked.trim_start_matches(['-', '_']).into();
        }
        listing.entry(name).or_insert(tool);
    }
    listing
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_tool_gets_a_usable_name_of_its_own_whatever_the_order() {
        let long = "x".repeat(128);
        let mut theirs = ["a.b", "a_b", "a__b", "files/read", "", "名前", "-x", "_y_", &long];
        let ours = |theirs: &[&str]| {
            let tool = |name: &&str| Tool::new(name.to_string(), "", serde_json::Map::new());
            named(theirs.iter().chain(&["a_b"]).map(tool).collect())
        };
        let listing = ours(&theirs);
        assert_eq!(listing.len(), theirs.len());
        assert!(listing.keys().all(|name| check_name(name).is_ok()), "{:?}", listing.keys());
        assert_eq!((&*listing["a_b"].name, &*listing["files_read"].name), ("a_b", "files/read"));
        theirs.reverse();
        assert_eq!(ours(&theirs), listing);
    }
}
