//! `voter hook --watch` around shell commands, with real git.

use serde_json::{Value, json};

use super::approve;
use crate::support::*;

/// Other branches, a remote that is ahead, and uncommitted work.
const HISTORY: &str = "
    seq 20 > lines; git add lines; git commit -qm Lines
    git switch -qc side; echo side > side; sed -i 1s/.*/side/ lines; : > .gitignore; git add .; git commit -qm Side
    git switch -qc clash main; echo clash > README.md; echo clash > clash; git add .; git commit -qm Clash
    git switch -q main; echo main > README.md; git commit -qam Main
    git clone -q . ../origin; git remote add origin ../origin
    (cd ../origin; sed -i 2s/.*/theirs/ lines; git commit -qam Theirs)
    mkdir build; touch build/out; echo mine > notes; ln -s notes link; sed -i 20s/.*/mine/ lines; sleep 0.1";

#[tokio::test]
async fn what_git_moves_about_is_no_edit_and_needs_no_board() {
    for commands in [
        &["grep -r one .", "touch src/a.txt notes", "echo x > build/more", "git init -q nested"][..],
        &[
            "git add -A",
            "git reset -q",
            "git add -A; git commit -qm Mine",
            "git reset -q --soft HEAD~",
            "git reset -q HEAD~",
        ],
        &["git stash -qu", "git switch -q side", "git switch -q main", "git stash apply -q"],
        &["git stash -q", "git pull -q --rebase origin main", "git stash pop -q"],
        &["git pull -q --rebase --autostash origin main", "git commit -qa --amend -m Other"],
        &["git stash -q", "git merge -q --no-edit side", "! git merge clash", "git merge --abort"],
        &["git stash -q", "git merge -q --squash side", "git commit -qm Squashed"],
        &["git stash -q", "git rebase -q side", "git worktree add -q inside"],
    ] {
        let workspace = Workspace::new().await;
        workspace.run(HISTORY).await;
        let session = workspace.session(&format!("http://127.0.0.1:{}", free_port()), "--watch");
        for command in commands {
            let after = session.shell(command).await;
            assert_eq!((after.code, after.stdout.as_str(), after.stderr.as_str()), (Some(0), "", ""), "{command}");
        }
        session.stop().await.is_silent();
    }
}

#[tokio::test]
async fn new_content_is_an_edit_wherever_it_is_put() {
    let board = Board::start().await;
    for (command, files) in [
        ("echo more >> notes; echo more >> lines", r#""lines", "notes""#),
        ("mv src lib", r#""lib/a.txt", "src/a.txt""#),
        ("chmod +x README.md; ln -sf lines link", r#""README.md", "link""#),
        (r#"touch "$(printf 'a b\nc')" ./-é"#, r#""-é", "a b\nc""#),
        ("sed -i s/one/two/ src/a.txt && git commit -qam Sneak", r#""src/a.txt""#),
        ("sed -i s/one/two/ src/a.txt && git commit -qa --amend -m Sneak", r#""src/a.txt""#),
        ("git switch -qc new; echo x > x; git add x; git commit -qm X; git switch -q main", r#""x""#),
        (
            "git config core.logAllRefUpdates false; rm -r .git/logs; git rm -q README.md; git commit -qm X",
            r#""README.md""#,
        ),
        ("echo x > x; git stash -qu", r#""x""#),
        ("git stash -q; git switch -q side; echo x > side", r#""side""#),
        ("echo x > src/a.txt; git stash push -q src/a.txt", r#""src/a.txt""#),
        ("git commit -q --allow-empty -m X; cp README.md lines", r#""lines""#),
        ("git stash -q; git stash drop -q; git gc -q --prune=now; touch x", r#""x""#),
        ("git checkout -q side -- side", r#""side""#),
        ("git revert --no-edit HEAD", r#""README.md""#),
        ("git stash -q; ! git merge clash; echo both > README.md; git commit -qam Both", r#""README.md""#),
        (
            "git stash -q; ! git rebase clash; echo both > README.md; git add -u; GIT_EDITOR=: git rebase --continue",
            r#""README.md""#,
        ),
    ] {
        let workspace = Workspace::new().await;
        workspace.run(HISTORY).await;
        let after = workspace.session(&board.url, "--watch").shell(command).await;
        assert!(after.code == Some(2) && after.stderr.contains(&format!("covers: {files}. ")), "{command}: {after:?}");
    }
}

#[tokio::test]
async fn the_team_hears_of_it_and_git_is_left_as_it_was() {
    let (board, workspace, receiver) = (Board::start().await, Workspace::new().await, StandIn::start().await);
    board.cli(&format!("webhook add {}", receiver.url)).await;
    let _resolver = board.resolver().await;
    workspace.run("rm -rf .git; git init -q").await;
    let state = "find .git -path .git/voter -prune -o -type f -print | sort | xargs cksum";
    let before = workspace.run(state).await;

    let session = workspace.session(&board.url, "--watch --user ada");
    session.shell("seq -w 1200 | xargs touch").await.failed(2, r#""0020" and 1180 more"#);
    assert_eq!(workspace.run(state).await, before);
    let event: Value = receiver.hears(1).await[0].json();
    assert_eq!(event["type"], "unapproved_change");
    for text in [event.to_string(), board.stranger().get("/ui").await.text] {
        for part in ["ada", "0001", "shop"] {
            assert_has(&text, part);
        }
    }
}

#[tokio::test]
async fn an_approval_covers_the_command_during_which_it_is_recorded() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    let id = approve(&board, &board.agent(), &["/src/"]).await;
    session.shell("touch src/b c").await.failed(2, r#"covers: "c". "#);
    let work = async {
        workspace.run("rm c; touch src/c").await;
        board.agent().record(id, "Made it").await.ok();
    };
    session.around(work).await.is_silent();
    session.shell("touch src/d").await.failed(2, r#"covers: "src/d". "#);
}

#[tokio::test]
async fn another_persons_approval_counts_only_for_what_their_agent_could_have_written() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let (ada, bob) =
        (workspace.session(&board.url, "--watch --user ada"), workspace.session(&board.url, "--watch --user bob"));
    let id = approve(&board, &board.agent_of("bob"), &["/src/"]).await;
    bob.shell("touch src/earlier").await.is_silent();
    bob.edit("src/a.txt").await.is_silent();
    ada.shell("echo two > src/a.txt; touch src/b").await.failed(2, r#"covers: "src/b". "#);
    bob.shell("true").await.is_silent();
    ada.stop().await.failed(2, r#"changes to "src/b". "#);
    ada.shell("rm src/b").await.is_silent();

    let bobs_command = async {
        ada.around(workspace.run("touch src/c")).await.is_silent();
    };
    bob.around(bobs_command).await.is_silent();
    let bobs_work = async {
        bob.shell("touch src/d").await.is_silent();
        board.agent_of("bob").record(id, "Made it").await.ok();
    };
    ada.around(bobs_work).await.is_silent();
    ada.stop().await.is_silent();
}

#[tokio::test]
async fn of_one_persons_agents_only_the_one_that_used_an_approval_is_held() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let (reader, writer) = (workspace.session(&board.url, "--watch"), workspace.session(&board.url, "--watch"));
    approve(&board, &board.agent(), &["/src/"]).await;
    reader.around(async { writer.shell("touch src/b").await.is_silent() }).await.is_silent();
    reader.stop().await.is_silent();
    writer.stop().await.failed(2, "is not recorded");
}

#[tokio::test]
async fn where_it_cannot_see_it_says_so_once() {
    for (damage, cause) in [("rm -rf .git", "not in a git repository"), ("echo x > .git/index", "index")] {
        let workspace = Workspace::new().await;
        workspace.run(damage).await;
        let session = workspace.session(&format!("http://127.0.0.1:{}", free_port()), "--watch");
        let notice: Value = serde_json::from_str(&session.shell("touch b").await.succeeded()).unwrap();
        for words in [&notice["systemMessage"], &notice["hookSpecificOutput"]["additionalContext"]] {
            assert_has(words.as_str().unwrap(), "the shell is not watched");
            assert_has(words.as_str().unwrap(), cause);
        }
        session.shell("touch c").await.is_silent();
        session.stop().await.is_silent();
    }
}

#[tokio::test]
async fn strict_settings_still_ask_before_a_command() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch --strict");
    session.before("Bash", json!({ "command": "ls" })).await.failed(2, "No approval");
}

#[tokio::test]
async fn the_routes_refuse_strangers_and_excess() {
    let board = Board::with(&[("VOTER_TOKEN", "open-sesame")]).await;
    let own = board.stranger().with("authorization", "Bearer open-sesame");
    board.stranger().get("/mcp/caller").await.refused(401, "VOTER_TOKEN");
    for route in ["/mcp/coverage", "/mcp/unapproved-changes"] {
        board.stranger().post_json(route, &json!({ "files": ["a"] })).await.refused(401, "VOTER_TOKEN");
        own.post_json(route, &json!({ "files": vec!["a"; 1_001] })).await.refused(422, "the limit is");
        own.post_json(route, &json!({ "files": "a" })).await.refused(422, "expected");
    }
    own.post_json("/mcp/unapproved-changes", &json!({ "files": ["a\0"] })).await.refused(422, "NUL");
}
