//! What must hold under every agent, and the ways of Codex and Gemini.

use serde_json::json;

use crate::dialect::{Agent, patch, script};
use crate::isolated;
use crate::readme::a_newcomer_follows_the_readme;
use crate::site::Site;
use crate::support::{Board, assert_has, assert_lacks, eventually, pause};

macro_rules! under_every_agent {
    ($($story:ident),*) => {$(
        mod $story {
            use super::*;
            #[test] fn claude() { isolated($story(Agent::Claude)); }
            #[test] fn codex() { isolated($story(Agent::Codex)); }
            #[test] fn gemini() { isolated($story(Agent::Gemini)); }
            #[test] fn copilot() { isolated($story(Agent::Copilot)); }
        }
    )*};
}

under_every_agent!(
    a_newcomer_follows_the_readme,
    an_edit_waits_for_the_team,
    a_members_change_passes_verify,
    one_call_outlasts_the_boards_wait_and_the_approval_is_this_runs,
    the_shell_is_watched_and_the_turn_held_once,
    another_persons_approved_work_is_not_blamed_on_it,
    outside_git_it_hears_once_that_the_shell_is_not_watched
);

async fn an_edit_waits_for_the_team(agent: Agent) {
    let site = Site::for_team(agent).await;
    assert_has(&site.follow_docs("operations.md", "VOTER_USER=").await, "takes you for ada");
    site.trust().await;
    let mut turn = site.start().await;
    assert_has(&turn.briefing, "The team votes on every change");
    site.cannot_create(&mut turn, "src/new.txt", "Call voter_propose_change").await;

    let proposal = json!({ "prompt": "Add a file", "details": "One line will do.", "paths": ["/src/"] });
    assert_has(&turn.call(agent.voter("propose_change", proposal)).await, "voter_await_decision");
    site.cannot_create(&mut turn, "src/new.txt", "still being voted on").await;
    site.teammate().comment(1, "approve", "Keep it short\u{e0041}").await.ok();
    let decision = turn.call(agent.voter("await_decision", json!({ "proposal_id": 1 }))).await;
    for part in ["APPROVED", "grace", "Keep it short", "One line will do.", "voter_record_change"] {
        assert_has(&decision, part);
    }
    assert_lacks(&decision, "\u{e0041}");

    site.creates(&mut turn, "src/new.txt").await;
    site.cannot_create(&mut turn, "docs/new.txt", "No approval").await;
    site.record(&mut turn, 1).await;
    site.cannot_create(&mut turn, "src/late.txt", "allows no edits").await;
    turn.end().await;
    assert_eq!(site.workspace.read("src/new.txt"), "new\n");
    assert_eq!(site.board.database.value::<String>("SELECT proposer FROM proposal").await, "ada");
}

async fn a_members_change_passes_verify(agent: Agent) {
    let mut site = Site::on(Board::for_members().await, agent).await;
    let (ada, grace) = (site.board.member("ada").await, site.board.member("grace").await);
    site.machine
        .workspace
        .variables
        .extend([("VOTER_URL", format!("{}/mcp", site.board.url)), ("VOTER_TOKEN", ada.token)]);
    let init =
        format!("git remote add origin git@host:store.git; voter init --agent {agent}; git add .; git commit -qm Gate");
    assert_has(&site.workspace.run(&init).await, "takes you for ada");
    site.trust().await;
    let mut turn = site.start().await;
    site.cannot_create(&mut turn, "src/new.txt", "No approval").await;

    turn.call(agent.voter("propose_change", json!({ "prompt": "Add", "paths": ["/src/"] }))).await;
    grace.browser.vote(1, "approve").await.ok();
    assert_has(&turn.call(agent.voter("await_decision", json!({ "proposal_id": 1 }))).await, "receipt is staged");
    site.creates(&mut turn, "src/new.txt").await;
    assert_lacks(&turn.call(agent.shell("echo two > src/a.txt")).await, "voter:");
    assert_has(&turn.held().await, "proposal #1 is not recorded");
    site.record(&mut turn, 1).await;
    turn.end().await;

    let verify = "git add src; git commit -qm Add; voter verify --offline HEAD~..HEAD";
    assert_has(&site.workspace.run(verify).await, "approved by grace");
    assert_eq!(site.board.database.value::<String>("SELECT proposer FROM proposal").await, "ada");
}

async fn one_call_outlasts_the_boards_wait_and_the_approval_is_this_runs(agent: Agent) {
    let site = Site::on(Board::ruled_by("").await, agent).await.initialised().await;
    let mut turn = site.start().await;
    let opened = turn.call(agent.voter("propose_change", json!({ "prompt": "Add", "paths": ["/src/"] }))).await;
    assert_has(&opened, &format!("{}/ui/proposal/1", site.board.url));
    assert_eq!(site.board.database.count("proposal WHERE runs <> '{}'").await, 1);
    let (decision, _) = tokio::join!(turn.call(agent.voter("await_decision", json!({ "proposal_id": 1 }))), async {
        pause(5_000).await;
        site.teammate().vote(1, "approve").await
    });
    assert_has(&decision, "Make this change");
    site.creates(&mut turn, "src/new.txt").await;
    turn.held().await;
    turn.end().await;

    let mut next = site.start().await;
    site.cannot_create(&mut next, "src/other.txt", "belongs to another conversation").await;
    next.call(agent.voter("await_decision", json!({ "proposal_id": 1 }))).await;
    site.creates(&mut next, "src/other.txt").await;
    site.record(&mut next, 1).await;
    next.end().await;
}

async fn the_shell_is_watched_and_the_turn_held_once(agent: Agent) {
    let site = Site::set_up(agent).await;
    let mut turn = site.start().await;
    let told = turn.call(agent.shell("grep -r one src")).await;
    assert_has(&told, "src/a.txt:one");
    assert_lacks(&told, "voter");

    let told = turn.call(agent.shell("sed -i s/one/two/ src/a.txt; false")).await;
    assert_has(&told, r#"no approval covers: "src/a.txt""#);
    assert_eq!(site.workspace.read("src/a.txt"), "two\n");
    assert_lacks(&turn.call(agent.shell("sed -i s/two/one/ src/a.txt")).await, "no approval");

    assert_has(&turn.call(agent.shell("echo more >> README.md")).await, r#"no approval covers: "README.md""#);
    site.get_approved(&mut turn, 1, &["/README.md"]).await;
    assert_lacks(&turn.call(agent.shell("echo again >> README.md")).await, "no approval");
    assert_has(&turn.call(agent.shell("touch stray")).await, "no approval");

    let reason = turn.held().await;
    assert_has(&reason, r#"your changes to "stray"."#);
    assert_has(&reason, "proposal #1 is not recorded");
    turn.end().await;
    assert_eq!(site.board.database.count("feed_event WHERE kind = 'unapproved_change'").await, 3);
}

async fn another_persons_approved_work_is_not_blamed_on_it(agent: Agent) {
    let site = Site::set_up(agent).await;
    let neighbour = if agent == Agent::Claude { Agent::Gemini } else { Agent::Claude };
    let bob = site.joined_by(neighbour, "bob").await;
    let (mut turn, mut bobs_turn) = (site.start().await, bob.start().await);
    bob.get_approved(&mut bobs_turn, 1, &["/src/"]).await;

    let slow = "mkdir build; until test -e build/done; do sleep 0.1; done; touch stray";
    let (told, ()) = tokio::join!(turn.call(agent.shell(slow)), async {
        eventually("the command has begun", async || site.workspace.has("build")).await;
        bob.creates(&mut bobs_turn, "src/new.txt").await;
        assert_lacks(&bobs_turn.call(neighbour.shell("echo two > src/a.txt")).await, "no approval");
        site.workspace.write("build/done", "");
    });
    assert_has(&told, r#"no approval covers: "stray". "#);
    turn.call(agent.shell("rm stray")).await;
    turn.end().await;
    assert_has(&bobs_turn.held().await, "proposal #1 is not recorded");
    bobs_turn.end().await;
}

async fn outside_git_it_hears_once_that_the_shell_is_not_watched(agent: Agent) {
    let site = Site::bare(agent).await;
    let init = format!("rm -rf .git; voter init --agent {agent} --url {}", site.board.url);
    assert_has(&site.workspace.run(&init).await, "Run `git init`");
    site.trust().await;
    if agent == Agent::Copilot {
        // It takes any `.git` above for the project's root, and Codex's sandbox leaves an empty one in `/tmp`.
        site.workspace.run("mkdir .git").await;
    }
    let mut turn = site.start().await;
    assert_has(&turn.call(agent.shell("touch b")).await, "the shell is not watched");
    assert_lacks(&turn.call(agent.shell("touch c")).await, "not watched");
    site.cannot_create(&mut turn, "src/new.txt", "No approval").await;
    turn.end().await;
}

#[test]
fn every_file_of_a_codex_patch_counts() {
    isolated(async {
        let site = Site::set_up(Agent::Codex).await;
        let mut turn = site.start_in("src").await;
        site.get_approved(&mut turn, 1, &["/src/", "!/src/keys.txt"]).await;
        for hunks in [
            "*** Add File: b.txt\n+b\n*** Add File: keys.txt\n+key",
            "*** Add File: b.txt\n+b\n  *** Add File: keys.txt\n+key",
            "*** Update File: a.txt\n*** Move to: keys.txt\n@@\n-one\n+two",
        ] {
            assert_has(&turn.call(patch(hunks)).await, r#"covers "src/keys.txt""#);
        }
        let from_the_shell = "apply_patch <<'END'\n*** Begin Patch\n*** Add File: keys.txt\n+key\n*** End Patch\nEND";
        assert_has(&turn.call(Agent::Codex.shell(from_the_shell)).await, "No approval");
        assert!(!site.workspace.has("src/keys.txt") && !site.workspace.has("src/b.txt"));
        turn.call(patch("*** Update File: a.txt\n*** Move to: b.txt\n@@\n-one\n+two")).await;
        assert_eq!(site.workspace.read("src/b.txt"), "two\n");
        site.record(&mut turn, 1).await;

        // No hook follows a command that is still running when Codex stops waiting.
        turn.call(script("exec_command", &json!({ "cmd": "touch slow; sleep 600", "yield_time_ms": 250 }))).await;
        eventually("it has begun", async || site.workspace.has("src/slow")).await;
        assert_has(&turn.held().await, r#"your changes to "src/slow"."#);
        turn.end().await;
    });
}

#[test]
fn with_voter_missing_gemini_edits_nothing_and_ends_its_turn() {
    isolated(async {
        let mut site = Site::set_up(Agent::Gemini).await;
        site.machine.workspace.variables.push(("PATH", std::env::var("PATH").unwrap()));
        let mut turn = site.start().await;
        site.cannot_create(&mut turn, "src/new.txt", "not found").await;
        turn.end().await;
    });
}

#[test]
fn gemini_edits_no_file_but_the_one_that_was_judged() {
    isolated(async {
        let site = Site::set_up(Agent::Gemini).await;
        let settings = site.workspace.read(".gemini/settings.json");
        site.workspace.write(".gemini/settings.json", &settings.replace("write_file|replace|run_shell_command", ".*"));
        let mut turn = site.start().await;
        site.get_approved(&mut turn, 1, &["/a.txt", "/docs/", "/README.md"]).await;
        let replace = |file, old| {
            (
                "replace".into(),
                json!({ "file_path": file, "old_string": old, "new_string": "two", "instruction": "Go" }),
            )
        };
        assert_has(&turn.call(replace("a.txt", "one")).await, "give the absolute path");
        assert_has(&turn.call(Agent::Gemini.create("docs/%2e%2e/src/a.txt".as_ref())).await, r#"covers "src/a.txt""#);
        assert_eq!(site.workspace.read("src/a.txt"), "one\n");
        turn.call(replace("README.md", "Shop")).await;
        assert_eq!(site.workspace.read("README.md"), "two\n");
        site.record(&mut turn, 1).await;
        turn.end().await;
    });
}
