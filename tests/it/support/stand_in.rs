use std::sync::{Arc, Mutex};

use axum::Router;
use axum::http::{HeaderMap, Uri};
use axum::response::{IntoResponse, Response};
use tokio::net::TcpListener;
use tokio_util::task::AbortOnDropHandle;

use super::eventually;

/// A loopback server that plays WithVibe's API, or the receiver of a webhook.
pub struct StandIn {
    pub url: String,
    state: Arc<Mutex<State>>,
    _server: AbortOnDropHandle<()>,
}

#[derive(Clone, Debug)]
pub struct Heard {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
}

/// With no response, the request hangs.
type Script = Box<dyn Fn(&Heard) -> Option<Response> + Send>;

struct State {
    script: Script,
    heard: Vec<Heard>,
}

impl StandIn {
    pub async fn start() -> Self {
        Self::on_port(0).await
    }

    pub async fn on_port(port: u16) -> Self {
        let state = Arc::new(Mutex::new(State { script: Box::new(|_| Some(().into_response())), heard: Vec::new() }));
        let shared = state.clone();
        let routes = Router::new().fallback(async move |uri: Uri, headers: HeaderMap, body: String| {
            let heard = Heard { path: uri.path().to_owned(), headers, body };
            shared.lock().unwrap().heard.push(heard.clone());
            let response = (shared.lock().unwrap().script)(&heard);
            match response {
                Some(response) => response,
                None => std::future::pending().await,
            }
        });
        let listener = TcpListener::bind(("127.0.0.1", port)).await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let server = tokio::spawn(async { axum::serve(listener, routes).await.unwrap() });
        Self { url, state, _server: AbortOnDropHandle::new(server) }
    }

    pub fn follow(&self, script: impl Fn(&Heard) -> Option<Response> + Send + 'static) {
        self.state.lock().unwrap().script = Box::new(script);
    }

    pub fn answer(&self, response: impl IntoResponse + Clone + Send + 'static) {
        self.follow(move |_| Some(response.clone().into_response()));
    }

    pub fn hang(&self) {
        self.follow(|_| None);
    }

    pub fn heard(&self) -> Vec<Heard> {
        self.state.lock().unwrap().heard.clone()
    }

    pub async fn hears(&self, count: usize) -> Vec<Heard> {
        eventually(&format!("it hears {count} requests"), async || self.heard().len() >= count).await;
        self.heard()
    }
}

impl Heard {
    pub fn header(&self, name: &str) -> &str {
        self.headers.get(name).map_or("", |value| value.to_str().unwrap())
    }

    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.body).unwrap()
    }
}
