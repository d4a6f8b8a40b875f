//! The README's commands, as they are printed there.

use super::repo::Repo;
use crate::support::*;

/// Without the ids that differ from run to run.
fn steady(text: &str) -> String {
    let is_id = |word: &str| word.len() >= 8 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
    text.split([' ', '-', '.', '\n']).map(|word| if is_id(word) { "ID" } else { word }).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn one_change_goes_from_init_to_verify() {
    let repo = Repo::older_than_voter(Board::start().await);
    repo.commit("echo Shop > README.md");
    let blocks = include_str!("../../../README.md").split("```").filter_map(|block| block.strip_prefix("console"));
    let steps: Vec<_> = blocks.flat_map(|block| block.split("\n$ ").skip(1)).collect();
    assert!(steps[0].starts_with("voter init") && steps[steps.len() - 1].starts_with("voter verify"));

    for step in steps {
        let (command, expected) = step.split_once('\n').unwrap_or((step, ""));
        let shell = repo.clone();
        let running = tokio::task::spawn_blocking(move || shell.try_sh(command));
        if command.ends_with("--wait") {
            eventually("the vote is open", async || repo.board.database.count("proposal").await == 1).await;
            repo.board.voter("reviewer").vote(1, "approve").await.ok();
        }
        let output = running.await.unwrap();
        assert_eq!(output.status.code(), Some(expected.starts_with("FAIL").into()), "{command}: {output:?}");
        for line in expected.lines() {
            assert_has(&steady(&String::from_utf8_lossy(&output.stdout)), &steady(line.trim_end_matches('…')));
        }
    }
}
