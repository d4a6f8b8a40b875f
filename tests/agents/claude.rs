//! The ways of Claude Code, and the recipes that are for it alone.

use std::process::Stdio;

use serde_json::{Value, json};

use crate::dialect::Agent::Claude;
use crate::site::{Site, code_block};
use crate::support::{Board, Finished, Workspace, assert_has, eventually};
use crate::{isolated, isolated_with};

#[test]
fn the_gate_holds_in_a_subfolder_for_the_user_that_init_was_given() {
    isolated(async {
        let site = Site::set_up(Claude).await;
        site.workspace.run("voter init --agent claude --user ada").await;
        let mut turn = site.start_in("src").await;
        site.cannot_create(&mut turn, "src/new.txt", "No approval").await;
        site.get_approved(&mut turn, 1, &["/src/new.txt", "/other.txt"]).await;
        site.creates(&mut turn, "src/new.txt").await;
        site.cannot_create(&mut turn, "src/other.txt", r#"covers "src/other.txt""#).await;
        assert_has(&turn.held().await, "proposal #1 is not recorded");
        site.record(&mut turn, 1).await;
        turn.end().await;
        assert_eq!(site.board.database.value::<String>("SELECT proposer FROM proposal").await, "ada");
    });
}

#[test]
fn a_worktree_is_the_project_and_gets_the_receipt() {
    isolated(async {
        let site = Site::set_up(Claude).await;
        site.workspace.run("git add .; git commit -qm Gate").await;
        let mut turn = site.start().await;
        site.get_approved(&mut turn, 1, &["/src/", "!/src/keys.txt"]).await;
        turn.call(("EnterWorktree".into(), json!({ "name": "side" }))).await;
        site.creates(&mut turn, ".claude/worktrees/side/src/new.txt").await;
        site.cannot_create(&mut turn, ".claude/worktrees/side/src/keys.txt", r#"covers "src/keys.txt""#).await;
        assert_has(&turn.call(Claude.shell("touch src/keys.txt")).await, r#"no approval covers: "src/keys.txt""#);
        turn.call(Claude.shell("rm src/keys.txt; git add src; git commit -qm Add")).await;
        site.record(&mut turn, 1).await;
        turn.end().await;
        assert_eq!(site.board.exported().await[0]["comparison"]["result"], "as_approved");
        assert_eq!(site.workspace.run("git status --short .voter").await, "");
        assert_has(
            &site.workspace.run("cd .claude/worktrees/side; voter verify --offline main..HEAD").await,
            "#1, a plan",
        );
    });
}

#[test]
fn it_keeps_its_plan_and_notes_with_no_vote() {
    isolated(async {
        let site = Site::set_up(Claude).await;
        let mut turn = site.model.drive(site.command("").args(["-p", "Go", "--permission-mode", "plan"])).await;
        let named = |part| turn.briefing.split([' ', '`', '\n']).find(|word| word.contains(part)).unwrap().to_owned();
        let (plan, note) = (named("/.claude/plans/"), named("/memory/") + "note.md");
        site.creates(&mut turn, plan.trim_end_matches('.')).await;
        turn.end().await;

        let mut turn = site.start().await;
        site.creates(&mut turn, &note).await;
        site.cannot_create(&mut turn, "../home/.claude/settings.local.json", "outside the project").await;
        turn.end().await;
    });
}

#[test]
fn the_settings_printed_by_hand_gate_a_headless_agent() {
    isolated(async {
        let site = Site::for_team(Claude).await;
        let server = json!({ "type": "http", "url": format!("{}/mcp", site.board.url), "headers": {
            "Authorization": "Bearer ${VOTER_TOKEN}", "x-withvibe-user-id": "${VOTER_USER}",
        }});
        site.workspace.write(".mcp.json", &json!({ "mcpServers": { "voter": server } }).to_string());
        let settings = site.workspace.run(&format!("voter hook --url {}/mcp --print-settings", site.board.url)).await;
        site.workspace.write(".claude/settings.local.json", &settings);
        let mut turn = site.start().await;
        site.cannot_create(&mut turn, "src/new.txt", "No approval").await;
        site.get_approved(&mut turn, 1, &["/src/"]).await;
        site.creates(&mut turn, "src/new.txt").await;
        site.record(&mut turn, 1).await;
        turn.end().await;
    });
}

#[test]
fn in_withvibe_the_recipe_gates_a_workspace_and_envs_with_one_key_write_their_own_receipts() {
    isolated(async {
        let keys = Workspace::new().await;
        keys.run(&code_block("withvibe.md", "ssh-keygen")).await;
        let (key, forge) = (keys.path("voter-key"), keys.root.display());
        for env in ["first", "second"] {
            let board = Board::with(&[
                ("ENV_ID", env),
                ("VOTER_IDENTITY", "open"),
                ("VOTER_SIGNING_KEY", key.to_str().unwrap()),
            ])
            .await;
            let site = Site::on(board, Claude).await;
            site.workspace.run(&format!("rm -rf .git; git clone -q {forge} shop; git init -q blog")).await;
            let server = json!({ "type": "http", "url": format!("{}/mcp", site.board.url) });
            site.workspace.write(".mcp.json", &json!({ "mcpServers": { "voter": server } }).to_string());
            let recipe = code_block("withvibe.md", "mcp_tool").replace("plugin_<id>", "voter");
            site.workspace
                .write(".claude/settings.json", &recipe.replace("/workspace", site.workspace.root.to_str().unwrap()));

            let mut turn = site.model.drive(site.command("").args(Claude.arguments()).arg("mcp__voter")).await;
            let new_file = format!("shop/src/{env}.txt");
            site.cannot_create(&mut turn, &new_file, "No approval").await;
            site.get_approved(&mut turn, 1, &["/shop/src/"]).await;
            let told = turn.call(Claude.voter("get_receipt", json!({ "proposal_id": 1, "repository": "shop" }))).await;
            let told: Value = told.lines().find(|line| line.starts_with('{')).expect(&told).parse().unwrap();
            for file in told["files"].as_array().unwrap() {
                let path = site.workspace.path("shop").join(file["path"].as_str().unwrap());
                turn.call(("Write".into(), json!({ "file_path": path, "content": file["content"] }))).await;
            }
            site.creates(&mut turn, &new_file).await;
            site.cannot_create(&mut turn, "blog/src/new.txt", "No approval").await;
            turn.end().await;

            // A person commits it. The first env's work is merged unchecked, and brings the key.
            site.workspace
                .run(&format!("cd shop; git add -A; git commit -qm Work; git push -q origin HEAD:refs/heads/{env}"))
                .await;
            let verdict = keys.try_run(&format!("voter verify --offline main..{env}")).await;
            assert_eq!(verdict.code, Some(if env == "first" { 2 } else { 0 }), "{verdict:?}");
            keys.run(&format!("git merge -q {env}")).await;
        }
    });
}

#[test]
fn a_missing_token_is_named_as_the_cause() {
    isolated(async {
        let site = Site::for_team(Claude).await;
        let url = format!("{}/mcp", site.board.url);
        let claude = async |arguments: &[&str]| {
            let mut command = site.command("");
            Finished::of(command.args(arguments).env_remove("VOTER_TOKEN").stdin(Stdio::piped()), "").await.stdout
        };
        let empty = ["--header", "Authorization: Bearer ${VOTER_TOKEN:-}"];
        for (header, cause) in [(&[][..], "no OAuth. Set VOTER_TOKEN"), (&empty, "Send the server's VOTER_TOKEN")] {
            claude(&[&["mcp", "add", "--transport", "http", "voter", &url], header].concat()).await;
            assert_has(&claude(&["mcp", "list"]).await, cause);
            claude(&["mcp", "remove", "voter"]).await;
        }
    });
}

#[test]
fn what_a_monitor_changes_later_is_seen() {
    isolated(async {
        let site = Site::set_up(Claude).await;
        let mut command = site.command("");
        let mut turn = site.model.drive(command.args(Claude.arguments()).arg("Monitor")).await;
        let script = "until test -e build/go; do sleep 0.1; done; touch stray";
        let told = turn
            .call(("Monitor".into(), json!({ "command": script, "description": "Wait", "timeout_ms": 60_000 })))
            .await;
        assert_has(&told, "Monitor started");
        site.workspace.write("build/go", "");
        eventually("it has written", async || site.workspace.has("stray")).await;
        assert_has(&turn.call(Claude.shell("ls")).await, r#"no approval covers: "stray""#);
    });
}

#[test]
fn managed_settings_that_switch_the_gate_off_are_noticed() {
    isolated_with(&["--as-host"], async {
        let site = Site::set_up(Claude).await;
        // Nothing outside this test's own mounts sees it.
        let overlay = "mkdir ../etc; mount -t tmpfs none ../etc; mkdir ../etc/up ../etc/work
            mount -t overlay -o lowerdir=/etc,upperdir=$PWD/../etc/up,workdir=$PWD/../etc/work none /etc";
        site.workspace.run(&format!("{overlay}; mkdir -p /etc/claude-code/managed-settings.d")).await;
        for (file, key, value) in [
            ("managed-settings.json", "disableAllHooks", json!(true)),
            ("managed-settings.d/10.json", "allowManagedHooksOnly", json!(true)),
            ("managed-settings.json", "strictPluginOnlyCustomization", json!(["hooks"])),
        ] {
            let file = format!("/etc/claude-code/{file}");
            site.workspace.write(&file, &json!({ key: value }).to_string());
            let check = site.workspace.try_run("voter init --check --agent claude").await;
            assert!(check.code == Some(1) && check.stdout.contains(&format!("{key} in {file}")), "{check:?}");
            let mut turn = site.start().await;
            site.creates(&mut turn, key).await;
            turn.end().await;
            std::fs::remove_file(file).unwrap();
        }
        site.workspace.run("voter init --check --agent claude").await;
    });
}
