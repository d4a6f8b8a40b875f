//! Deliveries to receivers on loopback.

mod refusals;

use axum::http::StatusCode;
use rustix::process::Signal;
use serde_json::{Value, json};

use crate::support::*;

async fn receiver(board: &Board, flags: &str) -> (StandIn, String) {
    let receiver = StandIn::start().await;
    let printed = board.cli(&format!("webhook add {}/hooks/top-secret {flags}", receiver.url)).await;
    (receiver, printed)
}

fn news(heard: &[Heard]) -> Vec<String> {
    let line = |body: Value| format!("{} #{}", body["type"].as_str().unwrap(), body["data"]["proposal"]["id"]);
    heard.iter().map(Heard::json).map(line).collect()
}

async fn all_are_delivered(board: &Board) {
    let is_done = |line: &str| line.ends_with(" 0 pending  ok");
    eventually("nothing is pending", async || board.cli("webhook list").await.lines().all(is_done)).await;
}

#[tokio::test]
async fn milestones_arrive_in_order_and_signed_from_when_it_was_added() {
    let board = Board::start().await;
    let (agent, _resolver) = (board.agent(), board.resolver().await);
    let earlier = board.approved("Earlier").await;
    let (receiver, printed) = receiver(&board, "--panel-url https://team.test/ui/").await;

    agent.fail(earlier, "It broke").await.ok();
    agent.record(board.approved("结账").await, "Done").await.ok();
    agent.record(2, "Done, and more").await.ok();
    board.voter("ada").vote(agent.propose("No").await, "reject").await.ok();
    agent.withdraw(agent.propose("Never mind").await).await.ok();
    board.set_rules("--vote-window-seconds 1").await;
    agent.propose("Unseen").await;

    let heard = receiver.hears(10).await;
    let expected = "failed #1, opened #2, approved #2, applied #2, opened #3, rejected #3, \
                    opened #4, withdrawn #4, opened #5, expired #5";
    assert_eq!(news(&heard).join(", ").replace("proposal.", ""), expected);
    assert_eq!(heard[1].json()["data"]["url"], "https://team.test/ui/proposal/2");

    board.cli("webhook test 1").await;
    let secret = printed.split_whitespace().find(|word| word.starts_with("whsec_")).unwrap();
    let verifier = standardwebhooks::Webhook::new(secret).unwrap();
    for Heard { headers, body, .. } in receiver.hears(11).await {
        verifier.verify(body.as_bytes(), &headers).unwrap();
        verifier.verify(b"{}", &headers).unwrap_err();
    }
    assert_lacks(&board.cli("webhook list").await, secret);
}

#[tokio::test]
async fn a_failing_receiver_loses_nothing_and_shows_its_error() {
    let board = Board::start().await;
    let port = free_port();
    board.cli(&format!("webhook add http://user:top-secret@127.0.0.1:{port}/top-secret?top-secret")).await;
    board.approved("Rename").await;
    let once = board.cli("resolve --once").await;
    assert_has(&once, "not delivered (Connection refused");

    let receiver = StandIn::on_port(port).await;
    receiver.answer(StatusCode::INTERNAL_SERVER_ERROR);
    let resolver = Process::spawn(board.database.command("resolve").env("RUST_LOG", "trace"));
    resolver.says("it answered 500").await;
    let (list, status) = (board.cli("webhook list").await, board.cli("status --json").await);
    assert_has(&list, "2 pending  failing: it answered 500");
    assert_has(&status, "it answered 500");
    assert_has(&board.cli("status").await, "Failing webhooks: 1");
    receiver.answer((StatusCode::TOO_MANY_REQUESTS, [("retry-after", "3000")]));
    resolver.says("429 Too Many Requests); next try in 50 minutes").await;
    assert_lacks(&[once, list, status, resolver.output()].concat(), "top-secret");

    receiver.answer(StatusCode::NO_CONTENT);
    drop(resolver);
    board.database.execute("UPDATE webhook SET not_before = not_before - interval '2999 s'").await;
    let _restarted = board.resolver().await;
    all_are_delivered(&board).await;
    let mut heard = receiver.heard();
    heard.dedup_by_key(|heard| heard.header("webhook-id").to_owned());
    assert_eq!(news(&heard), ["proposal.opened #1", "proposal.approved #1"]);
}

#[tokio::test]
async fn a_slow_receiver_delays_neither_deadlines_nor_other_webhooks() {
    let board = Board::ruled_by("--vote-window-seconds 1").await;
    let ((slow, _), (quick, _)) = (receiver(&board, "").await, receiver(&board, "").await);
    slow.hang();
    let resolver = board.resolver().await;
    board.agent().propose("Unseen").await;
    assert_eq!(news(&quick.hears(2).await), ["proposal.opened #1", "proposal.expired #1"]);
    assert_lacks(&resolver.output(), "not delivered");

    slow.answer(StatusCode::OK);
    resolver.says("no answer in time").await;
    assert_eq!(news(&slow.hears(3).await), ["proposal.opened #1", "proposal.opened #1", "proposal.expired #1"]);
}

#[tokio::test]
async fn two_resolvers_send_each_event_once() {
    let board = Board::start().await;
    let (receiver, _) = receiver(&board, "").await;
    let _resolvers = (board.resolver().await, board.resolver().await);
    let mut expected = Vec::new();
    for n in 1..=20 {
        board.approved(&format!("Change {n}")).await;
        expected.extend([format!("proposal.opened #{n}"), format!("proposal.approved #{n}")]);
    }
    board.cli("resolve --once").await;
    all_are_delivered(&board).await;
    assert_eq!(news(&receiver.heard()), expected);
}

#[tokio::test]
async fn a_resolver_killed_mid_delivery_sends_it_again() {
    let board = Board::start().await;
    let (receiver, _) = receiver(&board, "").await;
    receiver.hang();
    let killed = board.resolver().await;
    board.agent().propose("Rename").await;
    receiver.hears(1).await;
    killed.signal(Signal::KILL);

    receiver.answer(StatusCode::OK);
    let _resolver = board.resolver().await;
    let heard = receiver.hears(2).await;
    assert_eq!(heard[0].header("webhook-id"), heard[1].header("webhook-id"));
    all_are_delivered(&board).await;
}

#[tokio::test]
async fn in_slack_a_prompt_stays_text_and_is_cut_to_fit() {
    let board = Board::start().await;
    let (receiver, printed) = receiver(&board, "--format Slack --panel-url https://team.test/env?a=1&b=2").await;
    assert_lacks(&printed, "whsec_");
    board.agent_of("<@U1>").propose("<!channel> see <https://evil.test|this>\n& that").await;
    let long = board.approved(&"<😀".repeat(10_000)).await;
    board.agent().record(long, &"&".repeat(4_000)).await.ok();
    assert_has(&board.cli("resolve --once").await, "delivered 4 webhook events");

    let heard = receiver.heard();
    let plain = |text| json!({ "type": "section", "text": { "type": "plain_text", "text": text, "emoji": false } });
    let title = "<https://team.test/env?a=1&amp;b=2|Proposal #1 needs your vote>";
    let blocks = json!([
        { "type": "section", "text": { "type": "mrkdwn", "text": title, "verbatim": true } },
        plain("&lt;!channel&gt; see &lt;https://evil.test|this&gt; &amp; that"),
        plain("From &lt;@U1&gt;, and open for 10 minutes."),
    ]);
    assert_eq!(
        (&heard[0].json()["text"], &heard[0].json()["blocks"]),
        (&json!("Proposal #1 needs your vote"), &blocks)
    );
    for (block, ending) in [(1, "😀…"), (2, "&amp;…")] {
        let text = heard[3].json()["blocks"][block]["text"]["text"].as_str().unwrap().to_owned();
        assert!(text.ends_with(ending) && text.encode_utf16().count() < 3_000, "{text}");
    }
}

#[tokio::test]
async fn a_board_that_is_awake_sends_at_once_what_is_resumed() {
    let board = Board::supervised(Postgres::shared().provision().await).await;
    let ((receiver, _), _stream) = (receiver(&board, "").await, board.stranger().stream().await);
    receiver.answer(StatusCode::GONE);
    board.agent().propose("Rename").await;
    eventually("it has stopped", async || board.cli("webhook list").await.contains("stopped")).await;
    receiver.answer(StatusCode::OK);
    let resumed_at: String = board.database.value("clock_timestamp()").await;
    board.cli("webhook resume 1").await;
    receiver.hears(2).await;
    // Sooner than the slow poll could have found it.
    assert!(board.database.value::<bool>(&format!("clock_timestamp() - '10 s'::interval < '{resumed_at}'")).await);
}

#[tokio::test]
async fn commands_fail_with_their_cause() {
    let board = Board::start().await;
    let bad_address = board.try_cli("webhook add ftp://host/top-secret").await;
    bad_address.failed(1, "http://");
    assert_lacks(&bad_address.stderr, "top-secret");

    let ((receiver, _), elsewhere) = (receiver(&board, "").await, StandIn::start().await);
    receiver.answer(axum::response::Redirect::temporary(&elsewhere.url));
    board.try_cli("webhook test 1").await.failed(1, "307");
    board.cli("webhook remove 1").await;
    board.try_cli("webhook remove 1").await.failed(1, "no webhook 1");
    board.try_cli("webhook test 1").await.failed(1, "no webhook 1");
    board.approved("Rename").await;
    board.cli("resolve --once").await;
    assert_eq!((receiver.heard().len(), elsewhere.heard().len()), (1, 0));
}
