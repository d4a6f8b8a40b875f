//! The comments in a post: its own, and those of a pending review, whose fields are numbered as in `comment.2`.

use super::fields::Fields;
use crate::domain::patch::Patch;
use crate::domain::{Comment, NewComment, PatchRole, Place, ProposalId, Refusal, Side, ValueError, text};
use crate::serve::problem::Problem;
use crate::serve::threads::ThreadGroup;
use crate::store::Store;

/// A comment whose place is still to be looked up in the patch.
struct RawComment {
    text: String,
    path: Option<String>,
    line: Option<(Side, i32)>,
}

/// `with_own` is false where `comment` is a ballot's reason.
pub async fn read(store: &Store, id: ProposalId, fields: &Fields, with_own: bool) -> Result<Vec<NewComment>, Problem> {
    let mut numbers: Vec<u32> = fields.names().filter_map(|name| name.strip_prefix("comment.")?.parse().ok()).collect();
    Refusal::check_count("The list of comments", numbers.len(), Comment::MAX_PER_PROPOSAL)?;
    numbers.sort_unstable();
    let suffixes = with_own.then(String::new).into_iter().chain(numbers.iter().map(|number| format!(".{number}")));
    let comments = suffixes.filter_map(|suffix| raw_comment(fields, &suffix).transpose());
    let comments: Vec<_> = comments.collect::<Result<_, _>>()?;
    if comments.iter().all(|comment| comment.path.is_none()) {
        return Ok(comments.into_iter().map(|comment| NewComment { text: comment.text, place: None }).collect());
    }
    ThreadGroup::Reviews.run(placed(store.on_write_connection(), id, comments)).await?
}

async fn placed(store: Store, id: ProposalId, comments: Vec<RawComment>) -> Result<Vec<NewComment>, Problem> {
    let body = store.patch(id, PatchRole::Proposed).await?.unwrap_or_default();
    let wanted: Vec<_> = comments.iter().filter_map(|it| Some((it.path.as_deref()?, it.line))).collect();
    let mut places = Place::find_all(&Patch::parse(&body).unwrap_or_default(), &wanted)?.into_iter();
    let comment = |RawComment { text, path, .. }| NewComment { text, place: path.and_then(|_| places.next()) };
    Ok(comments.into_iter().map(comment).collect())
}

fn raw_comment(fields: &Fields, suffix: &str) -> Result<Option<RawComment>, Problem> {
    let get = |name: &str| fields.get(&format!("{name}{suffix}"));
    let side = get("side").map_or(Ok(Side::New), str::parse);
    let side = side.map_err(|_| ValueError::Expected("old or new").in_field("side"))?;
    let number =
        get("line").map(str::parse).transpose().map_err(|_| ValueError::Expected("a number").in_field("line"))?;
    // A file's name may end in a space.
    let path = get("path").and(fields.raw(&format!("path{suffix}")));
    if number.is_some() && path.is_none() {
        return Err(ValueError::Missing.in_field("path").into());
    }
    let text = text::COMMENT.optional(get("comment")).map_err(|refusal| match path {
        Some(path) => Problem::from(refusal).with_advice(&format!("It is the one on {}.", text::headline(path, 200))),
        None => refusal.into(),
    })?;
    Ok(text.map(|text| RawComment { text, path: path.map(str::to_owned), line: number.map(|number| (side, number)) }))
}
