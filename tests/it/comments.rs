//! A voter's words: sent as one review, changed by their author, and never lost on the way to the agent.

use serde_json::{Value, json};

use crate::review::{edit, with_patch};
use crate::support::*;

const REVIEW: &str = "comment.0=One&path.0=a&line.0=8&comment.1=Two&path.1=a&line.1=8&side.1=old";

async fn said(board: &Board) -> Vec<String> {
    board.stranger().get("/ui/proposal/1").await.all(".timeline .text")
}

fn texts(answer: &Answer) -> Vec<&str> {
    let both = ["comments", "review_comments"].map(|list| answer.data[list].as_array().unwrap());
    both.into_iter().flatten().map(|it| it["comment"].as_str().unwrap()).collect()
}

#[tokio::test]
async fn a_review_and_its_ballot_are_stored_together_or_not_at_all() {
    let board = Board::ruled_by("--proposer-may-approve false").await;
    board.agent_of("ada").propose_with(json!({ "prompt": "Round", "patch": edit("a", "1", "2") })).await;
    let vote = async |voter, form: &str| board.voter(voter).post("/ui/proposal/1/vote", form).await;
    vote("ada", &format!("vote=approve&{REVIEW}")).await.refused(403, "You asked for this");
    vote("bo", &format!("vote=approve&{REVIEW}&comment.2=x&path.2=b")).await.refused(422, "a file of this");
    let long = format!("vote=approve&comment.0={}&path.0=a", "x".repeat(4_001));
    vote("bo", &long).await.refused(422, "It is the one on a.");
    assert_eq!(board.database.count("feed_event WHERE proposal_id = 1").await, 1);

    let (agent, form) = (board.agent_of("ada"), format!("vote=reject&comment=Why&{REVIEW}"));
    let (answer, _) = tokio::join!(agent.wait(1), vote("bo", &form));
    assert_eq!(texts(answer.is("REJECTED")), ["Why", "One", "Two"]);
    let check = board.voter("bo").post("/ui/proposal/1/vote?check", &form).await;
    assert_eq!(check.json()["outcome"], "Your vote to reject counted.");
    assert_eq!(board.voter("bo").get("/ui/activity").await.all("#events li:has(a[href$='#comment-1'])").len(), 1);
}

#[tokio::test]
async fn a_review_that_overflows_the_list_takes_its_ballot_back_with_it() {
    let board = Board::start().await;
    with_patch(&board, &edit("a", "1", "2")).await;
    let flood =
        "INSERT INTO comment (proposal_id, author, body, at) SELECT 1, 'cy', n, now() FROM generate_series(1, 499) n";
    board.database.execute(flood).await;
    board.voter("bo").post("/ui/proposal/1/vote", &format!("vote=approve&{REVIEW}")).await.refused(422, "limit is 500");
    assert_eq!([board.database.count("comment").await, board.database.count("vote").await], [499, 0]);
}

#[tokio::test]
async fn no_vote_erases_an_earlier_reason() {
    let board = Board::ruled_by("--required-approvals 2 --required-rejections 2").await;
    let (id, ada) = (board.agent().propose("Rename").await, board.voter("ada"));
    ada.comment(id, "approve", "Fine").await.ok();
    ada.vote(id, "approve").await.ok();
    ada.comment(id, "approve", "Fine").await.ok();
    ada.post("/ui/proposal/1/comment", "comment=Fine").await.ok();
    assert_eq!(said(&board).await, ["Fine"]);
    ada.comment(id, "reject", "Wait").await.ok();
    ada.comment(id, "reject", "And also").await.ok();
    ada.vote(id, "retract").await.ok();
    assert_eq!(said(&board).await, ["Fine", "Wait", "And also"]);
    let answer = board.agent().wait(id).await;
    assert_has(&answer.text, r#""ada" commented with an earlier vote to reject: "Wait""#);
    assert_eq!(answer.data["comments"], json!([]));
}

#[tokio::test]
async fn the_same_words_are_a_new_comment_once_somebody_else_has_written() {
    let board = Board::start().await;
    board.agent().propose("Rename").await;
    for (voter, text) in [("ada", "Yes"), ("ada", "Yes"), ("bo", "Sure?"), ("ada", "Yes")] {
        board.voter(voter).post("/ui/proposal/1/comment", &format!("comment={text}")).await.ok();
    }
    assert_eq!(said(&board).await, ["Yes", "Sure?", "Yes"]);
}

#[tokio::test]
async fn authors_change_their_own_words_while_the_vote_is_open() {
    let board = Board::ruled_by("--required-rejections 2").await;
    let (agent, ada) = (board.agent_of("ada"), board.voter("ada"));
    agent.propose("Rename").await;
    ada.comment(1, "reject", "Too soon").await.ok();
    ada.post("/ui/proposal/1/comment", "comment=Tpyo").await.ok();
    agent.call("reply", json!({ "proposal_id": 1, "text": "Sorry" })).await.ok();
    agent.wait(1).await.is("STILL_VOTING");

    let change =
        async |who, which: &str, form| board.voter(who).post(&format!("/ui/proposal/1/comment/{which}"), form).await;
    change("bo", "1", "comment=Mine").await.refused(404, "no such comment");
    change("bo", "reason", "comment=Mine").await.refused(404, "no such comment");
    change("ada", "2", "delete=yes").await.refused(404, "no such comment");
    change("ada", "1", "").await.refused(422, "comment is required");
    change("ADA", "1", "comment=Typo&was_comment=Tpyo").await.ok();
    change("ada", "1", "comment=Stale&was_comment=Tpyo").await.refused(409, "another window");
    let answer = agent.wait(1).await;
    assert_eq!((texts(&answer), &answer.data["new_comments"]), (vec!["Too soon", "Typo"], &json!(1)));

    change("ada", "reason", "comment=+&was_comment=Too+soon").await.ok();
    assert_eq!(said(&board).await, ["Typo", "Sorry"]);
    change("ada", "1", "delete=yes").await.ok();
    assert_eq!(change("ada", "1?check", "delete=yes").await.json()["outcome"], "Your comment is deleted.");
    assert_lacks(&ada.get("/ui/activity").await.text, "Typo");
    assert_eq!(board.exported().await[0]["ballots"][0]["vote"], "reject");

    board.voter("bo").comment(1, "reject", "No").await.ok();
    change("bo", "reason", "comment=Yes").await.refused(409, "Voting is closed");
}

#[tokio::test]
async fn only_what_must_be_cut_is_cut_and_the_agent_can_read_the_rest() {
    let board = Board::start().await;
    let (agent, ada, reason) = (board.agent(), board.voter("ada"), "because ".repeat(187) + "that");
    let review = |texts: &[String], mut fields: Value| {
        texts.iter().enumerate().for_each(|(n, text)| fields[format!("comment.{n}")] = json!(text));
        fields
    };
    let short: Vec<_> = (0..10).map(|n| format!("Please rename number {n}")).collect();
    agent.propose("Short").await;
    ada.post_json("/ui/proposal/1/vote", &review(&short, json!({ "vote": "approve", "comment": reason }))).await.ok();
    let answer = agent.wait(1).await;
    assert_eq!((texts(answer.is("APPROVED"))[0], answer.data.get("left_out")), (&*reason, None));

    let long: Vec<_> = (0..60).map(|n| format!("{n} {}", if n < 3 { "好" } else { "a" }.repeat(3_990))).collect();
    agent.propose("Long").await;
    ada.post_json("/ui/proposal/2/comment", &review(&long, json!({}))).await.ok();
    let mut answer = agent.wait(2).await;
    assert_has(&answer.text, "call voter_await_decision with proposal_id 2 and comments_from 1");
    let mut read = Vec::new();
    while let Some(from) = answer.data.get("comments_from").cloned() {
        answer = agent.call("await_decision", json!({ "proposal_id": 2, "comments_from": from.to_string() })).await;
        assert!(answer.is("STILL_VOTING").text.len() < 14_000);
        read.extend(texts(&answer).into_iter().map(str::to_owned));
    }
    assert_eq!(read, long);
}

#[tokio::test]
async fn a_person_is_refused_in_a_sentence_and_a_program_by_the_fields_name() {
    let board = Board::start().await;
    board.agent().propose("Rename").await;
    let (program, form) = (board.voter("ada"), format!("comment={}", "x".repeat(4_001)));
    let person = board.voter("ada").with("accept", "text/html");
    program.post("/ui/proposal/1/comment", &form).await.refused(422, "comment has 4,001");
    for (page, sentence) in [
        (person.post("/ui/proposal/1/comment", &form).await, "Your comment has 4,001 characters"),
        (person.post("/ui/proposal/1/comment", "comment=").await, "Your comment is empty."),
        (person.get(&format!("/ui/history?q={}", "x".repeat(201))).await, "The search has 201 characters"),
        (person.post("/ui/settings", "min_vote_seconds=-1").await, "“Seconds before it can pass” must be"),
    ] {
        assert!(page.shown(".notice").starts_with(sentence), "{}", page.shown(".notice"));
    }
}

#[tokio::test]
async fn a_waiting_agent_hears_more_comments_than_a_card_shows() {
    let board = Board::start().await;
    let (agent, ada, id) = (board.agent(), board.voter("ada"), board.agent().propose("Rename").await);
    for n in 0..9 {
        ada.post(&format!("/ui/proposal/{id}/comment"), &format!("comment=Remark-{n}")).await.ok();
    }
    ada.vote(id, "approve").await.ok();
    let told = agent.wait(id).await;
    (0..9).for_each(|n| assert_has(&told.is("APPROVED").text, &format!("Remark-{n}")));
}

#[tokio::test]
async fn only_its_author_gets_a_comments_form_on_the_board_whoever_looked_first() {
    let board = Board::start().await;
    board.agent().propose("Round").await;
    board.voter("ada").post("/ui/proposal/1/comment", "comment=Why").await.ok();
    board.voter("bo").comment(1, "abstain", "Unsure").await.ok();
    for (viewer, own) in [("ada", "Why"), ("cy", ""), ("bo", "Unsure"), ("di", ""), ("ada", "Why")] {
        let page = board.voter(viewer).get("/ui").await;
        assert_eq!(page.all(".timeline .text"), ["Why", "Unsure"]);
        assert_eq!(page.shown(".timeline textarea"), own, "{viewer}");
    }
}
