//! `voter record`, and how the board holds a recorded diff against the approval.

use serde_json::json;

use super::repo::Repo;
use crate::support::*;

#[tokio::test]
async fn a_record_is_marked_in_the_panel_the_export_and_the_webhook() {
    let repo = Repo::start().await;
    let receiver = StandIn::start().await;
    repo.board.cli(&format!("webhook add {}", receiver.url)).await;
    let channel = StandIn::start().await;
    repo.board.cli(&format!("webhook add {} --format slack", channel.url)).await;
    let _resolver = repo.board.resolver().await;

    repo.patch("echo x >> a.txt").await;
    let commit = repo.commit("echo y >> a.txt; touch c.txt");
    assert_has(&repo.voter("record '#1' -m Done").await.succeeded(), "differs from the approval in a.txt and c.txt");

    let shown = repo.board.stranger().get("/ui/proposal/1").await.shown("#record");
    for part in ["differs", "a.txt", "c.txt"] {
        assert_has(&shown, part);
    }
    let expected = json!({ "result": "differs", "files": ["a.txt", "c.txt"] });
    let exported = repo.exported(1).await;
    assert_eq!((&exported["status"], &exported["commit_sha"]), (&json!("applied"), &json!(commit)));
    assert_eq!(exported["comparison"], expected);
    assert_has(&repo.board.cli("export --format csv").await, "differs");
    let is_it = |heard: &Heard| heard.json()["data"]["proposal"]["comparison"] == expected;
    eventually("the webhook has it", async || receiver.heard().iter().any(is_it)).await;
    let says_so = |heard: &Heard| heard.body.contains("Its diff: differs from the approval in a.txt and c.txt");
    eventually("the channel has it", async || channel.heard().iter().any(says_so)).await;
}

#[tokio::test]
async fn a_rebased_patch_in_several_commits_is_as_approved() {
    let repo = Repo::start().await;
    repo.patch("sed -i 's/^20$/twenty/' a.txt; echo x >> b.txt").await;
    repo.commit("git reset --hard; sed -i '1d; s/^18$/eighteen/' a.txt");
    repo.commit("sed -i 's/^20$/twenty/' a.txt");
    repo.commit("echo x >> b.txt; voter receipt 1");
    repo.voter("record 1 -m Done HEAD~2..HEAD").await.succeeded();
    assert_eq!(repo.exported(1).await["comparison"], json!({ "result": "as_approved", "files": [] }));
    repo.passes("HEAD~2..HEAD").await;
}

#[tokio::test]
async fn under_a_plan_the_files_outside_it_differ() {
    let repo = Repo::start().await;
    repo.plan(&["a.txt"]).await;
    repo.commit("echo x >> a.txt");
    assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "as approved");
    repo.commit("git mv b.txt c.txt");
    repo.voter("record 1 -m More base..HEAD").await.succeeded();
    assert_eq!(repo.exported(1).await["comparison"]["files"], json!(["b.txt", "c.txt"]));
}

#[tokio::test]
async fn the_same_patch_in_another_repository_differs() {
    let repo = Repo::start().await;
    repo.ship("echo x >> a.txt").await;
    assert_has(&repo.voter("record 1 -m Done --repository blog").await.succeeded(), "differs");
}

#[tokio::test]
async fn no_true_report_is_refused_but_one_without_an_approval_is() {
    let repo = Repo::start().await;
    repo.board.agent().propose("Open").await;
    repo.commit("seq 2000000 > big.txt");
    repo.voter("record 1 -m Done").await.failed(1, "#1");

    repo.board.voter("ada").vote(1, "approve").await.ok();
    let recorded = repo.voter("record 1 -m Done").await;
    assert_has(&recorded.stderr, "without its diff");
    recorded.succeeded();

    repo.patch("echo x >> a.txt").await;
    repo.commit("git reset --hard");
    assert_has(&repo.voter("record 2 -m Nothing").await.succeeded(), "differs from the approval in a.txt");
}

/// The mark that stands after the tool was given a diff. It has no repository to ask.
async fn marked(repo: &Repo, patch: &str) -> String {
    let record = json!({ "proposal_id": 1, "summary": "Done", "patch": patch });
    repo.board.agent().call("record_change", record).await.ok();
    repo.exported(1).await["comparison"]["result"].as_str().unwrap_or("none").to_owned()
}

#[tokio::test]
async fn only_git_tells_a_rebase_from_the_same_edit_in_another_place_and_only_git_takes_that_back() {
    let repo = Repo::start().await;
    // Lines 15 and 45 are alike, and so is all around them.
    repo.commit("(seq 30; seq 30) > a.txt");
    repo.patch("git tag twins; sed -i 15s/$/x/ a.txt").await;
    let approved = repo.sh("git diff a.txt");
    assert_eq!(marked(&repo, &approved).await, "as_approved");
    assert_eq!(marked(&repo, &repo.sh("git checkout -q a.txt; sed -i 45s/$/x/ a.txt; git diff")).await, "none");

    repo.commit("");
    repo.fails("HEAD^..HEAD", "a.txt: it differs").await;
    assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "differs from the approval in a.txt");
    let again = json!({ "proposal_id": 1, "summary": "Really done", "patch": approved });
    assert_has(&repo.board.agent().call("record_change", again).await.text, "differs from the approval in a.txt");
    let page = repo.board.stranger().get("/ui/proposal/1").await;
    assert_has(&page.shown("#compared-by"), "Checked by git");
    assert_eq!(page.all("#departure .line:has(ins)"), ["15+15", "45+15x"]);
    assert_has(&page.shown(".timeline .recorded"), "Its diff: differs, checked by git");

    repo.commit("git reset --hard twins; sed -i 1d a.txt");
    repo.commit("sed -i 14s/$/x/ a.txt; voter receipt 1");
    repo.passes("HEAD^..HEAD").await;
    assert_has(&repo.voter("record 1 -m Done").await.succeeded(), "as approved");
    assert_eq!(repo.board.database.count("patch").await, 2);
}

#[tokio::test]
async fn a_record_before_the_commit_is_refused_though_other_work_may_be_under_way() {
    let repo = Repo::start().await;
    for is_patch in [true, false] {
        let id = if is_patch { repo.patch("echo x >> a.txt").await } else { repo.plan(&["a.txt"]).await };
        let record = format!("record {id} -m Done");
        repo.voter(&record).await.failed(1, "the work on a.txt is not committed");
        assert_eq!(repo.exported(id).await["status"], "approved");

        repo.commit("");
        repo.sh("echo next >> a.txt");
        assert_has(&repo.voter(&record).await.succeeded(), "as approved");
    }
}

#[tokio::test]
async fn a_file_that_holds_two_approved_patches_is_as_approved_for_each() {
    let repo = Repo::start().await;
    repo.patch("sed -i 's/^30$/thirty/' a.txt").await;
    repo.patch("git checkout a.txt; sed -i 's/^5$/five/' a.txt").await;
    repo.commit("sed -i 's/^30$/thirty/' a.txt; voter receipt");
    repo.passes("base..HEAD").await;
    for id in [1, 2] {
        assert_has(&repo.voter(&format!("record {id} -m Done")).await.succeeded(), "as approved");
    }
    repo.sh("echo more >> a.txt; git commit -a --amend --no-edit");
    assert_has(&repo.voter("record 2 -m Done").await.succeeded(), "differs");
}
