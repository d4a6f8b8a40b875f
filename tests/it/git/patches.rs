//! What ships under a patch is that patch, however git brought it there.

use serde_json::json;

use super::repo::Repo;
use crate::support::*;

#[tokio::test]
async fn a_patch_survives_an_amend_a_rebase_and_a_formatter_among_its_commits() {
    let repo = Repo::start().await;
    repo.commit("git checkout -b work; sed -i 's/^20$/  twenty/' a.txt; touch scratch");
    repo.commit("sed -i 's/^  //' a.txt; rm scratch");
    assert_has(&repo.wait_for_approval("propose -m Change --wait main..HEAD").await, "Staged .voter/approvals/1-");
    repo.sh("git commit --amend -m Reworded");
    assert_has(&repo.passes("main..work --exact").await, "#1, a patch approved by ada");

    // Within the patch's context, and above it.
    repo.commit("git checkout main; sed -i 's/^18$/eighteen/; 1i top' a.txt");
    repo.passes("main..work --rebase").await;
    repo.sh("git rebase main work");
    repo.passes("main..work").await;

    repo.sh("sed -i s/twenty/score/ a.txt; git commit -a --amend --no-edit");
    repo.fails("main..work", "a.txt: it differs from the patch of #1").await;
    assert_eq!(repo.mend("main..work").await, 1);
    assert_lacks(&repo.passes("main..work").await, "#1");
}

#[tokio::test]
async fn whitespace_modes_and_omissions_are_differences() {
    let repo = Repo::start().await;
    repo.patch("git checkout -b work; echo x >> a.txt; echo x >> b.txt").await;
    for (script, cause) in [
        ("echo 'x ' >> a.txt; echo x >> b.txt", "a.txt: it differs"),
        (r"printf 'x\r\n' >> a.txt; echo x >> b.txt", "a.txt: it differs"),
        ("printf x >> a.txt; echo x >> b.txt", "a.txt: it differs"),
        ("echo x >> a.txt; echo x >> b.txt; chmod +x b.txt", "b.txt: it differs"),
        ("echo x >> a.txt", "b.txt: it differs"),
        ("echo x >> a.txt; echo x >> b.txt; mkdir sub; touch sub/a.txt", "sub/a.txt: no approval"),
        ("true", "a.txt: the patch of #1 was not made"),
    ] {
        repo.commit(&format!("git reset --hard base; {script}; voter receipt 1"));
        repo.fails("base..HEAD", cause).await;
    }
    assert_eq!(repo.mend("base..HEAD").await, 0);

    repo.commit("git checkout main; rm a.txt");
    repo.commit("git checkout -B work; echo x >> b.txt; voter receipt 1");
    repo.fails("main..work", "does not apply").await;
    assert_eq!(repo.mend("main..work").await, 1);
}

#[tokio::test]
async fn a_squash_may_join_patches_and_plans_that_build_on_each_other() {
    let repo = Repo::start().await;
    repo.ship("git checkout -b work; sed -i 's/^20$/twenty/' a.txt; echo one > c.txt").await;
    repo.ship("sed -i 's/^twenty$/score/' a.txt; git mv b.txt d.txt").await;
    repo.plan(&["*.md"]).await;
    repo.commit("echo one > notes.md");
    repo.ship("echo two | tee -a notes.md c.txt").await;
    repo.commit("git checkout main; sed -i 's/^18$/eighteen/' a.txt");
    repo.sh("git tag before; git merge --squash work; git commit -m Squashed");
    let report = repo.passes("before..main").await;
    for part in ["#1, a patch", "#2, a patch", "#3, a plan", "#4, a patch"] {
        assert_has(&report, part);
    }
    repo.sh("echo three >> c.txt; git commit -a --amend --no-edit");
    repo.fails("before..main", "c.txt: it differs from the patch of #4").await;
    assert_eq!(repo.mend("before..main").await, 1);
}

#[tokio::test]
async fn patches_are_applied_in_the_order_of_their_making_whenever_they_were_approved() {
    let repo = Repo::start().await;
    repo.sh("git checkout -b work");
    for step in ["echo one > c.txt", "echo two > c.txt", "rm c.txt; ln -s a.txt c.txt"] {
        repo.commit(step);
        repo.propose("HEAD").await;
    }
    for id in [3, 2, 1] {
        repo.approve(id).await;
    }
    repo.commit("");
    repo.passes("main..work --exact").await;
}

#[tokio::test]
async fn a_patch_that_git_reads_only_in_part_passes_nothing() {
    let repo = Repo::start().await;
    let diff =
        repo.sh(r"echo x >> a.txt; printf '\0\1' > b.bin; echo check >> b.txt; git add .; git diff --cached --binary");
    let patch = diff.replacen("literal 2", "literal 3", 1);
    assert_ne!(patch, diff);
    repo.sh("git reset --hard; echo x >> a.txt");
    repo.approve(repo.board.agent().propose_with(json!({ "prompt": "All", "patch": patch })).await).await;
    repo.commit("");
    repo.fails("base..HEAD", "does not apply").await;
}

#[tokio::test]
async fn a_rename_or_a_copy_cannot_replace_a_file_unseen() {
    let repo = Repo::start().await;
    repo.commit("git checkout -b guarded; echo check > guard.txt");
    for verb in ["mv", "cp"] {
        let change = format!("{verb} a.txt guard.txt; echo x >> guard.txt");
        let patch = repo.sh(&format!("git checkout -qB work base; {change}; git add -A; git diff --cached -C -C"));
        assert_has(&patch, " to guard.txt");
        let id = repo.approve(repo.board.agent().propose_with(json!({ "prompt": "Move", "patch": patch })).await).await;
        repo.commit("");
        repo.passes("base..HEAD").await;
        repo.commit(&format!("git reset --hard guarded; {change}; voter receipt {id}"));
        repo.fails("guarded..HEAD", "does not apply").await;
    }
}
