//! A revision ends the approval that it supersedes, so it must cover the work that was done under that one.

use super::calls::{Call, Found};
use crate::client::Error;
use crate::domain::{Draft, File, MAX_PATTERNS, ProposalId, Scope};

impl Call<'_> {
    /// Adds to a plan's patterns the files of that work which they leave out. Voters see them like any other.
    pub async fn keep_work(&self, revises: ProposalId, patterns: &mut Vec<String>) -> Result<(), Error> {
        // The board says what is wrong with patterns that it would refuse.
        let draft = Draft::new(Some("-"), None, patterns, None).ok().filter(|_| !patterns.is_empty());
        let (Some(draft), Some(standing)) = (draft, self.board.standing_approval(revises).await?) else {
            return Ok(());
        };
        let Some(Found { home, site, listing, approval, .. }) = self.site(standing.name.id, None).await? else {
            return Ok(());
        };
        // A patch's work is older than its approval.
        let done = match site.edits.filter(|_| listing.terms.files.is_none()) {
            Some(edits) => edits.own.into_iter().collect(),
            None => self.receipts(&home, &site.git).work_of(&approval).await?,
        };
        let scope = Scope::stored(draft.paths);
        let left_out: Vec<_> = done.iter().filter(|file| !scope.covers(&File::new(file))).collect();
        if patterns.len() + left_out.len() <= MAX_PATTERNS {
            patterns.extend(left_out.into_iter().map(|file| format!("./{file}")));
        } else {
            patterns.splice(0..0, listing.terms.paths);
        }
        Ok(())
    }
}
