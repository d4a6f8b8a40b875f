//! Removing a member.

use serde_json::json;
use sqlx::Executor;

use crate::support::*;

#[tokio::test]
async fn removal_ends_the_stream_the_waiting_call_and_every_credential_on_every_server() {
    let board = Board::for_members().await;
    let (ada, bo) = (board.member("ada").await, board.member("bo").await);
    // An admin may have had their own token in the environment when they started it.
    let other = Board::on(board.database.clone(), &[MEMBERS, ("VOTER_TOKEN", &ada.token)]).await;
    let link = Invitation::printed(&board.cli("member invite ada").await).link;
    let id = ada.agent.propose("Rename").await;
    let (stream, mut kept) = (other.stranger().with("cookie", &ada.cookie).stream().await, bo.browser.stream().await);
    assert_eq!(stream.status(), 200);

    let (answer, _) = tokio::join!(ada.agent.wait(id), board.cli("member remove ADA"));
    answer.refused("its member was removed");
    tokio::time::timeout(PATIENCE, stream.text()).await.unwrap().unwrap();
    other.bearer(&ada.token).wait(id).await.refused("its member was removed");
    ada.browser.get("/ui").await.refused(401, "You were removed");
    board.stranger().post(&link, "").await.refused(410, "was removed");

    board.database.execute("UPDATE credential SET revoked_at = now() - interval '1 year' WHERE member = 'ada'").await;
    let back = board.member("Ada").await;
    assert_eq!(board.database.count("credential WHERE member = 'ada' AND kind = 'token'").await, 2);
    ada.browser.vote(id, "approve").await.refused(401, "You were removed");
    ada.agent.withdraw(id).await.refused("its member was removed");
    back.agent.withdraw(id).await.ok();
    let version = format!(r#""version":{}"#, bo.browser.get("/ui/version").await.json()["version"]);
    while !String::from_utf8_lossy(&kept.chunk().await.unwrap().unwrap()).contains(&version) {}
}

#[tokio::test]
async fn removal_retracts_ballots_only_where_voting_is_open() {
    let board = Board::with(&[MEMBERS, ("VOTER_AWAIT_SECONDS", "1")]).await;
    board.set_rules("--required-approvals 2").await;
    let (ada, bo) = (board.member("ada").await, board.member("bo").await);
    let mut ids = [0; 3];
    for (index, id) in ids.iter_mut().enumerate() {
        *id = bo.agent.propose(&format!("Change {index}")).await;
        ada.browser.vote(*id, "approve").await.ok();
    }
    let [open, decided, overdue] = ids;
    bo.browser.vote(decided, "approve").await.ok();
    board.database.end_voting(overdue).await;

    let removal = board.try_cli("member remove ada").await;
    assert_has(&removal.stdout, &format!("Retracted their ballot on #{open}."));
    assert_has(&removal.stderr, "more ballots than 1 member can cast");
    bo.browser.vote(open, "approve").await.ok();
    assert_eq!(bo.agent.wait(open).await.is("STILL_VOTING").data["tally"]["approvals"], 1);
    assert_eq!(bo.agent.wait(decided).await.is("APPROVED").data["tally"]["approvals"], 2);
    board.cli("resolve --once").await;
    assert_eq!(board.database.status(overdue).await, "approved");
    assert_eq!(board.database.count("feed_event WHERE kind = 'vote_retracted' AND actor = 'ada'").await, 1);
}

#[tokio::test]
async fn a_vote_that_waits_for_the_lock_behind_the_removal_does_not_count() {
    let board = Board::for_members().await;
    let ada = board.member("ada").await;
    let id = ada.agent.propose("Rename").await;
    let waiting = format!("pg_stat_activity WHERE usename = '{}' AND wait_event_type = 'Lock'", board.database.name);

    let mut removal = board.database.connect_as_admin().await;
    removal.execute("BEGIN; SELECT FROM settings FOR UPDATE; UPDATE member SET removed_at = now()").await.unwrap();
    let commit = async {
        eventually("the vote waits", async || board.database.count(&waiting).await == 1).await;
        removal.execute("COMMIT").await.unwrap();
    };
    tokio::join!(ada.browser.vote(id, "approve"), commit).0.refused(403, "ada is not a member");
    assert_eq!(board.database.count("vote").await, 0);

    // That removal made no event, so the server still admits her, and only the lock stands in the way.
    ada.browser.post("/ui/settings", "quorum=2").await.refused(403, "not a member");
    ada.agent.call("propose_change", json!({ "prompt": "More" })).await.refused("not a member");
    ada.agent.withdraw(id).await.refused("not a member");
    let report = json!({ "files": ["a.txt"], "more_files": 0 });
    ada.agent.0.post_json("/mcp/unapproved-changes", &report).await.refused(403, "not a member");
}
