//! Nobody is taken for somebody else, or for two people.

use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn a_user_called_team_or_ai_is_shown_and_stored_as_that_user() {
    let board = Board::with(&[("VOTER_IDENTITY", "header")]).await;
    board.set_rules("--required-approvals 3").await;
    let person = |id| board.stranger().with("x-forwarded-user", id);
    let (anonymous, own) = (board.agent().propose("Anonymous").await, board.agent_of("ai").propose("Own").await);
    for id in ["team", "ai", "admin"] {
        person(id).vote(anonymous, "approve").await.ok();
    }
    let feed = person("ada").get("/ui/activity").await.all("main li");
    for start in ["team voted", "ai voted", "admin voted", "The team approved", "The agent proposed", "ai proposed"] {
        assert!(feed.iter().any(|line| line.starts_with(start)), "{start}: {feed:?}");
    }
    let kinds: Vec<_> = board.exported().await.iter().map(|it| it["proposer"]["kind"].clone()).collect();
    assert_eq!(kinds, ["anonymous_agent", "agent"]);

    assert_eq!(board.agent_of("ai").call("check_edit", json!({})).await.data["allowed"], false);
    board.agent().withdraw(own).await.refused("Only its proposer");
}

#[tokio::test]
async fn no_spelling_of_their_id_lets_a_proposer_approve_or_a_voter_count_twice() {
    let board = Board::ruled_by("--proposer-may-approve false --required-approvals 2").await;
    for (one, other) in [("Ai", "ai"), ("ai", "AI"), ("Éva", "e\u{301}VA")] {
        let own = board.agent_of(one).propose("Own").await;
        board.voter(other).vote(own, "approve").await.refused(403, "proposer");
        let theirs = board.agent().propose(&format!("For {one}")).await;
        for id in [one, other] {
            board.voter(id).vote(theirs, "approve").await.ok();
        }
        assert_eq!(board.database.count(&format!("vote WHERE proposal_id = {theirs}")).await, 1);
    }
}

#[tokio::test]
async fn a_comment_that_comes_again_in_another_letter_case_is_stored_once() {
    let board = Board::start().await;
    board.agent().propose("Rename").await;
    for id in ["Ada", "ada"] {
        board.voter(id).post("/ui/proposal/1/comment", "comment=Why?").await.ok();
    }
    assert_eq!(board.database.count("comment").await, 1);
}

#[tokio::test]
async fn a_reviewer_is_the_member_however_the_accent_is_encoded() {
    let board = Board::for_members().await;
    let eva = board.member("Éva").await;
    assert_eq!(board.try_cli("policy add db --path db/ --reviewer E\u{301}va").await.stderr, "");
    let id = eva.agent.propose_with(json!({ "prompt": "Index", "paths": ["db/"] })).await;
    eva.browser.vote(id, "approve").await.ok();
    eva.agent.wait(id).await.is("APPROVED");
}

#[tokio::test]
async fn verify_names_an_approver_as_they_were_when_they_voted() {
    let (board, machine) = (Board::start().await, Workspace::new().await);
    let (voter, url) = (board.voter("u-1"), format!("--url {}", board.url));
    machine.run(&format!("echo two > src/a.txt; git commit -qam Two; voter propose -m Two HEAD {url}")).await;
    voter.post("/ui/name", "name=Mallory").await.ok();
    voter.vote(1, "approve").await.ok();
    voter.post("/ui/name", "name=Grace").await.ok();
    machine.run(&format!("voter receipt 1 {url}; git commit -q --amend --no-edit")).await;
    assert_has(&machine.run(&format!("voter verify HEAD~..HEAD {url}")).await, "approved by Mallory (u-1)\n");
}

#[tokio::test]
async fn what_ci_proposes_needs_one_approval_more_where_proposers_may_not_approve() {
    let board = Board::with(&[MEMBERS, ("VOTER_TOKEN", "for-ci"), ("VOTER_AWAIT_SECONDS", "1")]).await;
    let (ada, bo, cy) = (board.member("ada").await, board.member("bo").await, board.member("cy").await);
    let ci = board.bearer("for-ci");
    let approved = async |prompt: &str, path: &str, voters: &[&Member]| {
        let id = ci.propose_with(json!({ "prompt": prompt, "paths": [path] })).await;
        for voter in voters {
            voter.browser.vote(id, "approve").await.ok();
        }
        id
    };
    let lax = approved("Lax", "src/", &[&ada]).await;
    board.set_rules("--proposer-may-approve false").await;
    board.cli("policy add db --path db/ --reviewer ada --reviewer bo").await;
    let (alone, paired) = (approved("Alone", "src/", &[&ada]).await, approved("Paired", "src/", &[&ada, &cy]).await);
    let one_reviewer = approved("One reviewer", "db/", &[&ada, &cy]).await;
    let two_reviewers = approved("Two reviewers", "db/", &[&ada, &bo]).await;
    assert_has(&ci.wait(one_reviewer).await.is("STILL_VOTING").text, "1 approval from bo");
    assert_has(&bo.browser.get("/ui").await.shown(&format!("#proposal-{alone}")), "1 of 2 approvals");

    for id in [alone, one_reviewer] {
        board.database.end_voting(id).await;
    }
    board.cli("resolve --once").await;
    for (id, status) in [
        (lax, "approved"),
        (alone, "expired"),
        (paired, "approved"),
        (one_reviewer, "expired"),
        (two_reviewers, "approved"),
    ] {
        assert_eq!(board.database.status(id).await, status, "#{id}");
    }
}
