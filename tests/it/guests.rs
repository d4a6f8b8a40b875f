//! Voters outside WithVibe: guests, and users named by a sign-in proxy.

use crate::support::*;

async fn guest(board: &Board) -> Browser {
    let page = board.stranger().get("/ui").await;
    board.stranger().with("cookie", page.header("set-cookie").split(';').next().unwrap())
}

#[tokio::test]
async fn a_browser_is_one_voter_and_two_are_two() {
    let board = Board::ruled_by("--required-approvals 2").await;
    let (id, one, other) = (board.agent().propose("Rename").await, guest(&board).await, guest(&board).await);
    one.vote(id, "approve").await.ok();
    assert_has(&one.vote(id, "approve").await.shown("#voter"), "unverified");
    assert_eq!(one.get("/ui").await.header("set-cookie"), "");
    assert_eq!(board.database.status(id).await, "voting");
    other.vote(id, "approve").await.ok();
    assert_eq!(board.database.status(id).await, "approved");
}

#[tokio::test]
async fn the_cookie_is_secure_only_on_https_and_is_never_shown() {
    let board = Board::start().await;
    let page = board.stranger().get("/ui").await;
    assert_lacks(page.header("set-cookie"), "Secure");
    assert_has(page.header("set-cookie"), "HttpOnly");
    assert_has(board.stranger().with("x-forwarded-proto", "https").get("/ui").await.header("set-cookie"), "Secure");
    assert_lacks(&page.text, page.header("set-cookie").split(['=', ';']).nth(1).unwrap());

    let public_id = page.shown("#me bdi");
    let copycat = board.stranger().with("cookie", &format!("voter_id={public_id}"));
    assert_ne!(copycat.get("/ui").await.shown("#me bdi"), public_id);
}

#[tokio::test]
async fn other_cookies_do_no_harm_and_a_post_makes_no_guest() {
    let board = Board::start().await;
    let id = board.agent().propose("Rename").await;
    let shopper = board.stranger().with("cookie", "promo=50%; ;broken; name=\"é");
    shopper.get("/ui").await.ok();
    let refusal = shopper.vote(id, "approve").await;
    refusal.refused(401, "Allow cookies");
    assert_eq!(refusal.header("set-cookie"), "");
    board.stranger().with("cookie", "promo=50%; voter_id=abc").vote(id, "approve").await.ok();
}

#[tokio::test]
async fn a_guest_is_shown_by_their_name() {
    let board = Board::ruled_by("--required-approvals 2").await;
    let (id, guest) = (board.agent().propose("Rename").await, guest(&board).await);
    guest.comment(id, "approve", "Yes").await.ok();
    assert_eq!(guest.post("/ui/name", "name=+%3Cb%3EAda%0AL+").await.ok().all(".ballot bdi"), ["<b>Ada L"]);
    guest.post("/ui/name", "name=+").await.refused(422, "name is required");
    assert_eq!(board.agent().wait(id).await.data["comments"][0]["voter"], "<b>Ada L");
}

#[tokio::test]
async fn in_header_mode_only_the_proxys_header_counts() {
    let board = Board::with(&[("VOTER_IDENTITY", " Header "), ("VOTER_USER_HEADER", "X-Email")]).await;
    let id = board.agent().propose("Rename").await;
    assert_has(&board.stranger().get("/ui").await.ok().shown("#voter"), "x-email");
    for impostor in [board.voter("ada"), board.stranger().with("cookie", "voter_id=abc").with("x-email", " ")] {
        impostor.vote(id, "approve").await.refused(401, "x-email");
    }
    let ada = board.stranger().with("x-email", "ada@example.com");
    ada.clone().with("x-email", "bo@example.com").vote(id, "approve").await.refused(403, "more than one");
    ada.post("/ui/name", "name=Bo").await.refused(403, "Only guests");
    ada.vote(id, "approve").await.ok();
    assert_eq!(board.exported().await[0]["ballots"][0]["voter"]["id"], "ada@example.com");
}

#[tokio::test]
async fn a_post_from_another_origin_is_refused() {
    let board = Board::start().await;
    let id = board.agent().propose("Rename").await;
    let proxied = board.voter("ada").with("x-forwarded-host", "team.test:3000");
    for (name, value) in [
        ("origin", "http://team.test:3001"),
        ("origin", "http://app.team.test:3000"),
        ("origin", "null"),
        ("referer", "http://team.test/page"),
        ("sec-fetch-site", "same-site"),
    ] {
        for path in ["/ui/proposal/1/vote", "/ui/proposal/1/withdraw", "/ui/settings", "/ui/name"] {
            proxied.clone().with(name, value).post(path, "vote=approve").await.refused(403, "another origin");
        }
    }
    proxied.with("origin", "http://team.test:3000").vote(id, "approve").await.ok();
}
