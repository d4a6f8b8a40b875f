//! `voter mcp`, and the project's settings that it shares with the other commands.

mod receipts;

use std::time::Duration;

use serde_json::{Value, json};

use crate::support::*;

struct Site {
    board: Board,
    machine: Workspace,
    server: StdioServer,
}

impl Site {
    async fn start() -> Self {
        let (board, machine) = (Board::start().await, Workspace::new().await);
        let init = format!("voter init --agent claude --url {} --repository store", board.url);
        machine.run(&format!("{init}; git add .; git commit -qm Gate")).await;
        Self { server: StdioServer::start(&machine).await, board, machine }
    }

    async fn approved(&mut self, paths: &[&str]) -> i64 {
        let proposal = json!({ "prompt": format!("Change {paths:?}"), "paths": paths, "repository": " " });
        let id = self.server.call("propose_change", proposal).await.ok().data["proposal_id"].as_i64().unwrap();
        self.board.voter("ada").vote(id, "approve").await.ok();
        id
    }

    /// Like `approved`, and the agent hears of it.
    async fn heard(&mut self, paths: &[&str]) -> i64 {
        let id = self.approved(paths).await;
        let told = self.server.call("await_decision", json!({ "proposal_id": id })).await;
        assert_has(&told.is("APPROVED").text, "Its receipt is staged");
        assert_lacks(told.data["next_step"].as_str().unwrap(), "voter_get_receipt");
        id
    }

    /// Returns the mark that the agent is told, and the files of the recorded diff.
    async fn record(&mut self, id: i64, commit: &str) -> String {
        let record = json!({ "proposal_id": format!("#{id}"), "summary": "Done", "commit_sha": commit });
        let comparison = self.server.call("record_change", record).await.ok().data["comparison"].clone();
        let diff = self.board.stranger().get(&format!("/mcp/proposals/{id}/recorded-patch")).await.text;
        let files: Vec<_> =
            diff.lines().filter_map(|line| Some(line.strip_prefix("diff --git ")?.rsplit_once(" b/")?.1)).collect();
        match (comparison["result"].as_str(), comparison["files"][0].as_str()) {
            (None, _) => "no diff".into(),
            (_, Some(file)) => format!("differs in {file}: {}", files.join(" ")),
            (_, None) => format!("as approved: {}", files.join(" ")),
        }
    }
}

#[tokio::test]
async fn it_starts_with_no_board_or_login_says_so_and_needs_no_restart() {
    let (machine, port) = (Workspace::new().await, free_port().to_string());
    machine.write(".voter/config.toml", "url = 7");
    let mut server = StdioServer::start(&machine).await;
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
    let script = "cd src; echo two > a.txt; voter propose -m Two; voter receipt 1; git commit -qam Two";
    site.machine.run(script).await;
    assert_has(&site.machine.run("cd src; voter record 1 -m Two").await, "as approved");
    site.machine.run("cd src; voter verify HEAD~..HEAD").await;
    assert_eq!(site.board.database.count("proposal WHERE repository = 'store'").await, 2);
    assert_eq!(site.machine.try_run("voter verify HEAD~..HEAD --repository shop").await.code, Some(1));
}

#[tokio::test]
async fn no_command_chooses_the_board_that_judges_it_or_blinds_the_watch() {
    let (Site { board, machine, .. }, other) = (Site::start().await, StandIn::start().await);
    let hook = async |event: &str, tool: &str| {
        let input = json!({
            "session_id": "s", "cwd": machine.root, "hook_event_name": event, "tool_name": tool, "tool_input": { "file_path": "b" },
        });
        machine.try_run(&format!("echo '{input}' | voter hook --watch")).await
    };
    for (file, text) in
        [(".voter/config.toml", &*format!("url = '{}'", other.url)), (".voter/config.toml", "<<<"), ("b", "new")]
    {
        hook("PreToolUse", "Bash").await.is_silent();
        machine.write(file, text);
        hook("PostToolUse", "Bash").await.failed(2, &format!("no approval covers: {file:?}"));
        hook("PreToolUse", "Edit").await.failed(2, "No approval");
    }
    hook("Stop", "").await.failed(2, r#"".voter/config.toml", "b""#);
    assert_eq!(
        (board.database.count("feed_event WHERE kind = 'unapproved_change'").await, other.heard().len()),
        (3, 0)
    );
}

#[tokio::test]
async fn no_commit_chooses_the_board_or_the_name_that_it_is_verified_under() {
    let (Site { board, machine, .. }, other) = (Site::start().await, StandIn::start().await);
    machine.write(".voter/config.toml", &format!("url = '{}'\nrepository = 'other'", other.url));
    let name_in = async |range: &str, url: &str| {
        let verdict = machine.try_run(&format!("VOTER_URL={url} voter verify --json {range}")).await;
        verdict.stdout.parse::<Value>().unwrap()["repository"].take()
    };
    machine.run("git commit -qam Move").await;
    assert_eq!(name_in("HEAD~..HEAD", "").await, "store");
    assert_eq!(name_in("HEAD~2..HEAD", &board.url).await, "shop");
    machine.run("git mv .voter hidden; ln -s hidden .voter; git add .; git commit -qm Hide").await;
    assert_eq!(name_in("HEAD~3..HEAD", &board.url).await, "shop");
    assert_eq!(name_in("HEAD~3..HEAD --trust HEAD~2", "").await, "store");
    assert_eq!(other.heard().len(), 0);
}

#[tokio::test]
async fn uncommitted_work_is_recorded_and_the_users_stays_on_the_machine() {
    let mut site = Site::start().await;
    site.machine.run("echo older > src/private.txt; echo early > src/named.txt").await;
    let (code, docs) = (site.approved(&["/src/", "/src/named.txt"]).await, site.approved(&["/README.md"]).await);
    site.machine.write("notes.txt", "Written during the vote");
    for id in [code, docs, docs] {
        site.server.call("await_decision", json!({ "proposal_id": id })).await.is("APPROVED");
    }
    site.machine.run("echo b > src/b.txt; rm src/a.txt; echo more >> README.md").await;
    assert_eq!(site.record(code, "").await, "as approved: src/a.txt src/b.txt src/named.txt");

    site.machine.write("stray.txt", "Whose is this?");
    assert_eq!(site.record(docs, "").await, "differs in stray.txt: README.md");
    site.machine.run("rm stray.txt").await;
    assert_eq!(site.record(docs, "").await, "as approved: README.md");
    site.machine.write("README.md", "Later work");
    site.record(docs, "").await;
    assert_lacks(&site.board.stranger().get(&format!("/mcp/proposals/{docs}/recorded-patch")).await.text, "Later work");

    let anything = site.approved(&[]).await;
    site.machine.write("new.txt", "New");
    assert_eq!(site.record(anything, "").await, "as approved: new.txt");
    assert_eq!(site.machine.run("git diff --cached --name-only -- ':!.voter'").await, "");
}

/// A script that commits one new file, with whatever else is staged.
fn commit(file: &str) -> String {
    format!("echo {file} > {file}; git add {file}; git commit -qm Work;")
}

#[tokio::test]
async fn commits_are_those_that_were_named_or_made_for_it() {
    let mut site = Site::start().await;
    let idle = site.approved(&[]).await;
    assert_eq!(site.record(idle, "").await, "no diff");

    let [named, bare] = [site.heard(&["/c*", "/d1"]).await, site.heard(&["/c*", "/d*"]).await];
    let script = [commit("c1"), commit("c2"), "git rev-parse --short HEAD;".into(), commit("d1"), commit("d2")];
    let id = site.machine.run(&script.concat()).await;
    assert_eq!(site.record(named, &id.to_uppercase()).await, "as approved: c1 c2");
    assert_eq!(site.record(bare, "HEAD").await, "as approved: d1 d2");
    site.machine.run("voter verify --offline HEAD~4..HEAD").await;

    let straying = site.heard(&["/e"]).await;
    site.machine.run(&[commit("outside"), commit("e")].concat()).await;
    assert_eq!(site.record(straying, "").await, "differs in outside: e");

    let apart = site.heard(&["/g*"]).await;
    site.machine.run(&[commit("g1"), commit("between"), commit("g2")].concat()).await;
    assert_eq!(site.record(apart, "").await, "no diff");

    let unfinished = site.heard(&["/h*"]).await;
    site.machine.run(&(commit("h1") + &commit("h2") + "touch h3")).await;
    site.server = StdioServer::start(&site.machine).await;
    assert_eq!(site.record(unfinished, "").await, "as approved: h1 h2 h3");

    let elsewhere = site.approved(&["/f"]).await;
    assert_eq!(site.record(elsewhere, "1234abc").await, "no diff");
    assert_eq!(site.board.exported().await[6]["commit_sha"], "1234abc");
}

#[tokio::test]
async fn paths_are_counted_from_the_repository_that_holds_them() {
    let mut site = Site::start().await;
    site.machine.run("git worktree add -q ../side; git init -q src/lib; mkdir tmp").await;
    let at = |file: &str| site.machine.path(file).to_str().unwrap().to_owned();
    for (given, repository, paths) in [
        (
            vec![at("src/a.txt"), format!("!{}/", at("../side/docs")), "*.md".into()],
            "store",
            json!(["/src/a.txt", "!/docs/", "*.md"]),
        ),
        (vec!["/tmp/a".into(), "/src/lib".into(), "/new/".into()], "store", json!(["/tmp/a", "/src/lib", "/new/"])),
        (vec!["src/lib/b".into(), at("src/lib/c")], "lib", json!(["/b", "/c"])),
    ] {
        site.server.call("propose_change", json!({ "prompt": "Change", "paths": given })).await.ok();
        let exported = site.board.exported().await.pop().unwrap();
        assert_eq!((&exported["repository"], &exported["paths"]), (&json!(repository), &paths));
    }
    site.board.voter("ada").vote(3, "approve").await.ok();
    site.server.call("await_decision", json!({ "proposal_id": 3 })).await.is("APPROVED");
    assert_has(&site.machine.run("git -C src/lib status --short").await, ".voter/approvals/3-");

    for (paths, cause) in [
        (vec!["/src/a.txt".into(), "/src/lib/b".into()], "several repositories"),
        (vec![at("../home/notes")], "outside the project"),
        (vec!["/etc/passwd".into()], "outside the project"),
    ] {
        site.server.call("propose_change", json!({ "prompt": "Change", "paths": paths })).await.refused(cause);
    }
}

#[tokio::test]
async fn an_agent_takes_no_other_proposals_verdict_after_a_restore() {
    let Site { board, machine: _machine, mut server } = Site::start().await;
    server.call("propose_change", json!({ "prompt": "Lost", "paths": ["src/"] })).await.ok();
    let _board = crate::restore::turn_back(board).await;
    server.call("await_decision", json!({ "proposal_id": 1 })).await.refused("another has its number");
}

#[tokio::test]
async fn a_restore_in_the_middle_of_a_wait_ends_it_and_is_not_taken_for_an_outage() {
    for gives_uid in [true, false] {
        let board = Board::with(&[("PORT", &free_port().to_string()), ("VOTER_AWAIT_SECONDS", "1")]).await;
        let mut machine = Workspace::new().await;
        machine.variables.extend([("VOTER_URL", board.url.clone()), ("VOTER_WAIT_SECONDS", "600".into())]);
        let mut server = StdioServer::start(&machine).await;
        // Not through this server, so it has the uid only from the agent or from the wait itself.
        let proposed = board.agent().call("propose_change", json!({ "prompt": "Lost" })).await;
        let arguments = json!({ "proposal_id": 1, "uid": gives_uid.then_some(&proposed.data["uid"]) });
        let call = json!({ "name": "voter_await_decision", "arguments": arguments, "_meta": { "progressToken": 1 } });
        assert_has(&server.rpc("tools/call", call).await, "Waiting for votes");

        let _board = crate::restore::turn_back(board).await;
        let reply = async {
            loop {
                let line = server.replies.next_line().await.unwrap().unwrap();
                if !line.contains("notifications/progress") {
                    break Answer::in_reply(&line);
                }
            }
        };
        // An outage is borne for 30 s.
        tokio::time::timeout(Duration::from_secs(10), reply).await.unwrap().refused("another has its number");
    }
}
