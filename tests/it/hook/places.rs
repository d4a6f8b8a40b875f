//! Where a project begins and ends.

use serde_json::json;

use super::approve;
use crate::support::*;

#[tokio::test]
async fn a_worktree_of_the_project_is_the_project_and_no_other_folder_is() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    approve(&board, &board.agent(), &["/src/", "!/src/keys"]).await;
    workspace.run("git worktree add -q ../beside; git worktree add -q src/inside; git clone -q . ../copy").await;
    workspace.run("mkdir docs; cp ../beside/.git docs/.git").await;
    let session = workspace.session(&board.url, "");
    for worktree in ["../beside", "src/inside"] {
        session.edit(&format!("{worktree}/src/b")).await.is_silent();
        session.edit(&format!("{worktree}/src/keys")).await.failed(2, r#"covers "src/keys""#);
        session.edit(&format!("{worktree}/.git")).await.failed(2, "configures this gate");
    }
    session.edit("../copy/src/b").await.failed(2, "outside the project");
    session.edit("docs/src/b").await.failed(2, "No approval");
}

#[tokio::test]
async fn paths_count_from_the_repositorys_root_wherever_the_agent_starts() {
    let (board, mut workspace) = (Board::start().await, Workspace::new().await);
    workspace.variables.push(("CLAUDE_PROJECT_DIR", workspace.path("src").to_str().unwrap().into()));
    approve(&board, &board.agent(), &["/a.txt"]).await;
    for options in ["", "--watch"] {
        let session = workspace.session(&board.url, options);
        session.edit("a.txt").await.is_silent();
        session.edit("src/a.txt").await.failed(2, "No approval");
    }
}

#[tokio::test]
async fn an_agents_plans_and_notes_need_no_board_unless_they_lead_elsewhere() {
    let workspace = Workspace::new().await;
    let session = workspace.session(&format!("http://127.0.0.1:{}", free_port()), "");
    for file in [".claude/plans/a.md", ".claude/projects/shop/memory/a.md", ".gemini/tmp/shop/1/plans/a.md"] {
        session.edit(&format!("../home/{file}")).await.is_silent();
    }
    workspace.run("mkdir -p ~/.claude/plans; ln -s $PWD/README.md ~/.claude/plans/link.md").await;
    for file in [".claude/plans/link.md", ".claude/plans/../settings.json", ".claude/projects/shop/a.jsonl"] {
        session.edit(&format!("../home/{file}")).await.failed(2, "cannot reach Voter");
    }
}

#[tokio::test]
async fn an_approval_for_one_repository_covers_nothing_in_another() {
    let (board, mut workspace) = (Board::start().await, Workspace::new().await);
    workspace.run("git remote add origin git@host:store.git; git worktree add -q ../beside; git init -q src/lib").await;
    let approve_for = async |repository: &str, path: &str| {
        let proposal = json!({ "prompt": "Change", "repository": repository, "paths": [path] });
        board.voter("grace").vote(board.agent().propose_with(proposal).await, "approve").await.ok();
    };
    approve_for("shop", "/src/").await;
    let session = workspace.session(&board.url, "--watch");
    session.edit("src/b").await.failed(2, r#"for the repository "shop", and this is in "store""#);
    session.shell("touch src/b").await.failed(2, "no approval");
    workspace.session(&board.url, "--strict").before("Bash", json!({})).await.failed(2, "No approval");
    let renamed = workspace.session(&board.url, "--watch --repository shop");
    renamed.edit("src/b").await.is_silent();
    renamed.shell("touch src/c").await.is_silent();

    approve_for("store", "/src/").await;
    session.edit("src/b").await.is_silent();
    session.edit("../beside/src/b").await.is_silent();
    session.shell("touch src/d").await.is_silent();
    session.edit("src/lib/b").await.failed(2, r#""b" in the repository "lib""#);
    approve_for("lib", "/b").await;
    session.edit("src/lib/b").await.is_silent();

    // Wherever the project's root is, such paths start at the repository's.
    for root in [workspace.path("src"), workspace.root.parent().unwrap().to_owned()] {
        workspace.variables.push(("CLAUDE_PROJECT_DIR", root.to_str().unwrap().into()));
        workspace.session(&board.url, "").edit("src/b").await.is_silent();
    }
    // Its receipt would be for another repository, whatever the folder is called.
    approve_for("shop", "/README.md").await;
    workspace.session(&board.url, "").edit("README.md").await.failed(2, r#"this is in "store""#);
}

#[tokio::test]
async fn a_scratch_file_needs_no_vote_unless_it_is_in_a_repository_or_configures_the_gate() {
    let (board, mut workspace) = (Board::start().await, Workspace::new().await);
    workspace.run("git init -q ../tmp/clone; git init -q --bare ../tmp/bare; ln -s ../shop/src ../tmp/link").await;
    let settings = workspace.path("../tmp/settings").to_str().unwrap().to_owned();
    workspace.variables.push(("XDG_CONFIG_HOME", settings));
    let session = workspace.session(&board.url, "--watch");
    for file in ["notes.md", "deep/er/try.py"] {
        session.edit(&format!("../tmp/{file}")).await.is_silent();
    }
    let state = format!("voter-hook-{}/session", rustix::process::geteuid().as_raw());
    for file in
        ["clone/a", "bare/hooks/pre-receive", "link/a", ".claude/settings.json", "settings/voter/tokens.toml", &state]
    {
        let cause = if file == "link/a" { "No approval" } else { "outside the project" };
        session.edit(&format!("../tmp/{file}")).await.failed(2, cause);
    }
}
