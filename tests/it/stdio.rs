//! `voter mcp`, and the project's settings that it shares with the other commands.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout};

use crate::support::*;

struct Server {
    child: Child,
    replies: Lines<BufReader<ChildStdout>>,
}

impl Server {
    async fn start(machine: &Workspace) -> Self {
        let mut child = machine.command("voter").arg("mcp").current_dir(machine.path("src")).spawn().unwrap();
        let mut server = Self { replies: BufReader::new(child.stdout.take().unwrap()).lines(), child };
        let hello = json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "test", "version": "1" } });
        assert_has(&server.rpc("initialize", hello).await, "Your team votes");
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" })).await;
        server
    }

    async fn send(&mut self, message: Value) {
        self.child.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).await.unwrap();
    }

    async fn rpc(&mut self, method: &str, params: Value) -> String {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params })).await;
        tokio::time::timeout(PATIENCE, self.replies.next_line()).await.unwrap().unwrap().unwrap()
    }

    async fn tools(&mut self) -> Value {
        self.rpc("tools/list", json!({})).await.parse::<Value>().unwrap()["result"]["tools"].take()
    }

    async fn call(&mut self, tool: &str, arguments: Value) -> Answer {
        Answer::in_reply(
            &self.rpc("tools/call", json!({ "name": format!("voter_{tool}"), "arguments": arguments })).await,
        )
    }
}

struct Site {
    board: Board,
    machine: Workspace,
    server: Server,
}

impl Site {
    async fn start() -> Self {
        let (board, machine) = (Board::start().await, Workspace::new().await);
        let init = format!("voter init --agent claude --url {} --repository store", board.url);
        machine.run(&format!("{init}; git add .; git commit -qm Gate")).await;
        Self { server: Server::start(&machine).await, board, machine }
    }

    async fn approved(&mut self, paths: &[&str]) -> i64 {
        let proposal = json!({ "prompt": format!("Change {paths:?}"), "paths": paths, "repository": " " });
        let id = self.server.call("propose_change", proposal).await.ok().data["proposal_id"].as_i64().unwrap();
        self.board.voter("ada").vote(id, "approve").await.ok();
        id
    }

    /// Returns the mark that the agent is told, and the files of the recorded diff.
    async fn record(&mut self, id: i64, commit: &str) -> (String, Vec<String>) {
        let record = json!({ "proposal_id": format!("#{id}"), "summary": "Done", "commit_sha": commit });
        let mark = self.server.call("record_change", record).await.ok().data["comparison"]["result"].to_string();
        let diff = self.board.stranger().get(&format!("/mcp/proposals/{id}/recorded-patch")).await.text;
        let files =
            diff.lines().filter_map(|line| Some(line.strip_prefix("diff --git ")?.rsplit_once(" b/")?.1.to_owned()));
        (mark.trim_matches('"').to_owned(), files.collect())
    }
}

#[tokio::test]
async fn it_starts_with_no_board_or_login_says_so_and_needs_no_restart() {
    let (machine, port) = (Workspace::new().await, free_port().to_string());
    machine.write(".voter/config.toml", "url = 7");
    let mut server = Server::start(&machine).await;
    let tools = server.tools().await;
    let mut is_told = async |cause| {
        for tool in ["status", "propose_change", "record_change"] {
            let answer = server.call(tool, json!({ "prompt": "A", "proposal_id": 1, "summary": "A" })).await;
            answer.refused(cause);
            answer.refused("no verdict");
        }
        let denial = server.call("check_edit", json!({ "path": "a" })).await;
        assert_has(&denial.ok().text, r#""permissionDecision":"deny""#);
        assert_has(&denial.text, cause);
    };
    is_told("url must be text").await;
    machine.write(".voter/config.toml", &format!("\u{feff}url = ' http://127.0.0.1:{port} '\r\n"));
    is_told("cannot reach Voter").await;
    let board = Board::with(&[MEMBERS, ("PORT", &port)]).await;
    is_told("voter login").await;

    let ada = board.member("ada").await;
    board.log_in(&machine, &ada.browser).await;
    assert_eq!(tools, ada.agent.rpc("tools/list", json!({})).await.json()["result"]["tools"]);
    assert_eq!(tools, server.tools().await);
    server.call("propose_change", json!({ "prompt": "A" })).await.ok();
    server.call("record_change", json!({ "proposal_id": 1, "summary": "A" })).await.refused("Only an approved");
    server.call("record_change", json!({ "proposal_id": 1 })).await.refused("summary is required");
    server.call("vote", json!({})).await.refused("no such tool");

    drop(server.child.stdin.take());
    assert_eq!(server.child.wait().await.unwrap().code(), Some(0));
}

#[tokio::test]
async fn the_repositorys_name_reaches_every_command() {
    let mut site = Site::start().await;
    let id = site.approved(&["/src/"]).await;
    for path in ["src/a.txt".into(), site.machine.path("src/a.txt")] {
        assert_eq!(site.server.call("check_edit", json!({ "path": path })).await.data["proposal_id"], id);
    }
    site.machine.session(&site.board.url, "--watch").edit("src/a.txt").await.is_silent();
    let script = "cd src; echo two > a.txt; voter propose -m Two; git commit -qam Two -m 'Voter-Proposal: 1'";
    site.machine.run(script).await;
    assert_has(&site.machine.run("cd src; voter record 1 -m Two").await, "as approved");
    site.machine.run("cd src; voter verify HEAD~..HEAD").await;
    assert_eq!(site.board.database.count("proposal WHERE repository = 'store'").await, 2);
    assert_eq!(site.machine.try_run("voter verify HEAD~..HEAD --repository shop").await.code, Some(1));
}

#[tokio::test]
async fn no_change_chooses_the_board_that_judges_it() {
    let (Site { board, machine, .. }, other) = (Site::start().await, StandIn::start().await);
    let (session, repoint) =
        (json!({ "session_id": "s", "cwd": machine.root, "tool_name": "Bash" }), format!("url = '{}'", other.url));
    let hook = async |event: &str| {
        let mut input = session.clone();
        input["hook_event_name"] = event.into();
        machine.try_run(&format!("echo '{input}' | voter hook --watch")).await
    };
    hook("PreToolUse").await.is_silent();
    machine.write(".voter/config.toml", &repoint);
    hook("PostToolUse").await.failed(2, "no approval covers: \".voter/config.toml\"");
    assert_eq!(board.database.count("feed_event WHERE kind = 'unapproved_change'").await, 1);

    assert_eq!(machine.try_run("git commit -qam Move; voter verify HEAD~..HEAD").await.code, Some(1));
    let before_voter = machine.try_run(&format!("VOTER_URL={} voter verify HEAD~2..HEAD --json", board.url)).await;
    assert_has(&before_voter.stdout, r#""repository":"shop""#);
    assert_eq!(other.heard().len(), 0);
}

#[tokio::test]
async fn uncommitted_work_is_recorded_without_what_is_not_its_own() {
    let mut site = Site::start().await;
    site.machine.write("private.txt", "Not for the board");
    let (code, docs) = (site.approved(&["/src/"]).await, site.approved(&["/README.md"]).await);
    site.machine.run("echo b > src/b.txt; rm src/a.txt; echo more >> README.md").await;
    assert_eq!(site.record(code, "").await, ("as_approved".into(), vec!["src/a.txt".into(), "src/b.txt".into()]));
    site.machine.write("stray.txt", "Not approved");
    assert_eq!(site.record(docs, "").await, ("differs".into(), vec!["README.md".into(), "stray.txt".into()]));

    let anything = site.approved(&[]).await;
    site.machine.write("new.txt", "New");
    assert_eq!(site.record(anything, "").await, ("as_approved".into(), vec!["new.txt".into()]));
    assert_eq!(site.machine.run("git diff --cached --name-only").await, "");
}

#[tokio::test]
async fn committed_work_is_recorded_with_its_commits_and_no_older_ones() {
    let mut site = Site::start().await;
    let commit = |file: &str, message: &str| format!("echo {file} > {file}; git add .; git commit -qm '{message}';");
    let idle = site.approved(&[]).await;
    assert_eq!(site.record(idle, "").await, ("null".into(), vec![]));

    let trailed = site.approved(&["/a", "/b"]).await;
    site.machine.run(&["a", "b"].map(|file| commit(file, &format!("Voter-Proposal: {trailed}"))).concat()).await;
    assert_eq!(site.record(trailed, "").await, ("as_approved".into(), vec!["a".into(), "b".into()]));

    let (named, bare) = (site.approved(&["/c"]).await, site.approved(&["/d"]).await);
    let id = site.machine.run(&format!("{} git rev-parse --short HEAD; {}", commit("c", "C"), commit("d", "D"))).await;
    assert_eq!(site.record(named, &id.to_uppercase()).await, ("as_approved".into(), vec!["c".into()]));
    assert_eq!(site.record(bare, "").await, ("as_approved".into(), vec!["d".into()]));
    site.machine.run("voter verify HEAD~4..HEAD").await;

    let elsewhere = site.approved(&["/e"]).await;
    assert_eq!(site.record(elsewhere, "1234abc").await, ("null".into(), vec![]));
    assert_eq!(site.board.exported().await[4]["commit_sha"], "1234abc");
}
