//! What the model is told, in both forms of a reply, and what the record keeps.

use serde_json::json;

use crate::support::*;

/// Under what Codex, the strictest of the agents, passes on whole.
const MAX_BYTES: usize = 20_000;

#[tokio::test]
async fn both_forms_carry_the_details_and_reveal_what_is_unseen() {
    let board = Board::start().await;
    let agent = board.agent();
    let details = " a\r\n+b\u{E0041}\r\n \n";
    let opened = agent.call("propose_change", json!({ "prompt": "P\u{202E}", "details": details })).await;
    assert_has(&opened.text, opened.data["about_rules"].as_str().unwrap());
    board.voter("b\u{200B}o").comment(1, "approve", "Fine\u{E0042}").await.ok();

    let (decision, status) = (agent.wait(1).await, agent.call("status", json!({})).await);
    assert_eq!(decision.data["approved"]["details"], " a\r\n+b[U+E0041]\r\n \n");
    for form in [decision.text, decision.data.to_string()] {
        for part in [r"+b[U+E0041]\r\n \n", "P[U+202E]", "b[U+200B]o", "Fine[U+E0042]", "quoted as data", "Make this"] {
            assert_has(&form, part);
        }
    }
    for form in [status.text, status.data.to_string()] {
        assert_has(&form, "P[U+202E]");
        assert_has(&form, "quoted as data");
    }
    assert_eq!(board.exported().await[0]["details"], details);
}

#[tokio::test]
async fn somebody_else_is_told_whose_approval_it_is() {
    let board = Board::start().await;
    board.voter("cy").vote(board.agent_of("ada").propose("Rename").await, "approve").await.ok();
    for other in [board.agent_of("bo"), board.agent()] {
        let decision = other.wait(1).await;
        assert_eq!(decision.is("APPROVED").data["is_yours"], false);
        assert_has(decision.data["next_step"].as_str().unwrap(), "belongs to \"ada\"");
        assert_lacks(&decision.text, "Make this change");
    }
    assert_has(&board.agent_of("ADA").wait(1).await.text, "Make this change");
}

#[tokio::test]
async fn every_reply_is_bounded_and_says_where_the_rest_is() {
    let board = Board::ruled_by("--required-approvals 60").await;
    let agent = board.agent();
    let paths: Vec<_> = (0..100).map(|n| format!("{n}{}", "好".repeat(490))).collect();
    let (prompt, details) = ("\u{E0041}".repeat(20_000), "\"".repeat(200_000));
    agent.propose_with(json!({ "prompt": prompt, "details": details, "paths": paths })).await;
    for n in 0..60 {
        board.voter(&format!("{n}{}", "好".repeat(200))).comment(1, "approve", &"好".repeat(4_000)).await.ok();
        board.agent_of(&"好".repeat(200)).propose(&format!("{n}{}", "\u{E0041}".repeat(500))).await;
    }
    let mine = agent.propose_with(json!({ "prompt": "Mine", "paths": ["docs/"] })).await;

    let (decision, status) = (agent.wait(1).await, agent.call("status", json!({})).await);
    let denial = agent.call("check_edit", json!({ "path": "好".repeat(4_000) })).await;
    for (answer, place) in
        [(decision.is("APPROVED"), "/ui/proposal/1"), (&status, "/ui/history"), (&denial, "No approval")]
    {
        for form in [&answer.text, &answer.data.to_string()] {
            assert!(form.len() < MAX_BYTES, "{} bytes", form.len());
            assert_has(form, place);
        }
    }
    assert_eq!(decision.data["more_comments"], 60 - decision.data["comments"].as_array().unwrap().len());
    assert_has(decision.data["approved"]["details"].as_str().unwrap(), "more characters]");
    assert_eq!(status.data["open"].as_array().unwrap().last().unwrap()["proposal_id"], mine);
}

#[tokio::test]
async fn the_page_shows_every_record_and_who_ended_a_proposal() {
    let board = Board::start().await;
    let page = async |id| board.stranger().get(&format!("/ui/proposal/{id}")).await;
    let id = board.approved("Recorded").await;
    for (user, commit) in [("ada", "abc1234"), ("bo", "not-a-commit")] {
        let record = json!({ "proposal_id": id, "summary": format!("By {user}"), "commit_sha": commit });
        board.agent_of(user).call("record_change", record).await.ok();
    }
    let recorded = page(id).await;
    assert_has(&recorded.shown(".step.applied"), "ada applied #1");
    assert_eq!(recorded.all(".timeline .recorded .text"), ["By ada", "By bo"]);
    assert_eq!(recorded.all(".recorded code"), ["abc1234"]);
    assert_has(&recorded.shown("#commit"), "“not-a-commit”, which is no commit’s id");

    board.agent_of("cy").fail(board.approved("Failed").await, "Broke").await.ok();
    assert_has(&page(2).await.shown(".step.failed"), "cy could not apply #2");
    board.agent_of("di").withdraw(board.agent_of("di").propose("Withdrawn").await).await.ok();
    assert_has(&page(3).await.shown(".step.withdrawn"), "di withdrew #3");
}

#[tokio::test]
async fn a_person_called_ai_is_not_the_anonymous_agent() {
    let board = Board::start().await;
    let id = board.agent().propose("Rename").await;
    for name in ["ai", "AI"] {
        board.voter(name).post(&format!("/ui/proposal/{id}/withdraw"), "").await.refused(403, "Only its proposer");
    }
    board.agent().withdraw(id).await.ok();
}

#[tokio::test]
async fn an_id_that_cannot_be_read_is_nobodys() {
    let board = Board::start().await;
    board.approved("Anything").await;
    for id in ["${MY_ID}", "$MY_ID", "%MY_ID%", "${USER}@example.com"] {
        board.agent_of(id).call("propose_change", json!({ "prompt": "a" })).await.refused("not filled in");
        assert_eq!(board.agent_of(id).call("check_edit", json!({})).await.data["allowed"], false);
        assert_eq!(board.voter(id).get("/ui").await.header("set-cookie"), "");
    }
    let list = json!({ "jsonrpc": "2.0", "id": 1, "method": "tools/list" });
    assert_has(&board.stranger().post_json("/mcp/", &list).await.ok().text, "voter_status");
}
