//! `voter policy`.

use clap::{Args, Subcommand};

use super::print;
use super::settings::{DatabaseArgs, trimmed};
use crate::domain::words::count;
use crate::domain::{Board, Policy, PolicyWarning, text};
use crate::store::Store;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    command: PolicyCommand,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(Subcommand)]
enum PolicyCommand {
    /// Say whose approval some files need, or that they need none
    #[command(after_help = "Example:\n  voter policy add database --path db/ --reviewer ada --reviewer bo")]
    Add {
        /// What the panel calls it
        name: String,
        /// Its files, from a repository's root and written as in .gitignore
        #[arg(long = "path", value_name = "GLOB", required = true, num_args = 1..)]
        paths: Vec<String>,
        /// How many approvals it wants. 0 frees its files from voting
        #[arg(long, value_name = "N", default_value = "1", allow_negative_numbers = true, value_parser = trimmed::<i32>)]
        approvals: i32,
        /// Only reviewers' approvals count for it, and a reviewer's rejection rejects at once
        #[arg(long = "reviewer", value_name = "ID")]
        reviewers: Vec<String>,
    },
    /// Show each policy
    #[command(after_help = "Example:\n  voter policy list")]
    List,
    /// Remove a policy. The open proposals that it binds still need it met
    #[command(after_help = "Example:\n  voter policy remove database")]
    Remove { name: String },
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.database.open().await?;
        match self.command {
            PolicyCommand::Add { name, paths, approvals, reviewers } => {
                let policy = Policy::new(&name, &paths, approvals, &reviewers)?;
                let is_new = store.add_policy(&policy).await?;
                print(format_args!("{} the policy {policy}", if is_new { "Added" } else { "The board already has" }))?;
                if policy.approvals > 0 && store.roster().await?.founded_at.is_none() {
                    tracing::warn!(
                        "this board has no members; where VOTER_IDENTITY is `open`, anyone can vote under any id"
                    );
                }
                print_warnings(&store, &[policy]).await
            }
            PolicyCommand::List => {
                let policies = store.policies().await?.all().to_vec();
                if policies.is_empty() {
                    print("No policies. Add one with `voter policy add NAME --path GLOB`.")?;
                }
                policies.iter().try_for_each(print)?;
                print_warnings(&store, &policies).await
            }
            PolicyCommand::Remove { name } => {
                let policy = store.remove_policy(&text::one_line(&name)).await?;
                Ok(print(format_args!("Removed the policy {policy}"))?)
            }
        }
    }
}

pub async fn print_warnings(store: &Store, policies: &[Policy]) -> anyhow::Result<()> {
    let (Board { roster, rules, .. }, _) = store.board().await?;
    let members: Vec<_> = roster.members.iter().map(|member| member.id.clone()).collect();
    let members = roster.founded_at.map(|_| members.as_slice());
    for policy in policies {
        for warning in policy.warnings(members, &rules) {
            let cause = match warning {
                PolicyWarning::NotMember(id) => format!("has the reviewer {id}, who is no member"),
                PolicyWarning::TooFewMembers(able) => {
                    let (wanted, able) = (count(policy.approvals, "approval"), count(i64::try_from(able)?, "member"));
                    format!("can never be met: it wants {wanted}, and {able} could give one")
                }
                PolicyWarning::NoneToSpare => {
                    "needs all who could approve, and a proposer may not, so their own changes can never pass".into()
                }
            };
            tracing::warn!("the policy {} {cause}", policy.name);
        }
    }
    Ok(())
}
