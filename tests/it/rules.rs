//! The rules, and who can change them.

use serde_json::json;

use crate::support::*;

async fn ask(board: &Board, voter: &str, form: &str) -> Reply {
    board.voter(voter).post("/ui/settings", form).await
}

#[tokio::test]
async fn a_proposal_keeps_the_rules_it_opened_under() {
    let board = Board::ruled_by("--required-approvals 2").await;
    let id = board.agent().propose("Strict").await;
    ask(&board, "ada", "required_approvals=1").await.ok();
    board.voter("ada").vote(id, "approve").await.ok();
    assert_eq!(board.database.status(id).await, "voting");
    assert_eq!(board.database.status(board.approved("Lax").await).await, "approved");
}

#[tokio::test]
async fn a_blank_or_bad_value_changes_nothing() {
    let board = Board::ruled_by("--required-approvals 3").await;
    let before = board.rules().await;
    ask(&board, "ada", "required_approvals=&quorum=%20").await.ok();
    for (form, cause) in [
        ("required_approvals=&was_required_approvals=3", "required_approvals must be a whole number from 1 to 1,000"),
        ("quorum=1&required_approvals=0", "from 1 to 1,000"),
        ("required_rejections=1001", "from 1 to 1,000"),
        ("quorum=-1", "from 0 to 1,000"),
        ("vote_window_seconds=2592001", "to 2,592,000"),
        ("vote_window_seconds=1.5", "whole number"),
        ("proposer_may_approve=maybe", "true or false"),
        ("quorum=1&quorum=2", "twice"),
        ("approvals=2", "is no rule"),
    ] {
        ask(&board, "ada", form).await.refused(422, cause);
    }
    board.try_cli("rules --quorum -1").await.failed(1, "quorum must be a whole number");
    assert_eq!(board.rules().await, before);
}

#[tokio::test]
async fn values_at_the_edges_are_taken_however_they_are_written() {
    let board = Board::start().await;
    let values = json!({ "vote_window_seconds": " 2592000 ", "quorum": 1000, "proposer_may_approve": "FALSE" });
    let page = board.voter("ada").post_json("/ui/settings", &values).await;
    assert_has(&page.ok().shown("#activity"), "Quorum: 0 → 1000");
    let rules = board.rules().await;
    assert_eq!((&rules["vote_window_seconds"], &rules["required_approvals"]), (&json!(2_592_000), &json!(1)));
    assert_eq!(rules["proposer_may_approve"], false);
}

#[tokio::test]
async fn a_stale_form_undoes_nothing() {
    let board = Board::start().await;
    ask(&board, "ada", "required_approvals=3").await.ok();
    ask(&board, "bo", "required_approvals=1&was_required_approvals=1&quorum=2&was_quorum=0").await.ok();
    ask(&board, "bo", "required_approvals=2&was_required_approvals=1").await.refused(409, "changed to 3");
    let rules = board.rules().await;
    assert_eq!([&rules["required_approvals"], &rules["quorum"]], [3, 2]);
}

#[tokio::test]
async fn a_known_proposer_can_be_barred_from_approving() {
    let board = Board::ruled_by("--proposer-may-approve false").await;
    let id = board.agent_of("Ada").propose("Mine").await;
    board.voter("ada").vote(id, "approve").await.refused(403, "do not let the proposer approve");
    let page = board.voter("ada").vote(id, "abstain").await;
    assert_eq!(page.ok().all("button.approve[disabled]").len(), 1);
    board.voter("bo").vote(id, "approve").await.ok();
    board.agent().wait(id).await.is("APPROVED");

    board.agent().propose("Nobody's").await;
    assert_has(&board.voter("ada").get("/ui").await.shown(".outlook"), "binds nobody");
}

#[tokio::test]
async fn a_change_of_rules_is_voted_on_and_applies_once() {
    let board = Board::ruled_by("--required-approvals 2 --rule-changes-need-vote true").await;
    let page = ask(&board, "ada", "quorum=3&required_approvals=2").await;
    assert_has(&page.ok().shown("#proposal-1 .description"), "Quorum: 0 → 3");
    assert_lacks(&page.shown("#proposal-1 .prompt"), "Approvals");
    let mut expected = board.rules().await;
    assert_eq!(expected["quorum"], 0);

    board.voter("ada").vote(1, "approve").await.ok();
    board.voter("bo").vote(1, "approve").await.ok();
    board.voter("cy").vote(1, "approve").await.refused(409, "closed");
    let rules = board.rules().await;
    (expected["quorum"], expected["updated_at"]) = (3.into(), rules["updated_at"].clone());
    assert_eq!(rules, expected);
    assert_eq!(board.database.count("feed_event WHERE kind = 'settings_changed' AND proposal_id = 1").await, 1);
}

#[tokio::test]
async fn a_change_of_rules_is_never_work_for_the_agent() {
    let board = Board::ruled_by("--rule-changes-need-vote true").await;
    ask(&board, "ada", "quorum=1").await.ok();
    let agent = board.agent_of("ada");
    assert_has(&agent.wait(1).await.is("STILL_VOTING").text, "no work for you");
    agent.withdraw(1).await.refused("no work for an agent");
    agent.call("propose_change", json!({ "prompt": "Mine now", "revises": 1 })).await.refused("no work");

    board.voter("bo").vote(1, "approve").await.ok();
    assert_has(&agent.wait(1).await.is("APPLIED").text, "no work for you");
    agent.record(1, "Done").await.refused("no work for an agent");
    assert_eq!(agent.call("status", json!({})).await.data["approved"], json!([]));
    assert_eq!(agent.call("check_edit", json!({})).await.data["allowed"], false);
}

#[tokio::test]
async fn switching_the_vote_off_needs_a_vote_that_no_majority_can_win() {
    let board = Board::ruled_by("--required-approvals 2 --rule-changes-need-vote true").await;
    ask(&board, "ada", "rule_changes_need_vote=false").await.ok();
    board.voter("ada").vote(1, "approve").await.ok();
    board.database.end_voting(1).await;
    assert_has(&board.cli("resolve --once").await, "#1 expired: a change of rules needs 2 approvals and had 1");
    assert_eq!(board.rules().await["rule_changes_need_vote"], true);
}

#[tokio::test]
async fn one_parked_under_laxer_rules_cannot_be_approved_later() {
    let board = Board::ruled_by("--rule-changes-need-vote true").await;
    ask(&board, "ada", "rule_changes_need_vote=false").await.ok();
    ask(&board, "bo", "required_approvals=3").await.ok();
    board.voter("bo").vote(2, "approve").await.ok();
    board.voter("ada").vote(1, "approve").await.refused(409, "withdrawn");

    ask(&board, "ada", "quorum=1").await.ok();
    assert_has(&board.cli("rules --required-approvals 4").await, "required_approvals      4");
    assert_eq!(board.database.status(3).await, "withdrawn");
    assert_has(&board.stranger().get("/ui").await.shown("#activity"), "Approvals to pass: 3 → 4");
    assert_eq!(board.database.count("feed_event WHERE kind = 'settings_changed' AND actor = 'admin'").await, 2);
}

#[tokio::test]
async fn a_misspelt_rule_changes_nothing() {
    let board = Board::start().await;
    ask(&board, "ada", "quorum=1&required_aprovals=5").await.refused(422, "required_aprovals");
    assert_eq!(board.rules().await["quorum"], 0);
}

#[tokio::test]
async fn a_voter_called_admin_is_not_taken_for_one() {
    let board = Board::ruled_by("--quorum 1").await;
    let page = ask(&board, "admin", "quorum=2").await;
    assert_eq!(page.all(".activity p > bdi:first-child"), ["admin", "An admin"]);
}

#[tokio::test]
async fn a_proposer_is_known_in_any_letter_case() {
    let board = Board::ruled_by("--proposer-may-approve false").await;
    let id = board.agent_of("Émile").propose("Rename").await;
    board.voter("émile").vote(id, "approve").await.refused(403, "You asked for this change");
}
