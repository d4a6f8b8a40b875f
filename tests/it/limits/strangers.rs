//! Those whom a board does not know cannot use up what its members need.

use futures_util::future::join_all;
use serde_json::json;
use tokio::io::AsyncReadExt;

use super::{MEMORY_CAP, capped, head_of_post, send};
use crate::support::*;

#[tokio::test]
async fn stalled_uploads_are_refused_at_their_head_and_take_no_room() {
    let (board, machine) = (capped(Board::for_members().await, MEMORY_CAP), Workspace::new().await);
    let ada = board.member("ada").await;
    let stall =
        async |path: &str, length: usize| send(&board, &(head_of_post(path, length) + &" ".repeat(length - 1))).await;
    let mut patches = join_all((0..8).map(|_| stall("/mcp/proposals", 12 << 20))).await;
    let open_to_all = ["/mcp/login", "/ui/join/a", "/register", "/health"];
    let _others = join_all((0..40).map(|n| stall(open_to_all[n % 4], 1 << 20))).await;

    machine.write("big.txt", &"A line of a large patch.\n".repeat(200_000));
    machine.run(&format!("voter propose -m Big --url {} --token {}", board.url, ada.token)).await;
    ada.agent.propose_with(json!({ "prompt": "Long", "details": "a".repeat(150_000) })).await;
    board.log_in(&machine, &ada.browser).await;
    for upload in &mut patches {
        let mut status = *b"HTTP/1.1 ???";
        upload.read_exact(&mut status).await.unwrap();
        assert_eq!(&status, b"HTTP/1.1 401");
    }
}

#[tokio::test]
async fn a_refusal_repeats_nothing_that_a_stranger_sent() {
    let comment = format!("vote=approve&comment={}", "\"".repeat(1_000_000));
    for mode in ["members", "header", "open"] {
        let board = Board::with(&[("VOTER_IDENTITY", mode)]).await;
        let page = board.stranger().with("accept", "text/html").post("/ui/proposal/1/vote", &comment).await;
        assert!(page.status == 401 && page.text.len() < 4_000, "{mode}: {} of {} bytes", page.status, page.text.len());
    }
}

#[tokio::test]
async fn silent_connections_make_way_for_members_and_never_end_theirs() {
    let database = Postgres::shared().provision().await;
    let serve = database.command("serve");
    let mut limited = tokio::process::Command::new("prlimit");
    limited.args(["--nofile=300", PROGRAM, "serve"]).env_clear();
    limited.envs(serve.as_std().get_envs().filter_map(|(name, value)| Some((name, value?)))).envs([MEMBERS]);
    let pipe = std::process::Stdio::piped;
    let serve = Process::spawn(limited.stdout(pipe()).stderr(pipe()).kill_on_drop(true));
    let board = Board { url: serve.url().await, database, serve };
    let ada = board.member("ada").await;
    let (id, mut stream) = (ada.agent.propose("Rename").await, ada.browser.stream().await);

    let mut silent = join_all((0..600).map(|_| send(&board, ""))).await;
    // The newest were not dropped for being slow, so the vote did not just outwait them.
    board.stranger().with("cookie", &ada.cookie).vote(id, "approve").await.ok();
    silent.retain(|connection| {
        connection.try_read(&mut [0]).is_err_and(|error| error.kind() == std::io::ErrorKind::WouldBlock)
    });
    assert!(silent.len() > 100, "{}", silent.len());
    let version = format!(r#""version":{}"#, ada.browser.get("/ui/version").await.json()["version"]);
    while !String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap()).contains(&version) {}
}
