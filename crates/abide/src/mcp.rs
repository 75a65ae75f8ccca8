//! `abide mcp` serves the tools with which a thread's agent delegates. It keeps no state. Each call goes to
//! the host under an id of its own, again and again until a host has answered, so no restart shows.

mod tools;

use std::io;
use std::time::Duration;

use abide_api::client::{ApiCall, CallError, Connection};
use abide_api::{DelegationCall, DelegationReply, VERSION};
use abide_core::Problem;
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;
use tokio::runtime::Runtime;

use crate::args;
use crate::failure::{self, Exit};

/// How often to look for a host that is away. None is ever started from here: the user may have stopped it.
const RETRY_INTERVAL: Duration = Duration::from_millis(100);

struct Server {
    args: args::Mcp,
    token: String,
}

/// Serves until the agent closes stdin.
pub fn run(args: args::Mcp, runtime: Runtime) -> failure::Result {
    let token = std::fs::read_to_string(&args.token_file)?;
    let outcome = runtime.block_on(serve(Server { args, token }));
    runtime.shutdown_background();
    outcome?;
    Ok(Exit::Completed)
}

async fn serve(server: Server) -> io::Result<()> {
    let service = server.serve(rmcp::transport::stdio()).await.map_err(io::Error::other)?;
    service.waiting().await.map_err(io::Error::other)?;
    Ok(())
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder().enable_tools().build();
        ServerConfig::new(capabilities).with_server_info(Implementation::new("abide", VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all(&self.args.agents)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool = json!({"name": request.name, "arguments": request.arguments.unwrap_or_default()});
        let tool = match serde_json::from_value(tool) {
            Ok(tool) => tool,
            Err(error) => return Ok(tool_error(format!("The call does not fit the tool: {error}.")).into()),
        };
        let call = DelegationCall { call: uuid::Uuid::new_v4().to_string(), tool };
        let result = match context.ct.run_until_cancelled(self.call_until_answered(&call)).await {
            Some(result) => result,
            None => tool_error("The call ended early.".into()),
        };
        Ok(result.into())
    }
}

impl Server {
    async fn call_until_answered(&self, call: &DelegationCall) -> CallToolResult {
        let call = ApiCall::delegation(call);
        loop {
            match self.call_once(&call).await {
                Ok(DelegationReply { text: Some(text) }) => {
                    return CallToolResult::success(vec![ContentBlock::text(text)]);
                }
                // The host has waited as long as it will for one request, and the call is not over.
                Ok(DelegationReply { text: None }) => {}
                Err(CallError::Refused(Problem { message, hint, .. })) => {
                    return tool_error(format!("Nothing was done: {message}. To go on, {hint}."));
                }
                Err(_) => tokio::time::sleep(RETRY_INTERVAL).await,
            }
        }
    }

    async fn call_once(&self, call: &ApiCall) -> Result<DelegationReply, CallError> {
        let connection = Connection::open(&self.args.socket)?;
        let reply = connection.send(call, &self.token).await?;
        let body = reply.into_body().await?;
        body.json().await
    }
}

fn tool_error(text: String) -> CallToolResult {
    CallToolResult::error(vec![ContentBlock::text(text)])
}
