//! Ordinary git needs no further vote, and no trick of history gets past the tree.

use super::repo::Repo;
use crate::support::*;

#[tokio::test]
async fn a_stacked_branch_passes_after_the_one_below_it_was_squashed() {
    let repo = Repo::start().await;
    repo.ship("git checkout -b lower; sed -i 's/^5$/five/' a.txt").await;
    repo.ship("git checkout -b upper; sed -i 's/^30$/thirty/' a.txt").await;
    repo.sh("git checkout main; git merge --squash lower; git commit -m Squashed");
    for update in ["git checkout upper", "git merge main", "git reset --hard HEAD^; git rebase --onto main lower"] {
        repo.sh(update);
        assert_eq!(repo.voter("receipt").await.succeeded(), "No receipt to write.\n");
        let report = repo.passes("main..upper --exact --rebase").await;
        assert!(report.starts_with("ok   #2, a patch approved by ada\nVerified"), "{report}");
    }
}

#[tokio::test]
async fn a_patch_is_cherry_picked_onto_a_release_even_one_older_than_voter_and_merged_back() {
    let repo = Repo::older_than_voter(Board::start().await);
    repo.sh("git branch -m master; git branch ancient");
    repo.commit("voter init --agent claude");
    assert_has(&repo.sh("cat .voter/config.toml"), r#"main = "master""#);
    repo.commit("git branch release; sed -i 1d a.txt");
    repo.ship("git checkout -b fix; sed -i 's/^20$/twenty/' a.txt").await;
    repo.passes("master..fix").await;
    repo.sh("git checkout master; git merge fix");

    repo.sh("git checkout -b old ancient; git cherry-pick fix; git checkout -b new release; git cherry-pick fix");
    repo.passes("release..new --exact").await;
    repo.passes("ancient..old --exact --trust master").await;
    repo.voter("verify ancient..old --exact").await.succeeded();
    repo.voter("verify ancient..old --offline").await.failed(2, "no key is trusted");
    repo.passes("master..new").await;
}

#[tokio::test]
async fn a_revert_and_landing_the_change_again_each_take_one_vote_and_one_command() {
    for has_remote in [true, false] {
        let repo = Repo::start().await;
        repo.sh(if has_remote { "git clone --bare . ../shop.git; git remote add origin ../shop.git" } else { "" });
        repo.board.cli("policy add other --path other").await;
        repo.ship("echo x >> a.txt").await;
        for _ in ["revert", "land again"] {
            let base = if has_remote { "origin/main" } else { "before" };
            repo.sh(&format!(
                "git tag -f before; {} git revert --no-edit HEAD",
                if has_remote { "git push origin main;" } else { "" }
            ));
            repo.fails(&format!("{base}..HEAD"), "it has landed").await;
            repo.wait_for_approval(&format!("propose -m Revert --wait {base}..HEAD")).await;
            repo.sh("git commit --amend --no-edit");
            repo.passes(&format!("{base}..HEAD --exact")).await;
        }
        assert_eq!(repo.sh("tail -1 a.txt"), "x\n");
        assert_eq!(repo.passes("base..HEAD --exact").await.matches("a patch").count(), 3);
    }
}

#[tokio::test]
async fn a_merge_that_slips_a_change_in_or_drops_a_side_fails() {
    let repo = Repo::start().await;
    repo.ship("echo check >> b.txt").await;
    repo.ship("git checkout -b work base; echo x >> a.txt").await;
    repo.sh("git tag sound; git merge main");
    repo.passes("main..work --exact").await;
    repo.passes("base..work --exact").await;
    repo.sh("echo slipped >> b.txt; git commit -a --amend --no-edit");
    repo.fails("main..work", "b.txt: no approval").await;
    repo.sh("git reset --hard sound; git merge -s ours main");
    repo.fails("main..work", "b.txt: no approval").await;
}

#[tokio::test]
async fn a_conflict_fails_and_its_resolution_takes_a_vote_unless_a_plan_covers_it() {
    for (has_plan, votes) in [(false, 1), (true, 0)] {
        let repo = Repo::start().await;
        repo.ship("echo ours > a.txt").await;
        repo.ship("git checkout -b work base; echo theirs > a.txt; touch c.txt").await;
        if has_plan {
            repo.plan(&["a.txt"]).await;
            repo.commit("");
        }
        repo.fails("main..work", "a.txt: the merge has a conflict").await;
        assert_eq!(repo.mend("main..work --rebase").await, votes);
    }
}

#[tokio::test]
async fn an_edit_that_follows_a_rename_is_judged_where_it_lands() {
    let repo = Repo::start().await;
    repo.ship("git mv a.txt moved.txt").await;
    repo.ship("git checkout -b work base; echo x >> a.txt").await;
    repo.fails("main..work", "moved.txt: no approval").await;
    assert_eq!(repo.mend("main..work").await, 1);

    // Git takes the copy for the file's old name.
    repo.commit("git checkout --orphan copy base; git rm -rf b.txt .voter; mkdir docs; git mv a.txt docs/");
    repo.commit("git checkout -b gone; git merge --allow-unrelated-histories base; git rm docs/a.txt");
    repo.plan(&["docs/"]).await;
    repo.commit("");
    repo.commit("git checkout copy; echo slipped >> docs/a.txt");
    assert_has(&repo.sh("git checkout gone; git merge copy; cat a.txt"), "slipped");
    repo.fails("base..gone", "a.txt: no approval").await;
}

#[tokio::test]
async fn a_subtree_is_one_patch() {
    let repo = Repo::start().await;
    repo.commit("git checkout --orphan library; git rm -rf .; echo x > c.txt");
    repo.sh("git checkout -b work main; git merge -s ours --no-commit --allow-unrelated-histories library
             git read-tree --prefix=lib/ -u library; git commit -m Library");
    assert_eq!(repo.mend("main..work --exact").await, 1);
}

#[tokio::test]
async fn a_rebase_that_differs_from_the_merge_is_judged_too() {
    for history in [
        // It repeats a fix of the base's, and reverts it.
        "git checkout -b work base; git checkout main b.txt; git commit -m Again; git revert --no-edit HEAD",
        // Only its merge commit takes an edit back.
        "git checkout -b work base; echo slipped >> a.txt; git commit -am Slip
         git merge --no-commit main; git checkout main a.txt; git commit --no-edit",
    ] {
        let repo = Repo::start().await;
        repo.ship("echo fix >> b.txt").await;
        repo.sh(history);
        repo.ship("touch c.txt").await;
        repo.passes("main..work").await;
        repo.fails("main..work --rebase", "after a rebase, no approval covers it").await;
        repo.sh("git checkout -b rebased; git rebase main; git checkout work");
        repo.fails("main..rebased", "no approval covers it").await;
        assert_eq!(repo.mend("main..work --rebase").await, 0);
    }
}

#[tokio::test]
async fn two_branches_with_different_serials_do_not_conflict() {
    let repo = Repo::start().await;
    for (branch, has_news) in [("one", true), ("two", false), ("three", true)] {
        if has_news {
            repo.board.cli(&format!("policy add {branch} --path elsewhere")).await;
        }
        repo.ship(&format!("git checkout -b {branch} base; echo {branch} > {branch}")).await;
    }
    for branch in ["three", "one", "two"] {
        repo.passes(&format!("main..{branch} --rebase")).await;
        repo.sh(&format!("git checkout main; git merge {branch}"));
    }
    repo.commit("git checkout -b tidy; git rm .voter/boards/*-[12].txt; voter receipt");
    assert_eq!(repo.sh("ls .voter/boards | wc -l"), "1\n");
    repo.passes("main..tidy").await;
}

#[tokio::test]
async fn a_rebase_that_a_union_would_carry_through_a_conflict_fails() {
    for (attributes, passes) in
        [("*.md merge=union", false), ("[attr]both merge=union\nnews.* both", false), ("other.md merge=union", true)]
    {
        let repo = Repo::start().await;
        repo.commit(&format!("echo '{attributes}' > .gitattributes; echo one > news.md"));
        repo.commit("git checkout -b work; echo slipped >> news.md");
        repo.commit("echo one > news.md");
        repo.ship("touch c.txt").await;
        repo.ship("git checkout main; echo two >> news.md").await;
        repo.sh("git checkout work");
        if !passes {
            assert_has(&repo.sh("git checkout --detach; git rebase main; cat news.md; git checkout work"), "slipped");
            repo.fails("main..work --rebase", "news.md: after a rebase, `merge=union`").await;
        }
        let head = repo.id("HEAD");
        assert_eq!((repo.mend("main..work --rebase").await, repo.id("HEAD") == head), (0, passes));
    }
}

#[tokio::test]
async fn a_change_may_be_made_after_a_later_one_was_made_and_taken_back() {
    let repo = Repo::start().await;
    repo.patch("sed -i 's/^5$/first/' a.txt").await;
    repo.commit("git checkout a.txt");
    repo.ship("sed -i 's/^5$/second/' a.txt").await;
    repo.ship("sed -i 's/^second$/5/' a.txt").await;
    repo.commit("sed -i 's/^5$/first/' a.txt; git checkout HEAD~2 .voter");
    assert_eq!(repo.passes("base..HEAD").await.matches("a patch").count(), 3);
}
