use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder};
use scraper::{Html, Selector};
use serde_json::{Value, json};

use super::{PATIENCE, assert_has};

#[derive(Clone)]
pub struct Browser {
    client: Client,
    url: String,
    headers: HeaderMap,
}

#[derive(Debug)]
pub struct Reply {
    /// 0 if the connection failed.
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
}

/// An MCP client that keeps no session.
#[derive(Clone)]
pub struct Agent(pub Browser);

#[derive(Debug)]
pub struct Answer {
    pub is_error: bool,
    pub text: String,
    pub data: Value,
}

impl Browser {
    pub fn new(url: &str) -> Self {
        #[allow(deprecated, reason = "it is the provider that the program uses")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().tls_certs_only([]).no_proxy().redirect(reqwest::redirect::Policy::none());
        // The server ends a connection after 30 idle seconds, and a request sent just then is lost.
        let client = client.pool_idle_timeout(std::time::Duration::from_secs(15)).timeout(PATIENCE);
        Self { client: client.build().unwrap(), url: url.to_owned(), headers: HeaderMap::new() }
    }

    pub fn with(mut self, name: &'static str, value: &str) -> Self {
        self.headers.append(HeaderName::from_static(name), HeaderValue::from_bytes(value.as_bytes()).unwrap());
        self
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("{}{path}", self.url)).headers(self.headers.clone())
    }

    pub async fn get(&self, path: &str) -> Reply {
        Reply::to(self.request(Method::GET, path)).await
    }

    pub async fn post(&self, path: &str, form: &str) -> Reply {
        let request = self.request(Method::POST, path).header("content-type", "application/x-www-form-urlencoded");
        Reply::to(request.body(form.to_owned())).await
    }

    pub async fn post_json(&self, path: &str, body: &Value) -> Reply {
        Reply::to(self.request(Method::POST, path).json(body)).await
    }

    pub async fn vote(&self, id: i64, vote: &str) -> Reply {
        self.post(&format!("/ui/proposal/{id}/vote"), &format!("vote={vote}")).await
    }

    pub async fn comment(&self, id: i64, vote: &str, comment: &str) -> Reply {
        self.post_json(&format!("/ui/proposal/{id}/vote"), &json!({ "vote": vote, "comment": comment })).await
    }

    pub async fn stream(&self) -> reqwest::Response {
        self.request(Method::GET, "/ui/events").timeout(PATIENCE * 6).send().await.unwrap()
    }
}

impl Reply {
    pub async fn to(request: RequestBuilder) -> Self {
        let reply = async {
            let response = request.send().await?;
            let (status, headers) = (response.status().as_u16(), response.headers().clone());
            reqwest::Result::Ok(Self { status, headers, text: response.text().await? })
        };
        reply.await.unwrap_or_else(|error| Self { status: 0, headers: HeaderMap::new(), text: format!("{error:?}") })
    }

    #[track_caller]
    pub fn ok(&self) -> &Self {
        assert_eq!(self.status, 200, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn refused(&self, status: u16, cause: &str) {
        assert_eq!(self.status, status, "{}", self.text);
        assert_has(&self.text, cause);
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.text).unwrap_or_else(|_| panic!("not JSON: {self:?}"))
    }

    /// The text of each element that matches.
    pub fn all(&self, selector: &str) -> Vec<String> {
        let page = Html::parse_document(&self.text);
        page.select(&Selector::parse(selector).unwrap()).map(|element| element.text().collect()).collect()
    }

    /// That attribute of each element that matches.
    pub fn attributes(&self, selector: &str, name: &str) -> Vec<String> {
        let page = Html::parse_document(&self.text);
        page.select(&Selector::parse(selector).unwrap()).map(|element| element.attr(name).unwrap().to_owned()).collect()
    }

    pub fn shown(&self, selector: &str) -> String {
        self.all(selector).join("\n")
    }
}

impl Agent {
    pub async fn rpc(&self, method: &str, params: Value) -> Reply {
        self.0.post_json("/mcp", &json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await
    }

    /// `tool` is the name without `voter_`. A failed connection reads as an error.
    pub async fn call(&self, tool: &str, arguments: Value) -> Answer {
        let reply = self.rpc("tools/call", json!({ "name": format!("voter_{tool}"), "arguments": arguments })).await;
        Answer::in_reply(&reply.text)
    }

    pub async fn propose(&self, prompt: &str) -> i64 {
        self.propose_with(json!({ "prompt": prompt })).await
    }

    pub async fn propose_with(&self, arguments: Value) -> i64 {
        self.call("propose_change", arguments).await.ok().data["proposal_id"].as_i64().unwrap()
    }

    pub async fn wait(&self, id: i64) -> Answer {
        self.call("await_decision", json!({ "proposal_id": id })).await
    }

    pub async fn record(&self, id: i64, summary: &str) -> Answer {
        self.call("record_change", json!({ "proposal_id": id, "summary": summary })).await
    }

    pub async fn fail(&self, id: i64, reason: &str) -> Answer {
        self.call("report_failure", json!({ "proposal_id": id, "reason": reason })).await
    }

    pub async fn withdraw(&self, id: i64) -> Answer {
        self.call("withdraw_proposal", json!({ "proposal_id": id })).await
    }
}

impl Answer {
    pub fn in_reply(reply: &str) -> Self {
        let mut result = serde_json::from_str::<Value>(reply).unwrap_or_default()["result"].take();
        Self {
            is_error: result.is_null() || result["isError"] == true,
            text: result["content"][0]["text"].as_str().unwrap_or(reply).to_owned(),
            data: result["structuredContent"].take(),
        }
    }

    #[track_caller]
    pub fn ok(&self) -> &Self {
        assert!(!self.is_error, "{}", self.text);
        self
    }

    #[track_caller]
    pub fn refused(&self, cause: &str) {
        assert!(self.is_error, "{}", self.text);
        assert_has(&self.text, cause);
    }

    /// Asserts the word that the text starts with.
    #[track_caller]
    pub fn is(&self, decision: &str) -> &Self {
        assert!(self.ok().text.starts_with(&format!("{decision}:")), "{}", self.text);
        assert_eq!(self.data["decision"], decision);
        self
    }
}
