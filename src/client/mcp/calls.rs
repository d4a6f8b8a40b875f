//! A call on its way through `voter mcp`, and the repository that it is about.

use std::collections::HashMap;
use std::path::PathBuf;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::baseline::{Baseline, Site};
use super::paths::{Placed, place};
use super::receipts::unwritten;
use super::wait::Wait;
use crate::api::arguments::{GetReceipt, ProposeChange};
use crate::api::given::Arguments;
use crate::api::tools::{GET_RECEIPT, Tool};
use crate::client::config::name_of;
use crate::client::project::Project;
use crate::client::receipts::Landing;
use crate::client::{Board, BoardError, Config, Error, Flags};
use crate::domain::gate::{Approval, Listing};
use crate::domain::{PolicySet, ProposalId, RepoPath, commit_id};
use crate::git::{Oid, Repository};

/// What is known of the proposals that have passed through.
#[derive(Default)]
pub struct Memory {
    pub baselines: Mutex<HashMap<ProposalId, Baseline>>,
    /// Of those for another repository than the project's own: its top and its name.
    homes: Mutex<HashMap<ProposalId, (PathBuf, String)>>,
    uids: Mutex<HashMap<ProposalId, Value>>,
    pub recorded_commits: Mutex<HashMap<Oid, ProposalId>>,
}

pub struct Call<'a> {
    pub flags: &'a Flags,
    pub project: &'a Project,
    pub memory: &'a Memory,
    pub config: &'a Config,
    pub board: &'a Board,
    pub wait: Wait<'a>,
}

/// The repository that a proposal is for.
pub struct Home {
    pub name: String,
    pub config: Config,
    /// The project's own first.
    pub worktrees: Vec<Repository>,
}

/// An approval, and where its work is.
pub struct Found {
    pub home: Home,
    pub site: Site,
    pub listing: Listing,
    pub approval: Approval,
    pub policies: PolicySet,
}

impl Memory {
    /// A number stays with the proposal that it was first heard of, until the agent is given it for a new one.
    async fn check_identity(&self, told: &Value, is_proposed: bool) -> Result<(), BoardError> {
        let Some((id, uid)) = told["proposal_id"].as_i64().zip(told.get("uid")) else { return Ok(()) };
        let mut uids = self.uids.lock().await;
        if is_proposed {
            uids.remove(&id);
        }
        if uids.entry(id).or_insert_with(|| uid.clone()) == uid { Ok(()) } else { Err(BoardError::Lost(id)) }
    }
}

impl Call<'_> {
    /// The board says what is wrong with arguments that do not parse.
    pub async fn make(&self, name: &str, mut arguments: JsonObject) -> Result<CallToolResult, Error> {
        let (tool, given) = (name.trim().parse().ok(), Arguments::new(arguments.clone()));
        let lacks = |argument| !given.names().any(|name| name == argument);
        let (mut home, mut answer) = (None, None);
        match tool {
            Some(Tool::CheckEdit) if lacks("repository") => {
                if let Some((_, repository)) = self.own_repository().await? {
                    let roots = ["root", "repository_root"].into_iter().filter(|root| lacks(root));
                    arguments.extend(roots.map(|root| (root.into(), self.project.root.to_string_lossy().into())));
                    arguments.insert("repository".into(), repository.into());
                }
            }
            Some(Tool::ProposeChange) => {
                if let Ok(ProposeChange { paths, repository, .. }) = given.parse() {
                    let Placed { patterns, elsewhere } =
                        match place(self.project, &paths.unwrap_or_default(), repository.is_some()) {
                            Ok(placed) => placed,
                            Err(cause) => {
                                return Ok(CallToolResult::error(vec![ContentBlock::text(cause.to_string())]));
                            }
                        };
                    if let Some(checkout) = elsewhere {
                        home = Some((checkout.top.clone(), repository.clone().unwrap_or(name_of(&checkout).await?)));
                    }
                    let (git, own) = self.own_repository().await?.unzip();
                    if let Some(git) = git {
                        Landing::mention(git.root.as_deref(), self.board).await;
                    }
                    let repository = repository.or(home.clone().map(|(_, name)| name)).or(own);
                    arguments.extend([("paths".into(), json!(patterns)), ("repository".into(), json!(repository))]);
                }
            }
            Some(Tool::RecordChange) => {
                if let Ok(report) = given.parse() {
                    answer = self.record(report).await?;
                }
            }
            Some(Tool::GetReceipt) => {
                if let Ok(GetReceipt { proposal_id, .. }) = given.parse() {
                    answer = self.get_receipt(proposal_id).await?;
                }
            }
            _ => {}
        }
        if let Some(answer) = answer {
            return Ok(answer);
        }
        let mut result = match tool {
            Some(Tool::AwaitDecision) => self.wait.for_news(self.board, &arguments).await?,
            _ => self.board.call_tool(name, &arguments).await?,
        };
        let told = result.structured_content.clone().unwrap_or_default();
        self.memory.check_identity(&told, tool == Some(Tool::ProposeChange)).await?;
        if let (
            Some(id),
            Some(Tool::ProposeChange | Tool::AwaitDecision | Tool::ReportFailure | Tool::WithdrawProposal),
        ) = (told["proposal_id"].as_i64(), tool)
        {
            self.memory.homes.lock().await.extend(home.map(|home| (id, home)));
            // The board has spoken, so nothing that goes wrong here may hide its answer.
            match self.follow(id, &told).await {
                Ok(None) => {}
                Ok(Some(step)) if told["status"] == "approved" => replace_in_next_step(&mut result, GET_RECEIPT, &step),
                Ok(Some(step)) => replace_in_next_step(&mut result, "", &step),
                Err(error) => replace_in_next_step(&mut result, GET_RECEIPT, &unwritten(id, &error)),
            }
        }
        Ok(result)
    }

    async fn own_repository(&self) -> Result<Option<(Repository, String)>, Error> {
        let Some(git) = Repository::discover(&self.project.root).await.ok().filter(|git| git.root.is_some()) else {
            return Ok(None);
        };
        let name = self.flags.repository_name(self.config, &git).await?;
        Ok(Some((git, name)))
    }

    pub async fn home(&self, id: ProposalId) -> Result<Option<Home>, Error> {
        let elsewhere = self.memory.homes.lock().await.get(&id).cloned();
        let (found, config) = match elsewhere {
            Some((top, name)) => {
                let config = Config::read(&top).map_err(BoardError::from)?;
                let receipts = config.receipts.or(self.config.receipts);
                (Some((Repository::discover(&top).await?, name)), Config { receipts, ..config })
            }
            None => (self.own_repository().await?, self.config.clone()),
        };
        let Some((git, name)) = found else { return Ok(None) };
        Ok(Some(Home { name, config, worktrees: git.worktrees().await? }))
    }

    /// `None` if the proposal is for a repository that is not here.
    pub async fn site(&self, id: ProposalId, commit: Option<&str>) -> Result<Option<Found>, Error> {
        let (Some(home), Some((listing, policies))) = (self.home(id).await?, self.board.listing(id).await?) else {
            return Ok(None);
        };
        let approval = Approval::from(listing.terms.clone());
        if !approval.holds_in(Some(&home.name)) || !listing.status.is_approval() {
            return Ok(None);
        }
        let (baselines, commit) = (self.memory.baselines.lock().await, commit.and_then(commit_id));
        let reaches = |file: &str| approval.reaches(&RepoPath::new(Some(&home.name), file));
        let site = Site::find(&home.worktrees, baselines.get(&id), &listing.name, commit.as_deref(), reaches).await?;
        Ok(site.map(|site| Found { home, site, listing, approval, policies }))
    }
}

/// In both forms of a result, since an agent shows its model only one. The next step ends the text.
pub fn replace_in_next_step(result: &mut CallToolResult, old: &str, new: &str) {
    let Some(Value::String(step)) = result.structured_content.as_mut().and_then(|told| told.get_mut("next_step"))
    else {
        return;
    };
    let reworded = step.replacen(old, new, 1);
    let text = result.content.first().and_then(|block| block.as_text()?.text.strip_suffix(step.as_str()));
    if let Some(text) = text.map(|start| format!("{start}{reworded}")) {
        result.content[0] = ContentBlock::text(text);
    }
    *step = reworded;
}
