//! The environment's proxy, which is a stand-in on loopback, and what a command makes of its answers.

use axum::http::StatusCode;

use crate::support::*;

async fn ask(machine: &Workspace, url: &str, variables: &[(&str, &str)]) -> Finished {
    let mut command = machine.command("voter");
    Finished::of(command.args(["propose", "-m", "B", "--url", url]).envs(variables.iter().copied()), "").await
}

async fn changed_project() -> Workspace {
    let machine = Workspace::new().await;
    machine.write("b", "new");
    machine
}

#[tokio::test]
async fn a_command_takes_the_proxy_unless_told_not_to() {
    let (machine, proxy) = (changed_project().await, StandIn::start().await);
    proxy.answer((StatusCode::BAD_GATEWAY, "No route to it"));
    ask(&machine, "http://board.invalid", &[("http_proxy", &proxy.url)]).await.failed(2, "No route to it");
    ask(&machine, "https://board.invalid", &[("HTTPS_PROXY", &proxy.url)]).await.failed(2, "board.invalid");
    let hosts = || proxy.heard().iter().map(|heard| heard.header("host").to_owned()).collect::<Vec<_>>();
    assert_eq!(hosts(), ["board.invalid", "board.invalid:443"]);

    let exempt = [("HTTPS_PROXY", &*proxy.url), ("NO_PROXY", "example.com, .invalid")];
    ask(&machine, "https://board.invalid", &exempt).await.failed(2, "cannot reach");
    assert_eq!(hosts().len(), 2);
}

#[tokio::test]
async fn a_board_on_loopback_is_reached_directly() {
    let (board, machine, proxy) = (Board::start().await, changed_project().await, StandIn::start().await);
    for url in [board.url.clone(), board.url.replace("127.0.0.1", "LocalHost")] {
        ask(&machine, &url, &[("HTTP_PROXY", &proxy.url), ("ALL_PROXY", &proxy.url)]).await.succeeded();
    }
    assert!(proxy.heard().is_empty());
}

#[tokio::test]
async fn the_cookie_of_withvibe_goes_through_no_proxy() {
    let proxy = StandIn::start().await;
    let api = ("VOTER_WITHVIBE_URL", "http://withvibe.invalid");
    let board = Board::with(&[("ENV_ID", "env-1"), ("WORKSPACE_ID", "ws-1"), api, ("HTTP_PROXY", &proxy.url)]).await;
    let reply = board.stranger().with("cookie", "withvibe_session=ada").vote(1, "approve").await;
    reply.refused(503, "WithVibe");
    assert!(proxy.heard().is_empty());
}

#[tokio::test]
async fn a_command_says_why_the_board_is_unavailable() {
    let (machine, postgres) = (changed_project().await, Postgres::start("-c fsync=off"));
    let board = Board::on(postgres.provision().await, &[]).await;
    postgres.order("crash").await;
    let ended = ask(&machine, &board.url, &[]).await;
    ended.failed(2, "its database");
    assert_lacks(&ended.stderr, "ends in /mcp");
}
