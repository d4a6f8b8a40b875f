//! With `voter mcp` and the hook, each receipt ends up in the commit of its own work.

use serde_json::json;

use super::{Site, commit};
use crate::support::*;

#[tokio::test]
async fn a_receipt_follows_the_work_to_its_worktree_by_the_hook_or_else_by_the_record() {
    let mut site = Site::start().await;
    for (side, by_hook) in [("edited", true), ("scripted", false)] {
        let id = site.heard(&["/e"]).await;
        assert_has(&site.machine.run("git status --short").await, &format!("A  .voter/approvals/{id}-"));
        site.machine.run(&format!("git worktree add -q ../{side}")).await;
        if by_hook {
            site.machine.session(&site.board.url, "--watch").edit(&format!("../{side}/e")).await.is_silent();
            site.server.call("await_decision", json!({ "proposal_id": id })).await.is("APPROVED");
            assert_eq!(site.machine.run("git status --short").await, "");
        }
        site.machine.run(&format!("cd ../{side}; {}", commit("e"))).await;
        let told = site.server.call("record_change", json!({ "proposal_id": id, "summary": "Done" })).await;
        assert_eq!(told.data["comparison"]["result"], "as_approved");
        for words in [&told.text, told.data["next_step"].as_str().unwrap()] {
            assert_eq!(words.contains("in no commit yet: commit it"), !by_hook, "{words}");
        }
        assert_eq!(site.machine.run("git status --short").await, "");
        site.machine
            .run(&format!("cd ../{side}; git commit -q --amend --no-edit; voter verify --offline main..HEAD"))
            .await;
    }
}

#[tokio::test]
async fn a_receipt_is_no_edit_and_goes_with_its_approval() {
    let mut site = Site::start().await;
    let session = site.machine.session(&site.board.url, "--watch");
    for tool in ["report_failure", "withdraw_proposal"] {
        let proposal = json!({ "prompt": tool, "paths": ["/src/"] });
        let id = site.server.call("propose_change", proposal).await.data["proposal_id"].as_i64().unwrap();
        site.board.voter("ada").vote(id, "approve").await.ok();
        session.around(site.server.call("await_decision", json!({ "proposal_id": id }))).await.is_silent();
        site.machine.run("git reset -q --hard").await;
        assert_has(&site.server.call("get_receipt", json!({ "proposal_id": id })).await.ok().text, "staged in .voter/");
        assert_has(&site.machine.run("git status --short").await, ".voter/approvals/");
        site.server.call(tool, json!({ "proposal_id": id, "reason": "No" })).await.ok();
        assert_eq!(site.machine.run("git status --short").await, "");
    }
    session.stop().await.is_silent();
}

/// The numbers of the receipts that are staged in a worktree.
async fn staged(site: &Site, worktree: &str) -> String {
    let script =
        format!("git -C {worktree} diff --cached --name-only -- .voter/approvals | cut -d/ -f3 | cut -d- -f1 | xargs");
    site.machine.run(&script).await.trim().to_owned()
}

#[tokio::test]
async fn a_receipt_waits_for_its_own_work_and_the_agent_hears_when_it_is_spent() {
    let mut site = Site::start().await;
    site.machine.run("git checkout -qb work").await;
    let [first, second] = [site.heard(&["/one"]).await, site.heard(&["/two"]).await];
    let session = site.machine.session(&site.board.url, "--watch");
    session.edit("one").await.is_silent();
    assert_eq!(staged(&site, ".").await, "1");
    site.machine.run("git reset -q").await;
    session.edit("one").await.is_silent();
    assert_eq!(staged(&site, ".").await, "1");

    site.machine.run(&(commit("one") + "git branch -f main")).await;
    for tool in ["await_decision", "get_receipt"] {
        assert_has(&site.server.call(tool, json!({ "proposal_id": first })).await.ok().text, "and so spent");
    }
    session.edit("two").await.is_silent();
    assert_eq!(staged(&site, ".").await, "2");

    site.machine.run(&commit("two")).await;
    let told = site.server.call("report_failure", json!({ "proposal_id": second, "reason": "No" })).await;
    assert_has(&told.ok().text, "Its removal is staged");
    site.machine.run("git rm -q two; git commit -qm Back; voter verify main..work").await;
}

#[tokio::test]
async fn a_plan_that_is_approved_after_the_last_edit_stays_out_of_that_works_commit() {
    let mut site = Site::start().await;
    site.machine.run("git checkout -qb work").await;
    let [narrow, _] = [site.heard(&["/src/a.txt"]).await, site.heard(&["/src/"]).await];
    let later = site.approved(&["/later"]).await;
    let session = site.machine.session(&site.board.url, "--watch");
    session.edit("src/a.txt").await.is_silent();
    site.machine.write("src/a.txt", "two");
    site.server.call("await_decision", json!({ "proposal_id": later })).await.is("APPROVED");
    assert_eq!(staged(&site, ".").await, "1 2 3");
    session.shell("git commit -qam Two").await.is_silent();
    assert_eq!(site.machine.run("ls .voter/approvals | cut -d- -f1 | xargs").await, "1 2\n");

    site.machine.run("git branch -f main").await;
    session.shell("touch later").await.is_silent();
    assert_eq!(staged(&site, ".").await, later.to_string());
    let told = site.server.call("record_change", json!({ "proposal_id": narrow, "summary": "Done" })).await;
    assert_has(&told.ok().text, "and so spent");
}

#[tokio::test]
async fn the_receipts_that_a_merge_brings_stay() {
    let mut site = Site::start().await;
    site.machine.run("git branch work").await;
    site.heard(&["/unused"]).await;
    site.machine.run("git commit -qm Receipt; git checkout -q work").await;
    site.machine.run(&commit("own")).await;
    site.approved(&["/src/"]).await;
    for merge in ["--no-commit", "--squash"] {
        site.machine.run(&format!("git reset -q --hard; git merge {merge} main")).await;
        site.machine.session(&site.board.url, "--watch").edit("src/a.txt").await.is_silent();
        assert_eq!(staged(&site, ".").await, "1 2");
    }
}

#[tokio::test]
async fn two_plans_for_the_same_files_stay_in_their_own_worktrees() {
    let mut site = Site::start().await;
    site.machine.run("git worktree add -q ../one; git worktree add -q ../two").await;
    for (side, paths) in [("one", ["/src/"]), ("two", ["/src/*"])] {
        site.heard(&paths).await;
        site.machine.session(&site.board.url, "--watch").edit(&format!("../{side}/src/a.txt")).await.is_silent();
    }
    site.machine.session(&site.board.url, "--watch").edit("../one/src/a.txt").await.is_silent();
    assert_eq!(
        [staged(&site, ".").await, staged(&site, "../one").await, staged(&site, "../two").await],
        ["", "1", "2"]
    );
    site.record(1, "").await;
    site.machine.session(&site.board.url, "--watch").edit("../one/src/a.txt").await.is_silent();
    assert_eq!(staged(&site, "../one").await, "1 2");
}

#[tokio::test]
async fn a_patch_that_is_yet_to_be_made_displaces_no_other() {
    let mut site = Site::start().await;
    site.machine.run("git checkout -qb work; echo two >> src/a.txt; voter propose -m Two").await;
    site.board.voter("ada").vote(1, "approve").await.ok();
    let script =
        "voter receipt > /dev/null; git commit -qam Two; git checkout -q main src; git diff HEAD; git reset -q --hard";
    let undoing = site.machine.run(script).await;
    site.machine.run("git checkout -q main src").await;
    site.server.call("propose_change", json!({ "prompt": "Undo", "patch": undoing })).await.ok();
    site.board.voter("ada").vote(2, "approve").await.ok();
    site.machine.run("git reset -q --hard; echo three >> src/a.txt").await;
    site.server.call("await_decision", json!({ "proposal_id": 2 })).await.is("APPROVED");
    assert_eq!(site.machine.run("git diff --cached --name-only --diff-filter=D").await, "");
}

#[tokio::test]
async fn an_inner_repository_goes_by_its_own_settings_and_keeps_its_only_boards_file() {
    let mut site = Site::start().await;
    site.machine.run("git init -q src/lib; cd src/lib; git commit -q --allow-empty -m Start; mkdir .voter").await;
    site.machine.write("src/lib/.voter/config.toml", "repository = 'library'");
    let id = site.heard(&["src/lib/b"]).await;
    assert_eq!(site.board.exported().await[0]["repository"], "library");
    site.machine.session(&site.board.url, "--watch").edit("src/lib/b").await.is_silent();
    site.server.call("withdraw_proposal", json!({ "proposal_id": id })).await.ok();
    assert_eq!(site.machine.run("git -C src/lib ls-files | cut -d/ -f2").await, "boards\n");

    site.machine.write("src/lib/.voter/config.toml", "receipts = false");
    let id = site.approved(&["src/lib/c"]).await;
    site.server.call("await_decision", json!({ "proposal_id": id })).await.is("APPROVED");
    site.machine.session(&site.board.url, "--watch").edit("src/lib/c").await.is_silent();
    assert_eq!(staged(&site, "src/lib").await, "");
}

#[tokio::test]
async fn a_revision_that_names_only_the_new_work_covers_the_old_too() {
    for way in ["plan", "patch", "patch after the record", "patch after a rejection"] {
        let mut site = Site::start().await;
        site.machine.run("git switch -qc work").await;
        let mut revised = site.heard(&["/src/"]).await;
        site.machine.run("echo two > src/a.txt; git commit -qam Work; echo more >> README.md").await;
        if way.ends_with("record") {
            site.record(1, "").await;
        } else if way.ends_with("rejection") {
            site.machine.run("voter propose -m First --revises 1").await;
            site.board.voter("ada").vote(2, "reject").await.ok();
            revised = 2;
        }
        if way == "plan" {
            let revision = json!({ "prompt": "More", "paths": ["/README.md"], "revises": revised });
            site.server.call("propose_change", revision).await.ok();
            site.machine.run("echo meanwhile > src/b.txt; git add src").await;
        } else {
            site.machine.run(&format!("voter propose -m More --revises {revised}")).await;
        }
        site.board.voter("ada").vote(revised + 1, "approve").await.ok();
        site.server.call("await_decision", json!({ "proposal_id": revised + 1 })).await.is("APPROVED");
        assert_lacks(&site.machine.run("git commit -qam More; voter verify main..HEAD").await, "#1");
        let later =
            site.machine.try_run("echo three > src/a.txt; git commit -qam Later; voter verify main..HEAD").await;
        assert_eq!(later.code, Some((way != "plan").into()), "{way}: {later:?}");
    }
}

#[tokio::test]
async fn a_first_part_that_landed_before_its_revision_passed_still_passes_an_audit() {
    let mut site = Site::start().await;
    site.machine.run("git tag release; git switch -qc work").await;
    site.heard(&["/src/"]).await;
    site.server.call("propose_change", json!({ "prompt": "More", "paths": ["/README.md"], "revises": 1 })).await.ok();
    site.machine.run("echo two > src/a.txt; git commit -qam Work; git branch -f main").await;
    site.board.voter("ada").vote(2, "approve").await.ok();
    site.server.call("await_decision", json!({ "proposal_id": 2 })).await.is("APPROVED");
    site.machine.run("echo more >> README.md; git commit -qam More").await;
    site.machine.run("voter verify main..HEAD; voter verify release..HEAD; voter verify --offline release..HEAD").await;
}
