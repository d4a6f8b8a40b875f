//! Requests to the board, and what can go wrong with them.

use std::time::Duration;

use reqwest::header::{ACCEPT, AUTHORIZATION, CONTENT_TYPE, HeaderMap, HeaderValue};
use reqwest::{Client, Response, StatusCode};
use rmcp::model::CallToolResult;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use url::Url;

use crate::api::URL_HEADER;
use crate::api::tools::Tool;
use crate::client::settings::SettingsError;
use crate::domain::text;
use crate::web_client;

pub const USER_HEADER: &str = "x-withvibe-user-id";
const MAX_REASON_CHARS: usize = 300;

#[derive(Clone)]
pub struct BoardClient {
    url: Url,
    client: Client,
    is_token_given: bool,
}

pub enum Token {
    /// By `--token` or `VOTER_TOKEN`.
    Given(String),
    Saved(String),
}

#[derive(Debug, thiserror::Error)]
pub enum BoardError {
    #[error(transparent)]
    Settings(#[from] SettingsError),
    #[error("{0} has a character that no header can carry")]
    BadSetting(&'static str),
    #[error("cannot reach Voter at {server}: {cause}")]
    Unreachable { server: String, cause: String },
    #[error(
        "{server} {}. {}",
        if *is_token_given { "refused VOTER_TOKEN, which is sent in place of any saved token" } else { "wants a token" },
        reason.as_deref().unwrap_or("Run `voter login`, or set VOTER_TOKEN.")
    )]
    Unauthorized { server: String, is_token_given: bool, reason: Option<String> },
    /// The board's own words. A tool's error has no status.
    #[error("{message}")]
    Refused { status: Option<StatusCode>, message: String },
    /// The board's own trouble, or that of a proxy on the way.
    #[error("{server} answered {status}: {}", reason.as_deref().unwrap_or("the board may be down"))]
    Unavailable { server: String, status: StatusCode, reason: Option<String> },
    #[error(
        "{server} answered {status} and no verdict; check that its address ends in /mcp, and that the board is up to date"
    )]
    Unexpected { server: String, status: StatusCode },
}

impl BoardError {
    /// Whether the same request may succeed later, with nothing mended on this side.
    pub fn is_transient(&self) -> bool {
        match self {
            Self::Settings(_) | Self::BadSetting(_) | Self::Unauthorized { .. } => false,
            Self::Refused { status: Some(status), .. } => !status.is_client_error(),
            Self::Unreachable { .. }
            | Self::Unavailable { .. }
            | Self::Refused { status: None, .. }
            | Self::Unexpected { .. } => true,
        }
    }
}

impl BoardClient {
    /// Longer than a call waits for a verdict.
    pub const LONGEST_CALL: Duration = Duration::from_secs(70);

    pub fn default_url() -> Url {
        Url::parse("http://127.0.0.1:8080/mcp").expect("it is a valid address")
    }

    /// People give the address that they see in the browser.
    pub fn parse_url(text: &str) -> Result<Url, &'static str> {
        let mut url = web_client::parse_url(text)?;
        let path = url.path().trim_end_matches('/').to_owned();
        if let Some(prefix) = path.strip_suffix("/ui").or(path.is_empty().then_some("")) {
            url.set_path(&format!("{prefix}/mcp"));
        }
        Ok(url)
    }

    /// `timeout` is for each request.
    pub fn new(url: &Url, token: Option<&Token>, user: Option<&str>, timeout: Duration) -> Result<Self, BoardError> {
        let mut headers = HeaderMap::from_iter([(ACCEPT, HeaderValue::from_static("application/json"))]);
        let value = |text: &str, setting| HeaderValue::from_str(text).map_err(|_| BoardError::BadSetting(setting));
        if let Some(Token::Given(token) | Token::Saved(token)) = token {
            headers.insert(AUTHORIZATION, value(&format!("Bearer {token}"), "VOTER_TOKEN")?);
        }
        let address = format!("{}{}", server(url), url.path().trim_end_matches('/'));
        headers.insert(URL_HEADER, value(&address, "VOTER_URL")?);
        if let Some(user) = user {
            headers.insert(USER_HEADER, value(user, "VOTER_USER")?);
        }
        let client = web_client::builder(url, timeout).default_headers(headers).build();
        let is_token_given = matches!(token, Some(Token::Given(_)));
        Ok(Self { url: url.clone(), client: client.map_err(|error| unreachable(url, error))?, is_token_given })
    }

    /// Calls a tool, and reads its structured result.
    pub async fn call<T: DeserializeOwned>(&self, tool: Tool, arguments: &impl Serialize) -> Result<T, BoardError> {
        self.structured(self.call_tool(tool.into(), arguments).await?)
    }

    pub(super) fn structured<T: DeserializeOwned>(&self, result: CallToolResult) -> Result<T, BoardError> {
        match error_text(&result) {
            Some(text) => Err(BoardError::Refused { status: None, message: text.to_owned() }),
            None => {
                T::deserialize(result.structured_content.unwrap_or_default()).map_err(|_| self.malformed_response())
            }
        }
    }

    pub async fn call_tool(&self, tool: &str, arguments: &impl Serialize) -> Result<CallToolResult, BoardError> {
        self.rpc("tools/call", json!({ "name": tool, "arguments": arguments })).await
    }

    pub async fn rpc<T: DeserializeOwned>(&self, method: &str, params: Value) -> Result<T, BoardError> {
        let call = json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params });
        let reply: Value = self.json("", Some(call)).await?;
        match reply["error"]["message"].as_str() {
            Some(message) => {
                Err(BoardError::Refused { status: Some(StatusCode::BAD_REQUEST), message: message.into() })
            }
            None => T::deserialize(&reply["result"]).map_err(|_| self.malformed_response()),
        }
    }

    pub(super) async fn json<T: DeserializeOwned>(&self, route: &str, body: Option<Value>) -> Result<T, BoardError> {
        serde_json::from_slice(&self.bytes(route, body).await?).map_err(|_| self.malformed_response())
    }

    pub(super) async fn bytes(&self, route: &str, body: Option<Value>) -> Result<Vec<u8>, BoardError> {
        Ok(self.send(route, body).await?.bytes().await.map_err(|error| unreachable(&self.url, error))?.into())
    }

    /// Posts the body to a route below `/mcp`, such as `caller?run=7`, or gets that. Any answer but a success is an error.
    pub(super) async fn send(&self, route: &str, body: Option<Value>) -> Result<Response, BoardError> {
        let mut url = self.url.clone();
        if !route.is_empty() {
            let (path, query) = route.split_once('?').map_or((route, None), |(path, query)| (path, Some(query)));
            url.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
            url.set_query(query);
        }
        let request = match body {
            Some(body) => self.client.post(url).json(&body),
            None => self.client.get(url),
        };
        let response = request.send().await.map_err(|error| unreachable(&self.url, error))?;
        match response.status() {
            status if status.is_success() => Ok(response),
            // A board may lack a proposal, but whatever lacks another route is no board.
            status @ (StatusCode::NOT_FOUND | StatusCode::METHOD_NOT_ALLOWED) if !route.starts_with("proposals/") => {
                Err(self.unexpected(status))
            }
            status if response.headers().contains_key("voter-panel") => Err(self.unexpected(status)),
            StatusCode::UNAUTHORIZED => {
                let reason = reason_in(response).await.map(|reason| text::headline(&reason, MAX_REASON_CHARS));
                Err(BoardError::Unauthorized { server: server(&self.url), is_token_given: self.is_token_given, reason })
            }
            status if status.is_server_error() => {
                let reason = reason_in(response).await.filter(|reason| !reason.trim().is_empty());
                let reason = reason.map(|reason| text::headline(&reason, MAX_REASON_CHARS));
                Err(BoardError::Unavailable { server: server(&self.url), status, reason })
            }
            // Other servers answer in plain text too, but these are statuses that a board gives.
            status if ![403, 408, 413].contains(&status.as_u16()) && is_plain(&response) => {
                Err(self.unexpected(status))
            }
            status => Err(match reason_in(response).await {
                Some(message) => BoardError::Refused { status: Some(status), message },
                None => self.unexpected(status),
            }),
        }
    }

    /// For an answer that no board would give.
    pub(super) fn malformed_response(&self) -> BoardError {
        self.unexpected(StatusCode::OK)
    }

    fn unexpected(&self, status: StatusCode) -> BoardError {
        BoardError::Unexpected { server: server(&self.url), status }
    }
}

pub(super) fn error_text(result: &CallToolResult) -> Option<&str> {
    Some(&result.content.first().filter(|_| result.is_error == Some(true))?.as_text()?.text)
}

/// `/mcp` refuses in plain text, and the routes below it in JSON. A proxy's page says nothing of use.
async fn reason_in(response: Response) -> Option<String> {
    if is_plain(&response) {
        response.text().await.ok()
    } else {
        response.json::<Value>().await.ok()?["error"].as_str().map(str::to_owned)
    }
}

fn is_plain(response: &Response) -> bool {
    response.headers().get(CONTENT_TYPE).is_some_and(|kind| kind.as_bytes().starts_with(b"text/plain"))
}

fn unreachable(url: &Url, error: reqwest::Error) -> BoardError {
    BoardError::Unreachable { server: server(url), cause: web_client::cause(error) }
}

/// The rest of an address may hold a secret.
fn server(url: &Url) -> String {
    url.origin().ascii_serialization()
}
