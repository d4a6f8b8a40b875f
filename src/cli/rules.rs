//! `voter rules`.

use clap::Args;
use strum::VariantArray;

use super::print;
use super::settings::Database;
use crate::domain::{Principal, Rule, RuleEdit, Rules};

#[derive(Args)]
pub struct Options {
    /// The time to vote, from 1 to 2592000
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    vote_window_seconds: Option<String>,
    /// This many approvals pass a proposal at once. Fewer can at the deadline, unless --majority-decides is false
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    required_approvals: Option<String>,
    /// This many rejections reject a proposal at once
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    required_rejections: Option<String>,
    /// With fewer ballots than this at the deadline, a proposal expires
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    quorum: Option<String>,
    /// Whether whoever asked for a change may approve it
    #[arg(long, value_name = "true|false", num_args = 0..=1, default_missing_value = "true")]
    proposer_may_approve: Option<String>,
    /// Whether a change of rules from the panel is put to a vote
    #[arg(long, value_name = "true|false", num_args = 0..=1, default_missing_value = "true")]
    rule_changes_need_vote: Option<String>,
    /// Approvals cannot pass a proposal until it has been open this long
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    min_vote_seconds: Option<String>,
    /// How long an approval allows edits. 0 is no end
    #[arg(long, value_name = "N", allow_negative_numbers = true)]
    approval_valid_seconds: Option<String>,
    /// Whether the larger side wins at the deadline. If not, a proposal short of its approvals expires
    #[arg(long, value_name = "true|false", num_args = 0..=1, default_missing_value = "true")]
    majority_decides: Option<String>,
    #[command(flatten)]
    database: Database,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let mut edits = Vec::new();
        for &rule in Rule::VARIANTS {
            if let Some(text) = self.wanted(rule) {
                edits.push(RuleEdit { rule, wanted: rule.parse(text)?, seen: None });
            }
        }
        let rules = self.database.open().await?.impose_rules(&Principal::Admin, &edits).await?;
        Ok(print(described(&rules))?)
    }

    fn wanted(&self, rule: Rule) -> Option<&str> {
        match rule {
            Rule::VoteWindowSeconds => self.vote_window_seconds.as_deref(),
            Rule::RequiredApprovals => self.required_approvals.as_deref(),
            Rule::RequiredRejections => self.required_rejections.as_deref(),
            Rule::Quorum => self.quorum.as_deref(),
            Rule::ProposerMayApprove => self.proposer_may_approve.as_deref(),
            Rule::RuleChangesNeedVote => self.rule_changes_need_vote.as_deref(),
            Rule::MinVoteSeconds => self.min_vote_seconds.as_deref(),
            Rule::ApprovalValidSeconds => self.approval_valid_seconds.as_deref(),
            Rule::MajorityDecides => self.majority_decides.as_deref(),
        }
    }
}

pub fn described(rules: &Rules) -> String {
    let lines: Vec<_> = Rule::VARIANTS.iter().map(|&rule| format!("{:<24}{}", rule.name(), rules.get(rule))).collect();
    format!("{}\n\n{}", lines.join("\n"), rules.meaning())
}
