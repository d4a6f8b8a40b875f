//! All that an agent asks of the board: the tools at `/mcp`, and the routes below it.
//!
//! The endpoint keeps no session and answers in JSON, as WithVibe's bridge needs.

mod batch;
mod call;
mod operations;
mod routes;
mod tools;

use std::sync::Arc;

use axum::Router;
use axum::body::{Body, Bytes};
use axum::extract::{DefaultBodyLimit, Request};
use axum::http::request::Parts;
use axum::http::{HeaderValue, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, post};
use futures_util::FutureExt;
use futures_util::future::maybe_done;
use rmcp::model::{CallToolRequestParams, CallToolResponse, ListToolsResult, PaginatedRequestParams, ServerConfig};
use rmcp::service::RequestContext;
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::{Value, json};

use super::problem::Problem;
use super::threads::ThreadGroup;
use super::{App, body};
use crate::api;
use crate::api::coerce::Arguments;
use crate::api::tools::Tool;
use call::Call;
pub use tools::SeenComments;

#[derive(Clone)]
struct Server(Arc<App>);

pub fn routes(app: &Arc<App>) -> Router<Arc<App>> {
    routes::all().route("/mcp", endpoint(app)).route("/mcp/", endpoint(app))
}

fn endpoint(app: &Arc<App>) -> MethodRouter<Arc<App>> {
    let config = StreamableHttpServerConfig::default()
        // Behind the bridge `Host` is the container's address. The guard keeps web pages out.
        .disable_allowed_hosts()
        .disable_allowed_origins()
        .with_legacy_session_mode(false)
        .with_json_response(true)
        .with_max_request_body_bytes(body::MAX_BYTES);
    let server = Server(app.clone());
    let sessions = Arc::new(NeverSessionManager::default());
    let service = StreamableHttpService::new(move || Ok(server.clone()), sessions, config);
    post(async move |mut parts: Parts, body: Bytes| {
        // rmcp insists on both, though we only ever answer in JSON.
        parts.headers.insert(header::ACCEPT, HeaderValue::from_static("application/json, text/event-stream"));
        let group = if body.len() > body::SMALL { ThreadGroup::Agents } else { ThreadGroup::Votes };
        start_in(group, async move {
            let answer_one = |message| {
                let request = Request::from_parts(parts.clone(), Body::from(with_object_for_arguments(message)));
                service.handle(request).map(IntoResponse::into_response)
            };
            if batch::is_batch(&body) {
                Box::pin(batch::answer(&parts.headers, &body, answer_one)).await
            } else {
                answer_one(body).await
            }
        })
        .await
    })
    .layer(DefaultBodyLimit::max(body::MAX_BYTES))
}

/// A message is parsed before its answer first waits. Only that part takes a thread, which a waiting call must not keep.
async fn start_in(
    group: ThreadGroup,
    answer: impl Future<Output = Response> + Send + 'static,
) -> Result<Response, Problem> {
    let mut answer = Box::pin(maybe_done(answer));
    #[expect(clippy::async_yields_async, reason = "the rest of it is awaited on the server's own thread")]
    let start = group.run(async move {
        answer.as_mut().now_or_never();
        answer
    });
    let mut answer = start.await?;
    answer.as_mut().await;
    Ok(answer.as_mut().take_output().expect("it has ended"))
}

/// rmcp answers a call whose arguments are no object with a protocol error, before any tool sees it.
fn with_object_for_arguments(request: Bytes) -> Bytes {
    let mut message: Value = serde_json::from_slice(&request).unwrap_or_default();
    let Some(given) = message.pointer_mut("/params/arguments").filter(|given| !given.is_object()) else {
        return request;
    };
    let in_string = given.as_str().and_then(|text| serde_json::from_str(text).ok()).filter(Value::is_object);
    *given = in_string.unwrap_or_else(|| json!({ "arguments": given }));
    message.to_string().into()
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        api::tools::server()
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        Ok(api::tools::list_result(api::tools::definitions()))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool: Tool = request
            .name
            .trim()
            .parse()
            .map_err(|_| ErrorData::invalid_params("There is no such tool. tools/list names them all.", None))?;
        let parts = context.extensions.get::<Parts>().expect("rmcp passes the request on");
        let work =
            tools::answer(tool, Call::new(&self.0, parts), Arguments::new(request.arguments.unwrap_or_default()));
        let group = if tool == Tool::AwaitDecision { ThreadGroup::Votes } else { ThreadGroup::Agents };
        let work =
            group.run(Box::pin(work)).map(|result| result.unwrap_or_else(|problem| tools::refuse(tool, &problem)));
        // A caller who hangs up gives up their place among the waiting.
        let result = context.ct.run_until_cancelled(work).await;
        result.map(Into::into).ok_or_else(|| ErrorData::internal_error("The call was cancelled.", None))
    }
}
