//! The recipes of `docs/verify.md`, as they are printed there.

use super::repo::Repo;
use crate::support::*;

/// The code block that holds `mark`.
pub fn recipe(mark: &str) -> &'static str {
    let mut blocks = include_str!("../../../docs/verify.md").split("```").skip(1).step_by(2);
    blocks.find(|block| block.contains(mark)).unwrap().split_once('\n').unwrap().1
}

/// `shop` with a bare `origin` that has `main` and `release/1`.
pub async fn with_origin(set_up: &str) -> Repo {
    let repo = Repo::start().await;
    repo.sh(&format!("{set_up}\ngit add -A; git commit --amend --no-edit; git tag -f base"));
    repo.sh("git init --bare ../shop.git; git remote add origin ../shop.git; git push -u origin main main:release/1");
    repo
}

async fn with_hook(mark: &str, hook: &str, set_up: &str) -> Repo {
    let repo = with_origin(set_up).await;
    std::fs::write(repo.path.join(hook), recipe(mark)).unwrap();
    repo.sh(&format!("chmod +x {hook}"));
    repo
}

#[track_caller]
fn refused(repo: &Repo, push: &str, cause: &str) {
    let before = repo.sh("git ls-remote origin");
    let output = repo.try_sh(format!("{push} 2>&1"));
    assert_has(&String::from_utf8_lossy(&output.stdout), cause);
    assert!(!output.status.success());
    assert_eq!(repo.sh("git ls-remote origin"), before);
}

async fn only_protected_branches_are_guarded(repo: &Repo) {
    repo.commit("git checkout -b draft; echo x >> a.txt");
    repo.sh("git notes add -m Note; git tag -a draft-1 -m One; git push origin draft draft-1 refs/notes/commits");
    for branch in ["main", "release/1", "release/2"] {
        refused(repo, &format!("git push origin draft:refs/heads/{branch}"), "a.txt: no approval");
    }

    repo.sh("git checkout main; git push origin --delete draft");
    repo.plan(&["b.txt"]).await;
    let planned = repo.commit("echo x >> b.txt");
    repo.ship("echo x >> a.txt").await;
    repo.sh("git push origin main; git push origin main:release/2");
    repo.commit("echo y >> b.txt");
    refused(repo, "git push origin main", "b.txt: no approval");

    repo.sh(
        "git reset --hard origin/main; git checkout -b fix base; git cherry-pick main; git push origin fix:release/1",
    );
    repo.sh(&format!("git cherry-pick {planned}"));
    refused(repo, "git push origin fix:release/1", "#1 is a plan");
    repo.sh("git reset --hard HEAD^; git merge origin/main; git push origin fix:release/1");
}

#[tokio::test]
async fn pre_push() {
    let set_up = "git lfs install --local; git lfs track '*.bin' '*.gz'; voter init --agent claude";
    let repo = with_hook("hooks/pre-push", ".git/hooks/pre-push", set_up).await;
    only_protected_branches_are_guarded(&repo).await;

    repo.ship("git checkout main; echo large > logo.bin").await;
    assert_has(&repo.sh("git show HEAD:logo.bin; git push origin main"), "git-lfs");
    assert_eq!(repo.sh("cat $(find ../shop.git/lfs/objects -type f)"), "large\n");
}

#[tokio::test]
async fn pre_receive() {
    let repo = with_hook("hooks/pre-receive", "../shop.git/hooks/pre-receive", "").await;
    only_protected_branches_are_guarded(&repo).await;
    for push in ["--force origin base:main", "origin --delete main", "--force origin base:release/1"] {
        refused(&repo, &format!("git push {push}"), "only moves forward");
    }
}

#[tokio::test]
async fn the_server_guards_its_main_branch_under_any_name() {
    let repo = with_hook("hooks/pre-receive", "../shop.git/hooks/pre-receive", "").await;
    repo.commit("git -C ../shop.git branch -m main master; echo x >> a.txt");
    refused(&repo, "git push origin main:master", "a.txt: no approval");
    repo.sh("git -C ../shop.git symbolic-ref HEAD refs/heads/unborn");
    refused(&repo, "git push origin main:master", "Name the main branch");
}
