//! Voters for whom WithVibe vouches. Its API is always a stand-in on loopback.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Redirect, Response};
use futures_util::future::join_all;
use serde_json::json;

use crate::support::*;

/// A session is `USER.anything`.
fn like_withvibe(heard: &Heard) -> Response {
    let session = heard.header("cookie").strip_prefix("withvibe_session=").unwrap();
    match (heard.path.as_str(), session.split('.').next().unwrap()) {
        ("/api/auth/me", "ada") => {
            json!({ "id": "u-ada", "email": "ada@example.com", "name": "Ada" }).to_string().into_response()
        }
        ("/api/auth/me", user @ ("bo" | "outsider" | "unlisted")) => {
            json!({ "id": format!("u-{user}"), "email": format!("{user}@example.com"), "name": null })
                .to_string()
                .into_response()
        }
        ("/api/auth/me", "deleted") => StatusCode::OK.into_response(),
        ("/api/workspaces/ws-1", "ada" | "bo") => r#"{"id":"ws-1"}"#.into_response(),
        ("/api/auth/me", _) => StatusCode::UNAUTHORIZED.into_response(),
        (_, "outsider") => StatusCode::FORBIDDEN.into_response(),
        _ => StatusCode::NOT_FOUND.into_response(),
    }
}

async fn board_asking(url: &str) -> Board {
    Board::with(&[("ENV_ID", "env-1"), ("WORKSPACE_ID", "ws-1"), ("VOTER_WITHVIBE_URL", url), ("RUST_LOG", "trace")])
        .await
}

async fn install() -> (Board, StandIn) {
    let api = StandIn::start().await;
    api.follow(|heard| Some(like_withvibe(heard)));
    (board_asking(&api.url).await, api)
}

fn signed_in(board: &Board, session: &str) -> Browser {
    board.stranger().with("cookie", &format!("promo=50%; withvibe_session={session}"))
}

#[tokio::test]
async fn one_member_in_two_browsers_is_one_voter_shown_by_name() {
    let (board, _api) = install().await;
    board.set_rules("--required-approvals 2").await;
    let id = board.agent_of("u-ada").propose("Rename").await;
    signed_in(&board, "ada.laptop").vote(id, "approve").await.ok();
    let page = signed_in(&board, "ada.phone").with("x-withvibe-user-id", "u-bo").vote(id, "approve").await;
    assert_eq!(page.ok().all(".card bdi"), ["Ada", "Ada"]);
    assert_eq!(board.database.status(id).await, "voting");

    signed_in(&board, "bo.laptop").comment(id, "approve", "Yes").await.ok();
    assert_eq!(board.agent().wait(id).await.is("APPROVED").data["comments"][0]["voter"], "bo@example.com");
}

#[tokio::test]
async fn nobody_else_can_read_vote_or_change_rules() {
    let (board, _api) = install().await;
    let id = board.agent().propose("Rename").await;
    for (browser, status, cause) in [
        (board.stranger(), 401, "not signed in"),
        (board.voter("u-ada").with("x-forwarded-user", "u-ada").with("cookie", "voter_id=a"), 401, "not signed in"),
        (signed_in(&board, "made-up"), 401, "may have expired"),
        (signed_in(&board, "deleted"), 401, "empty"),
        (signed_in(&board, "outsider"), 403, "not a member"),
        (signed_in(&board, "unlisted"), 403, "not a member"),
    ] {
        browser.vote(id, "approve").await.refused(status, cause);
        browser.post("/ui/settings", "quorum=5").await.refused(status, cause);
        for page in
            ["", "/app", "/history", "/activity", "/policies", "/proposal/1", "/proposal/1/live", "/version", "/events"]
        {
            let refusal = browser.get(&format!("/ui{page}")).await;
            refusal.refused(status, cause);
            assert_lacks(&refusal.text, "Rename");
        }
    }
    assert_eq!(board.database.count("feed_event").await, 1);

    // WithVibe's probe sends no cookie.
    assert_eq!(board.stranger().get("/").await.header("location"), "/ui");
    assert_eq!(board.stranger().get("/ui").await.header("set-cookie"), "");
}

#[tokio::test]
async fn when_withvibe_misbehaves_no_vote_counts_and_no_page_shows() {
    let (board, api) = install().await;
    let elsewhere = StandIn::start().await;
    let check = async |board: &Board, cause| {
        let (id, ada) = (board.agent().propose("Rename").await, signed_in(board, "ada.laptop"));
        ada.get("/ui").await.refused(503, "cannot ask WithVibe");
        let refusal = ada.vote(id, "approve").await;
        refusal.refused(503, cause);
        assert_has(&refusal.text, "VOTER_WITHVIBE_URL");
        assert_has(&refusal.text, "ENV line");
        assert_eq!(board.database.count("vote").await, 0);
    };
    api.hang();
    check(&board, "no answer in time").await;
    api.answer(Redirect::temporary(&elsewhere.url));
    check(&board, "redirect").await;
    api.answer(StatusCode::BAD_GATEWAY);
    check(&board, "502").await;
    for nonsense in ["<html>", "[\"u-ada\", null, null]", "{}", "{\"id\": \" \"}"] {
        api.answer(nonsense);
        check(&board, "not an account").await;
    }
    for nonsense in ["", "<html>"] {
        api.follow(move |heard| {
            Some(if heard.path.ends_with("/me") { like_withvibe(heard) } else { nonsense.into_response() })
        });
        check(&board, "not a workspace").await;
    }
    check(&board_asking(&format!("http://127.0.0.1:{}", free_port())).await, "refused").await;
    assert_eq!(elsewhere.heard().len(), 0);

    api.follow(|heard| Some(like_withvibe(heard)));
    signed_in(&board, "ada.laptop").vote(1, "approve").await.ok();
}

#[tokio::test]
async fn the_cookie_goes_to_withvibe_alone() {
    let (board, api) = install().await;
    let ada = signed_in(&board, "ada.top-secret");
    ada.vote(Agent(ada.clone()).propose("Rename").await, "approve").await.ok();
    assert_eq!(api.heard()[0].header("cookie"), "withvibe_session=ada.top-secret");
    api.answer(StatusCode::BAD_GATEWAY);
    signed_in(&board, "bo.top-secret").vote(1, "approve").await.refused(503, "502");

    board.serve.says("502").await;
    let tables: String = board.database.value("SELECT schema_to_xml(current_schema(), true, false, '')::text").await;
    assert_has(&tables, "u-ada");
    assert_lacks(&tables, "top-secret");
    assert_lacks(&board.serve.output(), "top-secret");
}

#[tokio::test]
async fn answers_are_shared_and_only_the_latest_thousand_are_kept() {
    let (board, api) = install().await;
    let first = signed_in(&board, "ada.0");
    join_all((0..10).map(|_| first.post("/ui/settings", ""))).await;
    assert_eq!(api.heard().len(), 2);

    for n in 1..=1_000 {
        signed_in(&board, &format!("ada.{n}")).post("/ui/name", "").await.refused(403, "Only guests");
    }
    signed_in(&board, "ada.1000").post("/ui/settings", "").await.ok();
    assert_eq!(api.heard().len(), 2_002);
    first.post("/ui/settings", "").await.ok();
    assert_eq!(api.heard().len(), 2_004);
}

#[tokio::test]
async fn made_up_cookies_take_turns_and_keep_no_member_from_being_asked_about() {
    let (board, api) = install().await;
    api.follow(|heard| (!heard.header("cookie").contains("made-up")).then(|| like_withvibe(heard)));
    let ada = signed_in(&board, "ada.laptop");
    let app = reqwest::Client::builder()
        .tls_certs_only([])
        .no_proxy()
        .local_address("127.0.0.2".parse().ok())
        .build()
        .unwrap();
    let guess =
        |n| app.get(format!("{}/ui", board.url)).header("cookie", format!("withvibe_session=made-up.{n}")).send();
    let visit = async {
        api.hears(4).await;
        ada.get("/ui").await.ok();
    };
    tokio::select! {
        _ = join_all((0..200).map(guess)) => panic!("the member waited for them all"),
        () = visit => assert!(api.heard().len() < 20, "{}", api.heard().len()),
    }
}

#[tokio::test]
async fn a_window_longer_than_the_agents_turn_gets_a_warning() {
    let (board, _api) = install().await;
    let ada = signed_in(&board, "ada.laptop");
    assert_eq!(ada.post("/ui/settings", "vote_window_seconds=1800").await.ok().shown("#long-window"), "");
    assert_has(&ada.post("/ui/settings", "vote_window_seconds=1801").await.shown("#long-window"), "30 minutes");
}

#[tokio::test]
async fn a_policy_holds_in_each_repository_of_the_workspace() {
    let (board, _api) = install().await;
    board.cli("policy add auth --path src/auth/ --approvals 1").await;
    board.cli("policy add docs --path /docs/ --approvals 0").await;
    let check = async |path: &str| {
        let arguments = json!({ "path": format!("/workspace/shop/{path}"), "root": "/workspace" });
        board.agent().call("check_edit", arguments).await.data["next_step"].to_string()
    };
    let approve = async |proposal| {
        signed_in(&board, "ada.1").vote(board.agent().propose_with(proposal).await, "approve").await.ok();
    };
    assert_has(&check("docs/a.txt").await, "it needs no vote");
    approve(json!({ "prompt": "Unbound", "paths": ["shop/src/auth/a.rs"] })).await;
    assert_has(&check("src/auth/a.rs").await, "in the paths of a new proposal, and give its repository");
    approve(json!({ "prompt": "Bound", "paths": ["src/auth/a.rs"], "repository": "shop" })).await;
    assert_has(&check("src/auth/a.rs").await, "proposal #2 covers it");
}
