//! `voter hook`, given the input that Claude Code's hooks reference documents.

mod dialects;
mod init;
mod landing;
mod members;
mod places;
mod runs;
mod stop;
mod trouble;
mod watch;

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::*;

fn input(tool: &str, tool_input: &Value, cwd: &str) -> String {
    let input = json!({
        "session_id": "abc123", "transcript_path": "/tmp/transcript.jsonl", "cwd": cwd, "permission_mode": "default",
        "hook_event_name": "PreToolUse", "tool_name": tool, "tool_input": tool_input, "tool_use_id": "toolu_01",
    });
    input.to_string()
}

fn edit(path: &str, cwd: &str) -> String {
    input("Edit", &json!({ "file_path": path, "old_string": "a", "new_string": "b" }), cwd)
}

async fn hook(url: &str, settings: &[(&str, &str)], stdin: &str) -> Finished {
    Finished::of(voter(&format!("hook --url {url}/mcp")).envs(settings.iter().copied()), stdin).await
}

#[tokio::test]
async fn it_blocks_until_an_approval_covers_the_file() {
    let board = Board::start().await;
    let run = async |stdin: String| hook(&board.url, &[], &stdin).await;
    let notebook = |path| input("NotebookEdit", &json!({ "notebook_path": path }), "/project");
    let shell = || input("Bash", &json!({ "command": "make" }), "/project");
    for stdin in [edit("/project/src/a.rs", "/project"), notebook("/project/src/a.ipynb"), shell()] {
        run(stdin).await.failed(2, "Call voter_propose_change");
    }
    run(input("Read", &json!({ "file_path": "/project/a" }), "/project")).await.is_silent();
    run(input("mcp__voter__voter_propose_change", &json!({ "prompt": "a" }), "/project")).await.is_silent();

    approve(&board, &board.agent(), &["/src/"]).await;
    for stdin in [edit("/project/src/a.rs", "/project") + "\r\n", notebook("/project/src/a.ipynb"), shell()] {
        run(stdin).await.is_silent();
    }
    run(edit(r"C:\project\src\a.rs", r"C:\project")).await.is_silent();
    run(edit(r"C:\project\src\..\a.rs", r"C:\project")).await.failed(2, "No approval");
    run(notebook("/project/a.ipynb")).await.failed(2, "No approval");
    run(edit("/project/src/../../src/a.rs", "/project")).await.failed(2, "outside the project");

    let from_a_subfolder = edit("/project/src/a.rs", "/project/src");
    hook(&board.url, &[("CLAUDE_PROJECT_DIR", "/project")], &from_a_subfolder).await.is_silent();
}

#[tokio::test]
async fn a_link_does_not_lead_out_of_scope() {
    let board = Board::start().await;
    approve(&board, &board.agent(), &["/src/"]).await;
    let folder = tempfile::tempdir().unwrap();
    let at = |path: &str| format!("{}/{path}", folder.path().display());
    for path in ["project/src/deep/er", "project/secrets", "elsewhere"] {
        std::fs::create_dir_all(at(path)).unwrap();
    }
    for (link, target) in [
        ("project/src/folder", "../secrets"),
        ("project/src/dangling", "../not-there-yet"),
        ("project/src/out", "../../elsewhere"),
        ("project/src/down", "deep/er"),
        ("project/src/loop", "loop"),
        ("project/.mcp.json", "src/mcp.json"),
        ("alias", "project"),
    ] {
        symlink(target, at(link)).unwrap();
    }
    let run = async |path: &str, root: &str| hook(&board.url, &[], &edit(&at(path), &at(root))).await;

    for (path, cause) in [
        ("src/folder/new/key", "No approval"),
        ("src/dangling", "No approval"),
        ("src/folder/../a.rs", "No approval"),
        ("src/down/../folder/key", "No approval"),
        ("src/out/a.rs", "outside the project"),
        ("src/loop", "cannot follow"),
        (".mcp.json", "configures this gate"),
    ] {
        run(&format!("project/{path}"), "project").await.failed(2, cause);
    }
    run("project/src/down/new/a.rs", "alias").await.is_silent();
    run("alias/src/a.rs", "project").await.is_silent();
}

#[tokio::test]
async fn every_failure_of_its_own_blocks() {
    let board = Board::start().await;
    board.approved("Anything").await;
    let good = edit("/project/a.rs", "/project");
    for stdin in ["", "not JSON", "{}", "[]", r#"{"tool_name":"Edit","tool_input":{"file_path":7}}"#] {
        hook(&board.url, &[], stdin).await.failed(2, "not a hook's JSON");
    }
    hook(&board.url, &[], &input("Write", &json!({}), "/project")).await.failed(2, "names no file");
    hook(&board.url, &[], &edit("/project/a.rs", "")).await.failed(2, "project's root");
    hook(&format!("http://127.0.0.1:{}", free_port()), &[], &good).await.failed(2, "cannot reach Voter");
    hook(&format!("{}/ui", board.url), &[], &good).await.failed(2, "ends in /mcp");
    hook("nowhere", &[], &good).await.failed(2, "--url");

    let other = StandIn::start().await;
    other.answer("{}");
    hook(&other.url, &[], &good).await.failed(2, "no verdict");
    other.hang();
    hook(&other.url, &[], &good).await.failed(2, "no answer");

    let mut never_fed = Process::spawn(&mut voter(&format!("hook --url {}/mcp", board.url)));
    never_fed.says("no answer").await;
    assert_eq!(never_fed.exit_code().await, Some(2));
}

#[tokio::test]
async fn the_printed_settings_are_those_of_init_and_work_with_a_token_and_a_user() {
    let (board, workspace) = (Board::with(&[("VOTER_TOKEN", "open-sesame")]).await, Workspace::new().await);
    let agent = Agent(board.voter("o'neil").with("authorization", "Bearer open-sesame"));
    board.voter("ada").vote(agent.propose("Anything").await, "approve").await.ok();
    let print = async |flags: &str| {
        let printed = workspace.run(&format!("VOTER_TOKEN=open-sesame voter hook --print-settings {flags}")).await;
        assert_lacks(&printed, "open-sesame");
        printed.parse::<Value>().unwrap()["hooks"].take()
    };
    let hooks = print(&format!("--url {}/mcp --user \"o'neil\" --strict", board.url)).await;
    let line = hooks["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    assert_has(line, "--strict");
    assert_has(&print("--project /srv/shop").await.to_string(), "--project /srv/shop");
    let run = async |prefix: &str| {
        let stdin = edit("a.rs", workspace.root.to_str().unwrap());
        Finished::of(workspace.command("sh").args(["-c", &format!("{prefix}{line}")]), &stdin).await
    };
    run("VOTER_TOKEN=open-sesame ").await.is_silent();
    run("").await.failed(2, "Send the server's VOTER_TOKEN");
    run("/uninstalled/").await.failed(2, "uninstalled");

    workspace.run(&format!("voter init --agent claude --url {} --token open-sesame", board.url)).await;
    assert_eq!(print("").await, workspace.read(".claude/settings.json").parse::<Value>().unwrap()["hooks"]);
}

async fn approve(board: &Board, agent: &Agent, paths: &[&str]) -> i64 {
    approve_by(&board.voter("grace"), agent, paths).await
}

async fn approve_by(voter: &Browser, agent: &Agent, paths: &[&str]) -> i64 {
    let id = agent.propose_with(json!({ "prompt": "Change", "paths": paths })).await;
    voter.vote(id, "approve").await.ok();
    id
}
