//! The recipes of `docs/verify.md`, as they are printed there, and the jobs that `voter init --ci` writes.

use serde_json::Value;

use super::repo::Repo;
use crate::support::*;

/// The code block that holds `mark`.
pub fn recipe(mark: &str) -> &'static str {
    let mut blocks = include_str!("../../../docs/verify.md").split("```").skip(1).step_by(2);
    blocks.find(|block| block.contains(mark)).unwrap().split_once('\n').unwrap().1
}

/// `shop` with a bare `origin` that has `main` and `release/1`.
async fn with_origin(set_up: &str) -> Repo {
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

/// Runs a job's last step in a fresh clone, for pull requests of every kind. `variables` are those of one from `head`
/// towards `branch`.
async fn a_job_judges(forge: &str, file: &str, variables: fn(&str, &str) -> String) {
    let repo = with_origin(&format!("voter init --agent claude --ci {forge}")).await;
    let job: Value = yaml_serde::from_str(&repo.sh(&format!("cat {file}"))).unwrap();
    let steps = [&job["jobs"]["verify"]["steps"][2]["run"], &job["voter"]["script"][1]];
    let script = steps.into_iter().find_map(Value::as_str).unwrap();
    let passes = |branch: &str| {
        repo.sh("git push -f origin HEAD:refs/pull/7/head HEAD:refs/heads/queue; rm -rf ../runner; git clone ../shop.git ../runner");
        let variables = variables(branch, &repo.id("HEAD"));
        let output = repo.at("runner").try_sh(format!("unset VOTER_URL; {variables}\n{script}"));
        assert_ne!(output.status.code(), Some(2), "{output:?}");
        output.status.success()
    };
    repo.sh("git checkout -b work");
    repo.plan(&["a.txt"]).await;
    repo.commit("echo x >> a.txt");
    assert_eq!(["main", "release/1"].map(passes), [true, false]);
    repo.sh("git push origin work:main");
    assert!(passes("release/1"));
    repo.commit("echo y >> a.txt");
    assert_eq!(["main", "release/1"].map(passes), [false, false]);
}

#[tokio::test]
async fn the_workflow_judges_a_pull_request() {
    let variables = |branch: &str, head: &str| format!("MAIN=main BRANCH=refs/heads/{branch} HEAD={head} PULL=7");
    a_job_judges("github", ".github/workflows/voter.yml", variables).await;
}

#[tokio::test]
async fn the_workflow_judges_an_entry_of_a_merge_queue() {
    let variables = |branch: &str, head: &str| {
        format!(
            "MAIN=main BRANCH=refs/heads/{branch} QUEUE_BASE=$(git rev-parse origin/{branch})
             QUEUE=refs/heads/gh-readonly-queue/{branch}/pr-7-$QUEUE_BASE
             HEAD=$(git commit-tree -m Queued -p $QUEUE_BASE {head}^{{tree}})"
        )
    };
    a_job_judges("github", ".github/workflows/voter.yml", variables).await;
}

#[tokio::test]
async fn the_gitlab_job_judges_a_merge_request() {
    let variables =
        |branch: &str, head: &str| format!("CI_MERGE_REQUEST_TARGET_BRANCH_NAME={branch} CI_COMMIT_SHA={head}");
    a_job_judges("gitlab", ".voter/gitlab-ci.yml", variables).await;
}

#[tokio::test]
async fn init_says_what_makes_a_job_binding_and_asks_the_board_only_if_told_to() {
    let repo = Repo::start().await;
    let job = || repo.sh("cat .github/workflows/voter.yml");
    assert_has(&repo.sh("voter init --agent claude --ci GitHub --main trunk"), "`verify refs/heads/trunk`");
    assert_has(&job(), "verify --offline --rebase");
    assert_lacks(&job(), "VOTER_TOKEN");
    repo.sh("voter init --agent claude --ci github --online");
    assert_has(&job(), "verify --rebase");
    assert_has(&job(), "secrets.VOTER_TOKEN");
    repo.voter("init --agent claude --ci github --main '$(id)'").await.failed(2, "only letters");

    repo.sh("echo 'own: {}' > .gitlab-ci.yml; voter init --agent claude --ci gitlab");
    assert_eq!(repo.sh("cat .gitlab-ci.yml"), "own: {}\n");
}
