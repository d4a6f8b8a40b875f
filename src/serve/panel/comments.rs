//! The comments in a post: its own, and those of a pending review, whose fields are numbered as in `comment.2`.

use super::fields::Fields;
use super::review;
use crate::domain::{Comment, Flaw, NewComment, ProposalId, Refusal, Side, text};
use crate::serve::problem::Problem;
use crate::store::Store;

/// A comment whose place is still to be looked up in the patch.
pub struct Unplaced {
    pub text: String,
    pub path: Option<String>,
    pub line: Option<(Side, i32)>,
}

/// `with_own` is false where `comment` is a ballot's reason.
pub async fn read(store: &Store, id: ProposalId, fields: &Fields, with_own: bool) -> Result<Vec<NewComment>, Problem> {
    let mut numbers: Vec<u32> = fields.names().filter_map(|name| name.strip_prefix("comment.")?.parse().ok()).collect();
    Refusal::check_count("The list of comments", numbers.len(), Comment::MAX_PER_PROPOSAL)?;
    numbers.sort_unstable();
    let suffixes = with_own.then(String::new).into_iter().chain(numbers.iter().map(|number| format!(".{number}")));
    let comments = suffixes.filter_map(|suffix| unplaced(fields, &suffix).transpose());
    review::find_places(store, id, comments.collect::<Result<_, _>>()?).await
}

fn unplaced(fields: &Fields, suffix: &str) -> Result<Option<Unplaced>, Problem> {
    let get = |name: &str| fields.get(&format!("{name}{suffix}"));
    let side = get("side").map_or(Ok(Side::New), str::parse);
    let side = side.map_err(|_| Flaw::Expected("old or new").in_field("side"))?;
    let number = get("line").map(str::parse).transpose().map_err(|_| Flaw::Expected("a number").in_field("line"))?;
    // A file's name may end in a space.
    let path = get("path").and(fields.raw(&format!("path{suffix}")));
    if number.is_some() && path.is_none() {
        return Err(Flaw::Missing.in_field("path").into());
    }
    let text = text::COMMENT.optional(get("comment")).map_err(|refusal| match path {
        Some(path) => Problem::from(refusal).advising(&format!("It is the one on {}.", text::headline(path, 200))),
        None => refusal.into(),
    })?;
    Ok(text.map(|text| Unplaced { text, path: path.map(str::to_owned), line: number.map(|number| (side, number)) }))
}
