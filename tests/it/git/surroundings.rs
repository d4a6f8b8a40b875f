//! Nothing but the trees and the signatures decides: no setting, no ref, and no kind of clone.

use super::repo::Repo;
use crate::support::*;

const ODD_SETTINGS: &str = "
    echo 'sub/*' > ~/order
    for setting in diff.noprefix=true diff.external=false diff.context=0 diff.renames=copies diff.relative=true \
        diff.orderFile=$HOME/order color.ui=always color.diff=always log.showSignature=true log.showRoot=false \
        format.pretty=oneline i18n.logOutputEncoding=UTF-16 apply.whitespace=fix apply.ignoreWhitespace=change \
        status.showUntrackedFiles=no core.abbrev=4 grep.patternType=perl core.splitIndex=true merge.default=union
    do git config --global ${setting/=/ }; git config ${setting/=/ }; done";

#[tokio::test]
async fn settings_and_variables_change_no_result() {
    let repo = Repo::start().await;
    repo.sh("echo 'x ' >> a.txt; mkdir sub; echo new > sub/c.txt");
    let plain = repo.propose("").await;
    repo.sh(ODD_SETTINGS);
    let mut odd = repo.at("shop/sub").command("propose -m Change");
    odd.env("GIT_DIFF_OPTS", "-u0").env("GIT_EXTERNAL_DIFF", "false").env("GIT_INDEX_FILE", "/missing");
    assert_has(&Finished::of(&mut odd, "").await.succeeded(), &format!("#{plain} "));

    repo.approve(plain).await;
    repo.commit("");
    repo.at("shop/sub").passes("base..HEAD").await;
    repo.sh("sed -i 's/x $/x/' a.txt; git commit -a --amend --no-edit");
    repo.fails("base..HEAD", "a.txt: it differs").await;
}

#[tokio::test]
async fn replacements_and_grafts_hide_nothing() {
    let repo = Repo::start().await;
    repo.plan(&["a.txt"]).await;
    let honest = repo.commit("echo x >> a.txt");
    let hidden = repo.commit("echo x >> b.txt");
    for disguise in [
        format!("git replace {hidden} {honest}"),
        format!("git replace {hidden}:b.txt base:b.txt"),
        format!("echo $(git rev-parse base) {hidden} > .git/info/grafts; echo {hidden} >> .git/info/grafts"),
    ] {
        repo.sh(&disguise);
        repo.fails("base..HEAD", "b.txt: no approval").await;
    }
}

#[tokio::test]
async fn attributes_and_merge_drivers_have_no_say() {
    let repo = Repo::start().await;
    repo.commit("echo '* merge=union -diff' | tee .gitattributes > .git/info/attributes");
    repo.commit("git branch work; sed -i 's/^20$/ours/' a.txt");
    repo.ship("git checkout work; sed -i 's/^20$/theirs/' a.txt").await;
    assert_has(&repo.board.agent().0.get("/mcp/proposals/1/patch").await.text, "+theirs");
    repo.sh("git checkout -b merged; git merge main; git rebase main work");
    repo.fails("main..merged", "does not apply").await;
    repo.fails("main..work", "does not apply").await;
    repo.fails("main..merged^", "has a conflict").await;
}

/// `work` has an approved patch, which was rebased once and which `main` has moved on from since.
async fn served() -> Repo {
    let repo = Repo::start().await;
    repo.commit("echo old >> b.txt");
    repo.ship("git checkout -b work; sed -i 's/^20$/twenty/' a.txt").await;
    repo.commit("git checkout main; sed -i 's/^18$/eighteen/' a.txt");
    repo.commit("git rebase main work; git checkout main; sed -i 1d a.txt; git mv b.txt c.txt");
    repo.sh("git config uploadpack.allowFilter true; git config uploadpack.allowAnySHA1InWant true");
    repo
}

#[tokio::test]
async fn a_shallow_clone_can_tell_only_if_it_reaches_the_merge_base() {
    let repo = served().await;
    repo.sh("for depth in 1 2 3; do git clone --bare --no-single-branch --depth $depth file://$PWD ../$depth; done");
    repo.at("1").voter("verify main..work").await.failed(2, "git fetch --unshallow");
    repo.at("1").voter("propose -m Change work").await.failed(2, "git fetch --unshallow");
    repo.at("2").voter("propose -m Change work^").await.failed(2, "git fetch --unshallow");
    repo.at("3").passes("main..work --rebase").await;
}

#[tokio::test]
async fn a_partial_clone_fetches_what_it_lacks_by_the_users_ssh_command() {
    let repo = served().await;
    repo.sh(r#"printf '#!/bin/sh\nfor last; do :; done; exec sh -c "$last"\n' > ../ssh; chmod +x ../ssh"#);
    for filter in ["blob:none", "tree:0"] {
        let ssh = "export GIT_SSH_COMMAND=~/ssh GIT_SSH_VARIANT=ssh";
        repo.sh(&format!("{ssh}; rm -rf ../partial; git clone --filter={filter} ssh://nowhere.invalid$PWD ../partial"));
        let clone = repo.at("partial");
        assert_eq!(
            clone.try_sh("GIT_SSH_COMMAND=false voter verify --offline main..origin/work").status.code(),
            Some(2)
        );
        assert_has(&clone.sh(&format!("{ssh}; voter verify --offline --rebase main..origin/work")), "#1, a patch");
        assert_has(&clone.sh(&format!("{ssh}; voter record 1 -m Done main..origin/work")), "as approved");
        clone.sh(&format!("{ssh}; voter propose -m Change main..origin/work; git checkout work; voter receipt"));
    }
}

#[tokio::test]
async fn the_default_range_is_what_the_upstream_lacks_in_a_linked_worktree_too() {
    let repo = Repo::start().await;
    repo.voter("verify").await.failed(2, "no upstream");
    repo.sh("git worktree add --track -b work ../linked main");
    let linked = repo.at("linked");
    assert_has(&linked.passes("").await, "nothing here");
    linked.ship("echo x >> a.txt").await;
    assert_has(&linked.passes("").await, "#1");
    repo.passes("main..work").await;
}

#[tokio::test]
async fn what_cannot_be_told_is_exit_2() {
    let repo = Repo::start().await;
    repo.ship("echo x >> a.txt").await;
    repo.sh(
        "git update-ref refs/remotes/origin/main base; git tag origin/main; git config core.warnAmbiguousRefs false",
    );
    for (range, cause) in [
        ("origin/main..HEAD", "names more than one thing"),
        ("missing..HEAD", "names no commit"),
        ("base..0000000", "names no commit"),
        ("..HEAD", "is not a range"),
        ("''", "is not a range"),
        ("base...HEAD", "is not a range"),
        ("-- --all..HEAD", "names no commit"),
    ] {
        repo.voter(&format!("verify {range}")).await.failed(2, cause);
    }
    let nobody = format!("--url http://127.0.0.1:{}/mcp", free_port());
    for command in ["verify base..HEAD", "propose -m Change base..HEAD", "receipt", "record 1 -m Done"] {
        repo.voter(&format!("{command} {nobody}")).await.failed(2, "cannot reach Voter");
        repo.at("").voter(command).await.failed(2, "not a git repository");
    }
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    Finished::of(repo.command("verify base..HEAD").stdout(writer), "").await.failed(2, "Broken pipe");
}

#[tokio::test]
async fn the_routes_want_the_token() {
    let repo = Repo::older_than_voter(Board::with(&[("VOTER_TOKEN", "hunter2")]).await);
    repo.commit("echo x >> a.txt");
    for command in ["verify base..HEAD", "propose -m Change base..HEAD", "receipt", "record 1 -m Done"] {
        repo.voter(command).await.failed(2, "VOTER_TOKEN");
    }
    repo.board.voter("ada").vote(repo.propose("base..HEAD --token hunter2").await, "approve").await.ok();
    assert_eq!(repo.board.stranger().get("/mcp/proposals/1/patch").await.status, 401);
    repo.commit("voter receipt 1 --token hunter2");
    repo.voter("verify base..HEAD --token hunter2").await.succeeded();
}

#[tokio::test]
async fn a_file_named_like_one_of_gits_own_is_only_a_file() {
    let repo = Repo::start().await;
    repo.ship("git checkout -b work; echo elsewhere > commondir; echo x >> a.txt").await;
    repo.commit("git checkout main; echo elsewhere > commondir");
    repo.sh("git rebase main work");
    repo.passes("main..work").await;
}

#[tokio::test]
async fn a_partial_clone_asks_its_remote_for_no_commit_of_a_submodule() {
    let repo = Repo::start().await;
    let link =
        |digit: &str| format!("git update-index --add --cacheinfo 160000,{},sub; git commit -m Link", digit.repeat(40));
    repo.sh(&format!("mkdir sub; {}; git checkout -b work; {}", link("1"), link("2")));
    repo.wait_for_approval("propose -m Move --wait main..work").await;
    repo.sh("git commit -m Receipt; git config uploadpack.allowFilter true; git clone --bare --filter=blob:none file://$PWD ../partial");
    repo.at("partial").passes("main..work").await;
}
