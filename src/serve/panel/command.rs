//! What a post asks for. Each command can be run, or asked whether it is stored already.

use axum::http::StatusCode;

use super::fields::Fields;
use super::form_error::FormError;
use super::request::proposal_id;
use super::{comments, lockout};
use crate::domain::{
    Choice, CommentEdit, NewComment, Principal, Proposal, ProposalId, Refusal, RuleEdit, Status, UserId, ValueError,
    parse_id, text,
};
use crate::serve::App;
use crate::serve::problem::Problem;
use crate::serve::threads::ThreadGroup;
use crate::store::{Error, Vote};

const SAVED: &str = "Saved.";
const WITHDRAWN: &str = "It is withdrawn.";

/// A route, with the id in its path.
pub enum PostRoute {
    Vote(String),
    Comment(String),
    /// The second is a comment's id, or `reason`.
    Edit(String, String),
    Withdraw(String),
    Settings,
    Name,
}

pub enum PanelCommand {
    Vote(Vote),
    Comment(ProposalId, Vec<NewComment>),
    Edit(ProposalId, CommentEdit),
    Withdraw(ProposalId, Option<String>),
    Rules { edits: Vec<RuleEdit>, is_confirmed: bool },
    Name(String),
}

pub struct CommandResult {
    /// What the voter is told.
    pub outcome: String,
    /// The board's new version, where that is known.
    pub version: Option<i64>,
}

impl PanelCommand {
    pub async fn parse(app: &App, route: &PostRoute, voter: &UserId, fields: &Fields) -> Result<Self, Problem> {
        Ok(match route {
            PostRoute::Vote(id) => {
                let (id, choice) = (proposal_id(id)?, choice(fields.get("vote"))?);
                // A retraction has no reason, so words that come with one are a comment.
                let reason = text::COMMENT.optional(choice.and(fields.get("comment")))?;
                let comments = comments::read(&app.store, id, fields, choice.is_none()).await?;
                Self::Vote(Vote { id, actor: Principal::Person(voter.clone()), choice, reason, comments })
            }
            PostRoute::Comment(id) => {
                let id = proposal_id(id)?;
                match comments::read(&app.store, id, fields, true).await? {
                    none if none.is_empty() => return Err(ValueError::Missing.in_field("comment").into()),
                    comments => Self::Comment(id, comments),
                }
            }
            PostRoute::Edit(id, comment) => {
                let comment_id = (comment != "reason").then(|| parse_id(comment).ok_or(Refusal::NoSuchComment));
                let text = match fields.get("delete") {
                    None => Some(fields.raw("comment").ok_or(ValueError::Missing.in_field("comment"))?),
                    Some(_) => None,
                };
                let (text, seen) = (text::COMMENT.optional(text)?, text::COMMENT.optional(fields.get("was_comment"))?);
                Self::Edit(proposal_id(id)?, CommentEdit { comment_id: comment_id.transpose()?, text, seen })
            }
            PostRoute::Withdraw(id) => Self::Withdraw(proposal_id(id)?, text::REASON.optional(fields.get("reason"))?),
            PostRoute::Settings => {
                let edits = fields.rule_edits()?;
                // A program, which sends no values that it saw, is not asked.
                let is_confirmed = fields.get("confirm").is_some() || edits.iter().all(|edit| edit.seen.is_none());
                Self::Rules { edits, is_confirmed }
            }
            PostRoute::Name => {
                if !app.config.identity.is_open() {
                    return Err(Problem::forbidden("Only guests choose a name. Yours comes from your sign-in."));
                }
                Self::Name(text::display_name(fields.get("name").unwrap_or_default())?)
            }
        })
    }

    /// Where a browser with no script goes afterwards.
    pub fn page(&self, fields: &Fields) -> String {
        match self {
            Self::Vote(vote) if fields.get("stay").is_some() => format!("ui/proposal/{}#conversation", vote.id),
            Self::Comment(id, _) | Self::Edit(id, _) => format!("ui/proposal/{id}#conversation"),
            _ => "ui".to_owned(),
        }
    }

    pub async fn run(&self, app: &App, voter: &UserId) -> Result<CommandResult, FormError> {
        let (actor, mut version) = (&Principal::Person(voter.clone()), None);
        let outcome = match self {
            Self::Vote(vote) => {
                version = app.store.vote(vote.clone()).await?;
                voted(vote.choice)
            }
            Self::Comment(id, comments) => {
                version = app.store.comment(*id, actor, comments).await?;
                commented(comments)
            }
            Self::Edit(id, edit) => {
                version = app.store.edit_comment(*id, actor, edit).await.map_err(|error| match &error {
                    Error::Refused(Refusal::StaleComment(stored)) => {
                        FormError { stale: [("comment", stored.clone())].into(), ..error.into() }
                    }
                    _ => error.into(),
                })?;
                edited(edit)
            }
            Self::Withdraw(id, reason) => {
                app.store.withdraw(*id, actor, reason.clone()).await?;
                WITHDRAWN.to_owned()
            }
            Self::Rules { edits, is_confirmed } => {
                if !is_confirmed && let Some(warning) = lockout::warning(app, voter, edits).await? {
                    let form_error = Problem::new(StatusCode::UNPROCESSABLE_ENTITY, warning).into();
                    return Err(FormError { needs_confirmation: true, ..form_error });
                }
                match app.store.request_rules(actor, edits).await? {
                    (_, Some(id)) => put_to_vote(id),
                    (changes, None) if changes.is_empty() => "Nothing changed.".to_owned(),
                    _ => SAVED.to_owned(),
                }
            }
            Self::Name(name) => {
                app.store.set_name(actor, name.clone()).await?;
                SAVED.to_owned()
            }
        };
        Ok(CommandResult { outcome, version })
    }

    /// What `run` said, if the database holds what it would write. This changes nothing.
    pub async fn stored_outcome(&self, app: &App, voter: &UserId) -> Result<Option<String>, Problem> {
        let read = async |id| {
            let store = app.store.clone();
            Ok::<_, Problem>(ThreadGroup::Answers.run(async move { store.proposal(id).await }).await??)
        };
        Ok(match self {
            Self::Vote(Vote { id, choice, reason, comments, .. }) => {
                let proposal = read(*id).await?;
                let ballot = proposal.counted_ballots().find(|ballot| ballot.voter.is(voter));
                let has_reason = reason.is_none() || ballot.is_some_and(|ballot| ballot.comment == *reason);
                let is_cast = ballot.map(|ballot| ballot.vote) == *choice && has_reason;
                (is_cast && has_all(&proposal, voter, comments)).then(|| voted(*choice))
            }
            Self::Comment(id, comments) => has_all(&read(*id).await?, voter, comments).then(|| commented(comments)),
            Self::Edit(id, edit) => {
                let proposal = read(*id).await?;
                let stored = match edit.comment_id {
                    Some(id) => proposal.comments.iter().find(|it| it.id == id).map(|it| &it.text),
                    None => proposal.ballots.iter().find(|it| it.voter.is(voter)).and_then(|it| it.comment.as_ref()),
                };
                (stored == edit.text.as_ref()).then(|| edited(edit))
            }
            Self::Withdraw(id, _) => (read(*id).await?.status == Status::Withdrawn).then(|| WITHDRAWN.to_owned()),
            Self::Rules { edits, .. } => {
                let (board, _) = app.live.board_after_write(None).await?;
                let Ok(changes) = board.rules.changes(edits) else { return Ok(None) };
                let mut own = board.open.iter().filter(|open| open.proposer.is(voter));
                if changes.is_empty() {
                    Some(SAVED.to_owned())
                } else {
                    own.find(|open| open.rule_changes == changes).map(|open| put_to_vote(open.id))
                }
            }
            Self::Name(name) => {
                let (board, _) = app.live.board_after_write(None).await?;
                (board.names.get(&**voter) == Some(name)).then(|| SAVED.to_owned())
            }
        })
    }
}

fn choice(vote: Option<&str>) -> Result<Option<Choice>, Refusal> {
    match vote.unwrap_or_default() {
        vote if vote.eq_ignore_ascii_case("retract") => Ok(None),
        vote => vote
            .parse()
            .map(Some)
            .map_err(|_| ValueError::Expected("approve, reject, abstain or retract").in_field("vote")),
    }
}

fn has_all(proposal: &Proposal, author: &UserId, comments: &[NewComment]) -> bool {
    let own = || proposal.comments.iter().filter(|stored| stored.author.is(author) && !stored.is_reply());
    let reason =
        proposal.ballots.iter().find(|ballot| ballot.voter.is(author)).and_then(|ballot| ballot.comment.as_ref());
    comments.iter().all(|NewComment { text, place }| {
        (reason == Some(text) && place.is_none()) || own().any(|own| (&own.text, &own.place) == (text, place))
    })
}

fn commented(comments: &[NewComment]) -> String {
    match comments.len() {
        1 => "Your comment is saved.".to_owned(),
        count => format!("Your {count} comments are saved."),
    }
}

fn edited(edit: &CommentEdit) -> String {
    format!("Your comment is {}.", if edit.text.is_some() { "changed" } else { "deleted" })
}

fn voted(choice: Option<Choice>) -> String {
    choice.map_or_else(|| "Your vote is retracted.".to_owned(), |choice| format!("Your vote to {choice} counted."))
}

fn put_to_vote(id: ProposalId) -> String {
    format!("Put to a vote as #{id}. The rules stay as they are until it passes.")
}
