//! The panel's routes, as a program sees them. `tests/e2e` has what needs a browser.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn the_version_grows_and_the_stream_tells_of_it() {
    let board = Board::start().await;
    let version = async || board.stranger().get("/ui/version").await.ok().json();
    assert_eq!(version().await, json!({ "version": 0 }));
    let mut stream = board.stranger().stream().await;
    assert_eq!(stream.headers()["cache-control"], "no-cache, no-transform");
    assert_eq!(stream.headers()["x-accel-buffering"], "no");
    assert_eq!(stream.chunk().await.unwrap().unwrap(), "data: {\"up\":true,\"version\":0}\n\n");

    board.agent().propose("Rename").await;
    assert_eq!(version().await, json!({ "version": 1 }));
    assert_eq!(stream.chunk().await.unwrap().unwrap(), "data: {\"up\":true,\"version\":1}\n\n");
}

#[tokio::test]
async fn a_script_gets_the_fragment_and_a_plain_form_a_redirect() {
    let board = Board::ruled_by("--required-approvals 3").await;
    let id = board.agent().propose("Rename").await;
    let fragment = board.voter("ada").vote(id, "+APPROVE%0D%0A").await;
    assert!(fragment.ok().text.starts_with("<div id=\"live\""));
    assert_eq!(fragment.shown(".standing .approve"), "1 of 3 approvals");

    let browser = board.voter("bo").with("accept", "text/html");
    let redirect = browser.vote(id, "approve").await;
    assert_eq!((redirect.status, redirect.header("location")), (303, "/ui"));
    assert_eq!(browser.get("/ui/app").await.shown(".standing .approve"), "2 of 3 approvals");
}

#[tokio::test]
async fn bad_requests_are_refused_in_words_and_change_nothing() {
    let board = Board::start().await;
    let (id, ada) = (board.agent().propose("Rename").await, board.voter("ada"));
    ada.vote(id, "maybe").await.refused(422, "vote must be approve, reject, abstain or retract");
    ada.comment(id, "approve", "a\0b").await.refused(422, "NUL");
    ada.post_json("/ui/proposal/1/vote", &json!(["approve"])).await.refused(422, "not a JSON object");
    ada.vote(2, "approve").await.refused(404, "no proposal #2");
    for (path, status, cause) in [
        ("/ui/proposal/abc", 404, "no proposal"),
        ("/ui/proposal/99999999999999999999", 404, "no proposal"),
        ("/nowhere", 404, "no such page"),
        ("/ui/history?status=lost", 422, "status must be"),
        ("/ui/history?before=x", 422, "before must be"),
        ("/ui/history?q=%00", 422, "NUL"),
    ] {
        ada.get(path).await.refused(status, cause);
    }
    assert_eq!(board.database.count("feed_event").await, 1);
}

#[tokio::test]
async fn history_is_searched_filtered_and_paged() {
    let board = Board::start().await;
    board.database.add_history(60).await;
    board.approved("Give 50% off_peak 结账").await;
    let found =
        async |query: &str| board.stranger().get(&format!("/ui/history?{query}")).await.ok().all(".entries .number");

    for query in ["q=+GIVE++off+", "q=50%25", "q=_", "q=结账", "q=%2361", "status=+Approved"] {
        assert_eq!(found(query).await, ["#61"], "{query}");
    }
    assert_eq!(found("q=billing&before=11&status=applied").await, ["#10", "#6", "#2"]);
    board.voter("user-2").post("/ui/name", "name=Ada").await.ok();
    assert_eq!(found("q=ada+billing").await, ["#42", "#22", "#2"]);
    assert!(found("q=ada+cart").await.is_empty());
    assert!(found("q=';+DROP+TABLE+proposal;--").await.is_empty());

    let mut seen = Vec::new();
    let mut page = found("q=&status=&before=").await;
    while let Some(last) = page.last().cloned() {
        seen.append(&mut page);
        page = found(&format!("before={}", &last[1..])).await;
    }
    assert_eq!(seen, (1..=61).rev().map(|id| format!("#{id}")).collect::<Vec<_>>());
}

#[tokio::test]
async fn only_a_web_address_becomes_a_link() {
    let board = Board::start().await;
    let id = board.approved("Preview").await;
    for (address, links) in [("HTTPS://a.test/?a=\"1\"", 1), ("javascript:alert(1)", 0), ("localhost:3000", 0)] {
        let record = json!({ "proposal_id": id, "summary": "Done", "preview_url": address });
        board.agent().call("record_change", record).await.ok();
        let page = board.stranger().get("/ui/proposal/1").await;
        assert_has(&page.shown("#record"), address);
        assert_eq!(page.all("#record a").len(), links);
    }
}

#[tokio::test]
async fn the_board_kept_in_memory_equals_one_read_afresh() {
    let board = Board::ruled_by("--required-approvals 2").await;
    let ada = board.voter("ada");
    for n in 0..26 {
        let id = board.agent().propose(&format!("Change {n}")).await;
        ada.comment(id, "approve", "Yes").await.ok();
        board.voter("bo").vote(id, ["approve", "reject", "abstain", "approve", "reject"][n % 5]).await.ok();
    }
    let fresh = Board::on(board.database.clone(), &[]).await;
    let parts = ".card .prompt, .ballots, h2, .entries, .activity";
    assert_eq!(ada.get("/ui").await.all(parts), fresh.voter("ada").get("/ui").await.all(parts));
}
