//! Questions and answers during a vote, and what a waiting agent is told.

use serde_json::json;

use crate::support::*;

async fn ask(board: &Board, question: &str) {
    board.voter("bo").post_json("/ui/proposal/1/comment", &json!({ "comment": question })).await.ok();
}

async fn reply(agent: &Agent, text: &str) -> Answer {
    agent.call("reply", json!({ "proposal_id": "#1", "text": text })).await
}

#[tokio::test]
async fn a_question_between_two_waits_ends_the_next_once_and_is_answered_on_the_same_vote() {
    let board = Board::start().await;
    board.set_rules("--required-approvals 2").await;
    let agent = board.agent_of("ada");
    agent.propose("Change").await;
    board.voter("cy").vote(1, "approve").await.ok();
    ask(&board, "Why?").await;
    // Somebody else's wait uses nothing up.
    board.agent_of("di").wait(1).await.is("STILL_VOTING");
    assert_has(&agent.wait(1).await.is("STILL_VOTING").text, "answer with voter_reply");

    ask(&board, "And why now?").await;
    for _ in 0..2 {
        reply(&agent, " Because <b>it</b> is slow\r\n").await.ok();
    }
    assert_eq!(agent.wait(1).await.is("STILL_VOTING").data["new_comments"], 1);
    board.voter("bo").comment(1, "abstain", "How slow?").await.ok();
    assert_has(&agent.wait(1).await.is("STILL_VOTING").text, "How slow?");
    let (decision, _) = tokio::join!(agent.wait(1), async {
        pause(200).await;
        board.voter("bo").vote(1, "approve").await
    });
    assert_lacks(&decision.is("APPROVED").text, "is slow");

    let said = board.voter("bo").get("/ui/proposal/1").await.all(".comment .text");
    assert_eq!(said, ["Why?", "And why now?", "Because <b>it</b> is slow", "How slow?"]);
    reply(&board.agent_of("di"), "Me too").await.refused("Only its proposer");
    reply(&agent, " ").await.refused("text is required");
    reply(&agent, &"a".repeat(4_001)).await.refused("4,000");
}

#[tokio::test]
async fn an_answer_stands_beside_its_line_and_may_be_given_again() {
    let board = Board::start().await;
    let patch = "diff --git a/a b/a\n--- a/a\n+++ b/a\n@@ -1 +1 @@\n-x\n+y\n";
    board.agent().propose_with(json!({ "prompt": "Change", "patch": patch })).await;
    let on_line = json!({ "comment": "Sure?", "path": "a", "line": 1 });
    board.voter("bo").post_json("/ui/proposal/1/comment", &on_line).await.ok();
    reply(&board.agent(), "Yes").await.ok();
    board.voter("cy").comment(1, "abstain", "Needed?").await.ok();
    reply(&board.agent(), "Yes").await.ok();
    for _ in 0..2 {
        ask(&board, "Tested?").await;
        reply(&board.agent(), "Yes").await.ok();
    }
    let page = board.voter("bo").get("/ui/proposal/1").await;
    assert_eq!(
        (page.all("li.reply").len(), page.attributes("li.reply[data-line]", "data-line")),
        (4, vec!["1".into()])
    );
}

#[tokio::test]
async fn each_reply_links_to_the_proposal_where_its_caller_found_the_board() {
    let board = Board::start().await;
    let proxied = Agent(board.stranger().with("x-forwarded-host", "team.test").with("x-forwarded-proto", "https"));
    let prefixed = Agent(board.stranger().with("voter-url", "https://team.test/votes/mcp"));
    let opened = proxied.call("propose_change", json!({ "prompt": "Change" })).await;
    board.voter("ada").vote(1, "approve").await.ok();
    for (answer, start) in [
        (opened, "https://team.test"),
        (prefixed.wait(1).await, "https://team.test/votes"),
        (board.agent().record(1, "Done").await, &board.url),
    ] {
        assert_eq!(answer.data["link"], format!("{start}/ui/proposal/1"));
        assert_has(&answer.text, &format!("Link: {start}/ui/proposal/1\n"));
    }
}
