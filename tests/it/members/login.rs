//! `voter login`, `voter logout`, and the saved token.

use std::os::unix::fs::PermissionsExt;

use futures_util::future::join_all;
use serde_json::json;

use crate::support::*;

const TOKENS: &str = "../home/.config/voter/tokens.toml";

fn start_login(board: &Board, machine: &Workspace) -> Process {
    Process::spawn(machine.command("voter").args(["login", "--url", &board.url]).env("USER", "<b>ada"))
}

#[tokio::test]
async fn a_confirmed_code_gives_the_machine_a_token_that_cannot_vote() {
    let (board, machine) = (Board::for_members().await, Workspace::new().await);
    let ada = board.member("Ada").await;
    let mut login = start_login(&board, &machine);
    let form = login.login_form().await;
    ada.agent.0.post("/ui/device", &form).await.refused(403, "never vote");
    let page = ada.browser.get(&format!("/ui/device?{form}")).await.shown("#device");
    for part in [&form["code=".len()..], "<b>ada@", "as Ada", "never vote"] {
        assert_has(&page, part);
    }
    assert_eq!(board.database.count("login WHERE member IS NOT NULL").await, 0);
    ada.browser.post("/ui/device", &(form.to_lowercase().replace('-', "+") + "%0D%0A")).await.ok();
    assert_eq!(login.exit_code().await, Some(0), "{}", login.output());

    assert_eq!(machine.path(TOKENS).metadata().unwrap().permissions().mode() & 0o777, 0o600);
    let token = machine.read(TOKENS).split('"').nth(3).unwrap().to_owned();
    assert_lacks(&login.output(), &token);
    let url = format!("--url {}", board.url);
    assert_has(&machine.run(&format!("voter login {url}")).await, "Already logged in");
    machine.run(&format!("echo two > src/a.txt; voter propose -m Two {url}")).await;
    assert_eq!(board.exported().await[0]["proposer"]["id"], "Ada");
    board.bearer(&token).0.vote(1, "approve").await.refused(403, "never vote");

    board.cli("member token ada").await;
    board.bearer(&token).call("status", json!({})).await.ok();
    assert_has(&machine.run(&format!("voter logout {url}")).await, "Logged out");
    assert_lacks(&machine.read(TOKENS), &token);
    board.bearer(&token).call("status", json!({})).await.refused("replaced or ended");
    assert_has(&machine.run(&format!("voter logout {url}")).await, "Not logged in");
}

#[tokio::test]
async fn a_login_that_is_denied_or_left_saves_nothing() {
    let (board, machine) = (Board::for_members().await, Workspace::new().await);
    let ada = board.member("ada").await.browser;
    let mut denied = start_login(&board, &machine);
    let form = denied.login_form().await;
    ada.post("/ui/device", &format!("{form}&deny=yes")).await.ok();
    ada.post("/ui/device", &form).await.refused(409, "already answered");
    assert_eq!(denied.exit_code().await, Some(1));
    assert_has(&denied.output(), "was denied");

    let mut left = start_login(&board, &machine);
    let form = left.login_form().await;
    board.database.execute("UPDATE login SET created_at = now() - interval '10 min'").await;
    assert_eq!(left.exit_code().await, Some(1));
    assert_has(&left.output(), "in time");
    ada.post("/ui/device", &form).await.refused(404, "No machine is waiting");
    assert!(!machine.has(TOKENS));

    let open = Board::start().await;
    machine.try_run(&format!("voter login --url {}", open.url)).await.failed(1, "no members");
}

#[tokio::test]
async fn a_member_gets_ten_wrong_codes_and_uses_up_nobody_elses() {
    let (board, machine) = (Board::for_members().await, Workspace::new().await);
    let (ada, bo) = (board.member("ada").await.browser, board.member("bo").await.browser);
    let login = start_login(&board, &machine);
    let guess = async |n| {
        if n % 2 == 0 {
            bo.get("/ui/device?code=AAAA-AAAA").await
        } else {
            bo.post("/ui/device", "code=AAAA-AAAA").await
        }
    };
    let replies = join_all((0..30).map(guess)).await;
    assert_eq!([404, 429].map(|status| replies.iter().filter(|reply| reply.status == status).count()), [10, 20]);
    bo.post("/ui/device", &login.login_form().await).await.refused(429, "Too many wrong codes");
    ada.post("/ui/device", &login.login_form().await).await.ok();
}

#[tokio::test]
async fn a_saved_token_goes_only_to_its_board_and_after_the_variable() {
    let (board, machine, other) = (Board::for_members().await, Workspace::new().await, StandIn::start().await);
    let (ada, bo) = (board.member("ada").await, board.member("bo").await);
    board.log_in(&machine, &ada.browser).await;
    let init = |options: &str| format!("voter init --agent claude {options}");
    assert_has(&machine.run(&init(&format!("--url {}/mcp/", board.url))).await, "takes you for ada");
    assert_has(&machine.run(&format!("VOTER_TOKEN={} {}", bo.token, init(""))).await, "takes you for bo");
    machine.try_run("touch b; VOTER_TOKEN=old voter propose -m B").await.failed(2, "refused VOTER_TOKEN");

    let saved = machine.read(TOKENS).replace(&board.url, &format!("{}/ours", other.url));
    machine.write(TOKENS, &(machine.read(TOKENS) + &saved));
    for path in ["/mcp", "/theirs/mcp", "/ours/mcp"] {
        machine.write(".voter/config.toml", &format!("url = '{}{path}'", other.url));
        machine.try_run("voter propose -m B").await;
    }
    let sent: Vec<_> = other.heard().iter().map(|heard| heard.headers.contains_key("authorization")).collect();
    assert_eq!(sent, [false, false, true]);
}

#[tokio::test]
async fn a_token_that_ends_ends_the_wait_with_no_second_try() {
    let (board, machine) = (Board::for_members().await, Workspace::new().await);
    let ada = board.member("ada").await;
    board.log_in(&machine, &ada.browser).await;
    machine.write("b", "new");
    let wait =
        |url: &str| Process::spawn(machine.command("voter").args(["propose", "-m", "B", "--wait", "--url", url]));
    let mut waiting = wait(&board.url);
    waiting.says("Waiting for the team").await;
    board.cli("member remove ada").await;
    assert_eq!(waiting.exit_code().await, Some(2));
    assert_has(&waiting.output(), "its member was removed");

    let refusing = StandIn::start().await;
    let open = Board::start().await;
    let opened = open.stranger().post_json("/mcp/proposals", &json!({ "prompt": "B" })).await.ok().json();
    refusing.follow(move |heard| {
        let status = if heard.path == "/mcp" { reqwest::StatusCode::UNAUTHORIZED } else { reqwest::StatusCode::OK };
        Some(axum::response::IntoResponse::into_response((status, opened.to_string())))
    });
    assert_eq!((wait(&refusing.url).exit_code().await, refusing.heard().len()), (Some(2), 2));
}
