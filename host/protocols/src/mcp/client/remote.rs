//! One server, as a toolbox.

use std::collections::BTreeSet;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use skillcell_core::{
    Failure, Record, SkillName, Tool, Toolbox, async_trait, did_you_mean, split_tool_name,
};
use tokio::sync::watch;

use super::link::Link;
use super::listing::Listing;
use super::tool::Offer;
use super::{Address, Launch};

type Tools = Vec<Arc<dyn Tool>>;

/// How to reach a server.
pub enum Endpoint {
    /// A program that speaks on its standard input and output.
    Command(Launch),
    /// A server that speaks streamable HTTP.
    Http(Address),
}

/// What a [`Remote`] needs of the program that uses it.
pub trait Owner: Send + Sync {
    /// How to reach the server, or why that may not be done. It is asked before every start, on a
    /// thread that may block.
    fn endpoint(&self) -> Result<Endpoint, Failure>;

    /// Where the calls of `tool` are kept.
    fn record(&self, tool: &str) -> Box<dyn Record>;
}

/// How a server is used.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Options {
    /// For one call, from when the server is up. The default is 60 seconds.
    pub timeout: Duration,
    /// For starting the server and listing its tools. The default is 30 seconds.
    pub start_timeout: Duration,
    /// The tools that have no outside effect. What a server says of itself does not count.
    pub read_only: ReadOnly,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            timeout: Duration::from_secs(60),
            start_timeout: Duration::from_secs(30),
            read_only: ReadOnly::Only(BTreeSet::new()),
        }
    }
}

/// The tools that the user knows to change nothing.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum ReadOnly {
    /// Every tool, now and later.
    All,
    /// These, by the server's name for them or by ours.
    Only(BTreeSet<String>),
}

impl ReadOnly {
    pub(super) fn covers(&self, tool: &str) -> bool {
        match self {
            Self::All => true,
            Self::Only(tools) => tools.contains(tool),
        }
    }
}

/// A server's tools, each named `SERVER__TOOL`.
///
/// The server starts when its tools are first wanted, and ends once this and they are dropped.
pub struct Remote {
    link: Arc<Link>,
    /// The tools, and the listing that they were made from.
    offered: Mutex<(Weak<Listing>, Tools)>,
}

impl Remote {
    /// Starts nothing yet. `changed` is marked whenever the tools may have changed.
    pub fn new(
        name: SkillName,
        options: Options,
        owner: Arc<dyn Owner>,
        changed: watch::Sender<()>,
    ) -> Self {
        Self { link: Link::new(name, options, owner, changed), offered: Mutex::default() }
    }

    /// The tools in the order of their names, or why the server cannot give them.
    pub async fn list(&self) -> Result<Vec<Arc<dyn Tool>>, Failure> {
        let listing = self.link.listing().await?;
        let (source, tools) = &mut *self.offered.lock();
        if !source.ptr_eq(&Arc::downgrade(&listing)) {
            let offer = |(name, tool)| Arc::new(Offer::new(&self.link, name, tool)) as _;
            let named = listing.iter().map(|(name, tool)| (name.as_str(), tool));
            (*source, *tools) = (Arc::downgrade(&listing), named.map(offer).collect());
        }
        Ok(tools.clone())
    }

    /// The tool with this bare name.
    pub async fn tool(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        let tools = self.list().await?;
        let names = || tools.iter().filter_map(|tool| Some(split_tool_name(&tool.spec().name)?.1));
        names().position(|own| own == name).map(|index| tools[index].clone()).ok_or_else(|| {
            let (server, hint) = (&self.link.name, did_you_mean(name, names()));
            Failure::not_found(format!("the server `{server}` has no tool `{name:.130}`{hint}"))
        })
    }

    /// Refuses new calls, and ends the server once those under way have finished.
    pub fn retire(&self) {
        self.link.retire();
    }

    /// Ends the server now, and waits until it has gone.
    pub async fn close(&self) {
        if let Some(connection) = self.link.retire() {
            connection.close().await;
        }
    }
}

#[async_trait]
impl Toolbox for Remote {
    async fn tools(&self) -> Vec<Arc<dyn Tool>> {
        self.list().await.inspect_err(|failure| tracing::warn!("{failure}")).unwrap_or_default()
    }

    async fn find(&self, name: &str) -> Result<Arc<dyn Tool>, Failure> {
        match split_tool_name(name) {
            Some((server, tool)) if server == self.link.name.as_str() => self.tool(tool).await,
            _ => Err(Failure::not_found(format!("there is no tool `{name:.130}`"))),
        }
    }

    fn changes(&self) -> watch::Receiver<()> {
        self.link.changed.subscribe()
    }
}
