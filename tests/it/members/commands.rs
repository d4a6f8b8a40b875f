//! `voter member`.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn letter_case_makes_no_second_member() {
    let board = Board::for_members().await;
    assert_has(&board.cli("member list").await, "No members");
    board.member(" Éva  B ").await;
    board.try_cli("member add 'éVA b'").await.failed(1, "Éva B is a member already");
    assert_has(&board.cli("member invite 'ÉVA B'").await, "Sign-in link for Éva B");
    let listed = board.cli("member list").await;
    assert!(
        listed.starts_with("Éva B  added 2") && listed.ends_with("1 session  1 unused link  1 token\n"),
        "{listed}"
    );

    board.try_cli("member add AI").await.failed(1, "the feed uses itself");
    board.try_cli("member add ' '").await.failed(1, "cannot be blank");
    for action in ["invite", "token", "admin", "remove"] {
        board.try_cli(&format!("member {action} eva")).await.failed(1, "eva is not a member");
    }
}

#[tokio::test]
async fn links_lead_to_the_panel_that_was_last_named() {
    let board = Board::for_members().await;
    assert_has(&board.cli("member add ada --port 9000").await, " http://127.0.0.1:9000/ui/join/");
    for given in ["https://team.test/voter", "https://team.test/voter/ui/", "' HTTPS://Team.test/voter/ui?a#b '"] {
        let printed = board.cli(&format!("member invite ada --panel-url {given}")).await;
        assert_has(&printed, " https://team.test/voter/ui/join/");
    }
    assert_has(&board.cli("member add bo").await, " https://team.test/voter/ui/join/");
}

#[tokio::test]
async fn a_new_token_ends_the_old_one_and_no_session() {
    let board = Board::for_members().await;
    let ada = board.member("ada").await;
    let id = ada.agent.propose("Rename").await;
    let renewed = board.bearer(&Invitation::printed(&board.cli("member token ada").await).token);
    ada.browser.vote(id, "approve").await.ok();
    ada.agent.record(id, "Done").await.refused("This token was replaced");
    renewed.record(id, "Done").await.ok();
    board.bearer(&ada.token[..40]).wait(id).await.refused("does not know that token");
    board.bearer("").wait(id).await.refused("Run `voter login`");
}

#[tokio::test]
async fn the_feed_shows_each_change_and_no_secret_is_stored_or_logged() {
    let board = Board::with(&[MEMBERS, ("RUST_LOG", "trace")]).await;
    let (ada, bo) = (board.member("ada").await, board.member("<b>Bo").await);
    let link = Invitation::printed(&board.cli("member invite ada").await).link;
    board.stranger().get(&link).await.ok();
    let token = Invitation::printed(&board.cli("member token ada").await).token;
    bo.agent.call("status", json!({})).await.ok();
    bo.browser.post("/ui/sign-out", "").await;
    board.cli("member remove '<b>bo'").await;
    ada.agent.call("status", json!({})).await.refused("replaced");

    let shows_all = async || ada.browser.get("/ui").await.shown(".activity").contains("removed");
    eventually("the removal is shown", shows_all).await;
    let feed = ada.browser.get("/ui").await.shown(".activity");
    for sentence in [
        "An admin added a member: ada",
        "ada signed in",
        "An admin made a sign-in link: ada",
        "An admin replaced a token: ada",
        "<b>Bo signed out",
        "An admin removed a member: <b>Bo",
    ] {
        assert_has(&feed, sentence);
    }

    let stored: String = board.database.value("schema_to_xml(current_schema(), true, false, '')::text").await;
    for secret in [&ada.cookie, &ada.token, &bo.cookie, &bo.token, &link, &token] {
        let secret = &secret[secret.len() - 64..];
        assert_lacks(&stored, secret);
        assert_lacks(&board.serve.output(), secret);
        assert_eq!(board.database.count(&format!("credential WHERE hash = '\\x{secret}'")).await, 0);
    }
}
