//! The commands of `docs/everyday.md`, as they are printed there. `tests/agents` has that page's agents.

use super::repo::Repo;
use crate::support::*;

#[tokio::test]
async fn a_formatter_a_revert_and_a_bots_pull_request_each_take_one_vote() {
    let page = include_str!("../../../docs/everyday.md");
    for (heading, before) in [
        ("## Propose", "git switch -c work; echo '  loose' >> b.txt; cargo() { sed -i 's/^ *//' b.txt; }"),
        ("### A revert", "git switch -c work; COMMIT=HEAD"),
        (
            "### A bot's pull request",
            "git switch -c bot/update; echo new > lock; git add lock; git commit -m Update; git push -u origin HEAD; git switch main",
        ),
    ] {
        let repo = Repo::start().await;
        repo.ship("echo one >> a.txt").await;
        repo.sh("git clone --bare . ../shop.git; git remote add origin ../shop.git; git push -u origin main");
        let recipe = page.split_once(heading).unwrap().1.split("```").nth(1).unwrap().trim_start_matches("sh");
        let (shell, script) = (repo.clone(), format!("{before}\n{}", recipe.replace("COMMIT", "$COMMIT")));
        let running = tokio::task::spawn_blocking(move || shell.sh(&script));
        eventually("the vote is open", async || repo.board.database.count("proposal").await == 2).await;
        repo.board.voter("ada").vote(2, "approve").await.ok();
        running.await.unwrap();
        assert_has(&repo.passes("origin/main..HEAD").await, "#2");
    }
}
