//! A receipt answers to the policies that stood at its approval, and with the board also to today's.

use serde_json::json;

use super::repo::Repo;
use crate::support::*;

const UNMET: &str = r#"b.txt: it is under the policy "keys", which did not bind #1"#;

#[tokio::test]
async fn a_later_policy_counts_only_when_the_board_is_asked() {
    for is_patch in [true, false] {
        let repo = Repo::start().await;
        let _ = if is_patch { repo.patch("echo x >> b.txt").await } else { repo.plan(&["b.txt"]).await };
        repo.commit(if is_patch { "" } else { "echo x >> b.txt" });
        repo.board.cli("policy add keys --path b.txt").await;
        repo.commit("voter receipt");
        repo.passes_offline("base..HEAD").await;
        repo.fails_once("base..HEAD", UNMET).await;
        assert_eq!(repo.mend("base..HEAD").await, 1);
    }
}

#[tokio::test]
async fn a_policy_that_stood_at_the_approval_counts_for_good() {
    for is_patch in [true, false] {
        let repo = Repo::start().await;
        repo.sh("echo x | tee -a a.txt b.txt");
        let plan = json!({ "prompt": "All", "paths": ["**"] });
        let id = if is_patch { repo.propose("").await } else { repo.board.agent().propose_with(plan).await };
        repo.board.cli("policy add keys --path b.txt").await;
        repo.board.voter("ada").vote(id, "approve").await.ok();
        repo.board.cli("policy remove keys").await;
        repo.board.cli("policy add late --path a.txt").await;
        repo.commit("voter receipt 1");
        repo.fails("base..HEAD", UNMET).await;
        let report = repo.voter("verify --offline base..HEAD").await.stdout;
        assert_lacks(&report, "a.txt");
        assert_has(&report, "Checked offline.");
        assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "b.txt");
    }
}

#[tokio::test]
async fn files_that_need_no_vote_are_no_difference() {
    let repo = Repo::start().await;
    repo.board.cli("policy add docs --path '*.md' --approvals 0").await;
    repo.commit("echo x > early.md");
    repo.fails("base..HEAD", "early.md: no approval").await;
    repo.commit("voter receipt");
    repo.passes("base..HEAD --exact").await;

    repo.patch("echo x >> a.txt; echo x > approved.md").await;
    repo.commit("echo y > approved.md; echo x > more.md");
    repo.passes("base..HEAD --exact").await;
    assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "#1: as approved");

    repo.sh("echo y >> a.txt; git commit -a --amend --no-edit");
    repo.fails("base..HEAD", "a.txt: it differs").await;
    assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "differs from the approval in a.txt.");

    repo.commit("git tag freed; echo y > early.md");
    repo.board.cli("policy remove docs").await;
    repo.passes_offline("freed..HEAD").await;
    repo.fails_once("freed..HEAD", "early.md: no approval").await;
}
