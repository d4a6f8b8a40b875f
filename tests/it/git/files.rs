//! Every kind of file, from `voter propose` through `voter record` to `voter verify`.

use super::repo::Repo;
use crate::support::*;

#[tokio::test]
async fn every_kind_of_change_passes_as_approved_and_fails_when_altered() {
    let repo = Repo::start().await;
    for (change, alteration, file) in [
        ("git mv a.txt moved.txt; echo x >> moved.txt", "echo y >> moved.txt", "moved.txt"),
        (r#"echo x > 'é "q" \ b'; echo x > $'t\tab'; echo x > $'n\nl'"#, r"echo y > $'n\nl'", "n l"),
        (r"printf 'caf\xe9\r\n' > $'\xe9'", r"printf 'caf\xe8\r\n' > $'\xe9'", r"\351"),
        ("chmod +x b.txt", "chmod -x b.txt", "b.txt"),
        ("ln -s b.txt link", "ln -sf /etc/passwd link", "link"),
        ("rm link; echo b.txt > link", "echo c >> link", "link"),
        (r"printf '\0\1\2' > logo.png", r"printf '\0\1\3' > logo.png", "logo.png"),
        (r"printf '\3' >> logo.png", r"printf '\4' >> logo.png", "logo.png"),
        ("touch empty; rm logo.png", "echo > empty", "empty"),
        ("rm empty; mkdir empty; printf x > empty/last", "echo x > empty/last", "empty/last"),
        ("echo x > '*.txt'; echo x > .mcp.json", "echo x >> b.txt", "b.txt"),
        ("rm -r empty; echo x > empty; git mv b.txt 'b c'", "git mv 'b c' b.txt", "b.txt"),
    ] {
        let id = repo.ship(change).await;
        repo.passes("HEAD^..HEAD --exact").await;
        assert_has(&repo.voter(&format!("record {id} -m Done")).await.succeeded(), "as approved");
        repo.sh(&format!("{alteration}; git add -A; git commit --amend --allow-empty --no-edit"));
        repo.fails("HEAD^..HEAD", file).await;
        repo.sh("git reset --hard 'HEAD@{1}'");
    }
    repo.passes("base..HEAD").await;
}

#[tokio::test]
async fn a_submodule_bump_is_seen_even_where_it_is_ignored() {
    let repo = Repo::start().await;
    repo.sh("git clone . ../lib; git -c protocol.file.allow=always submodule add ../lib lib
             git config -f .gitmodules submodule.lib.ignore all; git config --global diff.ignoreSubmodules all
             git add -A; git commit -m Library");
    let bump = "git -C lib commit --allow-empty -m Bump";
    let stage = "git update-index lib";
    repo.commit(&format!("{bump}; {stage}"));
    repo.fails("HEAD^..HEAD", "lib: no approval").await;

    repo.patch(bump).await;
    repo.commit(stage);
    repo.passes("HEAD^..HEAD").await;
    repo.commit(&format!("git reset --soft HEAD^; {bump}; {stage}"));
    repo.fails("HEAD^..HEAD", "lib: it differs from the patch of #1").await;
}

#[tokio::test]
async fn a_tree_made_by_hand_hides_nothing() {
    let repo = Repo::start().await;
    repo.plan(&["docs/"]).await;
    repo.ship("echo approved > c.txt").await;
    for (entries, cause) in [
        (
            r#"printf '040000 tree %s\tdocs\n' "$(printf '040000 tree %s\t..\n' "$(git rev-parse base^{tree})" | git mktree)"; git ls-tree HEAD"#,
            "docs/../a.txt",
        ),
        (r#"printf '100644 blob %s\tc.txt\n' "$(git rev-parse HEAD:a.txt)"; git ls-tree HEAD"#, "c.txt"),
        (r#"git ls-tree HEAD; printf '100644 blob %s\tc.txt\n' "$(git rev-parse HEAD:a.txt)""#, "c.txt"),
    ] {
        repo.sh(&format!(
            r#"git branch -f crafted "$(git commit-tree -p base -m Docs "$( ({entries}) | git mktree)")""#
        ));
        repo.fails("base..crafted", cause).await;
    }
}

#[tokio::test]
async fn a_repository_may_use_sha_256_and_start_with_an_approved_commit() {
    let repo = Repo::start().await;
    repo.sh("git init --object-format=sha256 ../modern");
    let modern = repo.at("modern");
    modern.ship("echo x > a.txt").await;
    modern.voter("record 1 -m Done").await.succeeded();
    for range in ["HEAD".to_owned(), format!("{}..HEAD", "0".repeat(64))] {
        assert_has(&modern.voter(&format!("verify --exact --rebase {range}")).await.succeeded(), "#1, a patch");
    }
    modern.ship("echo y >> a.txt").await;
    modern.passes("HEAD^..HEAD").await;
}
