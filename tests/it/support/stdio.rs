use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use super::{Answer, PATIENCE, Workspace, assert_has};

/// `voter mcp`, as an agent starts it.
pub struct StdioServer {
    pub child: Child,
    pub replies: Lines<BufReader<ChildStdout>>,
}

impl StdioServer {
    pub async fn start(machine: &Workspace) -> Self {
        let mut child = machine.command("voter").arg("mcp").current_dir(machine.path("src")).spawn().unwrap();
        let mut server = Self { replies: BufReader::new(child.stdout.take().unwrap()).lines(), child };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        assert_has(&server.rpc("initialize", hello).await, "Your team votes");
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        server
    }

    pub async fn send(&mut self, message: Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    pub async fn rpc(&mut self, method: &str, params: Value) -> String {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await;
        tokio::time::timeout(PATIENCE, self.replies.next_line()).await.unwrap().unwrap().unwrap()
    }

    pub async fn tools(&mut self) -> Value {
        self.rpc("tools/list", json!({})).await.parse::<Value>().unwrap()["result"]["tools"].take()
    }

    pub async fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        Answer::in_reply(
            &self.rpc("tools/call", json!({ "name": format!("voter_{tool}"), "arguments": arguments })).await,
        )
    }
}
