//! Why an edit is refused. Only a proposal that has the file is named, or the agent would act on one that has not.

use super::locate::LocatedTarget;
use crate::domain::gate::{Approval, Obstacle};
use crate::domain::patch::name_bytes;
use crate::domain::{PolicySet, ProposalId, RepoPath, Status, Target, text};
use crate::serve::App;
use crate::serve::mcp::tools::budget::quoted;
use crate::store::{EditingAgent, Outage, OwnApproval, RowVersion};

const PROPOSE: &str =
    "Call voter_propose_change with the change and its paths, then voter_await_decision. Edit only after APPROVED.";

pub struct DenialContext<'a> {
    pub app: &'a App,
    pub editor: EditingAgent<'a>,
    pub located: &'a LocatedTarget,
    pub policies: &'a PolicySet,
    pub own: &'a [OwnApproval],
}

impl DenialContext<'_> {
    pub fn rows(&self, is_wanted: impl Fn(&OwnApproval) -> bool) -> Vec<RowVersion> {
        self.own.iter().filter(|own| is_wanted(own)).map(|own| own.row).collect()
    }

    /// What the run itself has proposed comes first: after a rejection it is not pointed to another's approval.
    pub async fn reason(&self) -> Result<String, Outage> {
        let recent = self.app.store.recent_proposals_of(self.editor).await?;
        let voting: Vec<_> = recent.iter().filter(|(_, status)| *status == Status::Voting).map(|it| it.0).collect();
        if let Some(id) = self.would_allow(&voting).await? {
            return Ok(format!(
                "Proposal #{id} is still being voted on. Change nothing yet: call voter_await_decision \
                 with proposal_id {id} until it answers APPROVED."
            ));
        }
        if let Some(id) = self.would_allow(&self.rows(|own| own.has_lapsed && !own.is_for_other_runs)).await? {
            return Ok(format!(
                "The approval of proposal #{id} has lapsed, so it allows no more edits. \
                 What is done can still be recorded. {PROPOSE}"
            ));
        }
        let usable = self.rows(OwnApproval::is_usable);
        if let Some(path) = self.located.path() {
            let hindered = self.app.approvals.find(&usable, |it| it.obstacle(path, self.policies).is_some()).await?;
            if let Some(cause) = hindered.and_then(|approval| self.obstacle(&approval, path)) {
                return Ok(format!("{cause} {PROPOSE}"));
            }
        }
        let latest =
            self.would_allow(recent.first().map(|it| it.0).as_slice()).await?.zip(recent.first().map(|it| it.1));
        let others = self.would_allow(&self.rows(|own| own.is_for_other_runs && !own.has_lapsed)).await?;
        if let Some((id, status)) =
            latest.filter(|it| others.is_none() || matches!(it.1, Status::Rejected | Status::Expired))
        {
            return Ok(format!(
                "Your latest proposal, #{id}, {}, so it allows no edits. {PROPOSE}",
                status.as_phrase()
            ));
        }
        if let Some(id) = others {
            return Ok(format!(
                "Proposal #{id} covers that, but belongs to another conversation. Only if the user asked you to go on \
                 with that very work, call voter_await_decision with proposal_id {id}. Otherwise leave it alone. {PROPOSE}"
            ));
        }
        Ok(self.uncovered(!usable.is_empty()))
    }

    async fn would_allow(&self, rows: &[RowVersion]) -> Result<Option<ProposalId>, Outage> {
        let found = self.app.approvals.find(rows, |it| self.located.is_allowed_by(it, self.policies)).await?;
        Ok(found.map(|approval| approval.id))
    }

    fn obstacle(&self, approval: &Approval, path: &RepoPath) -> Option<String> {
        let id = approval.id;
        Some(match (approval.obstacle(path, self.policies)?, &path.repository) {
            (Obstacle::OtherRepository(own), Some(actual)) => {
                format!("Proposal #{id} is for the repository {}, and this is in {}.", name(own), name(actual))
            }
            (Obstacle::OtherRepository(own), None) => {
                format!("Proposal #{id} is for the repository {}, and covers nothing outside it.", name(own))
            }
            (Obstacle::Policy(policy), _) => format!(
                "{} is under the policy {}, which did not bind proposal #{id}. \
                 Name that file in the paths of a new proposal{}.",
                name(&path.file.path),
                quoted(&policy.name),
                if approval.in_workspace { ", and give its repository" } else { "" }
            ),
        })
    }

    fn uncovered(&self, has_approvals: bool) -> String {
        match &self.located.target {
            Target::File(RepoPath { file, .. }) | Target::Unrooted(file) if file.configures_the_gate() => format!(
                "{} configures this gate, so it needs an approved proposal that names it in paths. {PROPOSE}",
                name(&file.path)
            ),
            Target::File(path) => {
                let file = match &path.repository {
                    Some(repository) => format!("{} in the repository {}", name(&path.file.path), name(repository)),
                    None => name(&path.file.path),
                };
                let growth = " If approved work has grown, give its number in revises: that approval stands meanwhile.";
                format!("No approval of yours covers {file}. {PROPOSE}{}", if has_approvals { growth } else { "" })
            }
            Target::Unrooted(_) if has_approvals => {
                "The path is absolute and no root was given, so it cannot be matched against the proposal's paths. \
                 Ask the user to pass the project's root in the hook."
                    .into()
            }
            Target::UnknownFiles { .. } if has_approvals => {
                "Voter cannot tell which files this call would change, and no approval of yours covers all. \
                 Use an edit tool that names its files."
                    .into()
            }
            _ => format!("No approval of yours covers this. {PROPOSE}"),
        }
    }
}

pub fn outside_the_project(path: &str) -> String {
    format!("{} is outside the project, where no approval reaches. Edit only files inside the project.", name(path))
}

fn name(file: &str) -> String {
    quoted(&text::clip(&String::from_utf8_lossy(&name_bytes(file)), 200))
}
