//! The jobs that `voter init --ci` writes. Their scripts block, so the release's server needs another thread.

use std::env::consts::ARCH;

use serde_json::{Value, json};

use super::recipes::with_origin;
use super::repo::Repo;
use super::workflow::Job;
use crate::support::*;

/// Runs the job for a request from the branch that is checked out towards the named one. Gives its exit code and output.
type Forge = fn(&Repo, &str) -> (i32, String);

fn yaml(repo: &Repo, file: &str) -> Value {
    yaml_serde::from_str(&repo.sh(&format!("git show origin/main:{file}"))).unwrap()
}

fn workflow(repo: &Repo, event: &Value) -> (i32, String) {
    let (machine, workflow) = (repo.at(""), yaml(repo, ".github/workflows/voter.yml"));
    let context = json!({ "server_url": machine.path, "repository": "shop.git", "event": event });
    let job = Job::run(&machine, &workflow, &context);
    (job.code, job.output)
}

fn pull_request(repo: &Repo, branch: &str) -> (i32, String) {
    repo.sh("git push -f origin HEAD:refs/pull/7/head");
    workflow(
        repo,
        &json!({ "pull_request": { "number": 7, "base": { "ref": branch }, "head": { "sha": repo.id("HEAD") } } }),
    )
}

fn merge_queue(repo: &Repo, branch: &str) -> (i32, String) {
    let base = repo.id(&format!("origin/{branch}"));
    let head = repo.sh(&format!("git commit-tree -m Queued -p {base} HEAD^{{tree}}")).trim().to_owned();
    let queue = format!("refs/heads/gh-readonly-queue/{branch}/pr-7-{base}");
    repo.sh(&format!("git push -f origin HEAD:refs/pull/7/head {head}:{queue}"));
    let group =
        json!({ "base_ref": format!("refs/heads/{branch}"), "base_sha": base, "head_ref": queue, "head_sha": head });
    workflow(repo, &json!({ "merge_group": group }))
}

fn merge_request(repo: &Repo, branch: &str) -> (i32, String) {
    let lines: Vec<String> =
        serde_json::from_value(yaml(repo, ".voter/gitlab-ci.yml")["voter"]["script"].take()).unwrap();
    repo.sh("git push -f origin HEAD:refs/heads/request; rm -rf ../runner; mkdir -p ../temp; git clone ../shop.git ../runner");
    let output = repo.at("runner").try_sh(format!(
        "exec 2>&1; unset VOTER_URL; export TMPDIR=$HOME/temp
         CI_PROJECT_DIR=$PWD CI_MERGE_REQUEST_TARGET_BRANCH_NAME={branch} CI_COMMIT_SHA={}\n{}",
        repo.id("HEAD"),
        lines.join("\n")
    ));
    (output.status.code().unwrap(), String::from_utf8(output.stdout).unwrap())
}

async fn a_job_judges(name: &str, forge: Forge) {
    let repo = with_origin(&format!("voter init --agent claude --ci {name}")).await;
    let code = |branch| forge(&repo, branch).0;
    repo.sh("git checkout -b work");
    repo.plan(&["a.txt"]).await;
    repo.commit("echo x >> a.txt");
    assert_eq!(["main", "release/1"].map(code), [0, 1]);
    repo.sh("git push origin work:main");
    assert_eq!(code("release/1"), 0);
    repo.commit("echo y >> a.txt");
    assert_eq!(["main", "release/1"].map(code), [1, 1]);
}

#[tokio::test]
async fn the_workflow_judges_a_pull_request() {
    a_job_judges("github", pull_request).await;
}

#[tokio::test]
async fn the_workflow_judges_an_entry_of_a_merge_queue() {
    a_job_judges("github", merge_queue).await;
}

#[tokio::test]
async fn the_gitlab_job_judges_a_merge_request() {
    a_job_judges("gitlab", merge_request).await;
}

#[tokio::test(flavor = "multi_thread", worker_threads = 1)]
async fn a_job_runs_the_release_that_was_pinned_and_no_other() {
    for (name, forge) in [("github", pull_request as Forge), ("gitlab", merge_request)] {
        let (release, target) = (PublishedRelease::start().await, format!("{ARCH}-unknown-linux-gnu"));
        let repo = with_origin(&format!("voter init --agent claude --ci {name} --release ' {}/ '", release.url)).await;
        repo.ship("git checkout -b work; echo x >> a.txt").await;
        let (code, output) = forge(&repo, "main");
        assert_eq!((code, output.matches(&format!("from {target}")).count()), (0, 2), "{output}");

        let fails = |cause| {
            let (code, output) = forge(&repo, "main");
            assert_eq!(code, 1, "{output}");
            assert_has(&output, cause);
            assert_lacks(&output, "replaced");
        };
        release.pack(&target, "echo replaced");
        fails("does not have this release's checksum");
        release.seal();
        fails("install.sh: FAILED");
    }
}

#[tokio::test]
async fn a_pull_request_cannot_change_the_action_that_judges_it() {
    let repo = with_origin("voter init --agent claude --ci github").await;
    repo.sh("git checkout -b work");
    repo.plan(&["**"]).await;
    repo.commit("sed -i 's/voter verify/true/' .voter/action/action.yml");
    let (code, output) = pull_request(&repo, "main");
    assert_eq!(code, 1);
    assert_has(&output, "action.yml: no approval covers it");
}

#[tokio::test]
async fn init_writes_nothing_for_a_release_that_it_cannot_pin() {
    let (repo, release, sign_in) = (Repo::start().await, PublishedRelease::start().await, StandIn::start().await);
    sign_in.answer("<h1>Sign in</h1>");
    for (address, cause) in [
        (format!("{}/v9", release.url), "404"),
        (sign_in.url.clone(), "is not Voter's install script"),
        (format!("{}/$(id)", release.url), "only letters"),
        (release.url.replace("//", "//ada:secret@"), "only letters"),
        ("releases/v1".into(), "starts with http"),
    ] {
        repo.voter(&format!("init --agent claude --ci github --release '{address}'")).await.failed(2, cause);
        assert_eq!(repo.sh("git status --short"), "");
    }
    let told = repo.voter(&format!("init --agent claude --ci github --release {}/install.sh", release.url)).await;
    assert_lacks(&told.succeeded(), "VOTER_SOURCE");
    assert_has(&repo.voter("init --agent claude --ci github --release ''").await.succeeded(), "VOTER_SOURCE");
}

#[tokio::test]
async fn a_job_asks_the_board_only_if_told_to() {
    for (name, forge) in [("github", pull_request as Forge), ("gitlab", merge_request)] {
        for (option, expected) in [("", 0), ("--online", 1)] {
            let repo = with_origin(&format!("voter init --agent claude --ci {name} {option}")).await;
            repo.sh("git checkout -b work");
            let id = repo.plan(&["a.txt"]).await;
            repo.commit("echo x >> a.txt");
            repo.board.agent().withdraw(id).await.ok();
            assert_eq!(forge(&repo, "main").0, expected, "{name} {option}");
        }
    }
}

#[tokio::test]
async fn init_says_what_makes_a_job_binding() {
    let repo = Repo::start().await;
    let job = || repo.sh("cat .github/workflows/voter.yml");
    assert_has(&repo.sh("voter init --agent claude --ci GitHub --main trunk"), "`verify refs/heads/trunk`");
    assert_lacks(&job(), "VOTER_TOKEN");
    assert_has(&repo.sh("cat .voter/action/action.yml"), r#"verify ${offline:+"$offline"} --rebase"#);
    repo.sh("voter init --agent claude --ci github --online");
    assert_has(&job(), "secrets.VOTER_TOKEN");
    repo.voter("init --agent claude --ci github --main '$(id)'").await.failed(2, "only letters");

    repo.sh("echo 'own: {}' > .gitlab-ci.yml; voter init --agent claude --ci gitlab");
    assert_eq!(repo.sh("cat .gitlab-ci.yml"), "own: {}\n");
}
