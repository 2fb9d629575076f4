//! Answers rmcp's questions for one session, or for one request that has none.

use std::sync::{Arc, OnceLock};

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, GetSkillRequestParams, GetSkillResult, Implementation,
    InitializeRequestParams, InitializeResult, ListResourcesResult, ListSkillsResult,
    ListToolsResult, PaginatedRequestParams, ReadResourceRequestParams, ReadResourceResponse,
    ReadResourceResult, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
};
use rmcp::service::{RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use skillcell_core::CancellationToken;
use tokio::task::JoinSet;

use super::Server;

const INSTRUCTIONS: &str = "These tools work on one folder, the workspace, and paths are relative \
    to it. A skill's writes land together if its call succeeds, and otherwise not at all. Only the \
    user may grant access that was denied: ask them.";

pub(super) struct Handler {
    server: Arc<Server>,
    /// Ends subscriptions, which would otherwise keep a closing connection open.
    closing: CancellationToken,
    /// Tells a session of the older revisions that the list has changed. It ends with the session.
    herald: OnceLock<JoinSet<()>>,
}

impl Handler {
    pub(super) fn new(server: Arc<Server>, closing: CancellationToken) -> Self {
        Self { server, closing, herald: OnceLock::new() }
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().enable_tool_list_changed();
        ServerConfig::new(capabilities.enable_resources().enable_skills().build())
            .with_server_info(Implementation::new("skillcell", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn initialize(
        &self,
        params: InitializeRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let agreed = self.negotiate_initialize(&params)?;
        self.herald.get_or_init(|| {
            let (mut lists, mut herald) = (self.server.offer.subscribe(), JoinSet::new());
            herald.spawn(async move {
                while lists.changed().await.is_ok() {
                    let _ = request.peer.notify_tool_list_changed().await;
                }
            });
            herald
        });
        Ok(agreed)
    }

    fn accepted_subscription_filter(&self, _: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        Some(SubscriptionFilter::builder().tools_list_changed().build())
    }

    async fn listen(&self, subscription: SubscriptionContext) -> Result<(), ErrorData> {
        let mut lists = self.server.offer.subscribe();
        loop {
            tokio::select! {
                () = subscription.cancelled() => return Ok(()),
                () = self.closing.cancelled() => return Ok(()),
                // The sink refuses it if the client did not ask for it.
                Ok(()) = lists.changed() => drop(subscription.sink().notify_tool_list_changed().await),
            }
        }
    }

    async fn list_tools(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        only_page(page)?;
        Ok(ListToolsResult::with_all_items(self.server.offer.list().await.to_vec()))
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        only_page(page)?;
        Ok(ListResourcesResult::with_all_items(self.server.resources().await))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        Ok(ReadResourceResult::new(vec![self.server.read(params.uri).await?]).into())
    }

    async fn list_skills(
        &self,
        page: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListSkillsResult, ErrorData> {
        only_page(page)?;
        self.server.skills().await.map(ListSkillsResult::with_all_items)
    }

    async fn get_skill(
        &self,
        params: GetSkillRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetSkillResult, ErrorData> {
        self.server.skill(params.uri).await.map(GetSkillResult::new)
    }

    /// rmcp checks `Mcp-Param-*` headers against this.
    fn get_tool(&self, name: &str) -> Option<Tool> {
        self.server.offer.listed(name)
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        request: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        self.server.clone().call(params, request).await.map(CallToolResponse::from)
    }
}

fn only_page(page: Option<PaginatedRequestParams>) -> Result<(), ErrorData> {
    match page.and_then(|page| page.cursor).filter(|cursor| !cursor.is_empty()) {
        Some(_) => Err(ErrorData::invalid_params("the list has one page; send no cursor", None)),
        None => Ok(()),
    }
}
