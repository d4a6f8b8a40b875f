//! Stands in for Gitea's runner, which no package offers. Gitea chooses each job and its text, and posts its status.
//!
//! It runs a job's own scripts. Only the checkout, which is an action, is done by hand.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use crate::gitea::{Gitea, RUNNER_TOKEN};
use crate::repo::Repo;
use crate::support::*;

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
        let (context, mut script) = (&task["context"], "unset VOTER_URL\n".to_owned());
        for step in workflow["jobs"]["verify"]["steps"].as_array().unwrap() {
            if step["uses"].is_string() {
                assert_eq!(
                    (&step["uses"], step["with"]["fetch-depth"].to_string().trim_matches('"')),
                    (&json!("actions/checkout@v4"), "0")
                );
                let [server, repository] =
                    ["server_url", "repository"].map(|key| context[key].as_str().unwrap().trim_end_matches('/'));
                script += &format!(
                    "rm -rf job; git clone -q --branch {} {server}/{repository} job; cd job\n",
                    step["with"]["ref"]
                );
                continue;
            }
            for (name, value) in step["env"].as_object().into_iter().flatten() {
                script += &format!(
                    "export {name}={}\n",
                    shlex::try_quote(&evaluate(value.as_str().unwrap(), context)).unwrap()
                );
            }
            script += &format!("{}\n", step["run"].as_str().unwrap());
        }
        let output = self.machine.try_sh(format!("exec 2>&1\n{script}"));
        let (has_passed, now) = (output.status.success(), chrono::Utc::now());
        let state = json!({ "id": task["id"], "result": if has_passed { "RESULT_SUCCESS" } else { "RESULT_FAILURE" }, "startedAt": now, "stoppedAt": now });
        self.gitea.post_json(&format!("{SERVICE}/UpdateTask"), &json!({ "state": state })).await.ok();
        let [head, base] = ["head.sha", "base.ref"]
            .map(|name| evaluate(&format!("${{{{ github.event.pull_request.{name} }}}}"), context));
        Some(Job { has_passed, output: String::from_utf8(output.stdout).unwrap(), head, base })
    }
}

/// As much of an expression as the workflow uses: names, `||` and `format`. It has no variables and no secrets.
fn evaluate(text: &str, context: &Value) -> String {
    let Some(expression) = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")) else {
        return text.to_owned();
    };
    let named = |name: &str| match context.pointer(&name.strip_prefix("github")?.replace('.', "/"))? {
        Value::String(text) => Some(text.clone()),
        number => Some(number.as_f64()?.to_string()),
    };
    let value =
        |term: &str| match term.strip_prefix("format('").and_then(|rest| rest.strip_suffix(')')?.split_once("', ")) {
            Some((pattern, name)) => Some(pattern.replace("{0}", &named(name)?)),
            None => named(term),
        };
    expression.split("||").find_map(|term| value(term.trim())).unwrap_or_default()
}
