//! What a plan covers, and which receipts count.

use serde_json::{Value, json};

use super::repo::Repo;
use crate::support::*;

#[tokio::test]
async fn a_plan_covers_its_paths_and_no_more() {
    let repo = Repo::start().await;
    repo.plan(&["./a.txt", "docs/"]).await;
    repo.commit("echo x >> a.txt");
    repo.commit("mkdir docs; echo x > docs/a.md");
    let report = repo.passes("base..HEAD").await;
    assert!(report.starts_with("ok   #1, a plan approved by ada\nVerified.\nChecked offline."), "{report}");
    repo.fails("base..HEAD --exact", "a.txt: #1 is a plan").await;

    repo.commit("git mv b.txt docs/b.txt");
    repo.fails("base..HEAD", "b.txt: no approval covers it").await;
    let report: Value = repo.voter("verify base..HEAD --json").await.stdout.parse().unwrap();
    let told = ["ok", "repository", "base", "head"].map(|key| report[key].clone());
    assert_eq!(told, [json!(false), json!("shop"), json!(repo.id("base")), json!(repo.id("HEAD"))]);
    let (approval, problem) = (&report["approvals"][0], &report["problems"][0]);
    assert_eq!(json!([approval["id"], approval["kind"], approval["approved_by"]]), json!([1, "plan", ["ada"]]));
    assert_eq!(json!([problem["code"], problem["files"]]), json!(["not_covered", ["b.txt"]]));
    assert_eq!(repo.mend("base..HEAD").await, 1);
}

#[tokio::test]
async fn the_commits_on_the_way_and_their_messages_have_no_say() {
    let repo = Repo::start().await;
    repo.commit("echo secret > c.txt");
    repo.commit("rm c.txt");
    assert_has(&repo.passes("base..HEAD").await, "nothing here needs a vote");
    repo.plan(&["a.txt"]).await;
    repo.sh("git reset --hard; echo x >> a.txt; git commit -am Work -m 'Voter-Proposal: 1'");
    repo.fails("base..HEAD", "a.txt: no approval").await;
}

#[tokio::test]
async fn a_plan_without_paths_allows_edits_says_so_and_ships_nothing() {
    let repo = Repo::start().await;
    let (agent, said) = (repo.board.agent(), "the finished work will need a vote");
    assert_has(&agent.call("propose_change", json!({ "prompt": "Anything" })).await.text, said);
    assert_has(&repo.board.stranger().get("/ui").await.shown(".paths"), said);
    repo.board.voter("ada").vote(1, "approve").await.ok();
    assert_has(agent.wait(1).await.data["next_step"].as_str().unwrap(), said);
    assert_eq!(agent.call("check_edit", json!({ "path": "a.txt" })).await.text, "{}");

    repo.sh("echo x >> a.txt");
    repo.voter("receipt 1").await.failed(1, "names no paths");
    repo.commit("voter receipt");
    repo.fails("base..HEAD", "a.txt: no approval").await;
}

#[tokio::test]
async fn a_receipt_is_spent_once_the_base_has_it_and_then_stays_as_it_is() {
    let repo = Repo::start().await;
    repo.plan(&["a.txt"]).await;
    repo.ship("echo x >> b.txt").await;
    repo.commit("git tag shipped; git checkout -b work; echo y >> a.txt");
    assert_has(&repo.voter("receipt 1").await.stderr, "has landed already");
    repo.fails("main..work", "a.txt: no approval").await;

    for script in ["git rm .voter/approvals/1-*", "echo >> .voter/approvals/2-*.gz", "git rm -r .voter"] {
        repo.commit(&format!("git reset --hard main; {script}"));
        repo.fails("main..work", "it has landed, and may not be changed").await;
        assert_eq!(repo.mend("main..work").await, 0);
        assert_eq!(repo.sh("git diff main"), "");
    }
    repo.commit("git rm .voter/approvals/*.gz; voter receipt");
    assert_eq!(repo.sh("git diff --name-status main | cut -c1"), "D\n");
    repo.passes("main..work").await;
}

#[tokio::test]
async fn a_receipt_counts_only_whole_under_its_own_name_and_in_its_own_repository() {
    let repo = Repo::start().await;
    repo.plan(&["a.txt"]).await;
    repo.ship("echo x >> b.txt").await;
    repo.commit("echo x >> a.txt");
    repo.sh("git tag sound");
    repo.passes("base..HEAD --repository SHOP").await;
    repo.fails("base..HEAD --repository blog", r#"for the repository "shop", and this is "blog""#).await;
    for (script, cause) in [
        ("sed -i 's/a.txt/*/' 1-*.txt", "not what a board has signed"),
        ("echo more >> 1-*.txt", "not what a board has signed"),
        ("chmod +x 1-*.txt", "not what a board has signed"),
        ("cp 1-*.txt 9-00000000.txt", "under another name"),
        ("rm 2-*.gz", "lacks its patch file"),
        ("f=$(echo 2-*.gz); echo other | gzip > $f", "not the patch that its receipt names"),
        ("f=$(echo 2-*.gz); head -c 300M /dev/zero | gzip -1 > $f", "not the patch that its receipt names"),
        ("cp 2-*.gz 9-00000000.patch.gz", "belongs to no new receipt"),
        ("echo x > notes.txt", ".voter/approvals/notes.txt: no approval"),
    ] {
        repo.commit(&format!("git reset --hard sound; (cd .voter/approvals; {script})"));
        repo.fails("base..HEAD", cause).await;
        repo.mend("base..HEAD").await;
    }
}

#[tokio::test]
async fn a_withdrawal_is_heard_from_the_board_at_once_and_offline_with_the_next_receipt() {
    let repo = Repo::start().await;
    let agent = repo.board.agent();
    repo.sh("git checkout -b work");
    let id = repo.ship("echo x >> a.txt").await;
    agent.withdraw(id).await.ok();
    repo.fails_once("main..work", "void, as #1 was withdrawn").await;
    repo.passes_offline("main..work").await;
    repo.voter("receipt 1").await.failed(1, "was withdrawn");

    repo.ship("git checkout main; echo x >> b.txt").await;
    repo.fails("main..work", "it is void").await;
    // Leaving the newer board's file out does not help.
    repo.commit("git checkout -b sly; git rm .voter/boards/*-2.txt");
    repo.fails("base..sly", "-2.txt: this board's file, or a newer one").await;
    repo.fails("main..sly", "-2.txt: this board's file, or a newer one").await;
    assert_eq!(repo.mend("main..sly").await, 0);

    repo.sh("git checkout work");
    assert_has(&repo.voter("receipt").await.succeeded(), "Took out .voter/approvals/1-");
    repo.commit("");
    repo.fails("main..work", "a.txt: no approval").await;
}

#[tokio::test]
async fn last_months_work_still_passes_whatever_the_board_has_done_since() {
    let repo = Repo::start().await;
    repo.plan(&["b.txt"]).await;
    repo.ship("echo x >> a.txt").await;
    repo.commit("echo x >> b.txt");
    repo.sh("git tag v1; git clone --bare . ../shop.git; git remote add origin ../shop.git; git fetch");
    repo.board.agent().withdraw(1).await.ok();
    repo.board.cli("policy add all --path '*.txt' --reviewer bo").await;
    repo.ship("touch c.md").await;
    let audit = repo.passes_offline("base..v1").await;

    repo.board.serve.signal(rustix::process::Signal::KILL);
    assert_eq!(repo.passes_offline("base..v1").await, audit);
    repo.passes_offline("v1..HEAD").await;
    repo.voter("verify v1..HEAD").await.failed(2, "cannot reach Voter");
}
