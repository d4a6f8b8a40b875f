//! A plan allows edits until its receipt lands, whether or not it is recorded.

use super::approve;
use crate::support::*;

/// On a branch whose last commit has the work and the receipt of #1.
async fn with_work() -> (Board, Workspace) {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let init = format!("voter init --agent claude --url {}; git add .; git commit -qm Gate", board.url);
    workspace.run(&init).await;
    workspace.run("git clone -q --bare . ../shop.git; git remote add forge ../shop.git; git push -qu forge main").await;
    approve(&board, &board.agent(), &["/src/"]).await;
    workspace.run("git switch -qc work; echo two > src/a.txt; voter receipt 1; git commit -qam Work").await;
    (board, workspace)
}

#[tokio::test]
async fn a_recorded_plan_allows_edits_only_on_its_branch_and_until_it_lands() {
    let (board, workspace) = with_work().await;
    let session = workspace.session(&board.url, "--watch");
    board.agent().record(1, "Done").await.ok();
    session.edit("src/a.txt").await.is_silent();
    session.shell("echo three > src/a.txt; git commit -qam Fix").await.is_silent();
    session.edit("README.md").await.failed(2, "No approval");
    workspace.session(&board.url, "--watch --user bo").edit("src/a.txt").await.failed(2, "No approval");
    session.stop().await.is_silent();
    workspace.run("voter verify --offline main..HEAD; git switch -q main").await;
    session.edit("src/a.txt").await.failed(2, "allows no edits");

    workspace.run("git merge -q --squash work; git commit -qm Squashed; git push -q; git switch -q work").await;
    session.edit("src/a.txt").await.failed(2, "allows no edits");
    session.shell("touch src/b").await.failed(2, "no approval");
}

#[tokio::test]
async fn whatever_sees_that_a_receipt_has_landed_tells_the_board() {
    for seer in ["edit", "shell", "stop", "voter receipt", "voter verify main..HEAD", "touch b; voter propose -m B"] {
        let (board, workspace) = with_work().await;
        let session = workspace.session(&board.url, "--watch");
        session.edit("src/a.txt").await.is_silent();
        workspace.run("git push -q forge HEAD:main").await;
        match seer {
            "edit" => session.edit("src/a.txt").await.failed(2, "allows no edits"),
            "shell" => session.shell("touch src/b").await.failed(2, "no approval"),
            "stop" => session.stop().await.is_silent(),
            command => drop(workspace.run(command).await),
        }
        assert_eq!(board.database.status(1).await, "applied", "{seer}");
    }
}

#[tokio::test]
async fn an_edit_that_lands_in_its_own_command_is_covered() {
    let (board, workspace) = with_work().await;
    let session = workspace.session(&board.url, "--watch");
    session.shell("echo three > src/a.txt; git commit -qam Fix; git push -q forge HEAD:main").await.is_silent();
    assert_eq!(board.database.status(1).await, "applied");
}
