//! Every route and tool, as every kind of caller.

use std::collections::BTreeSet;
use std::path::Path;

use reqwest::Method;
use serde_json::json;

use crate::support::*;
use Admits::{Admins, Agents, Anyone, People};

#[derive(Clone, Copy, PartialEq, Debug)]
enum Admits {
    Anyone,
    Agents,
    People,
    Admins,
}

/// The status is what those who are admitted get for an empty request about a member's open proposal.
const ROUTES: &[(&str, &str, Admits, u16)] = &[
    ("GET", "/health", Anyone, 200),
    // No resolver runs.
    ("GET", "/health/ready", Anyone, 503),
    ("GET", "/ui/assets/{name}", Anyone, 200),
    ("GET", "/ui/join/{*secret}", Anyone, 404),
    ("POST", "/ui/join/{*secret}", Anyone, 404),
    ("POST", "/register", Anyone, 400),
    ("GET", "/", Anyone, 303),
    ("GET", "/ui/", Anyone, 303),
    ("POST", "/mcp/login", Anyone, 422),
    ("POST", "/mcp/login/poll", Anyone, 422),
    ("POST", "/mcp", Agents, 415),
    ("POST", "/mcp/", Agents, 415),
    ("GET", "/mcp/caller", Agents, 200),
    ("POST", "/mcp/coverage", Agents, 422),
    ("POST", "/mcp/unapproved-changes", Agents, 422),
    ("POST", "/mcp/proposals/{id}/runs", Agents, 422),
    ("POST", "/mcp/proposals", Agents, 422),
    ("POST", "/mcp/proposals/{id}/record", Agents, 422),
    ("GET", "/mcp/proposals/{id}/patch", Agents, 404),
    ("GET", "/mcp/proposals/{id}/recorded-patch", Agents, 404),
    ("POST", "/mcp/lookup", Agents, 422),
    ("GET", "/mcp/board", Agents, 200),
    ("POST", "/mcp/proposals/{id}/receipt", Agents, 422),
    ("GET", "/ui/proposal/{id}/receipt", People, 200),
    ("GET", "/ui", People, 200),
    ("GET", "/ui/app", People, 200),
    ("GET", "/ui/history", People, 200),
    ("GET", "/ui/proposal/{id}", People, 200),
    ("GET", "/ui/proposal/{id}/live", People, 200),
    ("GET", "/ui/proposal/{id}/diff/{section}", People, 404),
    ("GET", "/ui/activity", People, 200),
    ("GET", "/ui/policies", People, 200),
    ("GET", "/ui/version", People, 200),
    ("GET", "/ui/events", People, 200),
    ("POST", "/ui/proposal/{id}/vote", People, 422),
    ("POST", "/ui/proposal/{id}/comment", People, 422),
    ("POST", "/ui/proposal/{id}/comment/{comment}", People, 422),
    ("POST", "/ui/settings", People, 200),
    ("POST", "/ui/name", People, 403),
    ("GET", "/ui/device", People, 200),
    ("POST", "/ui/device", People, 422),
    ("GET", "/ui/team", People, 200),
    ("POST", "/ui/team/link", People, 303),
    ("POST", "/ui/team/end", People, 422),
    ("POST", "/ui/team/invite", Admins, 303),
    ("POST", "/ui/team/remove", Admins, 303),
    ("GET", "/ui/sign-out", People, 200),
    // These end the proposal, the tokens and the sessions, so they come last.
    ("POST", "/ui/proposal/{id}/withdraw", People, 200),
    ("POST", "/mcp/logout", Agents, 200),
    ("POST", "/ui/sign-out", People, 303),
];

/// Admitted, and then refused what is not theirs.
const NOT_THEIRS: [(&str, &str); 2] =
    [("/mcp/logout", "the CI token"), ("/ui/proposal/{id}/withdraw", "an admin's session")];

/// What the proposer's token is told about its approved proposal, and then what the CI token is.
const TOOLS: &[(&str, &str, &str)] = &[
    ("propose_change", "is open", "is open"),
    ("await_decision", "APPROVED", "APPROVED"),
    ("reply", "Your reply is on", "Only its proposer"),
    ("get_receipt", "names no paths", "names no paths"),
    ("status", ", yours", "Rules:"),
    ("check_edit", "{}", "deny"),
    ("record_change", "recorded as applied", "Only its proposer"),
    ("report_failure", "recorded as failed", "Only its proposer"),
    ("withdraw_proposal", "recorded as withdrawn", "Only its proposer"),
];

const PROMPT: &str = "A confidential plan";

struct Callers {
    board: Board,
    ada: Member,
    /// Each with the routes that are theirs.
    all: Vec<(&'static str, Browser, Admits)>,
}

async fn callers() -> Callers {
    let board = Board::with(&[MEMBERS, ("VOTER_TOKEN", "for-ci")]).await;
    let (ada, gone) = (board.member("ada").await, board.member("gone").await);
    let unused_link = board.invite("bo").await.link.replace("/ui/join/", "");
    let (admin, machine, left) = (board.member("root").await, Workspace::new().await, Workspace::new().await);
    board.cli("member admin root").await;
    board.cli("member remove gone").await;
    let invitation = Invitation::printed(&board.cli("member invite").await).link.replace("/ui/join/", "");
    let pending = board.stranger().post_json("/mcp/login", &json!({ "machine": "m" })).await.json();
    let logged_in = async |machine: &Workspace| {
        board.log_in(machine, &ada.browser).await;
        board.bearer(machine.read("../home/.config/voter/tokens.toml").split('"').nth(3).unwrap()).0
    };
    let (logged_in, logged_out) = tokio::join!(logged_in(&machine), logged_in(&left));
    logged_out.post("/mcp/logout", "").await.ok();
    let (cookie_name, session) = ada.cookie.split_once('=').unwrap();
    let as_cookie = |secret: &str| board.stranger().with("cookie", &format!("{cookie_name}={secret}"));
    let all = vec![
        ("nobody", board.stranger(), Anyone),
        ("a member's name", board.voter("ada").with("x-forwarded-user", "ada"), Anyone),
        ("a guest", board.stranger().with("cookie", "voter_id=abc"), Anyone),
        ("a removed member's session", gone.browser, Anyone),
        ("a removed member's token", gone.agent.0, Anyone),
        ("a token as a cookie", as_cookie(&ada.token), Anyone),
        ("a link as a cookie", as_cookie(&unused_link), Anyone),
        ("a session as a token", board.bearer(session).0, Anyone),
        ("an invitation as a cookie", as_cookie(&invitation), Anyone),
        ("an invitation as a token", board.bearer(&invitation).0, Anyone),
        ("a login that nobody confirmed", board.bearer(pending["token"].as_str().unwrap()).0, Anyone),
        ("a machine that logged out", logged_out, Anyone),
        ("a machine that logged in", logged_in, Agents),
        ("an admin's token", admin.agent.0, Agents),
        ("a token", ada.agent.0.clone(), Agents),
        ("the CI token", board.bearer("for-ci").0, Agents),
        ("an admin's session", admin.browser, Admins),
        ("a session", ada.browser.clone(), People),
    ];
    Callers { board, ada, all }
}

fn filled(route: &str) -> String {
    let fill = |part| match part {
        "{name}" => "panel.css",
        part if part.starts_with('{') => "1",
        part => part,
    };
    route.split('/').map(fill).collect::<Vec<_>>().join("/")
}

#[tokio::test]
async fn each_route_admits_only_its_own() {
    let Callers { board, ada, all } = callers().await;
    ada.agent.propose(PROMPT).await;
    let mut wrong = Vec::new();
    for &(method, route, admits, status) in ROUTES {
        for (who, caller, theirs) in &all {
            let request = caller.request(method.parse().unwrap(), &filled(route));
            let request = if route == "/ui/team/remove" { request.json(&json!({ "member": "bo" })) } else { request };
            let response = request.send().await.unwrap();
            let got = response.status().as_u16();
            let is_right = match (admits, *theirs) {
                _ if NOT_THEIRS.contains(&(route, who)) => got == 403,
                (Anyone, _) | (Agents, Agents) | (People, People | Admins) | (Admins, Admins) => got == status,
                // They have logged out by then.
                (People, Agents) if (method, route) == ("POST", "/ui/sign-out") => matches!(got, 401 | 403),
                (People | Admins, Agents | People) => got == 403 && !response.text().await.unwrap().contains(PROMPT),
                _ => got == 401 && !response.text().await.unwrap().contains(PROMPT),
            };
            wrong.extend((!is_right).then(|| format!("{method} {route} as {who}: {got}")));
        }
    }
    assert_eq!(wrong, [""; 0]);
    board.stranger().get("/a/route/to/come").await.refused(401, "only members");
}

#[tokio::test]
async fn every_route_and_method_has_a_row() {
    let in_table: BTreeSet<_> = ROUTES.iter().map(|row| row.1.to_owned()).collect();
    assert_eq!(routes_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("src/serve")), in_table);

    let Callers { board: _board, ada, .. } = callers().await;
    let both = ada.agent.0.with("cookie", &ada.cookie);
    for route in &in_table {
        for method in [Method::GET, Method::POST, Method::PUT, Method::PATCH, Method::DELETE] {
            if !ROUTES.iter().any(|row| (row.0, row.1) == (method.as_str(), route)) {
                let reply = Reply::to(both.request(method.clone(), &filled(route))).await;
                assert_eq!(reply.status, 405, "{method} {route} has no row");
            }
        }
    }
}

/// axum cannot list its routes, so they are read from the source.
fn routes_in(path: &Path) -> BTreeSet<String> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|entry| routes_in(&entry.unwrap().path())).collect();
    }
    // Metrics have a listener of their own.
    let source = if path.ends_with("metrics.rs") { String::new() } else { std::fs::read_to_string(path).unwrap() };
    assert!(!source.contains(".nest") && !source.contains(".route_service("), "{} hides its routes", path.display());
    let literal = |call: &str| Some(call.trim_start().strip_prefix('"')?.split('"').next()?.to_owned());
    source.split(".route(").skip(1).map(|call| literal(call).expect("a route's path is a literal")).collect()
}

#[tokio::test]
async fn each_tool_has_a_row_and_answers_only_tokens() {
    let Callers { board, ada, all } = callers().await;
    let listed = ada.agent.rpc("tools/list", json!({})).await.json();
    let listed = listed["result"]["tools"].as_array().unwrap().iter().map(|tool| tool["name"].as_str().unwrap().into());
    assert_eq!(listed.collect::<BTreeSet<String>>(), TOOLS.iter().map(|row| format!("voter_{}", row.0)).collect());

    for (tool, to_proposer, to_ci) in TOOLS {
        let id = ada.agent.propose(&format!("{PROMPT} for {tool}")).await;
        ada.browser.vote(id, "approve").await.ok();
        let arguments = match *tool {
            "propose_change" => json!({ "prompt": "More" }),
            "status" | "check_edit" => json!({}),
            "await_decision" => json!({ "proposal_id": id }),
            "record_change" => json!({ "proposal_id": id, "summary": "Done" }),
            "reply" => json!({ "proposal_id": id, "text": "Because" }),
            _ => json!({ "proposal_id": id, "reason": "No time" }),
        };
        let call = json!({ "name": format!("voter_{tool}"), "arguments": arguments });
        for (who, caller, _) in all.iter().filter(|caller| caller.2 != Agents) {
            let reply = Agent(caller.clone()).rpc("tools/call", call.clone()).await;
            assert_eq!((reply.status, reply.header("www-authenticate")), (401, "Bearer"), "{tool} as {who}");
        }
        let ci = Agent(board.bearer("for-ci").0.with("x-withvibe-user-id", "ada"));
        assert_has(&ci.call(tool, arguments.clone()).await.text, to_ci);
        assert_has(&ada.agent.call(tool, arguments).await.text, to_proposer);
    }
}

#[tokio::test]
async fn a_member_acts_under_their_own_name_whatever_they_claim() {
    let board = Board::for_members().await;
    let (chen, bo) = (board.member("陈静").await, board.member("Bo").await);
    board.set_rules("--proposer-may-approve false").await;
    let id = Agent(chen.agent.0.clone().with("x-withvibe-user-id", "Bo")).propose("Rename").await;
    chen.agent.0.vote(id, "reject").await.refused(403, "never vote");
    chen.browser.with("x-withvibe-user-id", "Bo").vote(id, "approve").await.refused(403, "proposer");
    let page = bo.browser.with("x-withvibe-user-id", "${USER}").vote(id, "approve").await;
    assert_lacks(&page.ok().shown("#voter"), "trusts everyone");

    bo.agent.record(id, "Done").await.refused("Only its proposer");
    bo.agent.fail(id, "No").await.refused("Only its proposer");
    chen.agent.record(id, "Done").await.ok();
    let stored = &board.exported().await[0];
    assert_eq!((&stored["proposer"]["id"], &stored["ballots"][0]["voter"]["id"]), (&json!("陈静"), &json!("Bo")));
}
