//! Whose signature counts.

use super::recipes::recipe;
use super::repo::Repo;
use crate::support::*;

impl Repo {
    /// The same repository, beside another board.
    async fn with_board(&self, settings: &[(&str, &str)]) -> Self {
        Self { board: Board::with(settings).await.into(), ..self.clone() }
    }
}

#[tokio::test]
async fn ssh_keygen_checks_a_receipt_as_the_manual_shows() {
    let repo = Repo::start().await;
    repo.patch("echo x >> a.txt").await;
    let check = recipe("ssh-keygen -Y verify").replace("7-1f3a9c2e", "1-*").replace("5c1e09d2-4", "*");
    let check = check.replace("receipt=.voter/approvals/1-*.txt", "receipt=$(echo .voter/approvals/1-*.txt)");
    assert_has(&repo.sh(&check), r#"Good "voter-approval" signature"#);
    repo.sh("sed -i 's/$/\\r/' .voter/*/*.txt");
    assert_has(&repo.sh(&check), "Good");
    repo.sh("sed -i s/a.txt/b.txt/ .voter/approvals/*.txt");
    assert!(!repo.try_sh(&check).status.success());
}

#[tokio::test]
async fn a_branch_cannot_bring_its_own_key_unless_an_approval_names_it() {
    let repo = Repo::start().await;
    let foreign = repo.with_board(&[]).await;
    foreign.ship("git checkout -b work; echo x >> a.txt").await;
    for judge in [&repo, &foreign] {
        judge.fails("main..work", ".patch.gz: no key that the base trusts").await;
        judge.fails("main..work", "-1.txt: no key that the base trusts").await;
    }

    foreign.commit("git checkout -b key main; voter receipt");
    repo.plan(&["**"]).await;
    repo.commit("");
    repo.fails("main..key", "no key that the base trusts").await;
    repo.plan(&[".voter/boards/"]).await;
    repo.commit("");
    repo.passes("main..key").await;
    foreign.passes("key..work").await;
    repo.voter("verify key..work").await.failed(2, "is another board's");
}

#[tokio::test]
async fn boards_that_share_a_key_are_trusted_alike_and_all_must_free_a_file() {
    let repo = Repo::older_than_voter(Board::start().await);
    repo.sh("ssh-keygen -q -t ed25519 -N '' -f ../key");
    let key = repo.home.path().join("key");
    let shared = [("VOTER_SIGNING_KEY", key.to_str().unwrap())];
    let (first, second) = (repo.with_board(&shared).await, repo.with_board(&shared).await);
    first.commit("voter receipt");
    assert_eq!(repo.sh("grep ^ssh- .voter/boards/*"), repo.sh("cut -d' ' -f1,2 ../key.pub"));

    second.board.cli("policy add docs --path '*.md' --approvals 0").await;
    second.ship("git checkout -b work; echo x >> a.txt").await;
    second.passes("main..work").await;
    second.commit("touch notes.md");
    second.fails("main..work", "notes.md: no approval").await;
    first.board.cli("policy add docs --path '*.md' --approvals 0").await;
    first.commit("voter receipt");
    second.passes("main..work").await;
}

#[tokio::test]
async fn the_key_outlasts_a_restart_and_another_key_is_another_board() {
    let repo = Repo::start().await;
    let file = async |settings: &[(&str, &str)]| {
        Board::on(repo.board.database.clone(), settings).await.stranger().get("/mcp/board").await.ok().json()
    };
    let own = repo.board.stranger().get("/mcp/board").await.json();
    assert_eq!(file(&[]).await, own);

    repo.sh("cd; ssh-keygen -q -t ed25519 -N '' -f key; ssh-keygen -q -t ed25519 -N secret -f locked; ssh-keygen -q -t ecdsa -N '' -f other");
    let at = |name: &str| repo.home.path().join(name).to_str().unwrap().to_owned();
    assert_ne!(file(&[("VOTER_SIGNING_KEY", &at("key"))]).await["path"], own["path"]);
    for name in ["locked", "other", "key.pub", "missing"] {
        let refused = repo.board.try_cli(&format!("serve --signing-key {}", at(name))).await;
        refused.failed(78, "as VOTER_SIGNING_KEY");
    }
}

#[tokio::test]
async fn with_no_key_in_the_base_only_a_board_that_was_named_is_asked() {
    let repo = Repo::older_than_voter(Board::start().await);
    repo.ship("echo x >> a.txt").await;
    repo.voter("verify base..HEAD").await.succeeded();
    Finished::of(repo.command("verify base..HEAD").env_remove("VOTER_URL"), "").await.failed(2, "no key is trusted");
    repo.with_board(&[]).await.fails_once("base..HEAD", "no key that the base trusts").await;
}
