//! `voter propose`

use serde_json::json;

use super::repo::Repo;
use crate::support::*;

const FINGERPRINT: &str = "find . -type f | sort | xargs -d '\n' sha256sum";

#[tokio::test]
async fn all_uncommitted_work_is_proposed_and_the_repository_is_left_alone() {
    let repo = Repo::start().await;
    repo.commit("echo .env > .gitignore");
    repo.sh("echo staged >> a.txt; git add a.txt; rm b.txt; mkdir sub; echo new > sub/c.txt; echo secret > .env");
    let before = repo.sh(FINGERPRINT);
    let id = repo.at("shop/sub").propose("--user bob").await;
    assert_eq!(repo.sh(FINGERPRINT), before);
    assert_eq!(repo.propose("--user bob").await, id, "a retry opens no second vote");

    let exported = repo.exported(id).await;
    assert_eq!([&exported["proposer"]["id"], &exported["repository"]], ["bob", "shop"]);
    assert_eq!(exported["patch"]["files"], json!(["a.txt", "b.txt", "sub/c.txt"]));
    let kept = repo.board.stranger().get(&format!("/mcp/proposals/{id}/patch")).await;
    assert_eq!(kept.text, repo.sh("git add -A; git diff --cached --full-index"));

    repo.approve(id).await;
    repo.commit("");
    let before = repo.sh(FINGERPRINT);
    repo.voter("record 1 -m Done --user bob").await.succeeded();
    repo.passes("HEAD^..HEAD").await;
    assert_eq!(repo.sh(FINGERPRINT), before);
}

#[tokio::test]
async fn a_base_that_has_moved_on_is_no_part_of_the_patch() {
    let repo = Repo::start().await;
    repo.commit("git branch work; echo x >> b.txt");
    repo.commit("git checkout work; echo x >> a.txt");
    assert_eq!(repo.exported(repo.propose("main..work").await).await["patch"]["files"], json!(["a.txt"]));
}

#[tokio::test]
async fn waiting_ends_with_the_verdict() {
    let repo = Repo::on(Board::with(&[("VOTER_AWAIT_SECONDS", "1")]).await);
    for (id, vote, code, said) in [(1, "reject", 1, "Too blue"), (2, "approve", 0, "Staged .voter/approvals/2-")] {
        repo.sh("echo x >> a.txt");
        let mut waiting = Process::spawn(&mut repo.command("propose -m Change --wait"));
        waiting.says("Still voting").await;
        repo.board.voter("bo").post(&format!("/ui/proposal/{id}/comment"), "comment=Why?&path=a.txt").await.ok();
        waiting.says("bo, on a.txt: Why?").await;
        let on_line = json!({ "comment": "Try:\n    if x:\n        y", "path": "a.txt", "line": 40, "side": "old" });
        repo.board.voter("bo").post_json(&format!("/ui/proposal/{id}/comment"), &on_line).await.ok();
        waiting.says("bo, on a.txt:40 before the change (40):").await;
        waiting.says("    |         y").await;
        repo.board.voter("ada").comment(id, vote, "Too blue").await.ok();
        assert_eq!(waiting.exit_code().await, Some(code));
        assert_has(&waiting.output(), said);
    }
}

#[tokio::test]
async fn nothing_and_too_much_are_refused_and_the_limit_itself_is_not() {
    let repo = Repo::start().await;
    repo.voter("propose -m Change").await.failed(1, "no change to propose");
    repo.voter("propose -m Change HEAD..HEAD").await.failed(1, "holds no commits");
    repo.sh(r"yes $(printf '\xe9%.0s' $(seq 62)) | head -n 131100 > big.txt");
    let refused = repo.voter("propose -m Change").await;
    assert_has(&refused.stderr, "or have a plan approved");
    refused.failed(1, "bytes; the limit is 8,388,608");

    repo.ship("sed -i 1,40d big.txt").await;
    assert!(repo.exported(1).await["patch"]["bytes"].as_i64().unwrap() > 8_387_000);
    assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "as approved");
    repo.passes("base..HEAD").await;
}

#[tokio::test]
async fn a_receipt_goes_only_to_the_branch_that_has_the_work() {
    let repo = Repo::start().await;
    repo.commit("git checkout -b work; echo x >> a.txt");
    repo.sh("git checkout main");
    assert_has(&repo.wait_for_approval("propose -m Change --wait main..work").await, "run `voter receipt 1`");
    assert_eq!(repo.sh("git status --short"), "");
}
