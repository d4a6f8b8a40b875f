//! `voter member`.

use anyhow::anyhow;
use clap::{Args, Subcommand};
use url::Url;

use super::print;
use super::settings::{DatabaseArgs, trimmed};
use crate::domain::words::{count, duration};
use crate::domain::{Board, CredentialKind, Member, Principal, Refusal, Secret, UserId, member_id};
use crate::store::{Error, NewLink, Removal, Store};
use crate::web_client::parse_url;

#[derive(Args)]
pub struct Options {
    #[command(subcommand)]
    command: MemberCommand,
    #[command(flatten)]
    database: DatabaseArgs,
}

#[derive(Subcommand)]
enum MemberCommand {
    /// Print an invitation for anyone to join by or, given a name, a sign-in link for that member
    #[command(after_help = "Example:\n  voter member invite --panel-url https://voter.example.com/ui")]
    Invite {
        name: Option<String>,
        #[command(flatten)]
        panel: Panel,
    },
    /// Let a member invite and remove others on the Team page
    #[command(after_help = "Example:\n  voter member admin ada")]
    Admin {
        name: String,
        /// Take that away again
        #[arg(long)]
        revoke: bool,
    },
    /// Add a member, and print their sign-in link and a token for their agent
    #[command(after_help = "Example:\n  voter member add ada")]
    Add {
        /// What they vote and propose as. Letter case does not matter
        name: String,
        #[command(flatten)]
        panel: Panel,
    },
    /// Print a new agent token, which ends the one that was printed before
    #[command(after_help = "Example:\n  voter member token ada")]
    Token { name: String },
    /// Show each member, with their sessions, tokens and unused links
    #[command(after_help = "Example:\n  voter member list")]
    List,
    /// End a member's sessions, links and tokens, and retract their ballots on open votes
    #[command(after_help = "Example:\n  voter member remove ada")]
    Remove { name: String },
}

#[derive(Args)]
struct Panel {
    /// Where people open the panel [default: the last one given, else this machine's]
    #[arg(long, value_name = "URL", value_parser = parse_url)]
    panel_url: Option<Url>,
    /// The port of this machine's panel
    #[arg(long, env = "PORT", value_name = "PORT", default_value = "8080", value_parser = trimmed::<u16>)]
    port: u16,
}

impl Options {
    pub async fn run(self) -> anyhow::Result<()> {
        let store = self.database.open().await?;
        match self.command {
            MemberCommand::Invite { name, panel } => {
                let member = name.as_deref().map(member_id).transpose()?;
                let link = store.print_link(member.as_ref(), panel.url().as_deref()).await.map_err(advised)?;
                Ok(print(panel.described(&link))?)
            }
            MemberCommand::Admin { name, revoke } => {
                let member = store.set_admin(&member_id(&name)?, !revoke).await.map_err(advised)?;
                Ok(print(format_args!("{member} is {} admin.", if revoke { "no" } else { "an" }))?)
            }
            MemberCommand::Add { name, panel } => add(&store, &member_id(&name)?, &panel).await,
            MemberCommand::Token { name } => {
                let (member, token) = store.replace_token(&member_id(&name)?).await.map_err(advised)?;
                Ok(print(format_args!("The old token has ended.\n{}", described_token(&member, &token)))?)
            }
            MemberCommand::List => list(&store).await,
            MemberCommand::Remove { name } => remove(&store, &name).await,
        }
    }
}

async fn add(store: &Store, name: &UserId, panel: &Panel) -> anyhow::Result<()> {
    let is_first = store.roster().await?.founded_at.is_none();
    let (link, token) = store.add_member(name, panel.url().as_deref()).await.map_err(advised)?;
    print(format_args!("Added {name}. These two are shown only now; send them privately.\n"))?;
    print(format_args!("{}\n{}", panel.described(&link), described_token(name, &token)))?;
    if is_first {
        print("\nThe first link has ended. `voter member admin NAME` lets a member invite others in the panel.")?;
        print("Ballots on open votes are retracted, since anyone could have cast them.")?;
    }
    Ok(())
}

async fn list(store: &Store) -> anyhow::Result<()> {
    let (Board { roster, .. }, now) = store.board().await?;
    if roster.members.is_empty() {
        print("No members. `voter member invite` prints a link to join by.")?;
    }
    let width = roster.members.iter().map(|member| member.id.chars().count()).max().unwrap_or_default();
    for Member { id, added_at, is_admin } in &roster.members {
        let held = |kind, noun| count(roster.held_by(id, kind, now).len().try_into().unwrap_or(i64::MAX), noun);
        print(format_args!(
            "{id:width$}  added {}  {}  {}  {}{}",
            added_at.format("%F"),
            held(CredentialKind::Session, "session"),
            held(CredentialKind::Link, "unused link"),
            held(CredentialKind::Token, "token"),
            if *is_admin { "  admin" } else { "" }
        ))?;
    }
    Ok(())
}

async fn remove(store: &Store, name: &str) -> anyhow::Result<()> {
    let Removal { member, retracted_on } =
        store.remove_member(&Principal::Admin, &member_id(name)?).await.map_err(advised)?;
    print(format_args!("Removed {member}. Their sessions, links and tokens have ended, as has any open invitation."))?;
    if !retracted_on.is_empty() {
        let ids: Vec<_> = retracted_on.iter().map(|id| format!("#{id}")).collect();
        print(format_args!("Retracted their ballot on {}.", ids.join(", ")))?;
    }
    warn_of_too_few(store).await
}

/// Says what the remaining members can no longer decide.
async fn warn_of_too_few(store: &Store) -> anyhow::Result<()> {
    let (board, _) = store.board().await?;
    let remaining = i32::try_from(board.roster.members.len())?;
    if remaining == 0 {
        tracing::warn!("no member is left; add one with `voter member add NAME`");
    } else if remaining < board.rules.required_approvals.max(board.rules.quorum) {
        let remaining = count(remaining, "member");
        tracing::warn!("the rules ask for more ballots than {remaining} can cast; see `voter rules`");
    }
    let mut policies = board.policies.to_vec();
    for frozen in board.open.iter().flat_map(|open| open.policies.iter()) {
        if !policies.contains(frozen) {
            policies.push(frozen.clone());
        }
    }
    super::policy::print_warnings(store, &policies).await
}

impl Panel {
    /// The address that was given, ending in `/ui` whether or not it did.
    fn url(&self) -> Option<String> {
        let url = self.panel_url.as_ref()?;
        let path = url.path().trim_end_matches('/');
        Some(format!("{}{}/ui", url.origin().ascii_serialization(), path.strip_suffix("/ui").unwrap_or(path)))
    }

    fn described(&self, link: &NewLink) -> String {
        let title = match (&link.member, link.kind.lifetime().map(|lifetime| duration(lifetime.num_seconds()))) {
            (Some(member), Some(lifetime)) => format!("Sign-in link for {member} (one use, {lifetime})"),
            (None, Some(lifetime)) => format!("Invitation (any number of people, {lifetime})"),
            (_, None) => "Link for the first member, who is the board's admin".to_owned(),
        };
        let advice = if link.panel_url.is_none() {
            "\n  If the panel is at another address, give --panel-url once."
        } else {
            ""
        };
        format!("{title}:\n  {}{advice}", link.address(&format!("http://127.0.0.1:{}/ui", self.port)))
    }
}

fn described_token(member: &str, token: &Secret) -> String {
    format!("Token for the agent of {member}, to set as VOTER_TOKEN (it cannot vote):\n  {}", token.expose())
}

fn advised(error: Error) -> anyhow::Error {
    match &error {
        Error::Refused(Refusal::NotMember(_)) => anyhow!("{error} `voter member list` names them all."),
        Error::Refused(Refusal::AlreadyMember(_)) => {
            anyhow!("{error} `voter member invite` gives them a new link, and `voter member token` a new token.")
        }
        _ => error.into(),
    }
}
