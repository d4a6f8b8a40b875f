//! `voter init`. `tests/agents` shows that the agents accept what it writes.

use serde_json::{Value, json};

use crate::support::*;

const ALL: &str = "--agent claude --agent codex --agent Gemini";
const CONTENTS: &str = "find . -path ./.git/index -prune -o -type f -print | sort | xargs cksum";

#[tokio::test]
async fn it_writes_nothing_personal_where_git_sees_it_and_nothing_the_second_time() {
    let (board, workspace) = (Board::with(&[("VOTER_TOKEN", "open-sesame")]).await, Workspace::new().await);
    let said = workspace
        .run(&format!("cd src; voter init {ALL} --url {}/mcp --token open-sesame --user lovelace", board.url))
        .await;
    for part in [
        "Wrote .mcp.json",
        "Claude Code: the gate is on",
        "Codex: the gate is OFF",
        "takes you for lovelace",
        "Set VOTER_USER=lovelace",
        "--token is not saved",
    ] {
        assert_has(&said, part);
    }
    let shared = workspace.run("git add -A; git diff --cached").await;
    for private in ["open-sesame", "lovelace", workspace.root.to_str().unwrap(), PROGRAM] {
        assert_lacks(&shared, private);
    }
    assert_lacks(&workspace.read(".claude/settings.local.json"), "open-sesame");

    let before = workspace.run(CONTENTS).await;
    assert_has(&workspace.run("VOTER_TOKEN=open-sesame voter init").await, "Nothing to change.");
    assert_eq!(workspace.run(CONTENTS).await, before);
    let without_token = workspace.try_run("voter init --check --agent claude").await;
    assert_eq!(without_token.code, Some(2));
    assert_has(&without_token.stderr, "Send the server's VOTER_TOKEN");
}

#[tokio::test]
async fn what_was_in_the_files_stays_as_it_was() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let files = [
        (".codex/config.toml", "# Ours\r\nz = 1 # last\r\n\r\n[mcp_servers.other]\r\nb = 'b'\r\na = 'a'\r\n"),
        (".gemini/settings.json", "{\n\t// Ours\n\t\"z\": 1.50,\n\t\"a\": [1,2]\n}\n"),
        (".mcp.json", "\u{feff}{\n    \"mcpServers\": {\n        \"other\": {\"z\": 1, \"a\": 2}\n    }\n}"),
        ("AGENTS.md", "# Ours\nBe brief."),
    ];
    for (file, text) in files {
        workspace.write(file, text);
    }
    workspace
        .run(&format!("ln -s AGENTS.md CLAUDE.md; voter init {ALL} --url {}/mcp; test -L CLAUDE.md", board.url))
        .await;
    for (file, old) in files {
        let new = workspace.read(file);
        let mut rest = new.as_str();
        for line in old.lines() {
            rest = rest.split_once(line).unwrap_or_else(|| panic!("{line:?} is lost from:\n{new}")).1;
        }
        assert_has(&new, "voter");
    }
    assert_eq!(workspace.read("AGENTS.md").matches("voter:start").count(), 1);
    assert_lacks(&workspace.read(".codex/config.toml").replace("\r\n", ""), "\n");
}

#[tokio::test]
async fn an_earlier_hook_is_replaced_with_its_user_and_strictness_kept() {
    let board = Board::start().await;
    for (matcher, flags, kept) in [
        ("Edit|Bash", "--watch --strict", " --strict"),
        ("Edit|Bash", "", " --strict"),
        ("Edit|Bash", "--watch", ""),
        ("Edit", "", ""),
    ] {
        let workspace = Workspace::new().await;
        let lint = json!({ "type": "command", "command": "./lint" });
        let old = format!("/home/ada/bin/voter hook --url http://old/mcp --user ada {flags} || exit 2");
        let old = json!({ "type": "command", "command": old });
        let settings = json!({ "hooks": { "PreToolUse": [{ "matcher": matcher, "hooks": [old, lint] }] } });
        workspace.write(".claude/settings.json", &settings.to_string());
        assert_has(
            &workspace.run(&format!("voter init --agent claude --url {}/mcp", board.url)).await,
            "takes you for ada",
        );
        let settings: Value = serde_json::from_str(&workspace.read(".claude/settings.json")).unwrap();
        let groups = &settings["hooks"]["PreToolUse"];
        assert_eq!(groups[0]["hooks"], json!([lint]));
        let command = format!("voter hook --watch{kept}");
        assert_eq!(groups[1]["hooks"][0]["command"], format!("{command} || exit 2"));
        assert_eq!(
            settings["hooks"]["Stop"][0]["hooks"][0]["command"],
            format!("{command} || exit $(($? == 2 ? 2 : 1))")
        );
        assert_has(&workspace.run("voter init --agent claude").await, "Nothing to change.");
    }
}

#[tokio::test]
async fn a_server_from_claude_mcp_add_gives_the_address_and_the_user() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let headers = json!({ "x-withvibe-user-id": "ada" });
    let server = json!({ "type": "http", "url": format!("{}/mcp", board.url), "headers": headers });
    let state = json!({ "projects": { workspace.root.to_str().unwrap(): { "mcpServers": { "voter": server } } } });
    workspace.write("../home/.claude.json", &state.to_string());
    assert_has(&workspace.run("voter init --agent claude").await, "takes you for ada");
    assert_has(&workspace.read(".claude/settings.local.json"), r#""VOTER_USER": "ada""#);

    workspace.run("VOTER_USER=bob voter init --agent claude").await;
    assert_has(&workspace.read(".claude/settings.local.json"), r#""VOTER_USER": "bob""#);
    // It would hide the project's server.
    assert_lacks(&workspace.read("../home/.claude.json"), r#""voter""#);
}

#[tokio::test]
async fn no_name_goes_into_a_personal_file_that_was_committed() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    workspace.write(".claude/settings.local.json", "{}");
    let init = format!("git add -A; voter init --agent claude --url {}/ui/ --user lovelace", board.url);
    assert_has(&workspace.run(&init).await, "Set VOTER_USER=lovelace");
    assert_lacks(&workspace.run("git add -A; git diff --cached").await, "lovelace");
}

#[tokio::test]
async fn the_repository_keeps_the_name_that_it_was_given() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    workspace.run(&format!("voter init {ALL} --url {} --repository old", board.url)).await;
    workspace.run("voter init --repository 'our store'").await;
    assert_has(&workspace.run("git switch -qc side; voter init").await, "Nothing to change.");
    assert_has(&workspace.read(".voter/config.toml"), "repository = \"our store\"\nmain = \"main\"");
    workspace.try_run("voter init --repository our/store").await.failed(2, "one folder's name");

    workspace
        .run("git branch -m main trunk; git switch -q trunk; git clone -q . ../copy; cd ../copy; git switch -qc side")
        .await;
    workspace.run(&format!("cd ../copy; voter init {ALL} --url {}", board.url)).await;
    assert_has(&workspace.read("../copy/.voter/config.toml"), "repository = \"shop\"\nmain = \"trunk\"");
}

#[tokio::test]
async fn what_it_cannot_use_is_named_and_nothing_is_written() {
    let board = Board::start().await;
    let init = format!("voter init {ALL} --url {}/mcp", board.url);
    for (file, text) in [
        (".claude/settings.json", "{ // no comments here\n}"),
        (".claude/settings.local.json", r#"{"hooks": []}"#),
        (".mcp.json", "[]"),
        (".codex/config.toml", "mcp_servers = 1"),
        (".codex/config.toml", "[a"),
        (".gemini/settings.json", "{"),
        (".voter/config.toml", "url = 'nowhere'"),
    ] {
        let workspace = Workspace::new().await;
        workspace.write(file, text);
        let before = workspace.run(CONTENTS).await;
        workspace.try_run(&init).await.failed(2, file);
        assert_eq!(workspace.run(CONTENTS).await, before);
    }
    let workspace = Workspace::new().await;
    workspace.try_run(&init.replace("//", "//ada:secret@")).await.failed(2, "no password");
    workspace.try_run(&format!("{init} --user '${{MY_ID}}'")).await.failed(2, "check VOTER_USER");
    workspace.try_run(&format!("cd; {init}")).await.failed(2, "home folder");
    workspace.try_run("v=$(command -v voter); PATH=/none $v init").await.failed(2, "found no coding agent");
}

#[tokio::test]
async fn the_check_finds_each_way_that_a_gate_is_off() {
    let board = Board::start().await;
    for (damage, cause) in [
        ("rm .mcp.json", ".mcp.json lacks"),
        ("rm .voter/config.toml", "config.toml lacks"),
        ("sed -i s/Edit/Other/ .claude/settings.json", "settings.json lacks"),
        (r#"mkdir ~/.claude; echo '{"disableAllHooks": true}' > ~/.claude/settings.json"#, "disableAllHooks"),
        ("PATH=/none", "Put `voter` on your PATH"),
    ] {
        let workspace = Workspace::new().await;
        let options = format!("--agent claude --url {}", board.url);
        assert_has(&workspace.run(&format!("voter init {options}; voter init --check {options}")).await, "anonymous");
        let check = workspace.try_run(&format!("v=$(command -v voter); {damage}; $v init --check {options}")).await;
        assert_eq!(check.code, Some(1), "{check:?}");
        assert_has(&check.stdout, "the gate is OFF");
        assert_has(&check.stdout, cause);
    }
}
