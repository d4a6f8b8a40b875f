//! Runs a workflow's job as a runner would: each script in a shell of its own. Only the checkout is done by hand.

use std::fmt::Write;

use serde_json::{Value, json};

use super::repo::Repo;

pub struct Job<'a> {
    machine: &'a Repo,
    /// The forge's `github` context.
    context: &'a Value,
    pub code: i32,
    pub output: String,
}

impl<'a> Job<'a> {
    pub fn run(machine: &'a Repo, workflow: &Value, context: &'a Value) -> Self {
        machine.sh("rm -rf runner; mkdir -p runner/job runner/temp; touch runner/path");
        let mut job = Self { machine, context, code: 0, output: String::new() };
        job.steps(&workflow["jobs"]["verify"]["steps"], &Value::Null);
        job
    }

    fn steps(&mut self, steps: &Value, inputs: &Value) {
        let names = json!({ "github": self.context, "inputs": inputs });
        for step in steps.as_array().unwrap() {
            match step["uses"].as_str() {
                _ if self.code != 0 => {}
                Some("actions/checkout@v4") => {
                    assert_eq!(evaluate(&step["with"]["fetch-depth"], &names), "0");
                    let [server, repository] = ["server_url", "repository"]
                        .map(|key| self.context[key].as_str().unwrap().trim_end_matches('/'));
                    self.sh(&format!("git clone -q --branch {} {server}/{repository} .", step["with"]["ref"]));
                }
                Some(folder) => {
                    let text = self.machine.sh(&format!("cat runner/job/{folder}/action.yml"));
                    let (action, mut inputs): (Value, _) = (yaml_serde::from_str(&text).unwrap(), json!({}));
                    for (name, input) in action["inputs"].as_object().unwrap() {
                        inputs[name] = evaluate(step["with"].get(name).unwrap_or(&input["default"]), &names).into();
                    }
                    self.steps(&action["runs"]["steps"], &inputs);
                }
                None => {
                    let mut script = String::new();
                    for (name, value) in step["env"].as_object().into_iter().flatten() {
                        writeln!(script, "export {name}={}", shlex::try_quote(&evaluate(value, &names)).unwrap())
                            .unwrap();
                    }
                    self.sh(&(script + step["run"].as_str().unwrap()));
                }
            }
        }
    }

    fn sh(&mut self, script: &str) {
        let output = self.machine.try_sh(format!(
            "exec 2>&1; set -o pipefail; unset VOTER_URL
             export GITHUB_PATH=$PWD/runner/path RUNNER_TEMP=$PWD/runner/temp
             PATH=$(tr '\\n' : < runner/path)$PATH; cd runner/job\n{script}"
        ));
        self.code = output.status.code().unwrap();
        self.output += str::from_utf8(&output.stdout).unwrap();
    }
}

/// As much of an expression as Voter's workflows use: names, `||` and `format`. There are no variables and no secrets.
fn evaluate(value: &Value, names: &Value) -> String {
    let as_text = |value: &Value| value.as_str().map(str::to_owned).or(value.as_f64().map(|it| it.to_string()));
    let text = as_text(value).unwrap_or_default();
    let Some(expression) = text.strip_prefix("${{").and_then(|rest| rest.strip_suffix("}}")) else { return text };
    let look_up = |name: &str| as_text(names.pointer(&format!("/{}", name.replace('.', "/")))?);
    let value =
        |term: &str| match term.strip_prefix("format('").and_then(|rest| rest.strip_suffix(')')?.split_once("', ")) {
            Some((pattern, name)) => Some(pattern.replace("{0}", &look_up(name)?)),
            None => look_up(term),
        };
    expression.split("||").find_map(|term| value(term.trim())).unwrap_or_default()
}
