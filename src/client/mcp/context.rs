//! What a call through `voter mcp` has to go by, and where it finds a proposal's work.

use std::collections::HashMap;
use std::path::PathBuf;

use tokio::sync::Mutex;

use super::baseline::{Baseline, Edits};
use crate::client::project::Project;
use crate::client::{BoardClient, BoardError, Config, Error, Flags, Worktree};
use crate::domain::gate::{Approval, ProposalInfo};
use crate::domain::{PolicySet, ProposalId, commit_id};
use crate::git::{Oid, Repository};

/// What is known of the proposals that have passed through.
#[derive(Default)]
pub struct ProposalCache {
    pub baselines: Mutex<HashMap<ProposalId, Baseline>>,
    /// Of those for another repository than the project's own: its top and its name.
    pub repositories: Mutex<HashMap<ProposalId, (PathBuf, String)>>,
    pub uids: Mutex<HashMap<ProposalId, String>>,
    pub recorded_commits: Mutex<HashMap<Oid, ProposalId>>,
}

pub struct CallContext<'a> {
    pub flags: &'a Flags,
    pub project: &'a Project,
    pub cache: &'a ProposalCache,
    pub config: Config,
    pub board: BoardClient,
}

/// An approval, and where its work is.
pub struct ApprovedWork {
    pub worktree: Worktree,
    /// If there is a baseline.
    pub edits: Option<Edits>,
    pub info: ProposalInfo,
    pub approval: Approval,
    pub policies: PolicySet,
}

impl CallContext<'_> {
    pub async fn own_worktree(&self) -> Result<Option<Worktree>, Error> {
        let Some(git) = Repository::discover(&self.project.root).await.ok().filter(|git| git.root.is_some()) else {
            return Ok(None);
        };
        let repository = self.flags.repository_name(&self.config, &git).await?;
        Ok(Some(Worktree { git, repository, config: self.config.clone(), board: self.board.clone() }))
    }

    /// Those of the repository that the proposal is for, with the project's own first. Outside git there are none.
    pub async fn worktrees(&self, id: ProposalId) -> Result<Vec<Worktree>, Error> {
        let other_repository = self.cache.repositories.lock().await.get(&id).cloned();
        let worktree = match other_repository {
            Some((top, repository)) => {
                let mut config = Config::read(&top).map_err(BoardError::from)?;
                config.receipts = config.receipts.or(self.config.receipts);
                Some(Worktree { git: Repository::discover(&top).await?, repository, config, board: self.board.clone() })
            }
            None => self.own_worktree().await?,
        };
        let Some(worktree) = worktree else { return Ok(Vec::new()) };
        Ok(worktree.all().await?)
    }

    /// In the worktree that is at the given commit, or else one with edits that the approval reaches, or else the one
    /// that has its receipt. Among equals it is the first. `None` if it is no approval for a repository that is here.
    pub async fn find_work(&self, id: ProposalId, commit: Option<&str>) -> Result<Option<ApprovedWork>, Error> {
        let (mut worktrees, mut known) = (self.worktrees(id).await?, self.board.look_up(&[id], false).await?);
        let Some(info) = known.proposals.pop().filter(|it| it.status.is_approval()) else { return Ok(None) };
        let approval = Approval::from(info.terms.clone());
        worktrees.retain(|worktree| approval.applies_to(Some(&worktree.repository)));
        let (baselines, commit) = (self.cache.baselines.lock().await, commit.and_then(commit_id));
        let mut ranked = Vec::new();
        for worktree in worktrees {
            let (git, includes) = (&worktree.git, |file: &str| approval.includes(&worktree.repo_path(file)));
            let edits = match baselines.get(&id) {
                Some(baseline) => Some(baseline.edits(git, includes).await?),
                None => None,
            };
            let is_at_commit = match &commit {
                Some(commit) => git.commit("HEAD").await?.is_some_and(|head| head.starts_with(commit)),
                None => false,
            };
            let has_work = edits.as_ref().is_some_and(|edits| !edits.own.is_empty());
            ranked.push(((is_at_commit, has_work, git.has_file(&info.name.file())), worktree, edits));
        }
        let (best, policies) = (ranked.into_iter().rev().max_by_key(|(rank, ..)| *rank), known.policies.into());
        Ok(best.map(|(_, worktree, edits)| ApprovedWork { worktree, edits, info, approval, policies }))
    }
}
