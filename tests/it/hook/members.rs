//! `voter init` and the hook on a board with members, where the token says who is calling.

use super::approve_by;
use crate::support::*;

#[tokio::test]
async fn init_goes_by_the_token_and_writes_it_nowhere() {
    let (board, workspace) = (Board::for_members().await, Workspace::new().await);
    let init = format!("voter init --agent claude,codex,gemini --url {}", board.url);
    assert_has(&workspace.try_run(&init).await.stderr, "voter login");
    let token = board.invite("lovelace").await.token;
    board.bearer(&token).call("status", serde_json::json!({})).await.ok();
    let stranger = workspace.try_run("voter init --check").await;
    assert_eq!(stranger.code, Some(2));
    assert_has(&stranger.stderr, "admits only members");

    for run in [format!("VOTER_TOKEN={token} {init}"), format!("{init} --token {token} --user bob")] {
        let said = workspace.run(&run).await;
        assert_eq!(said.matches("takes you for lovelace").count(), 3, "{said}");
        assert_lacks(&said, "Set VOTER_USER");
        assert_lacks(&said, &token);
    }
    let hook = workspace.session(&board.url, &format!("--watch --token {token}"));
    hook.shell("touch b").await.failed(2, "no approval");
    workspace.run(&format!("voter hook --watch --token {token} --print-settings > printed")).await;
    assert_eq!(workspace.try_run(&format!("grep -rl -e {token} -e lovelace ..")).await.code, Some(1));
}

#[tokio::test]
async fn the_hook_acts_for_the_tokens_member_until_the_token_ends() {
    let (board, workspace) = (Board::for_members().await, Workspace::new().await);
    let (ada, bob) = (board.member("ada").await, board.member("bob").await);
    let session = |member: &Member, options| {
        workspace.session(&board.url, &format!("--watch --token {} {options}", member.token))
    };
    let (adas, bobs) = (session(&ada, ""), session(&bob, "--user ada"));
    let id = approve_by(&bob.browser, &ada.agent, &["/src/"]).await;
    bobs.edit("src/b").await.failed(2, "No approval");
    bobs.shell("touch src/b").await.failed(2, "no approval");
    assert_eq!(board.database.count("feed_event WHERE kind = 'unapproved_change' AND actor = 'bob'").await, 1);
    bobs.shell("rm src/b").await.is_silent();

    adas.edit("src/a.txt").await.is_silent();
    bobs.around(async { adas.shell("touch src/c").await.is_silent() }).await.is_silent();
    bobs.stop().await.is_silent();
    adas.stop().await.failed(2, &format!("proposal #{id} is not recorded"));

    board.cli("member token ada").await;
    eventually("the old token has ended", async || adas.edit("src/a.txt").await.code == Some(2)).await;
    adas.edit("src/a.txt").await.failed(2, "This token was replaced");
    adas.shell("ls").await.is_silent();
    adas.shell("touch src/d").await.failed(2, "This token was replaced");
    adas.stop().await.failed(2, "could not confirm");
    adas.stop().await.is_silent();
}
