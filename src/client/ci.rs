//! The job that runs `voter verify` on a forge, and the settings there that make it binding.

use std::path::Path;

use strum::{EnumString, VariantNames};

use super::release::PinnedRelease;
use super::settings::{SettingsError, SettingsFile};

const ACTION: &str = include_str!("../../action.yml");
const WORKFLOW: &str = include_str!("../../templates/ci/workflow.yml");
const GITLAB: &str = include_str!("../../templates/ci/gitlab.yml");
const GITHUB_BASE: &str =
    "${{ github.event.merge_group.base_ref || format('refs/heads/{0}', github.event.pull_request.base.ref) }}";
/// In `.voter` they configure the gate.
const ACTION_FILE: &str = ".voter/action/action.yml";
const GITLAB_FILE: &str = ".voter/gitlab-ci.yml";

#[derive(Clone, Copy, EnumString, VariantNames)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Forge {
    GitHub,
    Gitea,
    GitLab,
}

pub struct CiJob {
    pub forge: Forge,
    /// It also asks the board.
    pub is_online: bool,
    /// Without one, it takes the runner's `voter`, or builds it.
    pub release: Option<PinnedRelease>,
}

impl CiJob {
    /// Whether a branch's name can stand in YAML, a pattern and a script as it is.
    pub fn is_safe_branch_name(name: &str) -> bool {
        name.chars().all(|sign| sign.is_alphanumeric() || "/._-".contains(sign))
    }

    pub fn files(&self, top: &Path, main: &str) -> Result<Vec<SettingsFile>, SettingsError> {
        let workflow = |branches: &str, check: &str| {
            WORKFLOW
                .replace("%BRANCHES%", branches)
                .replace("%CHECK%", check)
                .replace("%INPUTS%", &self.action_inputs())
        };
        let for_gitea = |branches, check| workflow(branches, check).replace("  merge_group:\n", "");
        let action = (ACTION_FILE, ACTION.to_owned());
        let texts = match self.forge {
            Forge::GitHub => {
                vec![(".github/workflows/voter.yml", workflow(r#""%MAIN%", "release/**""#, GITHUB_BASE)), action]
            }
            // Gitea reads no expression in a job's name.
            Forge::Gitea => vec![
                (".gitea/workflows/voter.yml", for_gitea(r#""%MAIN%""#, "%MAIN%")),
                (".gitea/workflows/voter-release.yml", for_gitea(r#""release/**""#, "release")),
                action,
            ],
            Forge::GitLab => vec![(GITLAB_FILE, self.gitlab_job())],
        };
        let mut files = Vec::new();
        for (file, text) in texts {
            files.push(SettingsFile::with_text(top.join(file), &text.replace("%MAIN%", main))?);
        }
        if matches!(self.forge, Forge::GitLab) {
            files.push(SettingsFile::if_missing(
                top.join(".gitlab-ci.yml"),
                &format!("include:\n  - local: {GITLAB_FILE}\n"),
            )?);
        }
        Ok(files)
    }

    fn action_inputs(&self) -> String {
        let mut inputs = match &self.release {
            Some(PinnedRelease { url, sha256 }) => vec![format!("release: {url}"), format!("sha256: \"{sha256}\"")],
            None => vec!["source: ${{ vars.VOTER_SOURCE }}".into()],
        };
        if self.is_online {
            inputs.extend(["online: \"true\"".into(), "token: ${{ secrets.VOTER_TOKEN }}".into()]);
        }
        inputs.iter().map(|input| format!("          {input}")).collect::<Vec<_>>().join("\n")
    }

    fn gitlab_job(&self) -> String {
        let (image, install) = match &self.release {
            Some(PinnedRelease { url, sha256 }) => ("buildpack-deps:stable-scm", vec![
                format!("curl --fail --silent --show-error --location --retry 3 --output install.sh {url}/install.sh"),
                format!("echo '{sha256}  install.sh' | sha256sum -c -"),
                "export PATH=\"$PWD:$PATH\"".into(),
                "VOTER_INSTALL_DIR=. sh install.sh".into(),
            ]),
            None => ("rust:latest", vec![
                r#"command -v voter || cargo install --locked --git "${VOTER_SOURCE:?set this variable to the git address of Voter}""#.into(),
            ]),
        };
        let install: Vec<_> = install.iter().map(|line| format!("    - {line}")).collect();
        let offline = if self.is_online { "" } else { " --offline" };
        GITLAB.replace("%IMAGE%", image).replace("%OFFLINE%", offline).replace("%INSTALL%", &install.join("\n"))
    }

    pub fn steps(&self, main: &str) -> Vec<String> {
        let mut steps = match self.forge {
            Forge::GitHub => vec![
                format!("In a ruleset for {main}, require a pull request and the status check `verify refs/heads/{main}`."),
                "The job also guards release/**, each under its own name. Add any other protected branch to its list.".into(),
                "Require branches to be up to date, or a merge queue, so that what lands is what was judged.".into(),
            ],
            Forge::Gitea => vec![
                format!("In the branch protection of {main}, disable pushes and require the status check `Voter / verify {main} (pull_request_target)`."),
                "For release/**, require `Voter / verify release (pull_request_target)`.".into(),
                "Turn on \"Block merge if pull request is outdated\", so that what lands is what was judged.".into(),
            ],
            Forge::GitLab => vec![
                format!("Have .gitlab-ci.yml include `local: {GITLAB_FILE}`, protect {main} from pushes, and turn on \"Pipelines must succeed\"."),
                format!("Set \"CI/CD configuration file\" to `.gitlab-ci.yml@GROUP/PROJECT:{main}`, so that a merge request cannot change its own check."),
                "Use merge trains, which run the job again as a request is merged. A change of target alone starts no pipeline.".into(),
            ],
        };
        steps.extend(self.release.is_none().then(|| {
            "The job names no release to install. Give the runner `voter`, set the variable VOTER_SOURCE to a git address to build it from, or run this again with --release.".into()
        }));
        steps.extend(self.is_online.then(|| "Give the job a route to the board, and the secret VOTER_TOKEN.".into()));
        steps
    }
}
