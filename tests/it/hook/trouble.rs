//! The shell watch where worktrees are busy or odd. It must lose no edit, and report none that did not happen.

use futures_util::future::join_all;
use serde_json::{Value, json};

use super::approve;
use crate::support::*;

fn command(id: usize, text: &str) -> Value {
    json!({ "tool_name": "Bash", "tool_input": { "command": text }, "tool_use_id": id.to_string() })
}

async fn reports(board: &Board) -> usize {
    board.database.count("feed_event WHERE kind = 'unapproved_change'").await
}

#[tokio::test]
async fn files_that_come_and_go_hide_no_edit() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let churn = "while :; do mkdir t; for n in 1 2 3 4 5; do echo $n > t/$n; echo $n > tmp$n; done; rm -r t tmp?; done";
    let _churn = Process::spawn(workspace.command("sh").args(["-c", churn]));
    let session = workspace.session(&board.url, "--watch");
    let mut exact = 0;
    for round in 0..40 {
        let told = session.shell(&format!("echo x > edit{round}")).await;
        told.failed(2, &format!(r#""edit{round}""#));
        exact += usize::from(told.stderr.contains(&format!(r#"covers: "edit{round}". "#)));
    }
    // On a busy machine the other process may stand still for so long that its files look meant to stay.
    assert!(exact > 20, "only {exact} named the edit alone");
    assert_eq!(reports(&board).await, 40);
}

#[tokio::test]
async fn an_edit_that_git_failed_to_show_comes_with_the_next_look() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    assert_has(&session.shell("touch b; mv .git/index ..; echo x > .git/index").await.succeeded(), "not watched");
    workspace.run("mv ../index .git").await;
    session.stop().await.failed(2, r#"changes to "b". "#);
    assert_eq!(reports(&board).await, 1);
}

#[tokio::test]
async fn a_huge_file_is_watched_without_being_read() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    // No machine hashes that before the hook's time is up.
    workspace.run("truncate -s 500G huge").await;
    let session = workspace.session(&board.url, "--watch");
    session.shell("touch b").await.failed(2, r#"covers: "b". "#);
    session.shell("rm b; echo x >> huge").await.failed(2, r#"covers: "huge". "#);
    workspace.run("truncate -s 70M huge").await;
    session.shell("git add huge; git commit -qm Huge").await.is_silent();
}

#[tokio::test]
async fn what_git_does_under_odd_settings_is_no_edit() {
    let crlf = r"printf 'a\r\nb\r\n' > dos; git add dos; git commit -qm Dos; git config core.autocrlf true
        printf 'c\r\n' >> dos; printf 'lf\n' > new; sleep 0.1";
    let branches = "seq 20 > lines; git add .; git commit -qm Lines; git switch -qc side; sed -i 1s/.*/side/ lines
        echo side > README.md; touch side; git add .; git commit -qm Side; git switch -q main";
    let diverged = format!("{branches}; sed -i 20s/.*/main/ lines; echo main > README.md; git commit -qam Main");
    let reftable = format!("rm -rf .git; git init -q -b main --ref-format=reftable; {diverged}");
    let picks =
        ["! git cherry-pick side", "git cherry-pick --abort", "! git cherry-pick -n side", "git reset -q --hard"];
    for (history, commands) in [
        (crlf, &["git add -A", "git reset -q", "git stash -qu", "git stash pop -q", "git commit -qam Dos"][..]),
        (&reftable, &picks),
        (&diverged, &picks),
        (branches, &["git merge -q --squash side", "git commit -qm Squashed"]),
    ] {
        let mut workspace = Workspace::new().await;
        workspace.use_newer_tools();
        workspace.run(history).await;
        let session = workspace.session(&format!("http://127.0.0.1:{}", free_port()), "--watch");
        for command in commands {
            let after = session.shell(command).await;
            assert_eq!((after.code, &*after.stdout, &*after.stderr), (Some(0), "", ""), "{command}");
        }
        let edit = "git merge -q --squash side || :; echo mine > side; git add side";
        session.shell(edit).await.failed(2, r#"changed "side". "#);
    }
}

#[tokio::test]
async fn a_backslash_is_part_of_a_name() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    approve(&board, &board.agent(), &["/src/"]).await;
    session.shell(r"echo x > 'src/a\b.txt'").await.is_silent();
    session.edit(r"src/a\b.txt").await.is_silent();
    workspace.run(&format!(r"echo x > 'c\d'; voter propose --url {} -m Odd", board.url)).await;
    board.voter("ada").vote(2, "approve").await.ok();
    session.edit(r"c\d").await.is_silent();
    session.shell(r"echo y > 'c\d'").await.is_silent();
    session.edit(r"src\b.txt").await.failed(2, "No approval");
    session.shell(r"echo x > 'src\b.txt'").await.failed(2, r#"covers: "src\\b.txt". "#);
}

#[tokio::test]
async fn of_commands_that_run_at_once_only_the_writer_is_blamed() {
    let texts = ["grep -r x . | head", "cat b", "git status", "ls", "sleep 1", "make test", "npm ls", "echo x > b"];
    for sessions in [1, texts.len()] {
        let (board, workspace) = (Board::start().await, Workspace::new().await);
        let sessions: Vec<_> = (0..sessions).map(|_| workspace.session(&board.url, "--watch")).collect();
        let all = async |event| {
            let calls = texts.iter().enumerate().zip(sessions.iter().cycle());
            join_all(calls.map(async |((id, text), session)| session.call(event, &command(id, text)).await)).await
        };
        all("PreToolUse").await.iter().for_each(Finished::is_silent);
        workspace.run(texts[7]).await;
        let told = all("PostToolUse").await;
        told[..7].iter().for_each(Finished::is_silent);
        told[7].failed(2, r#"covers: "b". "#);
        for reader in &sessions[..sessions.len() - 1] {
            reader.stop().await.is_silent();
        }
        assert_eq!(reports(&board).await, 1);
    }
}

#[tokio::test]
async fn a_command_that_never_ran_takes_no_edit_away_and_is_blamed_for_none() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    session.call("PreToolUse", &command(1, "touch b mine")).await.is_silent();
    workspace.write("mine", "The user's own");
    session.shell("touch b").await.is_silent();
    session.stop().await.failed(2, r#"changes to "b". "#);
}

#[tokio::test]
async fn a_command_in_the_background_is_watched_until_the_turn_ends() {
    let board = Board::start().await;
    for (field, name, value) in [
        ("tool_input", "run_in_background", json!(true)),
        ("tool_response", "backgroundTaskId", json!("b1")),
        ("tool_result", "text_result_for_llm", json!("<command with shellId: 0 is still running after 30 seconds.")),
    ] {
        let (workspace, mut call) = (Workspace::new().await, command(1, "make"));
        let session = workspace.session(&board.url, "--watch");
        call[field][name] = value;
        for event in ["PreToolUse", "PostToolUse"] {
            session.call(event, &call).await.is_silent();
        }
        workspace.write("b", "");
        session.stop().await.failed(2, r#"changes to "b". "#);
        // The user's own work, also in a file that the agent was told of.
        workspace.run("echo mine | tee b c").await;
        session.shell("true").await.is_silent();
        session.stop().await.is_silent();
    }
}

#[tokio::test]
async fn a_checkout_that_another_hook_saw_half_done_is_no_edit() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    workspace.run("git switch -qc side; echo two > src/a.txt; git commit -qam Side; git switch -q main").await;
    let session = workspace.session(&board.url, "--watch");
    let in_two_steps = async {
        workspace.run("git read-tree -mu side; echo mine > README.md").await;
        for event in ["PreToolUse", "PostToolUse"] {
            session.call(event, &command(1, "ls")).await.is_silent();
        }
        workspace.run("git switch -q side; git commit -qam Mine").await;
    };
    session.around(in_two_steps).await.failed(2, r#"covers: "README.md". "#);
}

#[tokio::test]
async fn the_watch_goes_on_after_git_has_pruned_what_it_last_saw() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let session = workspace.session(&board.url, "--watch");
    let prune = "git commit -q --amend -m Other; git reflog expire --expire=now --all; git gc -q --prune=now";
    assert_has(&session.shell(prune).await.succeeded(), "not watched");
    session.shell("touch b").await.failed(2, r#"covers: "b". "#);
}

#[tokio::test]
async fn a_worktree_that_a_command_names_is_watched_and_anothers_stash_is_not_its_edit() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    workspace.run("git worktree add -q ../side; git -C ../side commit -q --allow-empty -m Side").await;
    let session = workspace.session(&board.url, "--watch");
    session.around(workspace.run("cd ../side; echo two > src/a.txt; git stash -q")).await.is_silent();
    let text = "cd ../side && echo x > README.md && git commit -qam X";
    session.call("PreToolUse", &command(1, text)).await.is_silent();
    workspace.run(text).await;
    session.call("PostToolUse", &command(1, text)).await.failed(2, r#"covers: "README.md". "#);
}

#[tokio::test]
async fn a_command_that_only_names_a_file_is_not_blamed_for_anothers_approved_edit() {
    let (board, workspace) = (Board::start().await, Workspace::new().await);
    let [ada, bo] = ["ada", "bo"].map(|user| workspace.session(&board.url, &format!("--watch --user {user}")));
    approve(&board, &board.agent_of("bo"), &["/src/"]).await;
    for event in ["PreToolUse", "PostToolUse"] {
        ada.call(event, &command(1, "pytest src/a.txt")).await.is_silent();
        bo.call(event, &command(2, "make fmt")).await.is_silent();
        workspace.write("src/a.txt", "two\n");
    }
}

#[tokio::test]
async fn jj_hides_no_edit_and_makes_none_up() {
    let (board, mut workspace) = (Board::start().await, Workspace::new().await);
    workspace.use_newer_tools();
    workspace.variables.extend([("JJ_USER", "Ada".into()), ("JJ_EMAIL", "ada@example.com".into())]);
    workspace.run("jj git init --colocate; echo mine > notes").await;
    let session = workspace.session(&board.url, "--watch");
    for command in ["jj status", "jj commit -m Mine", "jj bookmark create mine -r @-; jj new main", "jj edit mine"] {
        session.shell(command).await.is_silent();
    }
    session.shell("echo two > src/a.txt; jj commit -m Sneak").await.failed(2, r#"covers: "src/a.txt". "#);
    session.shell("echo x > b; jj new main").await.failed(2, r#"covers: "b". "#);
    // As any tool does that writes no reflog, or one in words of its own.
    workspace.run("rm -rf .jj").await;
    let by_hand = "touch c; git add c; git update-ref HEAD $(git commit-tree -p HEAD -m C $(git write-tree))";
    session.shell(by_hand).await.failed(2, r#"covers: "c". "#);
}
