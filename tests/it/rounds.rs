//! A review over several rounds, and what a voter is shown of how it stands.

use serde_json::json;

use crate::review::{edit, with_patch};
use crate::support::*;

#[tokio::test]
async fn what_is_said_of_an_earlier_round_reaches_the_agent_once() {
    let board = Board::with(&[("VOTER_AWAIT_SECONDS", "1")]).await;
    let (agent, bo) = (board.agent(), board.voter("bo"));
    let revise = async |id, new| {
        agent.propose_with(json!({ "prompt": "Round", "patch": edit("a", "1", new), "revises": id })).await
    };
    with_patch(&board, &edit("a", "1", "2")).await;
    bo.post("/ui/proposal/1/comment", "comment=Seen").await.ok();
    agent.wait(1).await.is("STILL_VOTING");
    bo.comment(1, "abstain", "While it revises").await.ok();
    revise(1, "3").await;
    let answer = agent.wait(2).await;
    assert_has(&answer.text, r#"in the earlier round #1: "While it revises""#);
    assert_lacks(&answer.text, "Seen");

    revise(2, "4").await;
    assert_eq!(agent.wait(3).await.data["new_comments"], 0);
    bo.post("/ui/proposal/1/comment", "comment=Still+reading&path=a&line=8").await.ok();
    let late = json!([{ "voter": "bo", "on_proposal": 1, "path": "a", "line": 8, "side": "new", "quote": "2", "comment": "Still reading" }]);
    for new_comments in [1, 0] {
        let answer = agent.wait(3).await;
        assert_eq!((&answer.data["review_comments"], &answer.data["new_comments"]), (&late, &json!(new_comments)));
    }
    assert_has(&bo.get("/ui/proposal/1").await.shown("#revised"), "revised as #3");
    let ended = board.voter("bo").with("voter-cards", "2").get("/ui/app").await;
    assert_eq!(ended.all("#proposal-2 a.revision"), ["#3"]);
}

#[tokio::test]
async fn one_timeline_holds_every_round_on_the_page_of_each() {
    let board = Board::start().await;
    let (agent, bo) = (board.agent(), board.voter("bo"));
    agent.propose("One").await;
    bo.comment(1, "reject", "No").await.ok();
    agent.propose_with(json!({ "prompt": "Two", "revises": 1 })).await;
    bo.post("/ui/proposal/2/comment", "comment=Why?").await.ok();
    agent.call("reply", json!({ "proposal_id": 2, "text": "Because" })).await.ok();
    agent.propose_with(json!({ "prompt": "Three", "revises": 2 })).await;
    bo.comment(3, "approve", "Yes").await.ok();
    agent.record(3, "Done").await.ok();
    for id in 1..=3 {
        let page = bo.get(&format!("/ui/proposal/{id}")).await;
        assert_eq!(page.all(".timeline .text"), ["No", "Why?", "Because", "Yes", "Done"]);
        assert_eq!(page.all("#rounds a"), ["#1 rejected", "#2 withdrawn", "#3 applied"]);
        assert_eq!(page.all(".timeline .step").len(), 6, "three openings, two verdicts and a record");
    }
}

#[tokio::test]
async fn a_change_of_what_it_covers_is_said_in_words() {
    let board = Board::start().await;
    let patch = || json!({ "patch": edit("a", "1", "2") });
    for (old, new, said) in [
        (json!({}), patch(), "was a plan. This is a patch, so all its lines are new."),
        (patch(), json!({}), "This is a plan, which may change any file."),
        (json!({ "paths": ["src/"] }), json!({}), "Wider. It may change any file, where #5 had only src/"),
        (json!({ "paths": ["src/", "!*.key"] }), json!({ "paths": ["src/"] }), "Wider. It no longer leaves out *.key"),
        (json!({ "repository": "shop" }), json!({}), "Wider. It holds in any repository"),
    ] {
        let mut id = None;
        for mut proposal in [old, new] {
            (proposal["prompt"], proposal["revises"]) = (json!("Change"), json!(id));
            id = Some(board.agent().propose_with(proposal).await);
        }
        let page = board.stranger().get(&format!("/ui/proposal/{}", id.unwrap())).await;
        assert_has(&page.shown("#revision .scope-changes"), said);
        assert!(page.all("#revision :is(.empty, .file)").is_empty(), "{said}");
    }
}

#[tokio::test]
async fn a_card_shows_all_of_a_plan_or_none_of_it() {
    let board = Board::start().await;
    let details: String = (0..200).map(|n| edit(&format!("file{n}"), "a", "b")).collect();
    board.agent().propose_with(json!({ "prompt": "Long", "details": details })).await;
    board.agent().propose(&format!("Longer\n{details}")).await;
    let page = board.voter("ada").get("/ui").await;
    assert!(page.all(".card :is(.counts, .file)").is_empty());
    assert_eq!(page.all("#proposal-1 .to-details, #proposal-2 .notice a").len(), 2);
    assert_eq!(board.stranger().get("/ui/proposal/1").await.all(".details .file").len(), 200);
}

#[tokio::test]
async fn a_tally_under_a_policy_promises_nothing_and_awaits_only_members() {
    let board = Board::with(&[MEMBERS, ("VOTER_AWAIT_SECONDS", "1")]).await;
    let (ada, bo, _cy) = (board.member("ada").await, board.member("bo").await, board.member("cy").await);
    board.cli("policy add database --path db/ --reviewer bo --reviewer cy").await;
    ada.agent.propose_with(json!({ "prompt": "Drop", "paths": ["db/a.sql"] })).await;
    board.cli("member remove cy").await;
    let card = ada.browser.vote(1, "approve").await;
    assert_eq!(card.shown(".card .tally"), "1 approval awaits a policy");
    assert_eq!(card.shown(".card .policies"), "database awaits 1 approval from bo");
    assert_eq!(ada.agent.wait(1).await.data["awaited"], "The policy database awaits 1 approval from bo");

    bo.browser.vote(1, "approve").await.ok();
    let page = ada.browser.get("/ui/proposal/1").await;
    assert_eq!(page.shown(".tally"), "2 approvals");
    assert_lacks(&page.shown("article"), "2 of 1");
}

#[tokio::test]
async fn rules_that_no_vote_could_soon_undo_need_a_second_word() {
    let board = Board::ruled_by("--vote-window-seconds 172800").await;
    let form = "rule_changes_need_vote=true&min_vote_seconds=86400&was_min_vote_seconds=0";
    board.voter("ada").post("/ui/settings", form).await.refused(422, "No vote could pass in less than 1 day.");
    board.voter("ada").post("/ui/settings", &format!("{form}&confirm=true")).await.ok();
}
