//! Links and sessions.

use futures_util::future::join_all;

use crate::support::*;

#[tokio::test]
async fn a_link_survives_previews_and_signs_in_once() {
    let board = Board::for_members().await;
    let (link, stranger) = (board.invite("ada").await.link, board.stranger());
    for spelling in [link.clone(), format!("{link})."), format!("{link}/?from=chat"), format!("{link}%20")] {
        let page = stranger.get(&spelling).await;
        assert_eq!((page.ok().shown("form button").as_str(), page.header("set-cookie")), ("Sign in as ada", ""));
        assert_eq!(page.header("cache-control"), "no-store");
    }
    stranger.clone().with("origin", "https://elsewhere.test").post(&link, "").await.refused(403, "another origin");

    let mut replies = join_all((0..5).map(|_| stranger.post(&link, ""))).await;
    replies.sort_by_key(|reply| reply.status);
    stranger.clone().with("cookie", &format!("a=%; {}", replies[0].session())).get("/ui").await.ok();
    replies[1..].iter().for_each(|reply| reply.refused(410, "already used"));
}

#[tokio::test]
async fn a_dead_link_says_why_and_what_to_ask_for() {
    let board = Board::for_members().await;
    let (used, old) = (board.invite("ada").await.link, board.invite("bo").await.link);
    board.stranger().post(&used, "").await.session();
    board.database.execute("UPDATE credential SET created_at = now() - interval '6 days 23 hours'").await;
    board.stranger().get(&old).await.ok();
    board.database.execute("UPDATE credential SET created_at = now() - interval '7 days'").await;

    let browser = board.stranger().with("accept", "text/html");
    for (link, status, cause, advice) in [
        (used.as_str(), 410, "already used", "in a browser where you are signed in"),
        (&old, 410, "has expired", "voter member invite bo"),
        (&old[..50], 404, "cut off or mistyped", "Copy all of it"),
        (&format!("/ui/join/{}", "0".repeat(64)), 404, "not known here", "Copy all of it"),
    ] {
        for page in [browser.get(link).await, browser.post(link, "").await] {
            page.refused(status, cause);
            assert_has(&page.shown("#sign-in"), advice);
            assert_eq!(page.header("set-cookie"), "");
        }
    }
}

#[tokio::test]
async fn the_cookie_is_hidden_from_scripts_and_bound_to_its_host_on_https() {
    let board = Board::for_members().await;
    let plain = board.stranger().post(&board.invite("ada").await.link, "").await;
    assert_has(plain.header("set-cookie"), "; HttpOnly; SameSite=Lax; Path=/; Max-Age=7776000");

    let proxied = board.stranger().with("x-forwarded-proto", "https");
    let secure = proxied.post(&board.invite("bo").await.link, "").await;
    assert!(secure.session().starts_with("__Host-"));
    assert_has(secure.header("set-cookie"), "; Secure");
    proxied.clone().with("cookie", &secure.session()).get("/ui").await.ok();
    // A sibling host could have planted this one.
    proxied.with("cookie", &plain.session()).get("/ui").await.refused(401, "only members");
}

#[tokio::test]
async fn one_browser_holds_sessions_on_two_boards_of_one_host() {
    let (one, other) = tokio::join!(Board::for_members(), Board::for_members());
    let both = format!("{}; {}", one.member("ada").await.cookie, other.member("bo").await.cookie);
    for (board, name) in [(one, "ada"), (other, "bo")] {
        assert_eq!(board.stranger().with("cookie", &both).get("/ui").await.shown("#me bdi"), name);
    }
}

#[tokio::test]
async fn signing_out_or_in_again_ends_only_that_session() {
    let board = Board::for_members().await;
    let laptop = board.member("ada").await.browser;
    let sign_in = async |browser: &Browser| {
        let link = Invitation::printed(&board.cli("member invite ada").await).link;
        board.stranger().with("cookie", &browser.post(&link, "").await.session())
    };
    let phone = sign_in(&board.stranger()).await;
    let stream = laptop.stream().await;

    laptop.clone().with("sec-fetch-site", "cross-site").post("/ui/sign-out", "").await.refused(403, "another origin");
    assert_has(laptop.post("/ui/sign-out", "").await.header("set-cookie"), "Max-Age=0");
    laptop.get("/ui").await.refused(401, "only members");
    tokio::time::timeout(PATIENCE, stream.text()).await.unwrap().unwrap();

    phone.get("/ui").await.ok();
    sign_in(&phone).await.get("/ui").await.ok();
    phone.get("/ui").await.refused(401, "only members");
}

#[tokio::test]
async fn a_session_ends_after_30_idle_days_or_90_in_all() {
    let board = Board::for_members().await;
    let ada = board.member("ada").await;
    for (age, idle, status) in [(89, 29, 200), (31, 30, 401), (90, 0, 401)] {
        let times = format!("created_at = now() - interval '{age} days', used_at = now() - interval '{idle} days'");
        board.database.execute(&format!("UPDATE credential SET {times} WHERE kind = 'session'")).await;
        let restarted = Board::on(board.database.clone(), &[MEMBERS]).await;
        let page = restarted.stranger().with("cookie", &ada.cookie).get("/ui").await;
        if status == 200 {
            page.ok();
            let touched = "credential WHERE kind = 'session' AND used_at > now() - interval '1 hour'";
            eventually("its use is stored", async || board.database.count(touched).await == 1).await;
        } else {
            page.refused(status, "has expired");
        }
    }
}
