//! How many may wait or watch, and that those who stall or vanish give their places back.

use futures_util::future::{join_all, select_all};
use serde_json::json;
use tokio::io::AsyncReadExt;
use tokio::net::TcpStream;

use super::{MEMORY_CAP, capped, capped_board, head_of_post, rest_of, send};
use crate::support::*;

async fn waiting_call(board: &Board, id: i64) -> TcpStream {
    let params = json!({ "name": "voter_await_decision", "arguments": { "proposal_id": id } });
    let body = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params }).to_string();
    let head = head_of_post("/mcp", body.len()).replace("host:", "connection: close\r\nhost:");
    send(board, &(head + &body)).await
}

/// Sends more calls than there are places, and returns those that got one.
async fn fill_with_calls(board: &Board, id: i64, extra: usize) -> Vec<TcpStream> {
    let mut calls = join_all((0..2_000 + extra).map(|_| waiting_call(board, id))).await;
    for _ in 0..extra {
        let (_, answered, _) = select_all(calls.iter().map(|call| Box::pin(call.readable()))).await;
        assert_has(&rest_of(calls.swap_remove(answered)).await, "limit of 2,000 waiting calls");
    }
    calls
}

#[tokio::test]
async fn two_thousand_calls_may_wait_and_those_who_hang_up_make_room() {
    // A call takes some 90 kB, mostly in rmcp and hyper, and the second crowd cannot reuse all that the first has freed.
    let board = capped(Board::start().await, 2 * MEMORY_CAP);
    let id = board.agent().propose("Rename").await;
    // A stream keeps the board in memory. In a debug build on a busy machine, reading it behind the flood can time out.
    let _panel = board.voter("ada").stream().await;
    drop(fill_with_calls(&board, id, 500).await);
    let files = || std::fs::read_dir(format!("/proc/{}/fd", board.serve.pid())).unwrap().count();
    eventually("their connections are closed", async || files() < 50).await;

    let calls = fill_with_calls(&board, id, 1).await;
    board.voter("ada").vote(id, "approve").await.ok();
    for answer in join_all(calls.into_iter().map(rest_of)).await {
        assert_has(&answer, "APPROVED: ");
    }
}

#[tokio::test]
async fn two_thousand_streams_may_be_open_and_those_who_hang_up_make_room() {
    let board = capped_board().await;
    let open = async |_| {
        let mut stream = send(&board, "GET /ui/events HTTP/1.1\r\nhost: voter\r\n\r\n").await;
        let mut status = *b"HTTP/1.1 ???";
        stream.read_exact(&mut status).await.unwrap();
        status.ends_with(b"200").then_some(stream)
    };
    let open_all = async |count| join_all((0..count).map(open)).await.into_iter().flatten().collect::<Vec<_>>();

    let streams = open_all(3_000).await;
    assert_eq!(streams.len(), 2_000);
    board.stranger().get("/ui/events").await.refused(503, "limit of 2,000 streams");
    board.approved("Rename").await;

    drop(streams);
    eventually("every place is free", async || open_all(2_000).await.len() == 2_000).await;
}

#[tokio::test]
async fn clients_that_stall_are_dropped_and_hold_up_nobody() {
    let board = capped_board().await;
    let stall = async |bytes: &str| join_all((0..300).map(|_| send(&board, bytes))).await;
    let (silent, in_head) = (stall("").await, stall("POST /mcp HTTP/1.1\r\nhost: vo").await);
    let in_body = stall(&(head_of_post("/mcp", 100) + "{")).await;
    board.approved("Rename").await;

    for answer in join_all(in_body.into_iter().map(rest_of)).await {
        assert_has(&answer, "more than 10 seconds to arrive");
    }
    for answer in join_all(silent.into_iter().chain(in_head).map(rest_of)).await {
        assert_lacks(&answer, "200 OK");
    }
}

#[tokio::test]
async fn clients_that_never_read_their_page_do_not_use_up_memory() {
    let board = capped_board().await;
    let (agent, ada) = (board.agent(), board.voter("ada"));
    // A mark is the most page for the least work, so the room fills long before a client is dropped.
    for n in 0..25 {
        agent.propose(&format!("{n} {}", "a\u{202E}".repeat(2_000))).await;
    }
    let requests = "GET /ui HTTP/1.1\r\nhost: voter\r\n\r\n".repeat(3);
    let mut deaf = join_all((0..30).map(|_| send(&board, &requests))).await;
    eventually("large pages are refused", async || {
        // The others may all have been refused while Ada's own page held the last of the room.
        deaf.push(send(&board, &requests).await);
        ada.get("/ui").await.text.contains("waiting to be read")
    })
    .await;
    ada.vote(1, "approve").await.ok();
    agent.wait(1).await.is("APPROVED");

    drop(deaf);
    eventually("pages are served", async || ada.get("/ui").await.status == 200).await;
}
