//! Policies, the least voting time, and approvals that lapse.

use serde_json::{Value, json};

use crate::support::*;

async fn board_with(policies: &[&str]) -> Board {
    let board = Board::with(&[("VOTER_AWAIT_SECONDS", "1")]).await;
    for policy in policies {
        board.cli(&format!("policy add {policy}")).await;
    }
    board
}

async fn propose(board: &Board, paths: &[&str]) -> i64 {
    board.agent().propose_with(json!({ "prompt": "Change", "paths": paths })).await
}

async fn check(board: &Board, path: &str) -> String {
    let answer = board.agent().call("check_edit", json!({ "path": path })).await;
    answer.ok().data["next_step"].as_str().unwrap().to_owned()
}

async fn awaits(board: &Board, user: &str) -> bool {
    !board.voter(user).get("/ui").await.all(r#".card[data-rank="0"]"#).is_empty()
}

#[tokio::test]
async fn a_proposal_waits_for_the_reviewer_of_its_files() {
    let board = board_with(&["database --path db/ --reviewer Ada", "auth --path src/auth/ --approvals 2"]).await;
    let opened = board.agent().call("propose_change", json!({ "prompt": "Index", "paths": ["db/1.sql"] })).await;
    assert_has(&opened.text, "This proposal also needs 1 approval from Ada for the policy database.");
    assert!(awaits(&board, "ada").await && !awaits(&board, "bo").await);

    board.voter("bo").vote(1, "approve").await.ok();
    let waiting = board.agent().wait(1).await;
    assert_has(&waiting.is("STILL_VOTING").text, "The policy database awaits 1 approval from Ada");
    assert_has(waiting.data["awaited"].as_str().unwrap(), "1 approval from Ada");
    let page = board.voter("cy").get("/ui").await;
    assert_eq!(page.shown("#proposal-1 .policies li"), "database awaits 1 approval from Ada");
    assert_has(&page.shown("#proposal-1 .outlook"), "expires, with a policy not met");

    board.voter("ADA").vote(1, "approve").await.ok();
    board.agent().wait(1).await.is("APPROVED");
    assert_has(&check(&board, "db/1.sql").await, "Go on");
    let policy = json!({ "name": "database", "paths": ["db/"], "approvals": 1, "reviewers": ["Ada"] });
    assert_eq!(board.exported().await[0]["policies"], json!([policy]));
}

#[tokio::test]
async fn a_reviewer_rejects_at_once_and_a_missing_one_lets_it_expire() {
    let board = board_with(&["database --path db/ --reviewer ada"]).await;
    board.set_rules("--required-rejections 3").await;
    let patch =
        "diff --git a/db/1.sql b/db/1.sql\nnew file mode 100644\n--- /dev/null\n+++ b/db/1.sql\n@@ -0,0 +1 @@\n+x\n";
    let id = board.agent().propose_with(json!({ "prompt": "Patch", "patch": patch })).await;
    board.voter("bo").vote(id, "reject").await.ok();
    board.voter("ada").vote(id, "reject").await.ok();
    assert_has(&board.agent().wait(id).await.is("REJECTED").text, "a reviewer of the policy database");

    let id = propose(&board, &["db/**"]).await;
    board.voter("bo").vote(id, "approve").await.ok();
    // It keeps the policy that it opened under.
    board.cli("policy remove ' Database '").await;
    board.voter("cy").vote(id, "approve").await.ok();
    board.database.end_voting(id).await;
    board.cli("resolve --once").await;
    assert_has(&board.agent().wait(id).await.is("EXPIRED").text, "the policy database lacked 1 approval from ada");
}

#[tokio::test]
async fn what_an_approval_covers_follows_the_current_policies() {
    let board = board_with(&[]).await;
    let (wide, named) = (propose(&board, &["**"]).await, propose(&board, &["db/"]).await);
    board.voter("bo").vote(wide, "approve").await.ok();
    assert_has(&check(&board, "db/1.sql").await, "Go on");

    board.cli("policy add database --path db/ --reviewer ada").await;
    let denial = check(&board, "db/1.sql").await;
    assert_has(&denial, r#""db/1.sql" is under the policy "database", which did not bind proposal #1. Name that file"#);
    assert_has(&check(&board, "src/a.rs").await, "Go on");
    // The same words, and no repeat: the first is not bound.
    let bound = propose(&board, &["db/"]).await;
    board.voter("bo").vote(named, "approve").await.ok();
    assert_has(&check(&board, "db/1.sql").await, &format!("#{bound} is still being voted on"));

    board.cli("policy remove database").await;
    assert_has(&check(&board, "db/1.sql").await, "Go on");
    // It stood when the second was approved, so that one's receipt would not cover the file.
    board.agent().withdraw(wide).await.ok();
    board.agent().withdraw(bound).await.ok();
    assert_has(&check(&board, "db/1.sql").await, r#"the policy "database", which did not bind proposal #2"#);
}

#[tokio::test]
async fn the_hook_and_the_watch_let_free_files_through_and_hold_guarded_ones() {
    let board = board_with(&["docs --path '*.md' --approvals 0", "legal --path LICENSE.md"]).await;
    let workspace = Workspace::new().await;
    let session = workspace.session(&board.url, "--watch");
    session.edit("README.md").await.is_silent();
    session.shell("echo more >> README.md").await.is_silent();
    session.stop().await.is_silent();
    assert_eq!(session.edit("src/a.txt").await.code, Some(2));

    board.approved("Anything").await;
    assert_has(&session.edit("LICENSE.md").await.stderr, r#"under the policy "legal""#);
    let told = session.shell("echo x | tee -a LICENSE.md src/a.txt").await;
    assert_has(&told.stderr, "LICENSE.md");
    assert_lacks(&told.stderr, "src/a.txt");
}

#[tokio::test]
async fn the_admin_sets_policies_and_everyone_sees_them() {
    let board = board_with(&[]).await;
    assert_has(&board.cli("policy list").await, "No policies");
    let add = "policy add '<b>db</b>' --path db/ '*.sql' --approvals ' 2 ' --reviewer ada --reviewer bo";
    let line = "<b>db</b>: 2 approvals from ada and bo for db/ and *.sql";
    let added = board.try_cli(add).await;
    assert_has(&added.stderr, "anyone can vote under any id");
    assert_has(&added.succeeded(), line);
    assert_has(&board.cli(add).await, "already has");
    assert_eq!(board.cli("policy list").await.trim(), line);
    for (arguments, cause) in [
        ("add '<B>DB</B>' --path db/", "Remove it to replace it"),
        ("add few --path db/ --approvals 2 --reviewer ada --reviewer ADA", "could never be met"),
        ("add list --path db/,auth/", "\"db/,auth/\""),
        ("remove nothing", "no policy called"),
    ] {
        let refused = board.try_cli(&format!("policy {arguments}")).await;
        assert_eq!(refused.code, Some(1));
        assert_has(&refused.stderr, cause);
    }

    let status = board.agent().call("status", json!({})).await;
    assert_has(&status.text, line);
    assert_eq!(status.data["policies"][0]["reviewers"], json!(["ada", "bo"]));
    let page = board.voter("ada").get("/ui").await;
    assert_has(&page.shown("#policies li"), "<b>db</b>");
    assert_has(&page.shown("body"), "An admin added a policy");
    assert_eq!(board.database.count("feed_event WHERE kind = 'policy_added'").await, 1);
}

#[tokio::test]
async fn more_than_five_policies_have_a_page_of_their_own() {
    let board = board_with(&[]).await;
    let ada = board.voter("ada");
    assert_has(&ada.get("/ui/policies").await.ok().shown(".empty"), "every file takes the same vote");
    for n in 1..=5 {
        board.cli(&format!("policy add '<i>{n}' --path area-{n}/")).await;
    }
    eventually("the board lists five", async || ada.get("/ui").await.all("#policies li").len() == 5).await;

    board.cli("policy add db --path db/ --reviewer bo").await;
    let links = async || ada.get("/ui").await.all(r#"#policies a[href="ui/policies"]"#).len();
    eventually("the board links to them", async || links().await == 1).await;
    let page = ada.get("/ui/policies").await;
    assert_eq!(page.all(".policies li").len(), 6);
    assert_has(&page.shown(".policies"), "<i>5: 1 approval for");
    assert_has(&page.shown(".policies"), "db: 1 approval from bo for");
}

#[tokio::test]
async fn a_policy_that_the_members_cannot_meet_is_warned_of() {
    let board = Board::with(&[MEMBERS, ("VOTER_AWAIT_SECONDS", "1")]).await;
    let (ada, _bo) = (board.member("Ada").await, board.invite("bo").await);
    assert_eq!(board.try_cli("policy add two --path db/ --approvals 2 --reviewer ada --reviewer bo").await.stderr, "");
    assert_has(&board.try_cli("policy add cy --path a/ --reviewer cy").await.stderr, "cy, who is no member");
    assert_has(&board.try_cli("policy add all --path b/ --approvals 3").await.stderr, "can never be met");

    let id = ada.agent.propose_with(json!({ "prompt": "Index", "paths": ["db/"] })).await;
    ada.browser.vote(id, "approve").await.ok();
    assert_has(&ada.agent.wait(id).await.is("STILL_VOTING").text, "1 approval from bo");
    // The open proposal still has it.
    board.cli("policy remove two").await;
    assert_has(&board.try_cli("member remove bo").await.stderr, "the policy two can never be met");
}

#[tokio::test]
async fn a_ballot_from_the_open_board_is_no_reviewers_once_it_has_members() {
    let board = board_with(&["database --path db/ --approvals 2 --reviewer ada --reviewer bo"]).await;
    let id = propose(&board, &["db/"]).await;
    board.voter("ada").vote(id, "approve").await.ok();
    let board = Board::on(board.database, &[MEMBERS, ("VOTER_AWAIT_SECONDS", "1")]).await;
    let bo = board.member("bo").await;
    bo.browser.vote(id, "approve").await.ok();
    board.invite("ada").await;
    assert_has(&bo.agent.wait(id).await.is("STILL_VOTING").text, "awaits 1 approval from ada");
}

#[tokio::test]
async fn an_early_approval_leaves_time_to_object_and_the_resolver_passes_it() {
    let board = Board::ruled_by("--min-vote-seconds 300").await;
    let agent = board.agent();
    let [objected, passed, unheard] = [agent.propose("A").await, agent.propose("B").await, agent.propose("C").await];
    for id in [objected, passed] {
        board.voter("ada").vote(id, "approve").await.ok();
    }
    let waiting = agent.wait(passed).await;
    assert_has(&waiting.is("STILL_VOTING").text, "It cannot pass before");
    assert!(waiting.data["held_until"].is_string());
    assert_has(&board.voter("bo").get("/ui").await.shown(&format!("#proposal-{passed} .left")), "Passes in");
    board.voter("bo").vote(objected, "reject").await.ok();
    agent.wait(objected).await.is("REJECTED");
    assert_has(&board.cli("resolve --once").await, "Ruled on 0 proposals");

    let rewind = "UPDATE proposal SET created_at = created_at - '300 s'::interval, hold_ends_at = hold_ends_at - '300 s'::interval";
    board.database.execute(rewind).await;
    assert_has(&board.cli("resolve --once").await, &format!("#{passed} approved: reached 1 of 1 approval"));
    assert_eq!(board.database.count("proposal WHERE status = 'voting' AND hold_ends_at IS NULL").await, 1);
    board.voter("ada").vote(unheard, "approve").await.ok();
    agent.wait(unheard).await.is("APPROVED");
}

#[tokio::test]
async fn a_running_resolver_passes_it_when_the_least_time_is_over() {
    let board = Board::start().await;
    let _resolver = board.resolver().await;
    board.set_rules("--min-vote-seconds 2").await;
    board.agent().wait(board.approved("Soon").await).await.is("APPROVED");
    assert_eq!(board.database.count("proposal WHERE resolved_at - created_at BETWEEN '2 s' AND '15 s'").await, 1);
}

#[tokio::test]
async fn the_least_time_is_less_than_the_window_however_it_is_set() {
    let board = Board::ruled_by("--min-vote-seconds 60 --rule-changes-need-vote").await;
    assert_has(&board.try_cli("rules --min-vote-seconds 600").await.stderr, "min_vote_seconds must be less than");
    assert_has(&board.try_cli("rules --vote-window-seconds 60").await.stderr, "vote_window_seconds must be more than");
    let ada = board.voter("ada");
    ada.post("/ui/settings", "min_vote_seconds=700").await.refused(422, "less than");
    board.set_rules("--min-vote-seconds 0").await;

    ada.post("/ui/settings", "min_vote_seconds=700&vote_window_seconds=800&approval_valid_seconds=90&confirm=true")
        .await
        .ok();
    ada.vote(1, "approve").await.ok();
    let rules: Value = board.rules().await;
    assert_eq!([&rules["min_vote_seconds"], &rules["approval_valid_seconds"]], [700, 90]);
}

#[tokio::test]
async fn a_lapsed_approval_allows_no_edits_and_can_still_be_recorded_and_verified() {
    let (board, workspace) = (Board::ruled_by("--approval-valid-seconds 60").await, Workspace::new().await);
    let (agent, session) = (board.agent(), workspace.session(&board.url, "--watch"));
    let id = agent.propose_with(json!({ "prompt": "Anything", "paths": ["**"] })).await;
    board.voter("ada").vote(id, "approve").await.ok();
    assert_has(&agent.wait(id).await.text, "It allows edits until");
    assert_has(&board.voter("ada").get("/ui/proposal/1").await.shown(".lapse"), "The approval lapses");
    let lapse = board.database.execute("UPDATE proposal SET resolved_at = clock_timestamp() - '60 s'::interval");
    let change = async {
        workspace.run("git tag base; echo two >> src/a.txt; git commit -qam Code").await;
        lapse.await;
    };
    // It still stood when the command began.
    session.around(Box::pin(change)).await.is_silent();

    board.database.execute("UPDATE proposal SET resolved_at = resolved_at - '60 s'::interval").await;
    // It keeps the rule that it opened under.
    board.set_rules("--approval-valid-seconds 0").await;
    assert_has(&session.edit("src/a.txt").await.stderr, "#1 has lapsed");
    assert_has(&session.shell("echo more >> README.md").await.stderr, "README.md");
    assert_has(&agent.wait(id).await.is("APPROVED").text, "Change nothing more: this approval has lapsed");
    assert_has(&board.voter("ada").get("/ui/proposal/1").await.shown(".lapse"), "lapsed");

    workspace
        .run(&format!("export VOTER_URL={}/mcp; voter record 1 -m Done HEAD; voter receipt 1; git commit -qm Receipt; voter verify base..HEAD", board.url))
        .await;
    assert_eq!(board.database.status(id).await, "applied");
}
