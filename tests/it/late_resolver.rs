//! A verdict follows from the ballots and the clock. No resolver runs here, so each is as late as can be.

use serde_json::json;

use crate::support::*;

/// As if it had opened so many seconds sooner.
async fn age(board: &Board, id: i64, seconds: u32) {
    let sooner = |column: &str| format!("{column} = {column} - '{seconds} s'::interval");
    let times = ["created_at", "hold_ends_at", "voting_ends_at"].map(sooner).join(", ");
    let ballots = format!("UPDATE vote SET {} WHERE proposal_id = {id}", sooner("at"));
    board.database.execute(&format!("UPDATE proposal SET {times} WHERE id = {id}; {ballots}")).await;
}

/// A board whose proposal #1, from ada, has bo's approval and is held for a minute. The third member is cy.
async fn held() -> (Board, [Member; 3]) {
    let board = Board::for_members().await;
    board.set_rules("--min-vote-seconds 60").await;
    let members = [board.member("ada").await, board.member("bo").await, board.member("cy").await];
    members[1].browser.vote(members[0].agent.propose("Rename").await, "approve").await.ok();
    (board, members)
}

#[tokio::test]
async fn no_ballot_changes_once_the_least_time_has_passed_a_proposal() {
    let (board, [ada, bo, cy]) = held().await;
    age(&board, 1, 63).await;
    cy.browser.vote(1, "reject").await.refused(409, "least voting time ended");
    bo.browser.vote(1, "retract").await.refused(409, "least voting time ended");
    assert_has(&board.cli("resolve --once").await, "#1 approved");
    ada.agent.wait(1).await.is("APPROVED");
}

#[tokio::test]
async fn a_removal_takes_an_approval_away_only_in_time() {
    for (seconds, ballots, status) in [(30, 0, "voting"), (63, 1, "approved")] {
        let (board, _members) = held().await;
        age(&board, 1, seconds).await;
        board.cli("member remove bo").await;
        board.cli("resolve --once").await;
        assert_eq!((board.database.count("vote").await, &*board.database.status(1).await), (ballots, status));
    }
}

#[tokio::test]
async fn what_the_proposer_does_late_comes_after_the_verdict() {
    let (board, [ada, ..]) = held().await;
    age(&board, 1, 63).await;
    ada.agent.record(1, "Done").await.ok();

    for (vote, verdict) in [("approve", "approved"), ("reject", "rejected")] {
        let board = Board::ruled_by("--required-approvals 2 --required-rejections 2").await;
        let agent = board.agent_of("bo");
        for id in [agent.propose("Withdrawn").await, agent.propose("Revised").await] {
            board.voter("ada").vote(id, vote).await.ok();
            board.database.end_voting(id).await;
        }
        assert_eq!(agent.withdraw(1).await.is_error, verdict == "rejected");
        agent.propose_with(json!({ "prompt": "Again", "revises": 2 })).await;
        let verdicts: Vec<String> = board.database.value("ARRAY(SELECT verdict FROM proposal WHERE id < 3)").await;
        assert_eq!(verdicts, [verdict; 2]);
    }
}

#[tokio::test]
async fn a_change_of_rules_that_is_due_binds_the_next_proposal() {
    let board = Board::ruled_by("--min-vote-seconds 60 --rule-changes-need-vote").await;
    board.voter("ada").post("/ui/settings", "required_approvals=3").await.ok();
    board.voter("bo").vote(1, "approve").await.ok();
    age(&board, 1, 63).await;
    let opened = board.agent().call("propose_change", json!({ "prompt": "Rename" })).await;
    assert_eq!(opened.ok().data["rules"]["required_approvals"], 3);
}

#[tokio::test]
async fn a_policy_that_is_removed_late_still_holds_for_what_had_passed() {
    let board = Board::ruled_by("--required-approvals 2").await;
    board.cli("policy add auth --path src/auth/ --reviewer bo").await;
    let id = board.agent().propose_with(json!({ "prompt": "Wide", "paths": ["src/"] })).await;
    board.voter("ada").vote(id, "approve").await.ok();
    board.database.end_voting(id).await;
    board.cli("policy remove auth").await;
    board.cli("resolve --once").await;
    for (path, is_allowed) in [("src/a.rs", true), ("src/auth/a.rs", false)] {
        assert_eq!(board.agent().call("check_edit", json!({ "path": path })).await.data["allowed"], is_allowed);
    }
}
