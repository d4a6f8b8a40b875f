//! `voter receipt`, `voter_get_receipt`, and what the board hands out.

use serde_json::json;

use super::repo::Repo;
use crate::support::*;

const STAGED: &str = "git diff --cached --name-status | sed -E 's/[0-9a-f]{8}/ID/'";

async fn approved(repo: &Repo, id: i64) -> i64 {
    repo.board.voter("ada").vote(id, "approve").await.ok();
    id
}

async fn approved_plan(repo: &Repo, agent: &Agent, paths: &[&str]) -> i64 {
    approved(repo, agent.propose_with(json!({ "prompt": "Plan", "paths": paths })).await).await
}

async fn serial(board: &Board) -> i64 {
    let path = board.stranger().get("/mcp/board").await.ok().json()["path"].take();
    path.as_str().unwrap().rsplit(['-', '.']).nth(1).unwrap().parse().unwrap()
}

#[tokio::test]
async fn by_default_it_stages_the_callers_approvals_that_the_branch_needs_and_touches_nothing_else() {
    let repo = Repo::start().await;
    let (agent, other) = (repo.board.agent(), repo.board.agent_of("bo"));
    repo.commit("echo '*.gz' > .gitignore; echo '*.txt' >> .git/info/exclude");
    repo.sh("git checkout -b work");
    for (script, is_kept) in [("echo 1 >> a.txt", true), ("echo 2 >> a.txt", true), ("echo other >> a.txt", false)] {
        repo.sh(script);
        approved(&repo, repo.propose("").await).await;
        repo.sh(if is_kept { "git commit -am Work" } else { "git checkout ." });
    }
    for (agent, path) in [(&agent, "b.*"), (&agent, "b.txt"), (&agent, "c.txt"), (&other, "b.txt")] {
        approved_plan(&repo, agent, &[path]).await;
    }
    repo.sh("echo x >> b.txt; mkdir sub");
    repo.at("shop/sub").voter("receipt").await.succeeded();
    let expected = ["1-ID.patch.gz", "1-ID.txt", "2-ID.patch.gz", "2-ID.txt", "5-ID.txt"];
    assert_eq!(repo.sh(STAGED), expected.map(|file| format!("A\t.voter/approvals/{file}\n")).concat());
    assert_eq!(repo.sh("git diff --name-only"), "b.txt\n");
    assert_eq!(repo.voter("receipt").await.succeeded(), "No receipt to write.\n");
    repo.sh("git commit -am Work");
    repo.passes("main..work").await;
}

#[tokio::test]
async fn it_follows_no_link_out_of_the_folder() {
    let repo = Repo::start().await;
    approved_plan(&repo, &repo.board.agent(), &["a.txt"]).await;
    repo.sh("mkdir ../outside; ln -s ../../outside .voter/approvals");
    repo.voter("receipt 1").await.failed(2, "a link stands in the place of its folder");
    assert_eq!(repo.sh("ls ../outside"), "");
}

#[tokio::test]
async fn receipts_are_no_part_of_a_patch_or_a_record_and_a_crlf_checkout_changes_nothing() {
    let repo = Repo::start().await;
    repo.plan(&["b.txt"]).await;
    repo.voter("propose -m Change").await.failed(1, "no change to propose");
    let with_receipt = repo.sh("git diff --cached");
    let refused = repo.board.agent().call("propose_change", json!({ "prompt": "A", "patch": with_receipt })).await;
    refused.refused("leave receipts and boards' files out");

    let id = repo.ship("echo x >> a.txt; echo x > .voter/notes").await;
    assert_eq!(repo.exported(id).await["patch"]["files"], json!([".voter/notes", "a.txt"]));
    assert_has(&repo.voter("record 2 -m Done").await.succeeded(), "as approved");
    repo.commit("sed -i 's/$/\\r/' .voter/*/*.txt");
    repo.passes("base..HEAD").await;
    repo.sh("git checkout -b work");
    repo.ship("echo y >> a.txt").await;
    repo.passes("main..work").await;
}

#[tokio::test]
async fn the_serial_grows_with_the_policies_and_with_the_end_of_a_receipt_that_was_handed_out() {
    let repo = Repo::start().await;
    let (board, agent) = (&repo.board, repo.board.agent());
    let first = board.stranger().get("/mcp/board").await.text;
    agent.withdraw(approved_plan(&repo, &agent, &["a"]).await).await.ok();
    agent.record(repo.plan(&["a"]).await, "Done").await.ok();
    board.set_rules("--vote-window-seconds 700").await;
    assert_eq!(board.stranger().get("/mcp/board").await.text, first);

    agent.withdraw(repo.plan(&["a"]).await).await.ok();
    assert_eq!(serial(board).await, 2);
    agent.fail(repo.plan(&["a"]).await, "No").await.ok();
    let revision = agent.propose_with(json!({ "prompt": "Again", "revises": repo.plan(&["a"]).await })).await;
    assert_eq!(serial(board).await, 3);
    board.voter("ada").vote(revision, "approve").await.ok();
    assert_eq!(serial(board).await, 4);
    board.cli("policy add keys --path keys").await;
    board.cli("policy add keys --path keys").await;
    board.cli("policy remove keys").await;
    assert_eq!(serial(board).await, 6);
    assert_eq!(
        repo.sh("voter receipt > /dev/null; grep ^void .voter/boards/*-6.txt | cut -d- -f1"),
        "void: 3\nvoid: 4\nvoid: 5\n"
    );
    board.cli("restored").await;
    assert!(serial(board).await > 1_000);
}

#[tokio::test]
async fn a_receipt_that_races_a_withdrawal_is_refused_or_void() {
    let repo = Repo::start().await;
    let (agent, anyone) = (repo.board.agent(), repo.board.stranger());
    let mut handed_out = Vec::new();
    for round in 0..30 {
        let id = approved_plan(&repo, &agent, &["a"]).await;
        let (route, asked) = (format!("/mcp/proposals/{id}/receipt"), json!({ "repository": "shop" }));
        let (receipt, _) = tokio::join!(anyone.post_json(&route, &asked), async {
            pause(round).await;
            agent.withdraw(id).await
        });
        assert!(matches!(receipt.status, 200 | 409), "{receipt:?}");
        handed_out.extend((receipt.status == 200).then_some(id));
    }
    let file = anyone.get("/mcp/board").await.json()["content"].take();
    for id in &handed_out {
        assert_has(file.as_str().unwrap(), &format!("\nvoid: {id}-"));
    }
    assert_eq!(usize::try_from(serial(&repo.board).await).unwrap(), 1 + handed_out.len());
}

#[tokio::test]
async fn a_receipt_keeps_its_bytes_and_its_secrets_until_a_week_after_the_record() {
    let repo = Repo::start().await;
    let (board, agent) = (&repo.board, repo.board.agent_of("bo"));
    let plan = json!({ "prompt": "Use hunter2", "details": "Or hunter3", "paths": ["a.txt"], "repository": "shop" });
    let id = approved(&repo, agent.propose_with(plan).await).await;
    let fetch = async |repository| {
        board.stranger().post_json("/mcp/proposals/1/receipt", &json!({ "repository": repository })).await
    };
    let first = fetch("shop").await.ok().json();
    let text = first["content"].as_str().unwrap();
    assert_lacks(text, "hunter");
    assert_has(text, repo.sh(r"printf 'Use hunter2\0Or hunter3' | sha256sum | cut -c1-64").as_str());
    assert_eq!(board.stranger().get("/ui/proposal/1").await.shown("#receipt pre"), text);
    fetch("blog").await.refused(409, r#"only for the repository \"shop\""#);

    board.voter("bo").post("/ui/name", "name=Robert").await;
    board.cli("policy add keys --path a.txt").await;
    agent.record(id, "Done").await.ok();
    board.database.execute("UPDATE proposal SET outcome_at = now() - interval '6 days 23 hours'").await;
    assert_eq!(fetch("SHOP").await.json(), first);
    board.database.execute("UPDATE proposal SET outcome_at = now() - interval '7 days'").await;
    fetch("shop").await.refused(409, "over seven days ago");
    assert_lacks(&board.stranger().get("/ui/proposal/1").await.ok().text, "SIGNATURE");
}

#[tokio::test]
async fn an_agent_without_the_program_is_given_a_plans_receipt_for_each_repository() {
    let repo = Repo::on(Board::with(&[("ENV_ID", "env"), ("VOTER_IDENTITY", "open")]).await);
    let agent = repo.board.agent();
    approved_plan(&repo, &agent, &["/shop/a.txt", "/blog/b.txt"]).await;
    assert_has(&agent.wait(1).await.text, "call voter_get_receipt");
    agent.call("get_receipt", json!({ "proposal_id": 1 })).await.refused("repository must be given");
    assert_has(&repo.board.stranger().get("/ui/proposal/1").await.shown("#receipt"), "none has asked yet");

    for (name, covered, other) in [("shop", "a.txt", "b.txt"), ("blog", "b.txt", "a.txt")] {
        repo.sh(&format!("git checkout -B {name} base; echo x >> {covered}"));
        let answer = agent.call("get_receipt", json!({ "proposal_id": "#1", "repository": name })).await;
        for file in answer.ok().data["files"].as_array().unwrap() {
            let [path, content] = ["path", "content"].map(|key| file[key].as_str().unwrap());
            assert_has(&answer.text, &format!("{path}:\n```\n{content}```"));
            let edit = json!({ "path": format!("/workspace/{name}/{path}"), "root": "/workspace" });
            assert_eq!(repo.board.agent_of("anybody").call("check_edit", edit).await.text, "{}");
            std::fs::create_dir_all(repo.path.join(path).parent().unwrap()).unwrap();
            std::fs::write(repo.path.join(path), content).unwrap();
        }
        for (file, is_covered) in [(covered, true), (other, false)] {
            let edit = json!({ "path": format!("/workspace/{name}/{file}"), "root": "/workspace" });
            assert_eq!(agent.call("check_edit", edit).await.data["allowed"], is_covered);
            repo.commit(&format!("echo y >> {file}"));
            let verdict = repo.voter(&format!("verify --offline base..HEAD --repository {name}")).await;
            assert_eq!(verdict.code == Some(0), is_covered, "{verdict:?}");
        }
    }
    assert_eq!(repo.board.stranger().get("/ui/proposal/1/receipt").await.all("pre").len(), 2);

    let patch = repo.patch("echo x > c.txt").await;
    agent.call("get_receipt", json!({ "proposal_id": patch })).await.refused("Run `voter receipt 2`");
    for file in [".voter/config.toml", ".voter/approvals/run.sh", ".github/workflows/voter.yml"] {
        let edit = json!({ "path": format!("/workspace/shop/{file}"), "root": "/workspace" });
        assert_has(&agent.call("check_edit", edit).await.text, "configures this gate");
    }
}

#[tokio::test]
async fn a_team_that_wants_only_the_vote_gets_no_file_unasked() {
    let repo = Repo::older_than_voter(Board::start().await);
    repo.commit("voter init --agent claude --no-receipts; voter init --agent claude");
    repo.sh("echo x >> a.txt");
    assert_lacks(&repo.wait_for_approval("propose -m Change --wait").await, "receipt");
    assert_eq!(repo.sh("ls -A .voter"), "config.toml\n");
    repo.voter("init --agent claude --ci github").await.failed(2, "needs receipts");
    repo.commit("voter receipt");
    repo.voter("verify HEAD^..HEAD").await.succeeded();
}

#[tokio::test]
async fn a_patch_of_the_whole_branch_replaces_those_that_pass_only_beside_a_plan() {
    let repo = Repo::start().await;
    repo.ship("git checkout -b work; echo 1 >> a.txt").await;
    repo.plan(&["a.txt"]).await;
    repo.commit("sed -i '$s/1/2/' a.txt");
    repo.passes("main..work").await;
    assert_eq!(repo.mend("main..work --exact").await, 1);
}

#[tokio::test]
async fn a_patch_of_the_last_commit_leaves_the_receipts_of_those_before_it() {
    let repo = Repo::start().await;
    repo.patch("git checkout -b work; echo 1 >> a.txt").await;
    repo.sh("git commit -m First a.txt; echo 2 >> b.txt; git commit -am Second");
    repo.wait_for_approval("propose -m Second --wait HEAD").await;
    repo.commit("");
    repo.passes("main..work").await;
}

#[tokio::test]
async fn with_no_remote_a_receipt_on_the_main_branch_has_landed_only_once_it_is_recorded() {
    let repo = Repo::start().await;
    let id = repo.plan(&["a.txt"]).await;
    repo.commit("");
    repo.board.agent().withdraw(id).await.ok();
    assert_has(&repo.voter("receipt").await.succeeded(), "Took out .voter/approvals/1-");
    assert_eq!(repo.voter("receipt").await.succeeded(), "No receipt to write.\n");
    repo.commit("");
    repo.passes("base..HEAD").await;
}

#[tokio::test]
async fn it_stages_in_a_sparse_checkout_that_leaves_its_folder_out() {
    let repo = Repo::start().await;
    repo.sh("git sparse-checkout set src; git checkout -b work");
    repo.patch("echo 1 >> a.txt").await;
    repo.sh("git commit -am Work; git sparse-checkout reapply; voter receipt 1; git diff --cached --exit-code");
    repo.passes("main..work").await;
}
