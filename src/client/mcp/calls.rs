//! What `voter mcp` adds to a call: the repository, the real diff, and the receipt.

use std::collections::HashMap;
use std::path::PathBuf;

use rmcp::model::{CallToolResult, ContentBlock, JsonObject};
use serde_json::{Value, json};
use tokio::sync::Mutex;

use super::baseline::{Baseline, Site};
use super::paths::{Placed, place};
use super::work::{Search, Work};
use crate::api::arguments::{GetReceipt, ProposeChange, RecordChange};
use crate::api::git::Details;
use crate::api::given::Arguments;
use crate::api::tools::{GET_RECEIPT, Tool, success};
use crate::client::project::Project;
use crate::client::receipts::{Receipts, Request, take_back};
use crate::client::{Board, Config, Error, Flags, Recorder};
use crate::domain::gate::{Approval, Listing};
use crate::domain::{PolicySet, ProposalId, RepoPath, Status, commit_id, holds_in};
use crate::git::{self, Oid, Repository, Sandbox};

/// What is known of the proposals that have passed through.
#[derive(Default)]
pub struct Memory {
    baselines: Mutex<HashMap<ProposalId, Baseline>>,
    /// Of those for another repository than the project's own: its top and its name.
    homes: Mutex<HashMap<ProposalId, (PathBuf, String)>>,
    recorded_commits: Mutex<HashMap<Oid, ProposalId>>,
}

pub struct Call<'a> {
    pub flags: &'a Flags,
    pub project: &'a Project,
    pub memory: &'a Memory,
    pub config: &'a Config,
    pub board: &'a Board,
}

/// The repository that a proposal is for.
struct Home {
    name: String,
    /// The project's own first.
    worktrees: Vec<Repository>,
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
                        home = Some((checkout.top.clone(), repository.clone().unwrap_or(checkout.name().await?)));
                    }
                    let own = self.own_repository().await?.map(|(_, name)| name);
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
        let mut result = self.board.call_tool(name, &arguments).await?;
        let told = result.structured_content.clone().unwrap_or_default();
        if let (
            Some(id),
            Some(Tool::ProposeChange | Tool::AwaitDecision | Tool::ReportFailure | Tool::WithdrawProposal),
        ) = (told["proposal_id"].as_i64(), tool)
        {
            self.memory.homes.lock().await.extend(home.map(|home| (id, home)));
            // The board has spoken, so nothing that goes wrong here may hide its answer.
            match self.follow(id, &told).await {
                Ok(None) => {}
                Ok(Some(step)) => replace_in_next_step(&mut result, GET_RECEIPT, &step),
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

    async fn home(&self, id: ProposalId) -> Result<Option<Home>, Error> {
        let found = match self.memory.homes.lock().await.get(&id).cloned() {
            Some((top, name)) => Some((Repository::discover(&top).await?, name)),
            None => self.own_repository().await?,
        };
        let Some((git, name)) = found else { return Ok(None) };
        Ok(Some(Home { name, worktrees: git.worktrees().await? }))
    }

    /// Keeps the worktrees in step with what the board has told of a proposal. Returns what the agent is to do about
    /// its receipt, unless that is for the board to say.
    async fn follow(&self, id: ProposalId, told: &Value) -> Result<Option<String>, Error> {
        let (status, is_approved) = (&told["status"], told["status"] == "approved");
        let has_ended = status == "withdrawn" || status == "failed";
        let mut baselines = self.memory.baselines.lock().await;
        let wants_baseline =
            baselines.get(&id).map_or(is_approved || status == "voting", |it| is_approved && !it.is_at_approval);
        let ended = has_ended.then_some(id).or(told["withdrew"].as_i64());
        if !wants_baseline && !is_approved && ended.is_none() {
            return Ok(None);
        }
        let Some(home) = &self.home(id).await? else { return Ok(None) };
        if wants_baseline && let Ok(baseline) = Baseline::take(&home.worktrees, is_approved).await {
            baselines.insert(id, baseline);
        }
        drop(baselines);
        if let Some(ended) = ended
            && let Some((Listing { name, .. }, _)) = self.board.listing(ended).await?
        {
            for git in &home.worktrees {
                take_back(git, &name, None).await?;
            }
        }
        let Some(file) = told["receipt"].as_str().filter(|_| is_approved && told["is_yours"] == true) else {
            return Ok(None);
        };
        if !self.config.writes_receipts() {
            return Ok(Some(String::new()));
        }
        if !holds_in(told["approved"]["repository"].as_str(), Some(&home.name)) {
            return Ok(None);
        }
        if !home.worktrees.iter().any(|git| git.has_file(file)) {
            self.write_receipt(id, &home.name, &home.worktrees[0]).await?;
        }
        Ok(Some(" Its receipt is staged in .voter/: commit that with the work.".to_owned()))
    }

    async fn write_receipt(&self, id: ProposalId, repository: &str, git: &Repository) -> Result<(), Error> {
        let receipts = Receipts { board: self.board, git, repository, main: self.config.main.as_deref() };
        receipts.update(Request { ids: &[id], ..Request::default() }).await.map(drop)
    }

    /// `None` if the proposal is for a repository that is not here.
    async fn site(&self, id: ProposalId, commit: Option<&str>) -> Result<Option<Found>, Error> {
        let (Some(home), Some((listing, policies))) = (self.home(id).await?, self.board.listing(id).await?) else {
            return Ok(None);
        };
        let approval = Approval::from(listing.terms.clone());
        if !approval.holds_in(Some(&home.name)) || !matches!(listing.status, Status::Approved | Status::Applied) {
            return Ok(None);
        }
        let (baselines, commit) = (self.memory.baselines.lock().await, commit.and_then(commit_id));
        let reaches = |file: &str| approval.reaches(&RepoPath::new(Some(&home.name), file));
        let site = Site::find(&home.worktrees, baselines.get(&id), &listing.name, commit.as_deref(), reaches).await?;
        Ok(site.map(|site| Found { home, site, listing, approval, policies }))
    }

    async fn get_receipt(&self, id: ProposalId) -> Result<Option<CallToolResult>, Error> {
        let Some(Found { home, site, .. }) = self.site(id, None).await? else { return Ok(None) };
        self.write_receipt(id, &home.name, &site.git).await?;
        let next_step = "It is written and staged in .voter/ already. Commit that with the work.";
        Ok(Some(success(
            format!("Next: {next_step}"),
            &json!({ "repository": home.name, "files": [], "next_step": next_step }),
        )))
    }

    /// `None` if git has nothing to add to the agent's words, or the board would refuse them.
    async fn record(&self, report: RecordChange) -> Result<Option<CallToolResult>, Error> {
        let RecordChange { proposal_id: id, summary, commit_sha, preview_url, .. } = report;
        let commit = commit_sha.as_deref().map(str::trim).filter(|commit| !commit.eq_ignore_ascii_case("HEAD"));
        let Some(found) = &self.site(id, commit).await? else { return Ok(None) };
        let Found { home, site, listing, approval, policies } = found;
        let recorder = &Recorder { board: self.board, sandbox: &Sandbox::new(&site.git)?, repository: &home.name };
        let mut owners = self.memory.recorded_commits.lock().await;
        let taken = owners.iter().filter(|(_, owner)| **owner != id).map(|(commit, _)| commit.clone()).collect();
        let search = Search { recorder, site, listing, approval, taken };
        let Work { change, strays } =
            match if let Some(commit) = commit { search.up_to(commit).await } else { search.latest().await } {
                Ok(Some(work)) => work,
                Ok(None) | Err(Error::Git(git::Error::Shallow)) => return Ok(None),
                Err(error) => return Err(error),
            };
        let departures = Some(recorder.departures(listing, policies, &change).await?);
        let details = Details { summary, preview_url, departures, strays, commits: Vec::new() };
        let (answer, unfit) = recorder.send(id, &change, details).await?;
        owners.extend(change.commits.iter().map(|commit| (commit.id.clone(), id)));
        // It is kept while the agent may have something to put right.
        if answer.differing_files.as_ref().is_none_or(Vec::is_empty) {
            self.memory.baselines.lock().await.remove(&id);
        }
        let mut steps =
            unfit.map(|unfit| format!("It is recorded without its diff, which {unfit}. ")).unwrap_or_default();
        match self.settle_receipt(found).await {
            Ok(true) if !change.commits.is_empty() => {
                steps += "Its receipt is staged in .voter/, and in no commit yet: commit it. ";
            }
            Ok(_) => {}
            Err(error) => steps = format!("{steps}{} ", unwritten(id, &error).trim()),
        }
        let mut result = answer.tool_result;
        replace_in_next_step(&mut result, "Tell the user", &format!("{steps}Tell the user"));
        Ok(Some(result))
    }

    /// Brings the receipt to where the work turned out to be. Returns whether it is yet to be committed.
    async fn settle_receipt(&self, Found { home, site, listing, approval, .. }: &Found) -> Result<bool, Error> {
        let Listing { name, terms, status, .. } = listing;
        let has_receipt = terms.files.is_some() || !terms.paths.is_empty();
        if !has_receipt || !self.config.writes_receipts() || *status != Status::Approved {
            return Ok(false);
        }
        self.write_receipt(name.id, &home.name, &site.git).await?;
        for other in home.worktrees.iter().filter(|other| other.git_dir != site.git.git_dir) {
            take_back(other, name, Some((approval, &home.name))).await?;
        }
        Ok(site.git.has_file(&name.file()) && site.git.file("HEAD", &name.file()).await?.is_none())
    }
}

struct Found {
    home: Home,
    site: Site,
    listing: Listing,
    approval: Approval,
    policies: PolicySet,
}

fn unwritten(id: ProposalId, error: &Error) -> String {
    format!(" Its receipt could not be written ({error}). Run `voter receipt {id}` before you commit.")
}

/// In both forms of a result, since an agent shows its model only one. The next step ends the text.
fn replace_in_next_step(result: &mut CallToolResult, old: &str, new: &str) {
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
