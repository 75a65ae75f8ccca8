//! `abide mcp`: the tools with which a thread's agent delegates. It keeps no state. Each call goes to the host
//! under an id of its own, again and again until a host has answered, so no restart shows.

mod tools;

use std::path::PathBuf;
use std::time::Duration;

use abide_api::VERSION;
use abide_api::{ErrandReply, NewErrand};
use abide_core::Problem;
use abide_sys::socket;
use http_body_util::{BodyExt, Full};
use hyper::header::{AUTHORIZATION, CONTENT_TYPE, HOST};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig,
};
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::json;

use crate::failure::{Exit, Result};

/// A host that is away is never started from here: the user may have stopped it.
const RETRY: Duration = Duration::from_millis(100);

#[derive(clap::Args)]
pub struct Args {
    #[arg(long)]
    socket: PathBuf,
    #[arg(long)]
    token_file: PathBuf,
    /// Those that are installed
    #[arg(long, value_delimiter = ',')]
    agents: Vec<String>,
}

struct Server {
    args: Args,
    token: String,
}

/// Serves until the agent closes stdin.
pub fn run(args: Args) -> Result {
    let (token, runtime) = (std::fs::read_to_string(&args.token_file)?, crate::commands::runtime()?);
    let served = runtime.block_on(async {
        let service =
            Server { args, token }.serve(rmcp::transport::stdio()).await.map_err(std::io::Error::other)?;
        service.waiting().await.map_err(std::io::Error::other)
    });
    runtime.shutdown_background();
    Ok(served.map(|_| Exit::Completed)?)
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("abide", VERSION))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> std::result::Result<ListToolsResult, ErrorData> {
        Ok(ListToolsResult::with_all_items(tools::all(&self.args.agents)))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> std::result::Result<CallToolResponse, ErrorData> {
        let tool = json!({"name": request.name, "arguments": request.arguments.unwrap_or_default()});
        let outcome = match serde_json::from_value(tool) {
            Ok(tool) => {
                let errand = NewErrand { call: uuid::Uuid::new_v4().to_string(), tool };
                context
                    .ct
                    .run_until_cancelled(self.see_through(&errand))
                    .await
                    .unwrap_or(Err("The call ended early.".into()))
            }
            Err(error) => Err(format!("The call does not fit the tool: {error}.")),
        };
        Ok(match outcome {
            Ok(text) => CallToolResult::success(vec![ContentBlock::text(text)]),
            Err(text) => CallToolResult::error(vec![ContentBlock::text(text)]),
        }
        .into())
    }
}

impl Server {
    async fn see_through(&self, errand: &NewErrand) -> std::result::Result<String, String> {
        loop {
            match self.ask(errand).await {
                Some(Ok(ErrandReply { text: Some(text) })) => return Ok(text),
                Some(Ok(ErrandReply { text: None })) => {}
                Some(Err(Problem { message, hint, .. })) => {
                    return Err(format!("Nothing was done: {message}. To go on, {hint}."));
                }
                None => tokio::time::sleep(RETRY).await,
            }
        }
    }

    /// `None` if no host answered.
    async fn ask(&self, errand: &NewErrand) -> Option<std::result::Result<ErrandReply, Problem>> {
        let stream = socket::connect(&self.args.socket).ok()?;
        stream.set_nonblocking(true).ok()?;
        let request = hyper::Request::post("/api/errands")
            .header(HOST, "localhost")
            .header(AUTHORIZATION, format!("Bearer {}", self.token))
            .header(CONTENT_TYPE, "application/json")
            .body(Full::from(serde_json::to_vec(errand).ok()?))
            .ok()?;
        let reply =
            crate::client::exchange(tokio::net::UnixStream::from_std(stream).ok()?, request).await.ok()?;
        let (is_success, body) = (reply.status().is_success(), reply.collect().await.ok()?.to_bytes());
        if is_success {
            serde_json::from_slice(&body).ok().map(Ok)
        } else {
            serde_json::from_slice(&body).ok().map(Err)
        }
    }
}
