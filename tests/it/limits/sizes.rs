//! How long text, a request and the board may be.

use futures_util::future::join_all;
use reqwest::Method;
use serde_json::json;

use super::{HEADERS, capped_board, head_of_post, rest_of, send};
use crate::support::*;

const MEBIBYTE: usize = 1 << 20;

/// Four bytes in UTF-8 and two units in UTF-16, so only counting characters gets it right.
fn text(length: usize) -> String {
    "😀".repeat(length)
}

#[tokio::test]
async fn a_tools_text_may_reach_its_limit_and_no_further() {
    let board = capped_board().await;
    let agent = board.agent();
    for (tool, field, limit, named) in [
        ("propose_change", "prompt", 20_000, "20,000"),
        ("propose_change", "details", 200_000, "200,000"),
        ("record_change", "summary", 4_000, "4,000"),
        ("record_change", "commit_sha", 200, "200"),
        ("record_change", "preview_url", 4_000, "4,000"),
        ("report_failure", "reason", 4_000, "4,000"),
        ("withdraw_proposal", "reason", 4_000, "4,000"),
    ] {
        let id = board.approved("Rename").await;
        let call = async |value: String| {
            let mut arguments = match tool {
                "propose_change" => json!({ "prompt": "Long" }),
                "record_change" => json!({ "proposal_id": id, "summary": "Done" }),
                _ => json!({ "proposal_id": id }),
            };
            arguments[field] = value.into();
            agent.call(tool, arguments).await
        };
        let events = board.database.count("feed_event").await;
        for over in [text(limit + 1), "a".repeat(1_000_000)] {
            call(over).await.refused(&format!("the limit is {named}"));
        }
        call("a\0b".into()).await.refused("NUL");
        assert_eq!(board.database.count("feed_event").await, events);
        call(text(limit)).await.ok();
        assert_has(&board.cli("export").await, &format!("\"{}\"", text(limit)));
    }
}

#[tokio::test]
async fn paths_are_limited_in_number_and_length() {
    let board = capped_board().await;
    let agent = board.agent();
    let propose = async |count, length| {
        agent.call("propose_change", json!({ "prompt": "Rename", "paths": vec![text(length); count] })).await
    };
    propose(100, 500).await.ok();
    propose(101, 1).await.refused("the limit is 100");
    propose(100_000, 1).await.refused("the limit is 100");
    propose(1, 501).await.refused("the limit is 500");
}

#[tokio::test]
async fn the_panels_text_may_reach_its_limit_and_no_further() {
    let board = capped_board().await;
    let (ada, id) = (board.voter("ada"), board.agent().propose("Rename").await);
    for (path, field, limit, named) in
        [(format!("/ui/proposal/{id}/vote"), "comment", 4_000, "4,000"), ("/ui/name".into(), "name", 80, "80")]
    {
        let post = async |value: String| ada.post_json(&path, &json!({ "vote": "abstain", field: value })).await;
        for over in [text(limit + 1), "a".repeat(1_000_000)] {
            post(over).await.refused(422, &format!("the limit is {named}"));
        }
        assert_has(&post(text(limit)).await.ok().text, &text(limit));
    }
    ada.get(&format!("/ui/history?q={}", text(200))).await.ok();
    ada.get(&format!("/ui/history?q={}", text(201))).await.refused(422, "the limit is 200");
    board.voter(&"a".repeat(256)).vote(id, "abstain").await.ok();
    board.voter(&"a".repeat(257)).vote(id, "abstain").await.refused(422, "the limit is 256");
}

#[tokio::test]
async fn a_request_may_hold_one_mebibyte() {
    let board = capped_board().await;
    let ada = board.voter("ada");
    for (path, body) in [("/mcp", r#"{"jsonrpc":"2.0","id":1,"method":"ping"}"#), ("/ui/name", r#"{"name":"Ada"}"#)] {
        let padded_to = |length: usize| {
            let request = ada.request(Method::POST, path).header("content-type", "application/json");
            Reply::to(request.body(" ".repeat(length - body.len()) + body))
        };
        padded_to(MEBIBYTE).await.ok();
        padded_to(MEBIBYTE + 1).await.refused(413, "1 MiB");
        padded_to(20 * MEBIBYTE).await.refused(413, "1 MiB");
        assert_has(&rest_of(send(&board, &head_of_post(path, 1 << 40)).await).await, "1 MiB");

        let chunks = format!("10000\r\n{}\r\n", " ".repeat(0x10000)).repeat(40);
        let endless = format!("POST {path} HTTP/1.1\r\n{HEADERS}transfer-encoding: chunked\r\n\r\n{chunks}");
        assert_has(&rest_of(send(&board, &endless).await).await, "1 MiB");
    }
    board.stranger().with("cookie", &"a".repeat(60_000)).get("/ui").await.ok();
    let long_head = format!("GET /ui HTTP/1.1\r\ncookie: {}\r\n\r\n", "a".repeat(MEBIBYTE));
    assert_has(&rest_of(send(&board, &long_head).await).await, "431 Request Header Fields Too Large");
}

#[tokio::test]
async fn text_within_its_limit_fits_when_written_as_escapes() {
    let board = capped_board().await;
    let propose = |escape: &str, times: usize| {
        let arguments = format!(r#"{{"prompt":"{}","details":"{}"}}"#, escape.repeat(20_000), escape.repeat(times));
        let params = format!(r#"{{"name":"voter_propose_change","arguments":{arguments}}}"#);
        let request = board.stranger().request(Method::POST, "/mcp").header("content-type", "application/json");
        Reply::to(request.body(format!(r#"{{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{params}}}"#)))
    };
    propose(r"\u597d", 200_000).await.ok();
    propose(r"\ud83d\ude00", 200_000).await.ok();
    let details: Vec<_> = board.exported().await.iter().map(|proposal| proposal["details"].clone()).collect();
    assert_eq!(details, ["好".repeat(200_000), text(200_000)]);
    assert_has(&propose(r"\u597d", 200_001).await.ok().text, "the limit is 200,000");
    propose(r"\u597d", 600_000).await.refused(413, "1 MiB");
}

#[tokio::test]
async fn a_flood_of_large_requests_does_not_stop_a_vote() {
    let board = capped_board().await;
    let id = board.agent().propose("Rename").await;
    let unfinished = head_of_post("/mcp", MEBIBYTE) + &" ".repeat(MEBIBYTE - 1);
    let flood = join_all((0..400).map(|_| send(&board, &unfinished))).await;
    board.voter("ada").vote(id, "approve").await.ok();

    drop(flood);
    let large = json!({ "prompt": "Large", "details": text(200_000) });
    eventually("there is room again", async || !board.agent().call("propose_change", large.clone()).await.is_error)
        .await;
}

#[tokio::test]
async fn five_hundred_long_proposals_may_be_open() {
    let board = capped_board().await;
    let (agent, ada) = (board.agent(), board.voter("ada"));
    let (prompt, details) = ("word ".repeat(3_990), "+line\n".repeat(3_000));
    let propose = async |n: usize| {
        agent.call("propose_change", json!({ "prompt": format!("{n} {prompt}"), "details": details })).await
    };
    for n in 0..495 {
        propose(n).await.ok();
    }
    let (opened, refused): (Vec<_>, _) =
        join_all((495..600).map(propose)).await.into_iter().partition(|answer| !answer.is_error);
    assert_eq!(opened.len(), 5);
    for answer in refused {
        answer.refused("limit of 500 open proposals");
    }
    assert_eq!(propose(0).await.ok().data["is_new"], false);

    for page in join_all((0..16).map(|_| ada.get("/ui"))).await {
        assert_eq!(page.ok().text.matches("<article").count(), 500);
    }
    let status = agent.call("status", json!({})).await;
    assert_eq!(status.ok().data["more_open"], 500 - status.data["open"].as_array().unwrap().len());
    ada.vote(1, "reject").await.ok();
    propose(600).await.ok();
}
