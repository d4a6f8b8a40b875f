//! What both a tool and a route do. Each door only decodes its input, and encodes what these return.

use std::collections::HashMap;

use super::call::Call;
use crate::api::results::Opened;
use crate::domain::{
    Comparison, Draft, PatchRole, Policy, Principal, ProposalId, Record, Refusal, Status, SubmittedDiff, words,
};
use crate::serve::problem::Problem;
use crate::store::Proposed;

impl Call {
    pub async fn propose(&self, draft: Draft) -> Result<Opened, Problem> {
        let (is_patch, has_paths) = (draft.diff.patch.is_some(), !draft.paths.is_empty());
        let proposed = self.app.live.write(self.app.store.propose(&self.agent, draft)).await?;
        let Proposed { id, voting_ends_at, rules, is_new, withdrew, supersedes, .. } = proposed;
        let link = self.link(id);
        Ok(Opened {
            proposal_id: id,
            uid: proposed.suffix.to_string(),
            status: Status::Voting,
            is_new,
            voting_ends_at,
            rules,
            about_rules: about_rules(&proposed, &self.agent),
            withdrew,
            supersedes,
            next_step: after_proposing(&proposed, is_patch, has_paths, link.is_some()),
            link,
        })
    }

    /// Holds the diff against the approval before the board's lock is taken. A proposal's terms never change.
    pub async fn record(
        &self,
        id: ProposalId,
        record: Record,
        diff: SubmittedDiff,
    ) -> Result<Option<Comparison>, Problem> {
        let (store, mut comparison) = (&self.app.store, None);
        if diff.patch.is_some() {
            let terms = store.proposal_infos(&[id]).await?.pop().ok_or(Refusal::NotFound(id))?.1.terms;
            let approved = store.patch(id, PatchRole::Proposed).await?;
            comparison = diff.compare(&terms.into(), approved.as_deref(), &*store.policies().await?);
        }
        Ok(self.app.live.write(store.record_change(id, &self.agent, record, &diff, comparison)).await?)
    }
}

/// What it takes to pass, in words.
fn about_rules(Proposed { rules, policies, .. }: &Proposed, proposer: &Principal) -> String {
    let wants = |policy: &Policy| format!("{} for the policy {}", policy.describe(&HashMap::new()), policy.name);
    let wanted: Vec<_> = policies.iter().map(wants).collect();
    let mut sentences = vec![rules.describe()];
    sentences
        .extend((!wanted.is_empty()).then(|| format!("This proposal also needs {}.", words::listed(&wanted, "and"))));
    sentences.extend((rules.extra_approvals_for(proposer) > 0).then(|| words::EXTRA_APPROVAL.to_owned()));
    sentences.join(" ")
}

fn after_proposing(
    Proposed { id, suffix, supersedes, .. }: &Proposed,
    is_patch: bool,
    has_paths: bool,
    has_link: bool,
) -> String {
    let share = if has_link { "Give the user the link, to share. " } else { "" };
    let wait = format!("{share}Call voter_await_decision with proposal_id {id} and uid \"{suffix}\".");
    let Some(earlier) = supersedes else {
        let advice = format!(" {} To save the team that, revise it with paths.", words::NO_PATHS);
        return format!("Change nothing yet. {wait}{}", if is_patch || has_paths { "" } else { &advice });
    };
    let work_so_far = if is_patch {
        format!("Once it passes, work done under #{earlier} ships only if this patch has it.")
    } else {
        format!("It keeps the paths of #{earlier}, and so covers the work done so far.")
    };
    format!("Until it passes, change only what #{earlier} allows. {wait} {work_so_far}")
}
