//! The peer: an rmcp server whose one tool does nothing, with rmcp's and Tokio's defaults.

use anyhow::Result;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};

pub const OPTION: &str = "--serve-nothing";

struct Idle;

impl ServerHandler for Idle {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
    }

    async fn call_tool(
        &self,
        _: CallToolRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        Ok(CallToolResult::success(Vec::new()).into())
    }
}

pub fn serve() -> Result<()> {
    tokio::runtime::Runtime::new()?.block_on(async {
        Idle.serve(rmcp::transport::stdio()).await?.waiting().await?;
        Ok(())
    })
}
