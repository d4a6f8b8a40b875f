//! Whom a board admits, by its mode.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn with_nothing_set_a_board_admits_only_members_also_when_it_has_none() {
    let board = Board::for_members().await;
    board.voter("ada").get("/ui").await.refused(401, "the link that `voter run` printed");
    board.agent_of("ada").call("status", json!({})).await.refused("voter login");

    board.member("ada").await;
    assert_has(&board.try_cli("member remove ada").await.stderr, "no member is left");
    let restarted = Board::on(board.database.clone(), &[MEMBERS]).await;
    restarted.stranger().get("/ui").await.refused(401, "voter member add");
    assert_lacks(&restarted.serve.output(), "/ui/join/");
}

#[tokio::test]
async fn what_anyone_could_have_done_on_an_open_board_is_no_members_doing() {
    let open = Board::ruled_by("--required-approvals 2").await;
    open.serve.says("trusts everyone").await;
    assert_has(&open.stranger().get("/ui").await.shown("#voter"), "trusts everyone");
    open.voter("ada").post("/ui/name", "name=Somebody+else").await.ok();
    open.voter("ada").vote(open.agent().propose("Rename").await, "approve").await.ok();

    let board = Board::on(open.database.clone(), &[MEMBERS]).await;
    let page = board.founded_by("ada").await.0.get("/ui").await;
    assert_eq!((page.shown("#me bdi").as_str(), page.header("set-cookie")), ("ada", ""));
    assert_eq!(board.database.count("vote").await, 0);
}

#[tokio::test]
async fn a_chosen_mode_holds_with_or_without_members() {
    let board = Board::with(&[("VOTER_IDENTITY", " Members ")]).await;
    board.stranger().get("/ui").await.refused(401, "only members");
    let (invitation, withvibe) = (board.invite("ada").await, StandIn::start().await);
    for chosen in [("VOTER_IDENTITY", "open"), ("VOTER_IDENTITY", "header"), ("ENV_ID", "demo")] {
        let other = Board::on(board.database.clone(), &[chosen, ("VOTER_WITHVIBE_URL", &withvibe.url)]).await;
        assert_eq!(other.stranger().get("/ui").await.status, if chosen.0 == "ENV_ID" { 401 } else { 200 });
        other.agent_of("cy").propose("Rename").await;
        other.stranger().post(&invitation.link, "").await.refused(403, "VOTER_IDENTITY=members");
    }
    board.stranger().post(&invitation.link, "").await.session();
}

#[tokio::test]
async fn a_board_that_cannot_check_its_members_admits_nobody_and_denies_edits() {
    let postgres = Postgres::start("");
    let board = Board::on(postgres.provision().await, &[MEMBERS]).await;
    let ada = board.member("ada").await;
    let id = ada.agent.propose("Rename").await;
    postgres.order("crash").await;
    eventually("it knows", async || ada.browser.get("/ui").await.status == 503).await;
    ada.agent.wait(id).await.refused("This is no verdict");
    assert_has(&ada.agent.call("check_edit", json!({})).await.ok().text, r#""permissionDecision":"deny""#);

    postgres.order("start").await;
    eventually("it is back", async || ada.browser.get("/ui").await.status == 200).await;
    ada.browser.vote(id, "approve").await.ok();
}

#[tokio::test]
async fn an_open_board_on_loopback_refuses_a_browser_that_reaches_it_under_another_name() {
    let board = Board::start().await;
    let (id, port) = (board.agent().propose("Rename").await, board.url.rsplit(':').next().unwrap());
    let browser = |host: &str| board.voter("ada").with("host", host).with("user-agent", "Mozilla/5.0");
    let foreign = format!("elsewhere.test:{port}");
    browser(&foreign).get("/ui").await.refused(403, "as localhost");
    // A page can set `X-Forwarded-Host`, so that proves no proxy.
    let page = board.voter("ada").with("host", &foreign).with("origin", &format!("http://{foreign}"));
    page.with("x-forwarded-host", &foreign).vote(id, "approve").await.refused(403, "as localhost");

    for own in ["LocalHost", "board.localhost", "127.0.0.1", "[::1]"] {
        browser(&format!("{own}:{port}")).get("/ui").await.ok();
    }
    for proxied in ["team.test", "team.test:3000"] {
        browser(proxied).get("/ui").await.ok();
    }
    browser(&foreign).with("via", "1.1 proxy").get("/ui").await.ok();
    let in_a_container = board.stranger().with("host", &format!("host.docker.internal:{port}"));
    Agent(in_a_container).call("status", json!({})).await.ok();

    let closed = Board::on(board.database.clone(), &[MEMBERS]).await;
    let foreign = closed.url.replace("http://127.0.0.1", "elsewhere.test");
    let ada = closed.member("ada").await.browser;
    ada.with("host", &foreign).with("user-agent", "Mozilla/5.0").vote(id, "approve").await.ok();
}
