//! The ways of Copilot CLI.

use serde_json::json;

use crate::dialect::Agent::Copilot;
use crate::isolated;
use crate::site::Site;
use crate::support::assert_has;

#[test]
fn with_claude_codes_hooks_beside_its_own_it_hears_each_thing_once() {
    isolated(async {
        let site = Site::set_up(Copilot).await;
        site.workspace.run("voter init --agent claude").await;
        let mut turn = site.start_in("src").await;
        site.cannot_create(&mut turn, "src/new.txt", "No approval").await;
        let told = turn.call(Copilot.shell("touch b")).await;
        assert_eq!((told.matches("voter:").count(), told.contains(r#"covers: "src/b""#)), (1, true), "{told}");
        assert_eq!(turn.held().await.matches("before you end").count(), 1);
        turn.end().await;
        assert_eq!(site.board.database.count("feed_event WHERE kind = 'unapproved_change'").await, 1);
    });
}

#[test]
fn every_file_of_its_patch_counts() {
    isolated(async {
        let site = Site::set_up(Copilot).await;
        let mut command = site.command("");
        // It gives this tool only to some models.
        let mut turn = site.model.drive(command.args(Copilot.arguments()).env("COPILOT_MODEL", "gpt-5.3-codex")).await;
        site.get_approved(&mut turn, 1, &["/src/"]).await;
        let patch = |second| {
            let text = format!("*** Begin Patch\n*** Add File: src/b\n+b\n*** Add File: {second}\n+c\n*** End Patch\n");
            ("apply_patch".into(), json!({ "input": text }))
        };
        assert_has(&turn.call(patch("keys")).await, r#"covers "keys""#);
        turn.call(patch("src/c")).await;
        assert!(site.workspace.has("src/c") && !site.workspace.has("keys"));
        site.record(&mut turn, 1).await;
        turn.end().await;
    });
}

#[test]
fn its_subagent_works_under_its_approval_and_is_not_held_for_it() {
    isolated(async {
        let site = Site::set_up(Copilot).await;
        let mut turn = site.start().await;
        site.get_approved(&mut turn, 1, &["/src/"]).await;
        let task = json!({ "agent_type": "general-purpose", "name": "helper", "description": "Help", "prompt": "Add" });
        turn.call(("task".into(), task)).await;
        site.creates(&mut turn, "src/new.txt").await;
        assert_has(&turn.held().await, "Done.");
        assert_has(&turn.held().await, "proposal #1 is not recorded");
        turn.end().await;
    });
}
