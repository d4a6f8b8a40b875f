//! A repository on Gitea whose branches are protected as `voter init --ci gitea` says, and a clone beside a board.

use serde_json::{Value, json};

use crate::gitea::Gitea;
use crate::repo::Repo;
use crate::runner::{Job, Runner};
use crate::support::*;

pub struct Site {
    pub gitea: Gitea,
    pub repo: Repo,
    runner: Runner,
}

impl Site {
    pub async fn start() -> Self {
        let (gitea, repo) = (Gitea::start().await, Repo::older_than_voter(Board::start().await));
        gitea.api("team", "POST /user/repos", json!({ "name": "shop" })).await;
        gitea.api("team", "PUT /repos/team/shop/collaborators/dev", json!({ "permission": "write" })).await;
        let told = repo.sh(&format!(
            "git remote add origin {}; voter init --agent claude --ci gitea",
            gitea.remote("dev", "team")
        ));
        repo.commit("");
        repo.sh("git push -u origin main; git push origin main:release/1");
        let checks = told.split('`').filter(|quoted| quoted.starts_with("Voter / "));
        for (branch, check) in ["main", "release/1"].into_iter().zip(checks) {
            let protection = json!({
                "rule_name": branch,
                "enable_push": false,
                "enable_status_check": true,
                "status_check_contexts": [check],
                "block_on_outdated_branch": true,
            });
            gitea.api("team", "POST /repos/team/shop/branch_protections", protection).await;
        }
        Self { runner: Runner::register(&gitea, repo.at("")).await, gitea, repo }
    }

    /// Starts a branch from the main one as the forge has it.
    pub fn branch(&self, name: &str) {
        self.repo.sh(&format!("git fetch; git checkout --no-track -B {name} origin/main"));
    }

    /// Pushes the branch that is checked out, and opens a pull request.
    pub async fn open(&self, base: &str) -> i64 {
        let head = self.repo.sh("git push -f origin HEAD >&2; git branch --show-current");
        self.open_as("dev", head.trim(), base).await
    }

    pub async fn open_as(&self, user: &str, head: &str, base: &str) -> i64 {
        let request = json!({ "title": "Work", "head": head, "base": base });
        let mut number = None;
        eventually("Gitea has taken the push in, and opens it", async || {
            number = self.gitea.try_api(user, "POST /repos/team/shop/pulls", request.clone()).await.json()["number"]
                .as_i64();
            number.is_some()
        })
        .await;
        number.unwrap()
    }

    pub async fn pull(&self, number: i64) -> Value {
        self.gitea.get(&format!("/pulls/{number}")).await
    }

    /// Runs jobs until one has judged the pull request as it is now.
    pub async fn check(&self, number: i64) -> Job {
        let (pull, mut found) = (self.pull(number).await, None);
        eventually("Gitea starts its job", async || {
            while let Some(job) = self.runner.run_one().await {
                if job.head == pull["head"]["sha"] && job.base == pull["base"]["ref"] {
                    found = Some(job);
                }
            }
            found.is_some()
        })
        .await;
        found.unwrap()
    }

    /// Returns why Gitea refuses, if it does.
    pub async fn try_merge(&self, number: i64, style: &str) -> Option<String> {
        let (route, mut reply) = (format!("POST /repos/team/shop/pulls/{number}/merge"), None);
        eventually("Gitea has looked for conflicts", async || {
            !reply
                .insert(self.gitea.try_api("dev", &route, json!({ "Do": style })).await)
                .text
                .contains("try again later")
        })
        .await;
        reply.filter(|reply| reply.status != 200).map(|reply| reply.text)
    }

    pub async fn is_refused(&self, number: i64, cause: &str) {
        let job = self.check(number).await;
        assert!(!job.has_passed, "{}", job.output);
        assert_has(&job.output, cause);
        assert_has(&self.try_merge(number, "merge").await.unwrap(), "status checks");
    }

    /// It passes and is merged, and what lands is the tree that was judged.
    pub async fn lands(&self, number: i64, style: &str) {
        let job = self.check(number).await;
        assert!(job.has_passed, "{}", job.output);
        let base = format!("origin/{}", job.base);
        let judged = self.repo.sh(&format!(
            "git fetch -q; git fetch -q origin refs/pull/{number}/head; git merge-tree --write-tree {base} FETCH_HEAD"
        ));
        let before = self.repo.id(&base);
        assert_eq!(self.try_merge(number, style).await, None, "{style}");
        assert_eq!(self.repo.sh(&format!("git fetch -q; git rev-parse {base}^{{tree}}")), judged, "{style}");
        self.repo.passes_offline(&format!("{before}..{base}")).await;
    }
}
