//! Receivers that will not take an event, and what an admin can do about it.

use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;

use super::{all_are_delivered, news, receiver};
use crate::support::*;

fn take_at_most(receiver: &StandIn, bytes: usize) {
    let status =
        move |heard: &Heard| if heard.body.len() > bytes { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::OK };
    receiver.follow(move |heard| Some(status(heard).into_response()));
}

#[tokio::test]
async fn a_payload_that_is_too_large_is_sent_again_cut_and_marked() {
    let board = Board::start().await;
    let ((roomy, _), (usual, printed)) = (receiver(&board, "").await, receiver(&board, "").await);
    let (tiny, _) = receiver(&board, "").await;
    take_at_most(&usual, 100_000);
    take_at_most(&tiny, 8_000);
    let (details, paths) = ("好".repeat(40_000), (0..100).map(|n| format!("{n:0>200}")).collect::<Vec<_>>());
    board.agent().propose_with(json!({ "prompt": "Large", "details": details, "paths": paths })).await;
    board.agent().propose("Small").await;
    assert_has(&board.cli("resolve --once").await, "webhook 2: delivered event 1, cut to fit");
    all_are_delivered(&board).await;

    assert_eq!(roomy.heard()[0].json()["data"]["proposal"]["details"], details);
    let [whole, cut, small] = &usual.heard()[..] else { panic!("{:?}", news(&usual.heard())) };
    assert_eq!(whole.header("webhook-id"), cut.header("webhook-id"));
    assert_eq!(cut.json()["data"]["proposal"]["details"], "好".repeat(2_000));
    assert_eq!(cut.json()["data"]["cut"], json!(["/data/proposal/details"]));
    assert_eq!((whole.json()["data"].get("cut"), &small.body), (None, &roomy.heard()[1].body));
    let secret = printed.split_whitespace().find(|word| word.starts_with("whsec_")).unwrap();
    standardwebhooks::Webhook::new(secret).unwrap().verify(cut.body.as_bytes(), &cut.headers).unwrap();
    assert_eq!(tiny.heard()[2].json()["data"]["cut"], json!(["/data/proposal/details", "/data/proposal/paths"]));
}

#[tokio::test]
async fn only_a_permanent_refusal_stops_a_webhook_and_its_reason_is_kept() {
    let board = Board::start().await;
    let answers = [
        ("json", 410, "gone", "stopped"),
        ("json", 404, "Cannot POST /hooks/top-secret\n\x1b[2J", "failing"),
        ("json", 413, "never small enough", "failing"),
        ("slack", 400, "invalid_payload", "stopped"),
        ("slack", 403, "action_prohibited", "stopped"),
        ("slack", 404, "no_service", "stopped"),
        ("slack", 410, "channel_is_archived", "stopped"),
        ("slack", 429, "rate_limited", "failing"),
        ("slack", 500, "rollup_error", "failing"),
    ];
    let mut receivers = Vec::new();
    for (format, status, reason, _) in answers {
        let (receiver, _) = receiver(&board, &format!("--format {format}")).await;
        receiver.answer((StatusCode::from_u16(status).unwrap(), reason));
        receivers.push(receiver);
    }
    board.approved("Rename").await;
    board.cli("resolve --once").await;
    let list = board.cli("webhook list").await;
    board.database.execute("UPDATE webhook SET not_before = now()").await;
    board.cli("resolve --once").await;

    for (((_, status, reason, state), line), receiver) in answers.into_iter().zip(list.lines()).zip(receivers) {
        assert_has(line, &format!("2 pending  {state}: it answered {status}"));
        assert_has(line, &reason.replace("top-secret\n\x1b", "*** [U+001B]"));
        assert_eq!(receiver.heard().len(), if state == "stopped" { 1 } else { 2 }, "{line}");
    }
}

#[tokio::test]
async fn a_stopped_webhook_resumes_where_it_left_off_at_a_new_address() {
    let board = Board::start().await;
    let ((old, _), new, resolver) = (receiver(&board, "").await, StandIn::start().await, board.resolver().await);
    old.answer(StatusCode::GONE);
    board.approved("Rename").await;
    resolver.says("stopped until it is resumed").await;
    board.agent().propose("Meanwhile").await;
    assert_has(&board.cli("status").await, "voter webhook resume 1");

    assert_has(&board.cli(&format!("webhook resume 1 --url {}", new.url)).await, "3 events pending");
    assert_eq!(news(&new.hears(3).await), ["proposal.opened #1", "proposal.approved #1", "proposal.opened #2"]);
    assert_eq!(old.heard().len(), 1);
    all_are_delivered(&board).await;
}

#[tokio::test]
async fn an_event_is_dropped_only_by_an_admin_who_is_told_of_it() {
    let board = Board::start().await;
    let (receiver, _) = receiver(&board, "").await;
    let status = |heard: &Heard| if heard.body.contains("Poison") { StatusCode::BAD_REQUEST } else { StatusCode::OK };
    receiver.follow(move |heard| Some(status(heard).into_response()));
    board.agent().propose("Poison").await;
    board.agent().propose("Fine").await;
    board.cli("resolve --once").await;

    assert_eq!(board.cli("webhook skip 1").await, "Webhook 1 will not get event 1: proposal_opened of #1.\n");
    board.cli("resolve --once").await;
    assert_eq!(news(&receiver.heard()), ["proposal.opened #1", "proposal.opened #2"]);
    assert_has(&board.cli("webhook list").await, "0 pending  ok  skipped events: 1");
    board.try_cli("webhook skip 1").await.failed(1, "nothing pending");
    board.try_cli("webhook resume 2").await.failed(1, "no webhook 2");
    board.agent().propose("Unsent").await;
    assert_has(&board.cli("webhook remove 1").await, "with 1 event unsent");
}
