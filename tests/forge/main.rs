//! The wall on a real forge. `bin/test-forge` runs this.

mod gitea;
#[allow(dead_code, reason = "other tests use the rest")]
#[path = "../it/git/repo.rs"]
mod repo;
mod runner;
mod site;
#[allow(dead_code, unused_imports, reason = "other tests use the rest")]
#[path = "../it/support/mod.rs"]
mod support;
#[path = "../it/git/workflow.rs"]
mod workflow;

use serde_json::{Value, json};

use repo::Repo;
use site::Site;
use support::*;

#[tokio::test]
async fn the_workflows_pass_actionlint() {
    let (repo, release) = (Repo::start().await, PublishedRelease::start().await);
    for forge in ["github", "gitea"] {
        for options in [String::new(), format!("--online --release {}", release.url)] {
            repo.voter(&format!("init --agent claude --ci {forge} {options}")).await.succeeded();
            repo.sh(&format!("actionlint .{forge}/workflows/*"));
        }
    }
    repo.sh(concat!("cd '", env!("CARGO_MANIFEST_DIR"), "'; actionlint .github/workflows/*"));

    // It reads an action's inputs, and not its scripts.
    let action: Value = yaml_serde::from_str(include_str!("../../action.yml")).unwrap();
    for step in action["runs"]["steps"].as_array().unwrap() {
        let script = shlex::try_quote(step["run"].as_str().unwrap()).unwrap();
        let variables: Vec<_> = step["env"].as_object().unwrap().keys().map(|name| format!("{name}=x")).collect();
        let variables = variables.join(" ");
        repo.sh(&format!("printf 'set -e; export {variables}\\n%s' {script} | shellcheck --shell bash -"));
    }
}

#[tokio::test]
async fn approved_work_lands_in_every_style_and_its_receipt_is_then_spent() {
    let site = Site::start().await;
    let repo = &site.repo;
    for style in ["merge", "squash", "rebase", "rebase-merge", "fast-forward-only"] {
        site.gitea
            .api(
                "team",
                "PATCH /repos/team/shop",
                json!({ "has_pull_requests": true, "allow_fast_forward_only_merge": true }),
            )
            .await;
        site.branch(style);
        repo.ship(&format!("echo {style} >> a.txt")).await;
        let plan = repo.plan(&["b.txt"]).await;
        repo.commit(&format!("echo {style} >> b.txt"));
        site.lands(site.open("main").await, style).await;

        site.branch(&format!("after-{style}"));
        repo.sh(&format!("echo more >> b.txt; voter receipt {plan}; git commit -am More -m 'Voter-Proposal: {plan}'"));
        site.is_refused(site.open("main").await, "b.txt: no approval covers it").await;
    }
    assert!(!repo.try_sh("git push origin HEAD:main").status.success());
}

#[tokio::test]
async fn a_branch_that_is_updated_either_way_or_stacked_needs_no_further_vote() {
    let site = Site::start().await;
    let (repo, mut pulls) = (&site.repo, Vec::new());
    for line in [5, 15, 17] {
        site.branch(&format!("line-{line}"));
        repo.ship(&format!("sed -i 's/^{line}$/changed/' a.txt")).await;
        pulls.push(site.open("main").await);
    }
    repo.ship("git checkout -b stacked; sed -i 's/^35$/changed/' a.txt").await;
    pulls.push(site.open("main").await);

    site.lands(pulls[0], "squash").await;
    for (pull, update, style) in
        [(pulls[1], "merge", "rebase"), (pulls[2], "rebase", "squash"), (pulls[3], "merge", "merge")]
    {
        let before = site.pull(pull).await["head"]["sha"].take();
        let update = async || {
            site.gitea
                .try_api("dev", &format!("POST /repos/team/shop/pulls/{pull}/update?style={update}"), json!({}))
                .await
                .status
                == 200
        };
        eventually("it is updated", update).await;
        eventually("it has moved", async || site.pull(pull).await["head"]["sha"] != before).await;
        site.lands(pull, style).await;
    }
    assert_eq!(repo.sh("git show origin/main:a.txt | grep -c changed"), "4\n");
}

#[tokio::test]
async fn two_pull_requests_cannot_share_a_plan_and_a_rebase_is_judged_as_gitea_makes_it() {
    let site = Site::start().await;
    let repo = &site.repo;
    site.branch("first");
    let plan = repo.plan(&["a.txt", "b.txt"]).await;
    repo.commit("echo fix >> b.txt");
    let first = site.open("main").await;
    repo.commit(&format!("git checkout -b second origin/main; voter receipt {plan}; echo other >> a.txt"));
    let second = site.open("main").await;
    assert!(site.check(second).await.has_passed);
    repo.sh("git checkout first; git commit --allow-empty -m Again; git push origin first");
    eventually("it has moved", async || site.pull(first).await["head"]["sha"] == repo.id("first")).await;
    site.lands(first, "squash").await;
    eventually("it is outdated", async || site.pull(second).await["base"]["sha"] == repo.id("origin/main")).await;
    assert_has(&site.try_merge(second, "merge").await.unwrap(), "behind");
    repo.sh("git checkout second; git merge origin/main; git push origin second");
    eventually("it has moved", async || site.pull(second).await["head"]["sha"] == repo.id("second")).await;
    site.is_refused(second, "a.txt: no approval covers it").await;

    // It repeats the fix, and reverts it.
    repo.sh("git checkout -b undo origin/main^; echo fix >> b.txt; git commit -am Again; git revert --no-edit HEAD; git merge origin/main");
    repo.ship("touch c.txt").await;
    repo.passes_offline("origin/main..undo").await;
    let undo = site.open("main").await;
    site.is_refused(undo, "b.txt: after a rebase, no approval covers it").await;
    repo.sh("git push origin origin/main:refs/heads/unguarded");
    site.gitea.api("dev", &format!("PATCH /repos/team/shop/pulls/{undo}"), json!({ "base": "unguarded" })).await;
    assert_eq!(site.try_merge(undo, "rebase").await, None);
    assert_lacks(&repo.sh("git fetch -q; git show origin/unguarded:b.txt"), "fix");
}

#[tokio::test]
async fn a_pull_request_cannot_weaken_its_check_or_take_it_to_another_base() {
    let site = Site::start().await;
    let repo = &site.repo;
    site.branch("sly");
    repo.plan(&["**"]).await;
    repo.commit("sed -i 's/voter verify/true/' .voter/action/*; sed -i '/.voter.action/,$d' .gitea/workflows/*");
    site.is_refused(site.open("main").await, "voter.yml: no approval covers it").await;

    site.branch("planned");
    repo.plan(&["a.txt"]).await;
    repo.commit("echo x >> a.txt");
    let pull = site.open("main").await;
    assert!(site.check(pull).await.has_passed);
    let point_at = async |base| {
        site.gitea.api("dev", &format!("PATCH /repos/team/shop/pulls/{pull}"), json!({ "base": base })).await
    };
    point_at("release/1").await;
    assert_has(&site.try_merge(pull, "merge").await.unwrap(), "status checks");
    site.is_refused(pull, "#2 is a plan, and --exact").await;
    let twin = site.open("main").await;
    assert!(site.check(twin).await.has_passed);
    assert_has(&site.try_merge(pull, "merge").await.unwrap(), "status checks");
    assert_eq!(site.try_merge(twin, "squash").await, None);

    site.lands(site.open_as("dev", "main", "release/1").await, "merge").await;
}

#[tokio::test]
async fn a_bots_pull_request_from_a_fork_takes_one_vote() {
    let site = Site::start().await;
    let (repo, fork) = (&site.repo, site.gitea.remote("bot", "bot"));
    site.gitea.api("bot", "POST /repos/team/shop/forks", json!({})).await;
    repo.sh(&format!("git clone -q {fork} ../bot; cd ../bot; echo 'left-pad 2' > lock; git add .; git commit -m Bump; git push origin HEAD:bump"));
    let pull = site.open_as("bot", "bot:bump", "main").await;
    site.is_refused(pull, "lock: no approval covers it").await;

    site.gitea.api("bot", "PUT /repos/bot/shop/collaborators/dev", json!({ "permission": "write" })).await;
    repo.sh(&format!("git fetch origin refs/pull/{pull}/head; git checkout -b bump FETCH_HEAD"));
    assert_eq!(repo.mend("--offline origin/main..HEAD").await, 1);
    repo.sh(&format!("git push {} bump", site.gitea.remote("dev", "bot")));
    eventually("it has moved", async || site.pull(pull).await["head"]["sha"] == repo.id("bump")).await;
    site.lands(pull, "squash").await;
}
