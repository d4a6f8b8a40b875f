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
    assert_eq!(fragment.shown(".card .approvals"), "1 of 3 approvals");

    let browser = board.voter("bo").with("accept", "text/html");
    let redirect = browser.vote(id, "approve").await;
    assert_eq!((redirect.status, redirect.header("location")), (303, "../../../ui"));
    assert_eq!(browser.get("/ui/app").await.shown(".card .approvals"), "2 of 3 approvals");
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
    let marker = board.agent().propose("Kept").await;
    ada.get("/ui").await.ok();
    // The feed never hears of this, so only a board that was read again would show it.
    let reword = async |prompt| {
        board.database.execute(&format!("UPDATE proposal SET prompt = '{prompt}' WHERE id = {marker}")).await;
    };
    reword("Read again").await;
    for n in 0..26 {
        let id = board.agent().propose(&format!("Change {n}")).await;
        ada.comment(id, "approve", "Yes").await.ok();
        board.voter("bo").vote(id, ["approve", "reject", "abstain", "approve", "reject"][n % 5]).await.ok();
    }
    let kept = ada.get("/ui").await;
    assert_eq!(kept.all(&format!("#proposal-{marker} .prompt")), ["Kept"]);
    reword("Kept").await;
    let fresh = Board::on(board.database.clone(), &[]).await;
    let parts = ".card .prompt, .timeline, h2, .entries, .activity";
    assert_eq!(kept.all(parts), fresh.voter("ada").get("/ui").await.all(parts));
}

#[tokio::test]
async fn search_reaches_all_that_was_written() {
    let board = Board::ruled_by("--required-approvals 1").await;
    let plan = json!({ "prompt": "Tidy up", "details": "Drop the **Old**\n  Cache of each user’s (a+b) list", "paths": ["src/billing/**"] });
    board.agent().propose_with(plan).await;
    board.agent_of("u-7").propose("The cache is old").await;
    board.voter("u-7").post("/ui/name", "name=Ada+Byron").await.ok();
    board.voter("bo").comment(2, "approve", "Mind the Übersetzung, it's\nwrong").await.ok();
    board.agent_of("cy@example.com").propose("Follows #2").await;
    let record = json!({ "proposal_id": 2, "summary": "Done", "commit_sha": "4f2a9c1" });
    board.agent_of("u-7").call("record_change", record).await.ok();
    for (query, ids) in [
        ("q=src/billing", "#1"),
        ("q=tidy+DROP+billing", "#1"),
        ("q=old+cache", "#2\n#1"),
        ("q=%22old+cache%22", "#1"),
        ("q=“cache+is”+old", "#2"),
        ("q=mind+byron+done", "#2"),
        ("q=4F2A9C1d00000000000000000000000000000000+cache", "#2"),
        ("q=4f2a9c2d00000000000000000000000000000000", ""),
        ("q=the+agent", "#1"),
        ("q=cache&status=applied", "#2"),
        ("q=cache&status=voting", "#1"),
        ("q=%231&status=applied", ""),
        ("proposer=The+agent", "#1"),
        ("proposer=+ada+&q=cache", "#2"),
        ("proposer=U-7", "#2"),
        ("proposer=ad", ""),
        ("proposer=Cy", "#3"),
        ("q=user's", "#1"),
        ("q=user't", ""),
        ("q=%22it’s+wrong%22", "#2"),
        ("q=%22USER'S+(a%2Bb)%22", "#1"),
        ("q=%22drop+cache%22", ""),
        ("q=%232+cache", "#2"),
        ("q=%232+tidy", ""),
        ("q=%232", "#3\n#2"),
    ] {
        let page = board.stranger().get(&format!("/ui/history?{query}")).await;
        assert_eq!(page.ok().shown(".entries .number"), ids, "{query}");
    }
}

#[tokio::test]
async fn a_long_history_is_counted_and_its_feed_browsed_both_ways() {
    let board = Board::ruled_by("--quorum 2").await;
    board.database.add_history(1_100).await;
    let get = async |path: &str| board.stranger().get(path).await;
    assert_eq!(get("/ui/history").await.shown("#found"), "1 to 25 of more than 1,000 proposals");
    assert_eq!(get("/ui/history?q=billing&before=1000").await.shown("#found"), "26 to 50 of 275 proposals");

    assert_has(&get("/ui/activity?only=rules").await.shown(".activity"), "Quorum: 0 → 2");
    let page = get("/ui/activity?before=101").await;
    assert_eq!(page.all(".activity li").len(), 50);
    let links = "#event-100, #event-51, [rel=next][href$='before=51'], [rel=prev][href$='before=151']";
    assert_eq!(page.all(links).len(), 4);
}

#[tokio::test]
async fn the_board_shortens_comments_and_a_proposals_page_has_them_all() {
    let board = Board::ruled_by("--required-approvals 1000").await;
    let id = board.agent().propose(&format!("Fix a typo{}and drop the database", "\n".repeat(500))).await;
    let ballots = "INSERT INTO vote (proposal_id, voter, vote, comment)
                   SELECT 1, n, 'abstain', repeat('long ', 800) FROM generate_series(1, 998) n";
    board.database.execute(ballots).await;
    let page = board.voter("ada").vote(id, "abstain").await;
    assert!(page.ok().text.len() < 30_000, "{}", page.text.len());
    assert_eq!(page.shown(".prompt, .description"), "Fix a typo\nand drop the database");
    assert_has(&page.shown(".card .more"), "in full");
    assert_eq!(
        board.stranger().get("/ui/proposal/1").await.all(".ballot .text"),
        vec!["long ".repeat(800).trim_end(); 998]
    );
}

#[tokio::test]
async fn a_check_tells_whether_a_post_is_stored_and_stores_nothing() {
    let board = Board::start().await;
    let (ada, _) = (board.voter("ada"), board.agent().propose("Rename").await);
    board.agent_of("ada").propose("Mine").await;
    for (path, form, outcome) in [
        ("/ui/proposal/1/vote", "vote=approve&comment=Yes", "Your vote to approve counted."),
        ("/ui/proposal/2/withdraw", "", "It is withdrawn."),
        ("/ui/name", "name=Ada", "Saved."),
        ("/ui/settings", "rule_changes_need_vote=true", "Saved."),
        ("/ui/settings", "quorum=2", "Put to a vote as #3. The rules stay as they are until it passes."),
    ] {
        let check = async || ada.post(&format!("{path}?check"), form).await.ok().json()["outcome"].take();
        assert_eq!([check().await, check().await], [json!(null), json!(null)], "{path}");
        assert_has(&ada.post(path, form).await.ok().text, outcome);
        assert_eq!(check().await, outcome);
    }
    let browser = ada.with("accept", "text/html");
    assert_eq!(browser.post("/ui/proposal/1/vote", "vote=approve&comment=Yes").await.status, 303);
    browser.post("/ui/proposal/1/vote", "vote=reject").await.refused(409, "closed");
}

#[tokio::test]
async fn where_a_proxy_drops_the_port_only_a_voters_own_form_counts() {
    let board = Board::ruled_by("--required-approvals 2 --proposer-may-approve false").await;
    board.agent_of("cy").propose("Rename").await;
    let proxied = |voter| board.voter(voter).with("x-forwarded-host", "team.test");
    let page = proxied("ada").get("/ui").await;
    assert_has(&page.shown(".outlook"), "rests on trust");
    assert_has(&page.shown("#meaning"), "rests on trust");
    assert_has(&proxied("ada").get("/ui/proposal/1").await.shown("#record"), "rests on trust");
    let token = page.text.split(r#"name="token" value=""#).nth(1).unwrap().split('"').next().unwrap();
    for (voter, origin, token, status) in [
        ("ada", "http://team.test", "", 403),
        ("ada", "http://team.test:81", "", 403),
        ("bo", "http://team.test:81", token, 403),
        ("ada", "http://other.test", token, 403),
        ("ada", "http://team.test:81", token, 200),
    ] {
        let form = format!("vote=approve&token={token}");
        let reply = proxied(voter).with("origin", origin).post("/ui/proposal/1/vote", &form).await;
        assert_eq!(reply.status, status, "{voter} from {origin}");
    }
}
