//! What a post asks for. Each command can be run, or asked whether it is stored already.

use axum::http::StatusCode;

use super::fields::Fields;
use super::rejection::Rejection;
use super::visit::proposal_id;
use super::{lockout, review};
use crate::domain::{
    Choice, CommentEdit, Flaw, Place, Principal, ProposalId, Refusal, RuleEdit, Side, Status, UserId, text,
};
use crate::serve::App;
use crate::serve::problem::Problem;

const SAVED: &str = "Saved.";
const COMMENTED: &str = "Your comment is saved.";
const WITHDRAWN: &str = "It is withdrawn.";

/// A route, with the id in its path.
pub enum Action {
    Vote(String),
    Comment(String),
    Withdraw(String),
    Settings,
    Name,
}

pub enum Command {
    /// No choice retracts.
    Vote(ProposalId, Option<Choice>, CommentEdit),
    Comment(ProposalId, String, Option<Place>),
    Withdraw(ProposalId, Option<String>),
    Rules {
        edits: Vec<RuleEdit>,
        is_confirmed: bool,
    },
    Name(String),
}

pub struct Done {
    /// What the voter is told.
    pub outcome: String,
    /// The board's new version, where that is known.
    pub version: Option<i64>,
}

impl Command {
    pub async fn parse(app: &App, action: &Action, fields: &Fields) -> Result<Self, Problem> {
        Ok(match action {
            Action::Vote(id) => {
                let (id, typed) = (proposal_id(id)?, text::COMMENT.optional(fields.get("comment"))?);
                let comment = match fields.raw("was_comment") {
                    None => CommentEdit::Replace(typed),
                    seen => CommentEdit::Merge { typed, seen: text::COMMENT.optional(seen)? },
                };
                Self::Vote(id, choice(fields.get("vote"))?, comment)
            }
            Action::Comment(id) => {
                let (id, comment) = (proposal_id(id)?, text::COMMENT.required(fields.get("comment"))?);
                let place = match (fields.get("path").and(fields.raw("path")), line(fields)?) {
                    (Some(path), line) => Some(review::find_place(&app.store, id, path.to_owned(), line).await?),
                    (None, Some(_)) => return Err(Flaw::Missing.in_field("path").into()),
                    (None, None) => None,
                };
                Self::Comment(id, comment, place)
            }
            Action::Withdraw(id) => Self::Withdraw(proposal_id(id)?, text::REASON.optional(fields.get("reason"))?),
            Action::Settings => {
                let edits = fields.rule_edits()?;
                // A program, which sends no values that it saw, is not asked.
                let is_confirmed = fields.get("confirm").is_some() || edits.iter().all(|edit| edit.seen.is_none());
                Self::Rules { edits, is_confirmed }
            }
            Action::Name => {
                if !app.config.identity.is_open() {
                    return Err(Problem::forbidden("Only guests choose a name. Yours comes from your sign-in."));
                }
                Self::Name(text::display_name(fields.get("name").unwrap_or_default())?)
            }
        })
    }

    /// Where a browser with no script goes afterwards.
    pub fn page(&self) -> String {
        if let Self::Comment(id, ..) = self { format!("ui/proposal/{id}#comments-{id}") } else { "ui".to_owned() }
    }

    pub async fn run(&self, app: &App, voter: &UserId) -> Result<Done, Rejection> {
        let (actor, mut version) = (&Principal::Person(voter.clone()), None);
        let outcome = match self {
            Self::Vote(id, choice, comment) => {
                version = app.store.vote(*id, actor, *choice, comment).await?;
                voted(*choice)
            }
            Self::Comment(id, comment, place) => {
                version = app.store.comment(*id, actor, comment, place.as_ref()).await?;
                COMMENTED.to_owned()
            }
            Self::Withdraw(id, reason) => {
                app.store.withdraw(*id, actor, reason.clone()).await?;
                WITHDRAWN.to_owned()
            }
            Self::Rules { edits, is_confirmed } => {
                if !is_confirmed && let Some(warning) = lockout::warning(app, voter, edits).await? {
                    let rejection = Problem::new(StatusCode::UNPROCESSABLE_ENTITY, warning).into();
                    return Err(Rejection { needs_confirmation: true, ..rejection });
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
        Ok(Done { outcome, version })
    }

    /// What `run` said, if the database holds what it would write. This changes nothing.
    pub async fn stored_outcome(&self, app: &App, voter: &UserId) -> Result<Option<String>, Problem> {
        Ok(match self {
            Self::Vote(id, choice, comment) => {
                let proposal = app.store.proposal(*id).await?;
                let ballot = proposal.counted_ballots().find(|ballot| ballot.voter.is(voter));
                let has_comment = ballot
                    .is_none_or(|ballot| comment.apply(ballot.comment.as_deref()).as_ref() == Ok(&ballot.comment));
                (ballot.map(|ballot| ballot.vote) == *choice && has_comment).then(|| voted(*choice))
            }
            Self::Comment(id, comment, place) => {
                let stored = app.store.proposal(*id).await?.comments;
                let mut own = stored.iter().filter(|stored| stored.author.is(voter));
                own.any(|own| (&own.text, &own.place) == (comment, place)).then(|| COMMENTED.to_owned())
            }
            Self::Withdraw(id, _) => {
                (app.store.proposal(*id).await?.status == Status::Withdrawn).then(|| WITHDRAWN.to_owned())
            }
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
        vote => {
            vote.parse().map(Some).map_err(|_| Flaw::Expected("approve, reject, abstain or retract").in_field("vote"))
        }
    }
}

fn line(fields: &Fields) -> Result<Option<(Side, i32)>, Refusal> {
    let side = fields.get("side").map_or(Ok(Side::New), str::parse);
    let side = side.map_err(|_| Flaw::Expected("old or new").in_field("side"))?;
    let number = fields.get("line").map(str::parse).transpose();
    Ok(number.map_err(|_| Flaw::Expected("a number").in_field("line"))?.map(|number| (side, number)))
}

fn voted(choice: Option<Choice>) -> String {
    choice.map_or_else(|| "Your vote is retracted.".to_owned(), |choice| format!("Your vote to {choice} counted."))
}

fn put_to_vote(id: ProposalId) -> String {
    format!("Put to a vote as #{id}. The rules stay as they are until it passes.")
}
