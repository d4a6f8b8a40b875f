//! The supervisor, and its private PostgreSQL.

use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::TempDir;

use crate::support::*;

fn is_alive(pid: Pid) -> bool {
    std::fs::read_to_string(format!("/proc/{pid}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn children(run: &Process, words: &[&str]) -> Vec<Pid> {
    words.iter().map(|word| run.child(word).unwrap()).collect()
}

/// Its path has a space, and is too long for a socket.
fn data_folder() -> (TempDir, PathBuf) {
    let parent = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir_in("/tmp").unwrap();
    let folder = parent.path().join(format!("our {} data", "very ".repeat(20)));
    (parent, folder)
}

fn privately(arguments: &str, folder: &Path) -> tokio::process::Command {
    let mut command = voter(arguments);
    command.env("VOTER_DATA_DIR", folder).env("PORT", "0").env("DATABASE_URL", "").env("VOTER_IDENTITY", "open");
    command
}

#[tokio::test]
async fn a_dead_child_is_restarted() {
    let database = Postgres::shared().provision().await;
    let run = Process::spawn(&mut database.command(&format!("run --port {}", free_port())));
    let ada = Browser::new(&run.url().await).with("x-withvibe-user-id", "ada");
    ada.post("/ui/settings", "vote_window_seconds=1").await.ok();
    for child in children(&run, &["serve", "resolve"]) {
        kill_process(child, Signal::KILL).unwrap();
    }
    run.says("resolve ended").await;
    eventually("it serves again", async || ada.get("/health").await.status == 200).await;
    let agent = Agent(ada);
    agent.wait(agent.propose("Left alone").await).await.is("EXPIRED");
}

#[tokio::test]
async fn sigterm_answers_waiting_calls_and_ends_every_process() {
    let database = Postgres::shared().provision().await;
    let mut run = Process::spawn(&mut database.command("run"));
    let agent = Agent(Browser::new(&run.url().await));
    let (id, _stream) = (agent.propose("Rename").await, agent.0.stream().await);
    let children = children(&run, &["serve", "resolve"]);
    let stop = async {
        pause(500).await;
        run.signal(Signal::TERM);
    };
    tokio::join!(agent.wait(id), stop).0.is("STILL_VOTING");
    assert_eq!(run.exit_code().await, Some(0));
    assert!(!children.into_iter().any(is_alive));
    assert_lacks(&run.output(), "WARN");
}

#[tokio::test]
async fn the_private_database_is_found_survives_sigkill_and_stops_with_run() {
    let (_parent, folder) = data_folder();
    Finished::of(&mut privately("status", &folder), "").await.failed(1, "no `voter run`");

    let killed = Process::spawn(&mut privately("run", &folder));
    let url = killed.url().await;
    assert_has(&killed.output(), &format!("voter init --url {url}/mcp"));
    Agent(Browser::new(&url)).propose("Kept through a kill").await;
    assert_eq!(folder.metadata().unwrap().permissions().mode() & 0o067, 0);
    Finished::of(&mut privately("run", &folder), "").await.failed(78, "another `voter run`");

    let orphans = children(&killed, &["serve", "resolve", "-D"]);
    killed.signal(Signal::KILL);
    let mut run = Process::spawn(&mut privately("run", &folder));
    run.url().await;
    assert!(!orphans.into_iter().any(is_alive));
    assert_has(&Finished::of(&mut privately("status", &folder), "").await.succeeded(), "Kept through a kill");

    let children = children(&run, &["serve", "resolve", "-D"]);
    run.signal(Signal::INT);
    assert_eq!(run.exit_code().await, Some(0));
    assert!(!children.into_iter().any(is_alive));
}

#[tokio::test]
async fn a_killed_private_database_comes_back() {
    let (_parent, folder) = data_folder();
    let mut run = Process::spawn(&mut privately("run", &folder));
    let agent = Agent(Browser::new(&run.url().await));
    let id = agent.propose("Kept through a crash").await;
    kill_process(run.child("-D").unwrap(), Signal::KILL).unwrap();
    run.says("postgres ended").await;
    eventually("it takes a write", async || !agent.withdraw(id).await.is_error).await;
    run.signal(Signal::TERM);
    assert_eq!(run.exit_code().await, Some(0));
}

#[tokio::test]
async fn a_folder_of_another_major_version_is_left_alone() {
    let (_parent, folder) = data_folder();
    std::fs::create_dir_all(folder.join("cluster")).unwrap();
    std::fs::write(folder.join("cluster/PG_VERSION"), "99\n").unwrap();
    Finished::of(&mut privately("run", &folder), "").await.failed(78, "needs PostgreSQL 99");
}

#[tokio::test]
async fn the_private_database_minds_neither_a_comma_in_its_path_nor_libpqs_variables() {
    let (parent, _) = data_folder();
    let folder = parent.path().join("ours, new");
    let variables = [("PGSERVICE", "work"), ("PGSSLMODE", "verify-full"), ("PGTARGETSESSIONATTRS", "standby")];
    let mut run = Process::spawn(privately("run", &folder).envs(variables));
    run.url().await;
    Finished::of(privately("rules", &folder).envs(variables), "").await.succeeded();
    run.signal(Signal::TERM);
    assert_eq!(run.exit_code().await, Some(0));
}

#[tokio::test]
async fn a_copy_of_the_private_database_gives_no_number_out_again() {
    let (parent, folder) = data_folder();
    let propose_in = async |folder: &Path, prompt| {
        let mut run = Process::spawn(&mut privately("run", folder));
        let id = Agent(Browser::new(&run.url().await)).propose(prompt).await;
        run.signal(Signal::TERM);
        assert_eq!(run.exit_code().await, Some(0));
        id
    };
    assert_eq!(propose_in(&folder, "Kept").await, 1);
    let backup = parent.path().join("backup");
    // A file's time of change is read in whole seconds.
    pause(1_000).await;
    assert!(std::process::Command::new("cp").arg("-a").args([&folder, &backup]).status().unwrap().success());
    assert_eq!((propose_in(&folder, "Lost").await, propose_in(&backup, "New").await), (2, 1002));
}
