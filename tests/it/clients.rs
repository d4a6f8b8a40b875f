//! MCP as the clients in the wild speak it.

use rmcp::model::ProtocolVersion;
use serde_json::{Value, json};

use crate::support::*;

#[tokio::test]
async fn every_protocol_revision_completes_the_loop() {
    let board = Board::start().await;
    for version in ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str) {
        let client = json!({ "name": "test", "version": "1" });
        // From this revision on, each request says what `initialize` used to.
        let is_stateless = version >= "2026-07-28";
        let rpc = async |method: &str, mut params: Value| {
            let mut browser = board.stranger().with("mcp-protocol-version", version);
            if is_stateless {
                params["_meta"] = json!({
                    "io.modelcontextprotocol/protocolVersion": version,
                    "io.modelcontextprotocol/clientInfo": client,
                    "io.modelcontextprotocol/clientCapabilities": {},
                });
                browser = browser.with("mcp-method", method);
                browser =
                    params["name"].as_str().into_iter().fold(browser, |sender, name| sender.with("mcp-name", name));
            }
            let reply = Agent(browser).rpc(method, params).await;
            assert_eq!(reply.ok().header("content-type"), "application/json");
            reply.json()["result"].take()
        };
        let call = async |name, arguments| rpc("tools/call", json!({ "name": name, "arguments": arguments })).await;

        let hello = if is_stateless {
            rpc("server/discover", json!({})).await
        } else {
            let hello = json!({ "protocolVersion": version, "capabilities": {}, "clientInfo": client });
            let hello = rpc("initialize", hello).await;
            assert_eq!(hello["protocolVersion"], version);
            hello
        };
        assert_has(hello["instructions"].as_str().unwrap(), "voter_report_failure");
        assert_eq!(rpc("tools/list", json!({})).await["tools"].as_array().unwrap().len(), 9);

        let opened = call("voter_propose_change", json!({ "prompt": version })).await;
        let id = opened["structuredContent"]["proposal_id"].as_i64().unwrap();
        board.voter("ada").vote(id, "approve").await.ok();
        let verdict = call("voter_await_decision", json!({ "proposal_id": id })).await;
        assert_eq!(verdict["structuredContent"]["decision"], "APPROVED");
        call("voter_record_change", json!({ "proposal_id": id, "summary": "Done" })).await;
        assert_eq!(board.database.status(id).await, "applied");
    }
}

#[tokio::test]
async fn the_schemas_are_stable_and_plain() {
    let tools = Board::start().await.agent().rpc("tools/list", json!({})).await.json()["result"]["tools"].take();
    let text = tools.to_string();
    assert!(text.len() <= 8_000, "every agent's context holds these {} bytes", text.len());
    for unwelcome in ["$ref", "anyOf", "oneOf", "nullable", "\"format\"", "\"type\":["] {
        assert_lacks(&text, unwelcome);
    }
    insta::assert_snapshot!("tools", format!("{tools:#}"));
}

#[tokio::test]
async fn untidy_arguments_mean_the_same_or_are_refused_by_name() {
    let board = Board::start().await;
    let (agent, id) = (board.agent(), board.approved("One").await);
    for written in [json!("1"), json!(" #1 "), json!(1.0)] {
        assert_eq!(agent.call("await_decision", json!({ "proposal_id": written })).await.data["proposal_id"], id);
    }
    for written in [json!("one"), json!(-1), json!(1.5), json!(null), json!([1]), json!(1e30)] {
        agent.call("await_decision", json!({ "proposal_id": written })).await.refused("proposal_id must be");
    }
    for paths in [json!(["src", "a.md"]), json!(r#"["src", "a.md"]"#), json!("src\r\na.md")] {
        let arguments = json!({ "prompt": "Two", "paths": paths, "details": " ", "revises": null });
        assert_eq!(agent.propose_with(arguments).await, 2);
    }
    for (arguments, cause) in [
        (json!({}), "prompt is required"),
        (json!({ "prompt": " \n " }), "prompt is required"),
        (json!({ "prompt": 5 }), "prompt must be a string"),
        (json!({ "prompt": "a\0b" }), "NUL"),
        (json!({ "prompt": "a", "paths": ["../up"] }), "paths has"),
        (json!({ "prompt": "a", "path": "src" }), "paths is the only argument"),
        (json!(null), "prompt is required"),
    ] {
        agent.call("propose_change", arguments).await.refused(cause);
    }
    agent.call("status", json!(null)).await.ok();
    agent.call("await_decision", json!(r#"{"proposal_id": 1}"#)).await.is("APPROVED");
    agent.call("nonsense", json!({})).await.refused("no such tool");
    assert_eq!(board.database.count("proposal").await, 2);
}

#[tokio::test]
async fn any_host_is_served_but_no_foreign_page() {
    let board = Board::start().await;
    let status =
        async |name, value| Agent(board.stranger().with(name, value)).rpc("tools/list", json!({})).await.status;
    assert_eq!(status("host", "192.0.2.7:8080").await, 200);
    assert_eq!(status("accept", "application/json").await, 200);
    assert_eq!(status("origin", "http://localhost:6274").await, 200);
    for origin in ["https://elsewhere.test", "http://localhost.elsewhere.test", "null"] {
        assert_eq!(status("origin", origin).await, 403);
    }
    assert_eq!(board.stranger().get("/mcp").await.status, 405);
    let initialized = json!({ "jsonrpc": "2.0", "method": "notifications/initialized" });
    assert_eq!(board.stranger().post_json("/mcp", &initialized).await.status, 202);
}

#[tokio::test]
async fn a_token_guards_the_tools_and_stays_out_of_the_log() {
    let board = Board::with(&[("VOTER_TOKEN", " open-sesame\n"), ("RUST_LOG", "trace")]).await;
    let list = async |value| Agent(board.stranger().with("authorization", value)).rpc("tools/list", json!({})).await;
    board.agent().rpc("tools/list", json!({})).await.refused(401, "VOTER_TOKEN");
    list("Bearer open").await.refused(401, "VOTER_TOKEN");
    list("Basic open-sesame").await.refused(401, "VOTER_TOKEN");
    list("bearer  open-sesame").await.ok();
    board.stranger().get("/ui").await.ok();
    assert_lacks(&board.serve.output(), "open-sesame");
}
