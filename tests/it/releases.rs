//! What earlier releases stored, and the projects that they set up.

use serde_json::{Value, json};

use crate::support::*;

/// Later releases may add fields.
fn holds(new: &Value, old: &Value) -> bool {
    match (new, old) {
        (Value::Object(new), Value::Object(old)) => {
            old.iter().all(|(key, old)| new.get(key).is_some_and(|new| holds(new, old)))
        }
        (Value::Array(new), Value::Array(old)) => {
            new.len() == old.len() && new.iter().zip(old).all(|(new, old)| holds(new, old))
        }
        _ => new == old,
    }
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/tests/fixtures/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

async fn assert_exports_hold(board: &Board, name: &str) {
    for (command, file) in [("export", "proposals"), ("export --events", "events")] {
        let (new, old) = (board.cli(command).await, fixture(&format!("{name}.{file}.jsonl")));
        assert_eq!(new.lines().count(), old.lines().count());
        for (new, old) in new.lines().zip(old.lines()) {
            assert!(holds(&new.parse().unwrap(), &old.parse().unwrap()), "{new}\n{old}");
        }
    }
}

async fn stored_by_0_3(rows: &str) -> Database {
    let database = Postgres::shared().provision().await;
    let rows = fixture(&format!("release-0.3/{rows}.sql"));
    database.execute(&fixture("release-0.3/schema.sql").replace("\n-- rows\n", &format!("\n{rows}\n"))).await;
    database
}

/// As if it had been stored a moment ago.
const RENEW: &str = "UPDATE proposal SET voting_ends_at = now() + '1 day' WHERE status = 'voting';
                     UPDATE vote SET at = now() WHERE proposal_id IN (SELECT id FROM proposal WHERE status = 'voting');
                     UPDATE credential SET created_at = now() WHERE used_at IS NULL";

#[tokio::test]
async fn a_board_that_release_0_2_stored_opens_whole_and_carries_on() {
    let database = Postgres::shared().provision().await;
    database.execute(include_str!("../fixtures/release-0.2.sql")).await;
    let board = Board::on(database, &[]).await;
    assert_exports_hold(&board, "release-0.2").await;
    for id in 1..=10 {
        board.stranger().get(&format!("/ui/proposal/{id}")).await.ok();
    }
    assert_has(&board.stranger().get("/ui/proposal/1").await.shown(".timeline .recorded"), "abc1234");
    assert_has(&board.cli("webhook list").await, "1 pending");
    assert_eq!(board.agent_of("ada").call("check_edit", json!({ "path": "docs/a.md" })).await.data["proposal_id"], 6);

    board.database.execute("UPDATE proposal SET voting_ends_at = now() + '1 hour' WHERE id = 10").await;
    board.database.execute("UPDATE vote SET at = now() WHERE proposal_id = 10").await;
    board.voter("cy").vote(10, "approve").await.ok();
    assert_eq!(board.agent_of("bo").wait(10).await.is("APPROVED").data["reason"], "reached 2 of 2 approvals");
    assert_eq!(board.agent().propose("New").await, 11);
}

#[tokio::test]
async fn what_release_0_3_stored_is_exported_as_it_was_and_tells_users_from_their_namesakes() {
    for rows in ["open", "members"] {
        let board = Board::on(stored_by_0_3(rows).await, &[]).await;
        assert_exports_hold(&board, &format!("release-0.3/{rows}")).await;
        let kinds = "ARRAY(SELECT DISTINCT actor || ' ' || kind || ' ' || actor_kind FROM feed_event
                           WHERE proposal_id = 2 AND kind <> 'change_applied' ORDER BY 1)";
        assert_eq!(
            board.database.value::<Vec<String>>(kinds).await,
            [
                "ai proposal_opened anonymous_agent",
                "ai vote_cast person",
                "team comment_added person",
                "team proposal_approved team"
            ]
        );
        // It was approved, but not applied.
        board.database.execute("UPDATE proposal SET paths = '{src/}'").await;
        let receipt = async |id: i64| {
            board.stranger().post_json(&format!("/mcp/proposals/{id}/receipt"), &json!({ "repository": "shop" })).await
        };
        assert_has(receipt(1).await.ok().json()["content"].as_str().unwrap(), "approved-by: \"Grace (u-1)\"\n");
        receipt(2).await.refused(409, "applied before there were receipts");
    }
}

#[tokio::test]
async fn a_board_of_release_0_3_without_members_waits_for_its_first_or_stays_open() {
    let database = stored_by_0_3("open").await;
    database.execute(RENEW).await;
    let open = Board::on(database.clone(), &[]).await;
    open.voter("zoe\u{308}").vote(4, "abstain").await.ok();
    assert_eq!(database.count("vote WHERE proposal_id = 4").await, 1);
    assert_eq!(open.agent_of("ÉVA").call("check_edit", json!({})).await.data["proposal_id"], 1);

    let board = Board::on(database, &[MEMBERS]).await;
    assert_eq!(board.stranger().get("/ui").await.status, 401);
    let (ada, _) = board.founded_by("ada").await;
    for id in 1..=4 {
        ada.get(&format!("/ui/proposal/{id}")).await.ok();
    }
}

#[tokio::test]
async fn the_members_of_a_board_of_release_0_3_stay_in() {
    let database = stored_by_0_3("members").await;
    database.execute(RENEW).await;
    let board = Board::on(database, &[MEMBERS]).await;
    let secrets: Value = fixture("release-0.3/members.secrets.json").parse().unwrap();
    let secret = |name: &str| secrets[name].as_str().unwrap();
    assert_lacks(&board.serve.output(), "/ui/join/");
    let eva = board.stranger().with("cookie", secret("cookie"));
    assert_has(&eva.get("/ui/team").await.shown("#no-admin"), "voter member admin");
    board.bearer(secret("token")).withdraw(5).await.ok();
    board.bearer(secret("removed")).wait(5).await.refused("removed");

    let namesake = board.join(secret("link"), "").await;
    namesake.post("/ui/team/invite", "").await.refused(403, "Only an admin");
    assert_has(&namesake.vote(6, "approve").await.shown("#proposal-6"), "2 of 3 approvals");
    board.cli("member admin ÉVA").await;
    assert_eq!(eva.post("/ui/team/remove", "member=admin").await.status, 303);
    board.member("admin").await.browser.get("/ui").await.ok();
}

#[tokio::test]
async fn a_project_of_release_0_3_stays_gated_until_init_moves_it_over() {
    let (board, machine) = (Board::for_members().await, Workspace::new().await);
    let files = ["mcp.json", "claude/settings.json", "codex/config.toml", "codex/hooks.json", "gemini/settings.json"];
    for file in files {
        let old = fixture(&format!("release-0.3/project/{file}")).replace("http://127.0.0.1:18111", &board.url);
        machine.write(&format!(".{file}"), &old);
    }
    let ada = board.member("ada").await;
    board.log_in(&machine, &ada.browser).await;
    let id = ada.agent.propose_with(json!({ "prompt": "Edit", "repository": "store", "paths": ["/src/"] })).await;
    ada.browser.vote(id, "approve").await.ok();
    let is_gated = async || {
        let settings: Value = machine.read(".claude/settings.json").parse().unwrap();
        let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
        let edit = |file| json!({ "tool_name": "Edit", "tool_input": { "file_path": file }, "cwd": machine.root });
        machine.try_run(&format!("echo '{}' | {hook}", edit("src/a.txt"))).await.is_silent();
        machine.try_run(&format!("echo '{}' | {hook}", edit("README.md"))).await.failed(2, "No approval");
    };
    is_gated().await;

    assert_eq!(machine.run("voter init").await.matches("takes you for ada").count(), 3);
    let config = format!("url = \"{}/mcp\"\nrepository = \"store\"\nmain = \"main\"\n", board.url);
    assert_eq!(machine.read(".voter/config.toml"), config);
    for (file, old) in
        files.iter().flat_map(|file| ["127.0.0.1", "--repository", "earer", "headers"].map(|old| (file, old)))
    {
        assert_lacks(&machine.read(&format!(".{file}")), old);
    }
    is_gated().await;
    assert_has(&machine.run("voter init").await, "Nothing to change.");
}

#[tokio::test]
async fn an_open_vote_keeps_the_policies_that_were_stored_in_its_row() {
    let database = Postgres::shared().provision().await;
    database.migrate_to(14).await;
    let policy = json!({ "name": "db", "paths": ["db/"], "approvals": 1, "reviewers": ["bo"], "added_in": 0 });
    database
        .execute(&format!(
            "INSERT INTO policy SELECT * FROM jsonb_populate_record(NULL::policy, '{policy}');
             INSERT INTO proposal (prompt, paths, policies, voting_ends_at) VALUES ('Old', '{{db/}}', '[{policy}]', now() + '1 day')"
        ))
        .await;

    let board = Board::on(database, &[]).await;
    assert_has(&board.cli("policy list").await, "db/");
    board.voter("ada").vote(1, "approve").await.ok();
    assert_eq!(board.database.status(1).await, "voting");
    board.voter("bo").vote(1, "approve").await.ok();
    assert_eq!(board.agent().call("check_edit", json!({ "path": "db/a.sql" })).await.data["proposal_id"], 1);
    assert_eq!(board.database.count("policy_definition").await, 1);
}
