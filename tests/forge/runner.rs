//! Stands in for Gitea's runner, which no package offers. Gitea chooses each job and its text, and posts its status.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::gitea::{Gitea, RUNNER_TOKEN};
use crate::repo::Repo;
use crate::support::*;
use crate::workflow;

const SERVICE: &str = "/api/actions/runner.v1.RunnerService";

pub struct Runner {
    gitea: Browser,
    machine: Repo,
}

pub struct Job {
    pub has_passed: bool,
    pub output: String,
    /// The commit that the status goes on.
    pub head: String,
    pub base: String,
}

impl Runner {
    pub async fn register(gitea: &Gitea, machine: Repo) -> Self {
        let gitea = Browser::new(&format!("http://{}", gitea.address));
        let about = json!({ "name": "test", "token": RUNNER_TOKEN, "labels": ["ubuntu-latest"] });
        let runner = gitea.post_json(&format!("{SERVICE}/Register"), &about).await.ok().json()["runner"].take();
        let [id, token] = ["uuid", "token"].map(|key| runner[key].as_str().unwrap());
        Self { gitea: gitea.with("x-runner-uuid", id).with("x-runner-token", token), machine }
    }

    /// The next that is waiting, if any is.
    pub async fn run_one(&self) -> Option<Job> {
        let task = self.gitea.post_json(&format!("{SERVICE}/FetchTask"), &json!({})).await.ok().json()["task"].take();
        let workflow: Value =
            yaml_serde::from_slice(&BASE64_STANDARD.decode(task["workflowPayload"].as_str()?).unwrap()).unwrap();
        let ran = workflow::Job::run(&self.machine, &workflow, &task["context"]);
        let (has_passed, now) = (ran.code == 0, chrono::Utc::now());
        let state = json!({ "id": task["id"], "result": if has_passed { "RESULT_SUCCESS" } else { "RESULT_FAILURE" }, "startedAt": now, "stoppedAt": now });
        self.gitea.post_json(&format!("{SERVICE}/UpdateTask"), &json!({ "state": state })).await.ok();
        let pull = &task["context"]["event"]["pull_request"];
        let [head, base] = [&pull["head"]["sha"], &pull["base"]["ref"]].map(|it| it.as_str().unwrap().to_owned());
        Some(Job { has_passed, output: ran.output, head, base })
    }
}
