//! A proposal's page as a place to review, and comments that come with no ballot.

use serde_json::json;

use crate::support::{Board, assert_has, eventually};

pub fn edit(name: &str, old: &str, new: &str) -> String {
    format!("diff --git a/{name} b/{name}\n--- a/{name}\n+++ b/{name}\n@@ -7,2 +7,2 @@\n kept\n-{old}\n+{new}\n")
}

pub async fn with_patch(board: &Board, patch: &str) -> i64 {
    board.agent().propose_with(json!({ "prompt": "Round totals", "patch": patch })).await
}

#[tokio::test]
async fn a_waiting_agent_gets_a_comment_at_once_with_its_file_and_line() {
    let board = Board::start().await;
    let (id, ada) = (with_patch(&board, &edit("src/a.rs", "n = 1", "n = 2")).await, board.voter("ada"));
    let agent = board.agent();
    let waiting = tokio::spawn(async move { agent.wait(id).await });
    // The call is woken only by a comment that comes after it, and nothing shows when it has arrived.
    let mut asked = 0;
    eventually("the waiting call is answered", async || {
        asked += 1;
        ada.post("/ui/proposal/1/comment", &format!("comment=Why+{asked}?&path=src/a.rs&line=8")).await.ok();
        waiting.is_finished()
    })
    .await;
    let answer = waiting.await.unwrap();
    assert_has(&answer.is("STILL_VOTING").text, r#""ada" commented on "src/a.rs", line 8 ("n = 2"): "Why 1?""#);
    let comment =
        json!({ "voter": "ada", "path": "src/a.rs", "line": 8, "side": "new", "quote": "n = 2", "comment": "Why 1?" });
    assert_eq!(answer.data["review_comments"][0], comment);
    assert_eq!((&answer.data["comments"], &answer.data["tally"]["abstentions"]), (&json!([]), &json!(0)));

    ada.post("/ui/proposal/1/comment", "comment=Keep&path=src/a.rs&line=8&side=old").await.ok();
    ada.vote(id, "reject").await.ok();
    ada.post("/ui/proposal/1/comment", "comment=Late").await.ok();
    let verdict = board.agent().wait(id).await;
    assert_has(&verdict.is("REJECTED").text, r#"line 8 before the change ("n = 1"): "Keep""#);
    assert_has(&verdict.text, r#""ada" commented: "Late""#);
}

#[tokio::test]
async fn a_comment_needs_a_place_that_the_patch_shows_and_is_stored_once() {
    let board = Board::start().await;
    with_patch(&board, &edit("a.rs", "1", "2")).await;
    let (ada, path) = (board.voter("ada"), "/ui/proposal/1/comment");
    for (form, cause) in [
        ("comment=+", "comment is required"),
        ("comment=x&path=b.rs", "a file of this proposal's patch"),
        ("comment=x&path=a.rs&line=9", "a line that the patch shows"),
        ("comment=x&path=a.rs&line=-1", "a line that the patch shows"),
        ("comment=x&path=a.rs&line=eight", "line must be a number"),
        ("comment=x&path=a.rs&line=8&side=left", "old or new"),
        ("comment=x&line=8", "path is required"),
    ] {
        ada.post(path, form).await.refused(422, cause);
    }
    ada.post("/ui/proposal/2/comment", "comment=x").await.refused(404, "no proposal #2");
    board.stranger().post(path, "comment=x").await.refused(401, "who you are");

    let check = async || ada.post(&format!("{path}?check"), "comment=x&path=a.rs&line=8").await.json();
    assert_eq!(check().await["outcome"], json!(null));
    ada.post(path, "comment=x&path=a.rs&line=8").await.ok();
    ada.post(path, "comment=+x%0D%0A&path=+./a.rs+&line=+8&side=NEW").await.ok();
    assert_eq!(check().await["outcome"], "Your comment is saved.");
    let comments = board.exported().await[0]["comments"].clone();
    assert_eq!(comments.as_array().unwrap().len(), 1);
    assert_eq!(comments[0]["place"], json!({ "path": "a.rs", "line": { "side": "new", "number": 8, "text": "2" } }));
}

#[tokio::test]
async fn a_flood_of_comments_is_bounded_on_the_board_and_in_a_reply() {
    let board = Board::ruled_by("--required-approvals 1").await;
    let (id, ada) = (board.agent().propose("Rename").await, board.voter("ada"));
    let flood = "INSERT INTO comment (proposal_id, author, body, at)
                 SELECT 1, 'bo', repeat('long ', 800), now() FROM generate_series(1, 499)";
    board.database.execute(flood).await;
    let page = ada.post("/ui/proposal/1/comment", "comment=The+newest").await;
    assert!(page.ok().text.len() < 30_000, "{}", page.text.len());
    ada.post("/ui/proposal/1/comment", "comment=More").await.refused(422, "the limit is 500");
    assert_eq!(ada.get("/ui/history?q=newest").await.shown(".entries .number"), "#1");

    ada.comment(id, "approve", "Go").await.ok();
    let answer = board.agent().wait(id).await;
    assert!(answer.is("APPROVED").text.len() < 20_000 && answer.data.to_string().len() < 20_000);
    let shown = answer.data["review_comments"].as_array().unwrap();
    assert_eq!(shown.last().unwrap()["comment"], "The newest");
    assert_eq!(answer.data["more_comments"], 500 - shown.len());
    assert_eq!(answer.data["comments"][0]["comment"], "Go");
}

#[tokio::test]
async fn a_revision_shows_what_changed_and_what_was_objected() {
    let board = Board::start().await;
    let first = with_patch(&board, &(edit("same", "a", "b") + &edit("n.rs", "n = 1", "n = 2"))).await;
    board.voter("bo").post("/ui/proposal/1/comment", "comment=Three&path=n.rs&line=8").await.ok();
    board.voter("bo").comment(first, "reject", "Too few").await.ok();
    let patch = edit("same", "a", "b") + &edit("n.rs", "n = 1", "n = 3");
    board.agent().propose_with(json!({ "prompt": "Round totals up", "patch": patch, "revises": first })).await;

    let page = board.voter("bo").get("/ui/proposal/2").await;
    assert_eq!(page.all(".timeline .text"), ["Three", "Too few"]);
    assert_eq!(page.all("#revision .title bdi"), ["The request", "n.rs"]);
    assert_eq!(page.all("#revision ins"), ["+Round totals up", "+n = 3"]);
    assert_eq!(page.all("#patch .title bdi"), ["same", "n.rs"]);
    assert_eq!(page.attributes("li[data-path]", "data-round"), ["1"], "its lines are not this patch's");
}

#[tokio::test]
async fn a_record_that_differs_shows_how() {
    let board = Board::start().await;
    let (agent, ada) = (board.agent(), board.voter("ada"));
    with_patch(&board, &edit("a", "1", "2")).await;
    with_patch(&board, &edit("a", "2", "3")).await;
    agent.propose_with(json!({ "prompt": "Plan", "paths": ["a"] })).await;
    let recorded = [edit("a", "1", "2"), edit("a", "2", "4"), edit("a", "4", "5") + &edit("b", "1", "2")];
    for (id, patch) in (1..).zip(recorded) {
        ada.vote(id, "approve").await.ok();
        agent.call("record_change", json!({ "proposal_id": id, "summary": "Done", "patch": patch })).await.ok();
    }
    let marks = ada.get("/ui/history").await.all(".entries .badge + .badge");
    assert_eq!(marks, ["differs", "differs", "as approved"]);
    assert_eq!(ada.get("/ui/history?status=Differs").await.all(".entries .number"), ["#3", "#2"]);
    assert!(ada.get("/ui/proposal/1").await.ok().all("#departure").is_empty());
    assert_eq!(ada.get("/ui/proposal/2").await.all("#departure :is(del, ins)"), ["-3", "+4"]);
    let plan = ada.get("/ui/proposal/3").await;
    assert_eq!(plan.shown("#comparison"), "differs in b");
    assert_eq!(plan.all("#recorded .note"), plan.all("#recorded-b .note"));
    assert_eq!(plan.shown("#recorded .note"), "outside the approval");
}

#[tokio::test]
async fn a_proposal_is_found_by_the_files_of_its_diffs() {
    let board = Board::start().await;
    with_patch(&board, &edit("src/Billing.rs", "1", "2")).await;
    let id = board.approved("Tidy up").await;
    let record = json!({ "proposal_id": id, "summary": "Done", "patch": edit("src/cart.rs", "1", "2") });
    board.agent().call("record_change", record).await.ok();
    for (query, ids) in [("src/billing+totals", "#1"), ("cart.rs", "#2"), ("src/", "#2\n#1"), ("cart+totals", "")] {
        let page = board.stranger().get(&format!("/ui/history?q={query}")).await;
        assert_eq!(page.shown(".entries .number"), ids, "{query}");
    }
}

#[tokio::test]
async fn a_folded_file_has_a_page_of_its_own() {
    let board = Board::start().await;
    with_patch(&board, &(edit("a", "1", "2") + &edit("Cargo.lock", "3", "4"))).await;
    let get = async |path: &str| board.stranger().get(&format!("/ui/proposal/1{path}")).await;
    let link = "a[href='../../ui/proposal/1/diff/patch?file=1&from=0']";
    assert_eq!(get("").await.shown(link), "Show 4 lines");
    assert_eq!(get("/diff/patch?file=1&from=0").await.shown("ins"), "+4");
    assert_eq!(get("/diff/patch?file=0,1&from=3,0").await.all(".lines"), ["8+2", "@@ -7,2 +7,2 @@ 77 kept8-38+4"]);
    assert!(get("/diff/patch?file=1&from=18446744073709551615").await.ok().all(".line").is_empty());
    get("/diff/patch?file=2").await.refused(404, "no such diff");
    get("/diff/recorded").await.refused(404, "no such diff");
    get("/diff/patch?file=x").await.refused(422, "must be a number");
}
